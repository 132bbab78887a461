"""An assessment's PDF, and the account of how it was computed."""

from datetime import datetime

from django.http import FileResponse, Http404

from monitoring.reports import cited_files, kept_pdf, settings_in_a_line, with_hash
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.presenting import not_run_notes, with_questions
from tenure.formats import counted
from tenure_core import files
from tenure_core.access import require
from tenure_core.dates import show_day, show_time
from tenure_core.models import Actor

from .models import Assessment, Download


def provenance(assessment: Assessment) -> dict[str, str]:
    """What someone would need in order to repeat it."""
    inputs = assessment.inputs
    span = " to ".join(show_day(datetime.fromisoformat(edge).date()) for edge in inputs.get("span", []))
    facts = {
        "Model": str(assessment.version),
        "Cases": ", ".join(
            filter(None, [str(assessment), counted(assessment.rows, "row") if assessment.rows else "", span])
        ),
        "Uploaded on" if assessment.supplied else "Run on": show_time(assessment.finished_at),
        "Uploaded by" if assessment.supplied else "Asked for by": str(assessment.requested_by or "The schedule"),
        "Model file": assessment.model_file and with_hash(inputs["model_name"], assessment.model_file),
        "Model, as the owner says": inputs.get("model_name") if assessment.supplied else "",
        "Environment, as the owner says": ", ".join(inputs.get("environment", "").splitlines()),
        "Scoring endpoint": inputs.get("endpoint"),
        "Decision threshold": inputs.get("threshold"),
        "Risk bands start at": ", ".join(map(str, inputs.get("bands", []))),
        "Compared with": ", ".join(inputs.get("rivals", {})),
        **cited_files(inputs.get("datasets", [])),
        "Random seed": inputs.get("seed"),
    }
    return {label: str(value) for label, value in facts.items() if value not in (None, "")}


def result_or_404(assessment: Assessment, key: str) -> Diagnosis:
    for result in assessment.report.results:
        if result.check == key:
            return result
    raise Http404


def pdf_of(assessment: Assessment) -> str:
    report = assessment.report
    return kept_pdf(
        assessment, lambda: _draw(assessment, assessment.heading, report.results, not_run_notes(report.not_run))
    )


def pdf_download(assessment: Assessment, key: str | None = None) -> FileResponse:
    """Of the whole assessment, or of the diagnostic with this key."""
    if not assessment.report_file:
        raise Http404
    version, state = assessment.version, "" if assessment.state == Assessment.State.DONE else f" ({assessment.state})"
    name = f"{version.model.key} v{version.number} {key or 'diagnostics'} {assessment.finished_at:%Y-%m-%d}{state}.pdf"
    if key is None:
        return files.download(pdf_of(assessment), name)
    result = result_or_404(assessment, key)
    title = f"{result.title} (supplied by the owner)" if assessment.supplied else result.title
    return files.download(files.store_bytes(_draw(assessment, title, [result], [])), name)


def table_download(actor: Actor, download: Download) -> FileResponse:
    if download.about_cases:
        require(actor, "download_rows", download)
    if download.erased_at:
        raise Http404
    return files.download(download.file, download.name)


def _draw(assessment: Assessment, title: str, results: list[Diagnosis], omitted: list[str]) -> bytes:
    from tenure.pdf import results_pdf

    described = [
        result.model_copy(update={"notes": [*result.notes, *_settings_note(assessment, result)]}) for result in results
    ]
    asked = with_questions(described, assessment.answers)
    return results_pdf(
        f"{title}: {assessment.version}", asked, provenance(assessment), assessment.report.notes, omitted
    )


def _settings_note(assessment: Assessment, result: Diagnosis) -> list[str]:
    settings = settings_in_a_line(assessment.settings_of(result.check))
    return [f"Settings. {settings}."] if settings else []
