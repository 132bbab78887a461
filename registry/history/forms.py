from django import forms

from tenure_core.dates import refuse_future
from tenure_core.forms import DateInput


class EarlierDayForm(forms.Form):
    day = forms.DateField(label="At the end of", widget=DateInput())

    def clean(self) -> None:
        refuse_future("day", self.cleaned_data.get("day"))
