from datetime import timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone

from registry.forms import CloseFindingForm, CommentForm, FindingForm
from registry.models import Finding
from registry.pages import VersionFormPage, VersionPage
from registry.services import findings


class FindingsTab(VersionPage):
    template_name = "registry/findings.html"
    title = "Findings"
    tab = "registry:findings"

    def context(self) -> dict[str, Any]:
        rows = self.version.findings.select_related("owner").order_by(F("closed_at").desc(nulls_first=True), "-pk")
        return {"findings": self.paged(rows)}


class FindingPage(VersionFormPage):
    tab = "registry:findings"
    record_type = Finding

    def back(self) -> str:
        return self.record.get_absolute_url() if self.record else super().back()


class ShowFinding(FindingPage):
    template_name = "registry/finding.html"
    title = "Finding"
    form_class = CommentForm
    done = "Your comment is added."

    def context(self) -> dict[str, Any]:
        return {"notes": self.record.notes.select_related("author"), "decisions": self.record.decisions.all()}

    def submit(self, form: CommentForm) -> Any:
        findings.comment_on_finding(self.user, self.record, form.cleaned_data["text"])
        return self.record


class RaiseFinding(FindingPage):
    title = "Raise a finding"
    action = "comment"
    form_class = FindingForm
    button = "Raise the finding"
    done = "The finding is open, and its owner has been told."

    def form_options(self) -> dict[str, Any]:
        due = timezone.localdate() + timedelta(days=findings.DAYS_TO_ANSWER[Finding.Severity.MEDIUM])
        return {"version": self.version, "initial": {"due_on": due}}

    def submit(self, form: FindingForm) -> Any:
        return findings.open_finding(self.user, self.version, form.values)


class EditFinding(FindingPage):
    title = "Edit the finding"
    action = "review"
    form_class = FindingForm

    def form_options(self) -> dict[str, Any]:
        return {"version": self.version, "record": self.record}

    def submit(self, form: FindingForm) -> Any:
        return findings.change_finding(self.user, self.record, form.values, form.seen_revision)


class CloseFinding(FindingPage):
    title = "Close the finding"
    intro = "If the same check fails again afterwards, a new finding opens."
    action = "review"
    form_class = CloseFindingForm
    button = "Close the finding"
    done = "The finding is closed."

    def submit(self, form: CloseFindingForm) -> Any:
        return findings.close_finding(self.user, self.record, form.cleaned_data["resolution"])
