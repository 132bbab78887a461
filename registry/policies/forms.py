from django import forms

from registry.lifecycle.gates import gates
from registry.models import CustomField, TierPolicy
from tenure_core.forms import RecordForm, ticks


class PolicyForm(RecordForm):
    model = TierPolicy

    def adjust(self) -> None:
        self.fields["required_evidence"] = ticks(
            "Required before going live",
            [(key, gate.title) for key, gate in gates().items() if gate.optional],
            help_text="An open finding of high severity always blocks.",
        )


class CustomFieldForm(RecordForm):
    model = CustomField

    def adjust(self) -> None:
        if self.record is None:
            name = forms.CharField(max_length=300, help_text="It cannot be changed later.")
            self.fields = {"name": name, "kind": forms.ChoiceField(choices=CustomField.Kind.choices)} | self.fields
            self.drop("is_active")
