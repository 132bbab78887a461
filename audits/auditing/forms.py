from typing import Any

from django import forms

from audits.models import AuditOutcome
from tenure_core.forms import LongText, SignForm

OUTCOME_MEANINGS = {
    AuditOutcome.PASSED: "it is fit for its purpose",
    AuditOutcome.CONDITIONAL: "it is fit if the conditions below are kept, which the approver will see",
    AuditOutcome.FAILED: "it cannot go live, and if it is live a finding opens",
}


class SignAuditForm(SignForm):
    outcome = forms.ChoiceField(label="Your outcome", widget=forms.RadioSelect)
    conditions = LongText(required=False, help_text="Only for “passed with conditions”, which needs them.")
    field_order = ["outcome", "conditions"]

    def __init__(self, *data: Any, why_it_cannot_pass: str, **options: Any) -> None:
        super().__init__(*data, **options)
        outcome: Any = self.fields["outcome"]
        outcome.choices = [(each.value, f"{each.label}: {meaning}") for each, meaning in OUTCOME_MEANINGS.items()]
        # A refusal says it again.
        outcome.help_text = "" if self.is_bound else why_it_cannot_pass
