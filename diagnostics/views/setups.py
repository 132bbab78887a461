from typing import Any, ClassVar

from django.contrib import messages
from django.http import Http404
from django.urls import reverse

from diagnostics.forms import DiagnosticForm, GroupForm, ModelFileForm, SetupForm
from diagnostics.models import Setup
from diagnostics.services import setups
from diagnostics.studies import endpoints_for
from monitoring.forms.data import named_places
from monitoring.models import Feed
from registry.pages import VersionButton, VersionFormPage, VersionPage
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.errors import Refused
from tenure.methods import Discontinued
from tenure_core import uploads
from tenure_core.roles import Action

TAB = "diagnostics:tab"
NEEDS = {
    "predictions": "From predictions alone",
    "model": "With a model that can be called",
    "refit": "With a model that can be refitted",
}


class SetupPage(VersionFormPage):
    tab = TAB
    action: ClassVar[Action] = "assess"

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.saved = Setup.of(self.version)


class EditSetup(SetupPage):
    title = "Set up the diagnostics"
    form_class = SetupForm

    def form_options(self) -> dict[str, Any]:
        names = {self.saved.endpoint: self.saved.endpoint} if self.saved.endpoint else {}
        try:
            names |= named_places(endpoints_for(self.model))
        except Refused as refusal:
            messages.error(self.request, f"The list of endpoints cannot be read. Tell an administrator: {refusal}")
        return {"record": self.saved, "version": self.version, "endpoints": names if "edit" in self.may else {}}

    def submit(self, form: SetupForm) -> Any:
        setups.change_setup(self.user, self.version, form.values, form.seen_revision)


class AttachModel(SetupPage):
    title = "Attach the model file"
    action = "edit"
    form_class = ModelFileForm
    intro = (
        "With the model itself, Tenure can stress it, explain it, find counterfactuals and, from a skops file, refit "
        "it. It runs in a separate process with limits on time and memory."
    )
    button = "Attach"
    done = "The model file is attached. Run the diagnostics to use it."

    def form_options(self) -> dict[str, Any]:
        return {"replacing": bool(self.saved.model_file)}

    def submit(self, form: ModelFileForm) -> Any:
        given = form.cleaned_data
        setups.attach_model(self.user, self.version, uploads.received(given["file"]), given.get("reason", ""))


class ListDiagnostics(VersionPage):
    template_name = "diagnostics/catalogue.html"
    title = "Diagnostics and their limits"
    tab = TAB

    def context(self) -> dict[str, Any]:
        setup = Setup.of(self.version)
        parameters = setup.present_parameters
        groups: dict[str, list[dict[str, Any]]] = {needs: [] for needs in NEEDS}
        for key, kind in DIAGNOSTICS.items():
            groups[kind.needs].append(
                {
                    "title": kind.title,
                    "purpose": kind.purpose,
                    "address": reverse("diagnostics:configure", args=[self.model.key, self.version.number, key]),
                    "changed": kind.labelled(parameters.get(key, {})),
                    "left_out": key in setup.left_out,
                }
            )
        listed = [(needs, NEEDS[needs], kinds) for needs, kinds in groups.items()]
        for key in setup.discontinued:
            row = {
                "title": key,
                "purpose": Discontinued.purpose,
                "changed": Discontinued.labelled(parameters.get(key, {})),
                "left_out": key in setup.left_out,
            }
            listed.append((key, f"{Discontinued.title}: {key}", [row]))
        return {"groups": [(*group, all(kind["left_out"] for kind in group[2])) for group in listed]}


class SwitchGroup(VersionButton):
    tab = "diagnostics:catalogue"
    action = "assess"
    form_class = GroupForm

    def submit(self, form: GroupForm) -> Any:
        setups.configure_diagnostic(self.user, self.version, **form.cleaned_data)


class ConfigureDiagnostic(SetupPage):
    form_class = DiagnosticForm
    done = "Saved. It applies from the next run of the diagnostics."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.key = kwargs["diagnostic"]
        if self.key not in DIAGNOSTICS:
            raise Http404
        self.title = DIAGNOSTICS[self.key].title
        self.intro = DIAGNOSTICS[self.key].purpose

    def back(self) -> str:
        return self.version.url("diagnostics:catalogue")

    def form_options(self) -> dict[str, Any]:
        feed = Feed.of(self.version)
        return {"key": self.key, "setup": self.saved, "schema": feed and feed.schema}

    def submit(self, form: DiagnosticForm) -> Any:
        given = form.cleaned_data
        setups.configure_diagnostic(
            self.user, self.version, self.key, form.parameters, given["enabled"], given["reason"], given["revision"]
        )
        return self.version.url(TAB)
