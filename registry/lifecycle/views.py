from datetime import timedelta
from typing import Any

from django.http import Http404

from registry.models import Stage
from registry.pages import SeenContentPage, VersionFormPage
from registry.work.recipients import everyone_affected
from tenure_core import clock
from tenure_core.forms import ReasonForm

from . import services
from .forms import MoveForm, ReleaseForm, SuspendForm, WaiverForm
from .gates import fingerprint_of_gates, gate_statuses

USUAL_WAIVER = timedelta(days=90)


class Move(VersionFormPage):
    template_name = "registry/move.html"
    title = "Change the stage"
    action = "propose"
    needs_in_use = "version"
    form_class = MoveForm
    button = "Change the stage"
    done = "The stage is changed."

    def form_options(self) -> dict[str, Any]:
        # Going live and suspending have pages of their own.
        elsewhere = [Stage.LIVE, Stage.SUSPENDED]
        if "approve" not in self.may:
            elsewhere.append(Stage.APPROVED)
        return {"stages": [stage for stage in services.MOVES[self.version.stage] if stage not in elsewhere]}

    def submit(self, form: MoveForm) -> Any:
        given = form.cleaned_data
        services.move_version(self.user, self.version, given["stage"], given["reason"], given.get("password", ""))
        return self.version


class Release(SeenContentPage):
    template_name = "registry/release.html"
    title = "Going live"
    form_class = ReleaseForm
    done = "The version is live."

    def shown_digest(self) -> str:
        self.gates = gate_statuses(self.version)
        return fingerprint_of_gates(*self.gates)

    def context(self) -> dict[str, Any]:
        return {
            "gates": self.gates,
            "is_going_live": True,
            "blocked": sum(gate.state == "blocked" for gate in self.gates),
            "replaced": self.model.versions.filter(stage=Stage.LIVE).exclude(pk=self.version.pk).first(),
        }

    def submit(self, form: ReleaseForm) -> Any:
        given = form.cleaned_data
        services.move_version(
            self.user, self.version, Stage.LIVE, given["reason"], given["password"], seen_digest=given["content"]
        )
        return self.version


class Waive(SeenContentPage):
    template_name = "registry/waive.html"
    action = "approve"
    needs_in_use = "version"
    form_class = WaiverForm
    button = "Sign the waiver"
    done = "The waiver is signed."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        found = gate_statuses(self.version, only=[kwargs["gate"]])
        if not found:
            raise Http404
        self.gate, self.title = found[0], f"Waive “{found[0].title}”"

    def shown_digest(self) -> str:
        return fingerprint_of_gates(self.gate)

    def back(self) -> str:
        return self.version.url("registry:release")

    def form_options(self) -> dict[str, Any]:
        return {"initial": {"expires_on": clock.today() + USUAL_WAIVER}}

    def submit(self, form: WaiverForm) -> Any:
        given = form.cleaned_data
        services.waive_gate(self.user, self.version, self.gate.key, form.values, given["password"], given["content"])


class Suspend(VersionFormPage):
    template_name = "registry/suspend.html"
    title = "Suspend this version"
    intro = (
        "This records the suspension. It does not switch the model off: have that done where the model runs, or by "
        "its vendor. Only a guard that follows Tenure stops by itself."
    )
    action = "propose"
    needs_in_use = "version"
    form_class = SuspendForm
    button = "Suspend now"
    dangerous = True

    def form_options(self) -> dict[str, Any]:
        return {"initial": {"fallback": self.model.fallback}}

    def context(self) -> dict[str, Any]:
        return {"told": everyone_affected(self.model), "listed_users": self.model.listed_users.filter(removed=False)}

    def submit(self, form: SuspendForm) -> Any:
        services.move_version(self.user, self.version, Stage.SUSPENDED, **form.cleaned_data)
        self.done = f"The suspension is recorded. Tenure told {', '.join(everyone_affected(self.model))}."
        return self.version


class VoidModel(VersionFormPage):
    title = "Void this registration"
    intro = (
        "For a model that should never have been registered, such as a duplicate. It leaves the inventory for good, "
        "and its record is kept. A model that people have signed for is retired instead."
    )
    tab = "registry:record"
    action = "propose"
    form_class = ReasonForm
    button = "Void the registration"
    done = "The registration is void."
    dangerous = True

    def submit(self, form: ReasonForm) -> Any:
        return services.void_model(self.user, self.model, form.cleaned_data["reason"])
