from typing import Any

from django.utils import timezone

from registry.forms import AgreementForm, DecisionForm, RetirementForm
from registry.models import Agreement, Decision, Retirement, StageChange
from registry.pages import SignPage, VersionButton, VersionFormPage, VersionPage
from registry.services import agreements, decisions
from tenure_core.forms import ReasonForm

TAB = "registry:decisions"


class DecisionsTab(VersionPage):
    template_name = "registry/decisions.html"
    title = "Decisions"
    tab = TAB

    def context(self) -> dict[str, Any]:
        return {
            "agreements": list(self.model.agreements.select_related("signature")),
            "in_force": Agreement.in_force(self.model),
            "decisions": Decision.objects.filter(version__model=self.model).select_related(
                "signature", "version", "finding"
            ),
            "retirements": self.model.retirements.filter(withdrawn=False).select_related("signature", "version"),
            "moves": StageChange.objects.filter(version__model=self.model).select_related(
                "signature", "version", "moved_by"
            ),
        }


class DraftAgreement(VersionFormPage):
    title = "Retraining agreement"
    intro = (
        "Say how often the model is reviewed and when it is retrained. Reminders start at once; an approver signs it."
    )
    tab = TAB
    action = "propose"
    form_class = AgreementForm
    record_type = Agreement
    done = "The agreement is saved, and waits for an approver’s signature."

    def form_options(self) -> dict[str, Any]:
        last = self.model.agreements.first()
        if self.record or last is None:
            return {"record": self.record}
        carried = {name: getattr(last, name) for name in Agreement.editable_fields}
        return {"initial": carried | {"first_review_on": self.model.next_review_on}}

    def submit(self, form: AgreementForm) -> Any:
        if self.record:
            agreements.change_agreement(self.user, self.record, form.values, form.seen_revision)
        else:
            agreements.draft_agreement(self.user, self.model, form.values)
        return self.back()


class SignAgreement(SignPage):
    title = "Sign the retraining agreement"
    tab = TAB
    action = "approve"
    record_type = Agreement
    summary_template = "registry/agreement_terms.html"

    def sign(self, password: str, seen_digest: str) -> Any:
        return agreements.sign_agreement(self.user, self.record, password, seen_digest)


class Decide(VersionFormPage):
    title = "Record a decision"
    intro = "A decision is signed and cannot be changed. To retire the model, record a retirement instead."
    tab = TAB
    action = "approve"
    form_class = DecisionForm
    button = "Sign the decision"
    done = "The decision is signed."

    def form_options(self) -> dict[str, Any]:
        query = self.request.GET
        return {
            "version": self.version,
            "initial": {"finding": query.get("finding"), "completes_review": "review" in query},
        }

    def submit(self, form: DecisionForm) -> Any:
        decision = decisions.decide(self.user, self.version, form.values, form.cleaned_data["password"])
        return decision.finding or self.back()


class DraftRetirement(VersionFormPage):
    title = "Retirement decision"
    intro = "Nothing stops until an approver signs. Checks and reminders then end, and the record stays whole."
    tab = TAB
    action = "propose"
    form_class = RetirementForm
    record_type = Retirement
    done = "The retirement is recorded, and waits for an approver’s signature."

    def form_options(self) -> dict[str, Any]:
        if self.record:
            return {"version": self.version, "record": self.record}
        one_of_several = self.version if self.model.versions.count() > 1 else None
        return {"version": self.version, "initial": {"last_day": timezone.localdate(), "version": one_of_several}}

    def submit(self, form: RetirementForm) -> Any:
        if self.record:
            return decisions.change_retirement(self.user, self.record, form.values, form.seen_revision)
        return decisions.propose_retirement(self.user, self.model, form.values)


class SignRetirement(SignPage):
    title = "Sign the retirement decision"
    tab = TAB
    action = "approve"
    record_type = Retirement
    summary_template = "registry/retirement_terms.html"

    def sign(self, password: str, seen_digest: str) -> Any:
        return decisions.sign_retirement(self.user, self.record, password, seen_digest)


class WithdrawRetirement(VersionFormPage):
    title = "Withdraw the proposal to retire"
    tab = TAB
    action = "propose"
    form_class = ReasonForm
    record_type = Retirement
    button = "Withdraw"
    done = "The proposal is withdrawn."

    def submit(self, form: ReasonForm) -> Any:
        return decisions.withdraw_retirement(self.user, self.record, form.cleaned_data["reason"])


class CompleteRetirement(VersionButton):
    tab = TAB
    action = "propose"
    record_type = Retirement
    done = "Retired. Checks and reminders have stopped."

    def submit(self, form: Any) -> Any:
        return decisions.complete_retirement(self.user, self.record)
