from typing import Any

from django import forms

from tenure_core.models import Governed

from .facts import file_title

LONGEST = 2000


class StrikeForm(forms.Form):
    words = forms.CharField(
        label="Names",
        max_length=LONGEST,
        widget=forms.Textarea({"rows": 3, "autocomplete": "off", "spellcheck": "false"}),
        help_text="One to a line. Letter case, accents, apostrophes and the order of a name’s parts do not matter. "
        "Give a surname or a number a line of its own if it also stands alone.",
    )


class EraseForm(forms.Form):
    erased = forms.MultipleChoiceField(label="Files", widget=forms.CheckboxSelectMultiple)

    def __init__(self, *args: Any, records: list[Governed], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.records = {f"{record.record_name}:{record.pk}": record for record in records}
        field: Any = self.fields["erased"]
        field.choices = [(key, file_title(record)) for key, record in self.records.items()]

    @property
    def chosen(self) -> list[Governed]:
        return [self.records[key] for key in self.cleaned_data["erased"]]
