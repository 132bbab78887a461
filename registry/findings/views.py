from datetime import timedelta
from typing import Any

from django.db.models import F, Q
from django.http import Http404, HttpRequest

from registry import facts
from registry.hooks import SECTIONS
from registry.models import Finding, FindingNote
from registry.pages import InventoryPage, SeenContentPage, VersionFormPage, VersionPage
from tenure.errors import Refused
from tenure_core import clock, files
from tenure_core.pages import FormPage

from . import alarms, forms, outside_events, services


class FindingsTab(VersionPage):
    template_name = "registry/findings.html"
    title = "Findings"
    tab = "registry:findings"

    def context(self) -> dict[str, Any]:
        """With other versions' open findings, which the model's counts include."""
        shown = Finding.objects.filter(Q(version=self.version) | Q(closed_at=None), version__model=self.model)
        rows = shown.select_related("owner", "version").order_by(F("closed_at").desc(nulls_first=True), "-pk")
        return {"findings": self.paged(rows), "impacts": self.model.impacts.select_related("event")}


class FindingPage(VersionFormPage):
    tab = "registry:findings"
    record_type = Finding
    needs_independence = False

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        self.is_barred = isinstance(self.record, Finding) and self.record.bars(self.user)
        if self.needs_independence and self.is_barred:
            raise Refused("This is your own finding or your own model, so someone else must sign it off.")

    def back(self) -> str:
        return self.record.get_absolute_url() if self.record else super().back()


class ShowFinding(FindingPage):
    template_name = "registry/finding.html"
    title = "Finding"
    form_class = forms.CommentForm
    done = "Your comment is added."

    def context(self) -> dict[str, Any]:
        raisers = facts.raisers(self.record)
        owns_the_model = self.is_barred and self.user.pk in self.model.owners_of(self.version)
        return {
            "notes": [(note, raisers.get(note.alarm_source)) for note in self.record.notes.select_related("author")],
            "may_split": bool(raisers) and "comment" in self.may and not self.version.is_retired,
            "facts": facts.finding_facts(self.record),
            "may_judge": set() if self.is_barred else self.may,
            "may_decide": "approve" in self.may and not self.version.is_retired and not owns_the_model,
            "task": None if self.record.closed_at else self.version.open_retraining_task,
            "links": [link for part in SECTIONS for link in part.finding_links(self.record, self.may)],
        }

    def submit(self, form: forms.CommentForm) -> Any:
        services.comment_on_finding(self.user, self.record, **form.cleaned_data)
        return self.record


class RaiseFinding(FindingPage):
    title = "Raise a finding"
    action = "comment"
    needs_in_use = "version"
    form_class: type[forms.FindingForm] = forms.FindingForm
    button = "Raise the finding"
    done = "The finding is open, and its owner has been told."
    severity = Finding.Severity.MEDIUM

    def form_options(self) -> dict[str, Any]:
        due = services.answer_due_on(self.severity)
        return {"version": self.version, "initial": {"due_on": due, "severity": self.severity}}

    def submit(self, form: forms.FindingForm) -> Any:
        return services.open_finding(self.user, self.version, form.values)


class RaiseIncident(RaiseFinding):
    title = button = "Record an incident"
    intro = "An incident is a finding that must be reported by a deadline. Tenure reminds you, and you make the report."
    form_class = forms.IncidentForm
    done = "The incident is open, and its owner has been told."
    severity = Finding.Severity.HIGH


class EditFinding(FindingPage):
    title = "Edit the finding"
    action = "comment"
    form_class = forms.FindingForm

    def form_options(self) -> dict[str, Any]:
        if "review" not in self.may or self.is_barred:
            self.title, self.intro = "Give the root cause", f"Of “{self.record}”. {self.record.what_was_found}"
        return {"version": self.version, "record": self.record}

    def submit(self, form: forms.FindingForm) -> Any:
        reason = form.cleaned_data.get("reason", "")
        return services.change_finding(self.user, self.record, form.values, form.seen_revision, reason)


class RecordReport(FindingPage):
    title = "Record the incident’s report"
    action = "comment"
    form_class = forms.ReportForm

    def submit(self, form: forms.ReportForm) -> Any:
        return services.record_report(self.user, self.record, **form.cleaned_data)


class AcceptRisk(FindingPage, SeenContentPage):
    title = "Accept the risk for a time"
    intro = "The finding stays open. Until the last day it neither blocks going live nor counts as overdue."
    action = "approve"
    needs_independence = True
    form_class = forms.AcceptanceForm
    button = "Sign the acceptance"
    done = "The risk is accepted."

    def shown_digest(self) -> str:
        self.intro = (
            f"“{self.record}”, of {self.record.severity} severity. {self.record.what_was_found}\n\n{self.intro}"
        )
        return str(self.record.revision)

    def submit(self, form: forms.AcceptanceForm) -> Any:
        given = form.cleaned_data
        services.accept_risk(self.user, self.record, form.values, given["password"], given["content"])
        return self.record


class CloseFinding(FindingPage):
    title = "Close the finding"
    intro = "If a check fails for a later period or a new fault, a new finding opens."
    action = "review"
    needs_independence = True
    form_class = forms.CloseFindingForm
    button = "Close the finding"
    done = "The finding is closed."

    def form_options(self) -> dict[str, Any]:
        others = self.version.findings.filter(closed_at=None).exclude(pk=self.record.pk).order_by("pk")
        return {
            "initial": {"root_cause": self.record.root_cause},
            "others": [each for each in others if not each.bars(self.user)],
        }

    def submit(self, form: forms.CloseFindingForm) -> Any:
        given = form.cleaned_data
        closing = [self.record, *given.get("others", ())]
        services.close_findings(self.user, closing, given["resolution"], given["root_cause"])
        if len(closing) > 1:
            self.done = f"The {len(closing)} findings are closed."
        return self.record


class SplitFinding(FindingPage):
    title = button = "Split the finding"
    intro = "The check’s alarms move to a finding of their own, and its later ones go there too."
    action = "comment"
    needs_in_use = "version"
    form_class = forms.SplitForm
    done = "The alarms now have this finding of their own."

    def form_options(self) -> dict[str, Any]:
        if not (joined := alarms.joined_sources(self.record)):
            raise Refused("No other check’s alarms have joined this finding, so there is nothing to split off.")
        return {"sources": joined}

    def submit(self, form: forms.SplitForm) -> Any:
        return alarms.split_finding(self.user, self.record, **form.cleaned_data)


class DownloadNoteFile(VersionPage):
    action = "download_files"
    record_type = FindingNote

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not self.record.file:
            raise Http404
        self.record.refuse_if_erased()
        return files.download(self.record.file, self.record.file_name)


class RecordEvent(InventoryPage, FormPage):
    title = "Record an outside event"
    intro = "Each model that it touches is called for review, and its owner and listed users are told."
    form_class = forms.EventForm
    button = "Record the event"
    done = "The event is recorded."
    parent = ("Outside events", "admin:registry_impact_changelist")
    needs = ("comment", "Viewers cannot record events.")

    def form_options(self) -> dict[str, Any]:
        today = clock.today()
        return {"initial": {"happened_on": today, "review_by": today + timedelta(days=30)}}

    def submit(self, form: forms.EventForm) -> Any:
        outside_events.record_event(self.user, form.values, form.cleaned_data["models"])
