from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from django import forms

from registry.dependencies.graph import source_names
from registry.forms import VersionRecordForm
from registry.inventory.queries import models_in_use
from registry.models import Finding, OutsideEvent, RiskAcceptance
from tenure_core import clock
from tenure_core.access import can, people_who_can, restrict
from tenure_core.dates import refuse_before, refuse_future
from tenure_core.forms import DateInput, LongText, RecordForm, SignForm, change_reason, ticks

# Article 73 of the EU AI Act counts these from the day on which the incident became known.
DAYS_TO_REPORT = [
    (15, "Within 15 days: a serious incident under the EU AI Act"),
    (10, "Within 10 days: a death, under that Act"),
    (2, "Within 2 days: a widespread incident, under that Act"),
    (0, "By the day below, under another rule or your own"),
]


class FindingForm(VersionRecordForm):
    model = Finding
    not_asked: tuple[str, ...] = ("occurred_on", "known_on")

    def adjust(self) -> None:
        self.offer("owner", people_who_can("comment", self.version.model.team_id))
        self.fields["owner"].initial = self.version.model.owner
        finding = self.record
        if not isinstance(finding, Finding):
            self.drop("root_cause", "report_by", *self.not_asked)
        elif can(self.user, "review", finding) and not finding.bars(self.user):
            self.fields["due_on"].help_text = "A later day counts as an extension, and needs a reason."
            self.fields["report_by"].help_text = "A reporting deadline makes it an incident."
            self.fields["reason"] = change_reason()
            if finding.source:
                self.drop("description")
        else:
            self.drop(*(name for name in Finding.editable_fields if name != "root_cause"))
            self.fields["root_cause"].required = True


class IncidentForm(FindingForm):
    headings = {"known_on": "Reporting deadline"}
    not_asked = ()

    known_on = forms.DateField(label="Became known on", widget=DateInput(), initial=clock.today)
    days = forms.TypedChoiceField(
        label="To be reported",
        choices=DAYS_TO_REPORT,
        coerce=int,
        widget=forms.RadioSelect,
        help_text="If it turns out that no report is needed, record that in the report’s place.",
    )
    other_deadline = forms.DateField(label="Other deadline", widget=DateInput(), required=False)

    def clean_other_deadline(self) -> date | None:
        if self.cleaned_data.get("days") == 0 and not self.cleaned_data["other_deadline"]:
            raise forms.ValidationError("Give the day by which it is to be reported.")
        return self.cleaned_data["other_deadline"]

    @property
    def values(self) -> dict[str, Any]:
        given = self.cleaned_data
        refuse_future("known_on", given["known_on"])
        refuse_before("other_deadline", given["other_deadline"], given["known_on"], "it became known")
        by_act = given["known_on"] + timedelta(given["days"]) if given["days"] else None
        return super().values | {"report_by": min(filter(None, [by_act, given["other_deadline"]]))}


class CommentForm(forms.Form):
    text = LongText(label="Comment", help_text="Name no patient or customer. Striking one out later takes a signature.")
    file = forms.FileField(label="Evidence", required=False)


class ReportForm(forms.Form):
    reported_on = forms.DateField(label="Reported on", widget=DateInput(), initial=clock.today)
    reported_to = LongText(help_text="Who was told and under what reference, or why no report is needed.")


class AcceptanceForm(RecordForm, SignForm):
    model = RiskAcceptance


class CloseFindingForm(forms.Form):
    root_cause = LongText()
    resolution = LongText(help_text="What was done, and how you know that it worked.")

    def __init__(self, *args: Any, others: list[Finding], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if others:
            by_id = {str(each.pk): each for each in others}
            choices = [(pk, each.title) for pk, each in by_id.items()]
            self.fields["others"] = ticks("Also close these, which had the same cause", choices, by_id.get)


class SplitForm(forms.Form):
    source = forms.ChoiceField()
    reason = LongText(help_text="What shows that they have another cause.")

    def __init__(self, *args: Any, sources: Mapping[str, object], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [(source, str(watcher)) for source, watcher in sources.items()]
        self.fields["source"] = forms.ChoiceField(label="Split off the alarms of", choices=choices)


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
