from typing import Any

from registry import facts
from registry.models import Retirement
from registry.pages import SignPage, VersionButton, VersionFormPage
from registry.reviews.views import TAB
from tenure_core import clock
from tenure_core.forms import ReasonForm

from . import services
from .forms import RetirementForm


class DraftRetirement(VersionFormPage):
    title = "Retirement decision"
    intro = "Nothing stops until an approver signs. Checks and reminders then end, and the record stays whole."
    tab = TAB
    action = "propose"
    needs_in_use = "model"
    form_class = RetirementForm
    record_type = Retirement
    done = "The retirement is recorded, and waits for an approver’s signature."

    def form_options(self) -> dict[str, Any]:
        if self.record:
            return {"version": self.version, "record": self.record}
        version = self.version
        initial = dict[str, Any](last_day=clock.today())
        # Among several, the version in service is never retired unless someone picks it.
        if version != self.model.in_service:
            initial["version"] = version.pk
        if version.is_replaced:
            initial["replacement"] = f"Version {self.model.leading.number}"
        return {"version": version, "initial": initial}

    def submit(self, form: RetirementForm) -> Any:
        if self.record:
            return services.change_retirement(self.user, self.record, form.values, form.seen_revision)
        return services.propose_retirement(self.user, self.model, form.values)


class SignRetirement(SignPage):
    title = "Sign the retirement decision"
    tab = TAB
    action = "approve"
    record_type = Retirement
    summary_template = "tenure_core/facts.html"
    sign_service = services.sign_retirement

    def context(self) -> dict[str, Any]:
        shown = facts.retirement_facts(self.record, self.user)
        if staying := self.record.open_findings().exclude(pk__in=self.record.closes):
            shown.append(("Findings that stay open", "\n".join(finding.title for finding in staying)))
        return super().context() | {"facts": shown}


class WithdrawRetirement(VersionFormPage):
    title = "Withdraw the proposal to retire"
    tab = TAB
    action = "propose"
    form_class = ReasonForm
    record_type = Retirement
    button = "Withdraw"
    done = "The proposal is withdrawn."

    def submit(self, form: ReasonForm) -> Any:
        return services.withdraw_retirement(self.user, self.record, form.cleaned_data["reason"])


class CompleteRetirement(VersionButton):
    tab = TAB
    action = "propose"
    record_type = Retirement
    done = "Retired. Checks and reminders have stopped."

    def submit(self, form: Any) -> Any:
        return services.complete_retirement(self.user, self.record)
