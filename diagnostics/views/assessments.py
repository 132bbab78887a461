from typing import Any

from django.http import HttpRequest

from diagnostics import reports
from diagnostics.cases import feed_with_outcomes, whole_files
from diagnostics.forms import AnswersForm, RunForm
from diagnostics.models import Assessment, Download, Setup, kind_of
from diagnostics.services import assessments
from monitoring.models import Dataset
from monitoring.reports import method_facts
from registry.pages import VersionButton, VersionFormPage, VersionPage
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.presenting import titles_by_reason
from tenure.errors import Refused

from .setups import TAB


class DiagnosticsTab(VersionFormPage):
    template_name = "diagnostics/tab.html"
    title = "Diagnostics"
    tab = TAB
    form_class = RunForm
    done = ""

    def form_options(self) -> dict[str, Any]:
        return {"version": self.version}

    def context(self) -> dict[str, Any]:
        rows = Assessment.objects.filter(version=self.version).select_related("dataset", "requested_by")
        try:
            feed_with_outcomes(self.version)
            obstacle = ""
        except Refused as refusal:
            obstacle = str(refusal)
        return {
            "obstacle": obstacle,
            "setup": Setup.of(self.version),
            "assessments": self.paged(rows),
            "pending": Assessment.pending(self.version).last(),
            "has_training": any(each.kind == Dataset.Kind.TRAINING for each in whole_files(self.version)),
        }

    def submit(self, form: RunForm) -> Any:
        return assessments.request_assessment(self.user, self.version, form.dataset)


class ShowAssessment(VersionFormPage):
    template_name = "diagnostics/assessment.html"
    tab = TAB
    record_type = Assessment
    form_class = AnswersForm
    done = "The answers are recorded, and the diagnostics run again with them."

    def form_options(self) -> dict[str, Any]:
        return {"assessment": self.record}

    def context(self) -> dict[str, Any]:
        assessment = self.record
        return {
            "title": assessment.title,
            "provenance": reports.provenance(assessment) if assessment.report_file else {},
            "not_run": titles_by_reason(assessment.report.not_run),
            "successor": assessment.successor,
            "mark": reports.mark_of(assessment),
        }

    def submit(self, form: AnswersForm) -> Any:
        if self.record.supplied:
            self.done = "The answers are recorded. They count once the owner runs the diagnostics again."
        return assessments.answer_questions(self.user, self.record, form.answers)


class CancelAssessment(VersionButton):
    tab = TAB
    action = "assess"
    record_type = Assessment
    done = "It is cancelled."

    def submit(self, form: Any) -> Any:
        assessments.cancel_assessment(self.user, self.record)


class ShowDiagnosis(VersionPage):
    template_name = "diagnostics/diagnosis.html"
    tab = TAB
    record_type = Assessment

    def context(self) -> dict[str, Any]:
        assessment = self.record
        key = self.kwargs["diagnostic"]
        result = reports.result_or_404(assessment, key)
        results = assessment.report.results
        position = results.index(result)
        method_version = assessment.inputs.get("method_versions", {}).get(key)
        return {
            "title": result.title,
            "purpose": kind_of(key).purpose if method_version else "",
            "has_limits": key in DIAGNOSTICS,
            "result": result,
            "mark": reports.mark_of(assessment),
            "settings": assessment.settings_of(key),
            "provenance": reports.provenance(assessment)
            | (method_facts(result, method_version) if method_version else {}),
            "downloads": assessment.downloads.filter(diagnostic=key),
            "previous": results[position - 1] if position else None,
            "next": next(iter(results[position + 1 :]), None),
        }


class DownloadPdf(VersionPage):
    record_type = Assessment

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return reports.pdf_download(self.record, kwargs.get("diagnostic"))


class DownloadTable(VersionPage):
    record_type = Download

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return reports.table_download(self.user, self.record)
