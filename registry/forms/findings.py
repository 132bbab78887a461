from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from registry.dependencies import source_names
from registry.models import Finding, OutsideEvent, RiskAcceptance
from registry.reminders import models_in_use
from tenure_core.access import can, people_who_can, restrict
from tenure_core.forms import DateInput, LongText, RecordForm, SignForm, change_reason

from .base import VersionRecordForm

# Article 73 of the EU AI Act counts these from the day on which the incident became known.
DAYS_TO_REPORT = [
    (15, "Within 15 days: a serious incident"),
    (10, "Within 10 days: someone has died"),
    (2, "Within 2 days: it is widespread"),
]


class FindingForm(VersionRecordForm):
    model = Finding

    def adjust(self) -> None:
        self.offer("owner", people_who_can("comment", self.version.model.team_id))
        self.fields["owner"].initial = self.version.model.owner
        if self.record is None:
            self.drop("root_cause", "report_by")
        elif can(self.user, "review", self.record):
            self.fields["due_on"].help_text = "A later day counts as an extension, and needs a reason."
            self.fields["report_by"].help_text = "A reporting deadline makes it an incident."
            self.fields["reason"] = change_reason()
        else:
            self.drop(*(name for name in Finding.editable_fields if name != "root_cause"))


class IncidentForm(FindingForm):
    headings = {"known_on": "Reporting deadline"}

    known_on = forms.DateField(label="Became known on", widget=DateInput(), initial=timezone.localdate)
    days = forms.TypedChoiceField(
        label="To be reported",
        choices=DAYS_TO_REPORT,
        coerce=int,
        initial=15,
        widget=forms.RadioSelect,
        help_text="These are the periods in Article 73 of the EU AI Act.",
    )
    other_deadline = forms.DateField(label="Or by this day, under another rule", widget=DateInput(), required=False)

    def clean_known_on(self) -> date:
        if self.cleaned_data["known_on"] > timezone.localdate():
            raise forms.ValidationError("That day is still to come.")
        return self.cleaned_data["known_on"]

    @property
    def values(self) -> dict[str, Any]:
        given = self.cleaned_data
        return super().values | {"report_by": given["other_deadline"] or given["known_on"] + timedelta(given["days"])}


class CommentForm(forms.Form):
    text = LongText(label="Comment")
    file = forms.FileField(label="Evidence", required=False)


class ReportForm(forms.Form):
    reported_on = forms.DateField(label="Reported on", widget=DateInput(), initial=timezone.localdate)
    reported_to = LongText(help_text="Who was told and under what reference, or why no report is needed.")


class AcceptanceForm(RecordForm, SignForm):
    model = RiskAcceptance


class CloseFindingForm(forms.Form):
    root_cause = LongText()
    resolution = LongText(help_text="What was done, and how you know that it worked.")


class EventForm(RecordForm):
    model = OutsideEvent

    def adjust(self) -> None:
        sources = [(name, name) for name in source_names(self.user)]
        self.fields["source"] = forms.ChoiceField(
            label="Data source",
            choices=[("", "None"), *sources],
            required=False,
            help_text="It then also touches each of your models that depends on this source.",
        )
        if not sources:
            self.drop("source")
        self.fields["models"] = forms.ModelMultipleChoiceField(
            restrict(models_in_use(), self.user, "comment"),
            label="Models that it touches",
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
