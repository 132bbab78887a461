from typing import Any

from django.http import HttpRequest

from diagnostics.cases import feed_with_outcomes
from guards import services
from guards.concerns import outdated
from guards.differences import differences
from guards.forms import FitForm, UploadForm
from guards.models import GuardRevision
from guards.serving import status_of
from guards.summary import Summary
from monitoring.models import Check
from registry.pages import SignPage, VersionButton, VersionFormPage, VersionPage
from tenure.checks.withheld import Withheld
from tenure.errors import Refused
from tenure_core import files, uploads

TAB = "guards:tab"


class GuardTab(VersionPage):
    """Shows the revision that the address names, or else the one in force, or else the draft."""

    template_name = "guards/tab.html"
    title = "Guard"
    tab = TAB
    record_type = GuardRevision

    def context(self) -> dict[str, Any]:
        status = status_of(self.version)
        draft = GuardRevision.draft(self.version)
        shown = self.record or status.revision or draft
        obstacle = ""
        try:
            feed_with_outcomes(self.version)
        except Refused:
            obstacle = "To fit one here, upload reference data that has the model’s predictions and their outcomes."
        check = Check.objects.filter(version=self.version, kind=Withheld.key).first()
        return {
            "shown": shown,
            "summary": shown and Summary(shown),
            "status": status,
            "draft": draft,
            "is_newest": shown == (draft or status.revision),
            "outdated": outdated(shown) if shown and shown in (status.revision, draft) else [],
            "draft_is_current": draft and not outdated(draft),
            "obstacle": obstacle,
            "check": check,
            "run": check and check.health_run(),
            "revisions": self.paged(GuardRevision.with_state().filter(version=self.version), 10),
        }


class Drafting(VersionFormPage):
    tab = TAB
    action = "edit"
    done = "The guard is drafted. It takes effect once an approver has signed it."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        draft = GuardRevision.draft(self.version)
        in_force = GuardRevision.in_force(self.version)
        self.earlier = draft or in_force
        self.revises = bool(in_force and not draft)
        if draft:
            self.intro += f" The new guard takes the place of the draft, revision {draft.number}."


class FitGuard(Drafting):
    title = "Fit a guard"
    intro = "Tenure learns which inputs are ordinary, where the model is reliable, and what its predictions mean."
    form_class = FitForm
    button = "Fit the guard"

    def form_options(self) -> dict[str, Any]:
        return {
            "schema": feed_with_outcomes(self.version).schema,
            "datasets": services.fitting_sets(self.version),
            "earlier": self.earlier and self.earlier.guard.spec,
            "revises": self.revises,
        }

    def submit(self, form: FitForm) -> Any:
        return services.fit_guard(self.user, self.version, **form.choices)


class UploadGuard(Drafting):
    title = "Upload a guard"
    intro = (
        "For a guard that you fitted in Python with tenure.Guard.fit. Tenure cannot measure it again, so its figures "
        "are marked as supplied by the owner. It takes effect once an approver has signed it."
    )
    form_class = UploadForm
    button = "Upload"

    def form_options(self) -> dict[str, Any]:
        return {"revises": self.revises}

    def submit(self, form: UploadForm) -> Any:
        upload = uploads.received(form.cleaned_data["file"])
        reason = form.cleaned_data.get("reason", "")
        record, is_new = services.upload_guard(self.user, self.version, upload, reason)
        if not is_new:
            self.done = f"That guard is already here, as revision {record.number}."
        return record


class Approve(SignPage):
    title = "Approve the guard"
    tab = TAB
    action = "approve"
    record_type = GuardRevision
    summary_template = "guards/summary.html"
    done = "The guard is approved and in force."
    sign_service = services.approve_guard

    def context(self) -> dict[str, Any]:
        in_force = GuardRevision.in_force(self.version)
        changes = differences(in_force.guard.spec, self.record.guard.spec) if in_force else []
        same_fit = in_force and in_force.guard.spec.regions == self.record.guard.spec.regions
        return super().context() | {
            "summary": Summary(self.record),
            "in_force": in_force,
            "changes": changes,
            "same_fit": same_fit,
            "outdated": outdated(self.record),
        }


class Discard(VersionButton):
    tab = TAB
    action = "edit"
    record_type = GuardRevision
    done = "The draft is discarded."

    def submit(self, form: Any) -> Any:
        services.discard_guard(self.user, self.record)


class DownloadGuard(VersionPage):
    action = "download_files"
    record_type = GuardRevision

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return files.download(self.record.file, self.record.file_name)
