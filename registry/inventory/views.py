from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse

from registry import facts
from registry.concerns.finders import has_next_steps
from registry.concerns.places import next_steps
from registry.dependencies.graph import HIDDEN, graph_of, trouble_upstream_of
from registry.dependencies.layout import BOX_HEIGHT, BOX_WIDTH, draw
from registry.hooks import FAILING_CHECKS, SECTIONS
from registry.lifecycle.concerns import LapsingWaivers
from registry.models import CustomField, Dependency, Finding, PredictiveModel, Stage
from registry.pages import InventoryPage, VersionFormPage, VersionPage
from tenure_core.access import can, teams_where, visible_or_404
from tenure_core.models import Signature, User
from tenure_core.pages import FormPage, Page
from tenure_core.roles import ROLES_FOR

from . import services
from .forms import CustomValuesForm, ModelForm, NewVersionForm, RegisterForm, VersionForm


def ways_to_register(user: User) -> list[tuple[str, str]]:
    if not teams_where(user, "edit").exists():
        return []
    return [(label, reverse(name)) for label, name in settings.TENURE_WAYS_TO_REGISTER]


class Register(InventoryPage, FormPage):
    title = "Register a model"
    intro = "Only the name is needed now. Tenure adds version 1 and then shows what to do next."
    form_class: type[Any] = RegisterForm
    button = "Register"
    done = "The model is registered."
    needs = ("edit", "Registering a model needs the role of owner or administrator.")

    def submit(self, form: Any) -> Any:
        return services.register_model(self.user, form.values, form.cleaned_data["key"], form.cleaned_data["stage"])


class OpenModel(Page):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(visible_or_404(PredictiveModel.objects.all(), self.user, key=kwargs["key"]).leading)


class OverviewTab(VersionPage):
    template_name = "registry/overview.html"
    title = "Overview"

    def context(self) -> dict[str, Any]:
        version = self.version
        steps = next_steps(version)
        cards = (card for section in SECTIONS for card in section.cards(version))
        failing = [check for provide in FAILING_CHECKS for check in provide(version)]
        still_open = Finding.objects.filter(version__model=self.model, closed_at=None).select_related("version")
        return {
            "steps": [(step, ROLES_FOR[step.kind.action][0]) for step in steps],
            "cards": [render_to_string(card.template, card.context | {"version": version}) for card in cards],
            "findings": still_open,
            "failing": failing if has_next_steps(version) else [],
            "is_on_a_waiver": any(step.kind is LapsingWaivers.live_on_waiver for step in steps),
            "suspension": version.stage_changes.first() if version.stage == Stage.SUSPENDED else None,
            "upstream": trouble_upstream_of(self.model, self.user),
        }


class EditModel(VersionFormPage):
    title = "Edit the model"
    tab = "registry:record"
    action = "edit"
    needs_in_use = "model"
    form_class: type[Any] = ModelForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.model}

    def submit(self, form: ModelForm) -> Any:
        services.change_model(self.user, self.model, form.values, form.seen_revision, form.cleaned_data["reason"])


class EditCustomValues(EditModel):
    title = "Edit the custom fields"
    form_class = CustomValuesForm


class EditVersion(VersionFormPage):
    title = "Describe this version"
    tab = "registry:record"
    action = "edit"
    needs_in_use = "version"
    form_class = VersionForm

    def form_options(self) -> dict[str, Any]:
        return {"record": self.version}

    def submit(self, form: VersionForm) -> Any:
        services.change_version(self.user, self.version, form.values, form.seen_revision, form.cleaned_data["reason"])


class AddVersion(VersionFormPage):
    title = "Add a version"
    intro = (
        "Each version has its own stage, audit, FMEA and monitoring. The training record below is a copy, but for "
        "its data and code: change whatever differs."
    )
    action = "edit"
    needs_in_use = "model"
    form_class = NewVersionForm
    button = "Add the version"
    done = "The version is added."

    def form_options(self) -> dict[str, Any]:
        copied = (name for name in self.version.TRAINING_RECORD if name not in ("training_data", "code_revision"))
        return {"initial": {name: getattr(self.version, name) for name in copied}}

    def submit(self, form: NewVersionForm) -> Any:
        return services.add_version(self.user, self.model, stage=form.cleaned_data["stage"], **form.values)


class RecordTab(VersionPage):
    template_name = "registry/record.html"
    title = "Inventory record"
    tab = "registry:record"

    def context(self) -> dict[str, Any]:
        graph = graph_of(self.model, self.user)
        dependencies = self.model.dependencies.filter(removed=False).select_related("upstream")
        return {
            "model_facts": facts.standard_facts(self.model),
            "custom_facts": list(self.model.custom.items()),
            "has_custom_fields": CustomField.objects.filter(is_active=True).exists(),
            "tier_facts": facts.tier_facts(self.model),
            "version_facts": facts.version_facts(self.version),
            "is_signed_for": Signature.objects.filter(subject_id=self.model.pk).exists(),
            "drawing": draw(graph) if graph.edges else None,
            "box": {"width": BOX_WIDTH, "height": BOX_HEIGHT},
            "dependencies": [(each, self._name(each)) for each in dependencies],
            "listed_users": self.model.listed_users.filter(removed=False),
        }

    def _name(self, dependency: Dependency) -> str:
        upstream = dependency.upstream
        return dependency.source or (str(upstream) if can(self.user, "view", upstream) else HIDDEN)
