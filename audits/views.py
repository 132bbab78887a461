from typing import Any

from django.http import Http404, HttpRequest
from django.urls import reverse

from registry.pages import SignPage, VersionButton, VersionPage
from tenure_core import files

from . import services
from .models import Answer, Audit, Dossier, Evidence

TAB = "audits:tab"


class AuditsTab(VersionPage):
    template_name = "audits/tab.html"
    title = "Audits"
    tab = TAB

    def context(self) -> dict[str, Any]:
        audits = list(
            Audit.objects.filter(version=self.version).select_related("signature").prefetch_related("answers")
        )
        return {
            "audits": audits,
            "under_way": any(not audit.frozen for audit in audits),
            "dossiers": self.paged(Dossier.objects.filter(model=self.model).select_related("model", "issued_by"), 10),
        }


class StartAudit(VersionButton):
    tab = TAB
    action = "assess"
    done = ""

    def submit(self, form: Any) -> Any:
        return services.start_audit(self.user, self.version)


class ShowAudit(VersionPage):
    template_name = "audits/audit.html"
    tab = TAB
    record_type = Audit

    def context(self) -> dict[str, Any]:
        return {
            "title": str(self.record),
            "choices": Answer.Value.choices,
            "editable": "assess" in self.may and not self.record.frozen and not self.version.is_retired,
        }


class SignAudit(SignPage):
    title = "Sign the audit"
    tab = TAB
    action = "validate"
    record_type = Audit
    summary_template = "audits/summary.html"


class DownloadEvidence(VersionPage):
    record_type = Evidence

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if self.record.removed:
            raise Http404
        return files.download(self.record.file, self.record.name)


class ExportDossier(VersionButton):
    tab = TAB
    done = ""

    def submit(self, form: Any) -> Any:
        return reverse("audits:dossier", args=[services.issue_dossier(self.user, self.model).pk])


class DownloadDossier(VersionPage):
    record_type = Dossier

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return files.download(self.record.file, str(self.record))
