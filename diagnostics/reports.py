"""An assessment's PDF, and the account of how it was computed."""

from datetime import datetime

from django.http import FileResponse, Http404

from monitoring.reports import cited_files, kept_pdf, marked_name, settings_in_a_line, void_mark, with_hash
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.presenting import not_run_notes, with_questions
from tenure.formats import counted
from tenure.pdf.results import Mark
from tenure_core import files
from tenure_core.access import require
from tenure_core.dates import show_day, show_time
from tenure_core.models import Actor

from .models import Assessment, Download


def provenance(assessment: Assessment, with_model: bool = True) -> dict[str, str]:
    """What someone would need in order to repeat it."""
    inputs = assessment.inputs
    span = " to ".join(show_day(datetime.fromisoformat(edge).date()) for edge in inputs.get("span", []))
    facts = {
        "Model": assessment.version if with_model else "",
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


def mark_of(assessment: Assessment) -> Mark | None:
    if assessment.state == Assessment.State.VOID:
        return void_mark(assessment.version, assessment.used)
    # A later one on production cases is of another period, and takes nothing from this one.
    if assessment.dataset and (later := assessment.successor):
        return Mark("Superseded", f"The same cases were assessed again on {show_day(later.finished_at)}.")
    return None


def pdf_of(assessment: Assessment) -> str:
    return kept_pdf(assessment, lambda: _draw_whole(assessment))


def pdf_download(assessment: Assessment, key: str | None = None) -> FileResponse:
    """Of the whole assessment, or of the diagnostic with this key."""
    if not assessment.report_file:
        raise Http404
    version = assessment.version
    mark = mark_of(assessment)
    name = f"{version.model.key} v{version.number} {key or 'diagnostics'} {assessment.finished_at:%Y-%m-%d}.pdf"
    name = marked_name(name, mark)
    if key is not None:
        result = result_or_404(assessment, key)
        title = f"{result.title} (supplied by the owner)" if assessment.supplied else result.title
        return files.download_unstored(_draw(assessment, title, [result], [], mark), name)
    if mark:
        return files.download_unstored(_draw_whole(assessment, mark), name)
    return files.download(pdf_of(assessment), name)


def table_download(actor: Actor, download: Download) -> FileResponse:
    if download.about_cases:
        require(actor, "download_rows", download)
    if download.erased_at:
        raise Http404
    return files.download(download.file, marked_name(download.name, mark_of(download.assessment)))


def _draw_whole(assessment: Assessment, mark: Mark | None = None) -> bytes:
    report = assessment.report
    return _draw(assessment, assessment.heading, report.results, not_run_notes(report.not_run), mark)


def _draw(assessment: Assessment, title: str, results: list[Diagnosis], omitted: list[str], mark: Mark | None) -> bytes:
    from tenure.pdf import results_pdf

    described = [
        result.model_copy(update={"notes": [*result.notes, *_settings_note(assessment, result)]}) for result in results
    ]
    asked = with_questions(described, assessment.answers)
    return results_pdf(
        f"{title}: {assessment.version}", asked, provenance(assessment), assessment.report.notes, omitted, mark=mark
    )


def _settings_note(assessment: Assessment, result: Diagnosis) -> list[str]:
    settings = settings_in_a_line(assessment.settings_of(result.check))
    return [f"Settings. {settings}."] if settings else []
