from typing import Any, ClassVar, Literal

from django.urls import reverse

from registry import facts
from registry.concerns.places import period_evidence, period_start
from registry.models import Decision, StageChange, Waiver
from registry.pages import SeenContentPage, VersionPage
from tenure_core.models.governed import fingerprint
from tenure_core.roles import Action

from . import services
from .forms import DecisionForm

TAB = "registry:decisions"


class DecisionsTab(VersionPage):
    template_name = "registry/decisions.html"
    title = "Decisions"
    tab = TAB

    def context(self) -> dict[str, Any]:
        def of_the_model(kind: Any) -> Any:
            return kind.objects.filter(version__model=self.model).select_related("signature", "version")

        retirements = self.model.retirements.filter(withdrawn=False)
        return {
            "decisions": [(each, facts.decision_facts(each)) for each in of_the_model(Decision)],
            "retirements": [(each, facts.retirement_facts(each, self.user)) for each in retirements],
            "moves": of_the_model(StageChange),
            "waivers": of_the_model(Waiver),
        }


class Decide(SeenContentPage):
    template_name = "registry/decide.html"
    title = "Record a decision"
    intro = "A decision is signed and cannot be changed."
    tab = TAB
    action: ClassVar[Action] = "approve"
    needs_in_use: ClassVar[Literal["version", ""]] = "version"
    form_class = DecisionForm
    button = "Sign the decision"
    done = "The decision is signed."

    def form_options(self) -> dict[str, Any]:
        return {"version": self.version, "review": False, "initial": {"findings": self.request.GET.getlist("finding")}}

    def context(self) -> dict[str, Any]:
        return {"findings": self.version.findings.filter(closed_at=None).order_by("pk")}

    def shown_digest(self) -> str:
        return ""

    def submit(self, form: DecisionForm) -> Any:
        given = form.cleaned_data
        decision = services.decide(self.user, self.version, form.values, given["password"], given["content"])
        if decision.outcome == Decision.Outcome.RETIRE:
            self.done = "The decision is signed. Now settle the last day, the replacement and who is told."
            return reverse("registry:edit-retirement", args=[self.model.retirements.latest("pk").pk])
        return self.version.findings.filter(pk__in=decision.findings).order_by("pk").first() or self.back()


class Review(Decide):
    """Everyone on the team can read the evidence. Only an approver is offered the decision."""

    template_name = "registry/review.html"
    title = "Periodic review"
    intro = ""
    action = "view"
    needs_in_use = ""

    def form_options(self) -> dict[str, Any]:
        return {"version": self.version, "review": True}

    def shown_digest(self) -> str:
        self.since = period_start(self.version)
        self.evidence = period_evidence(self.version)
        return fingerprint(self.evidence)
