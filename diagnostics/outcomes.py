"""A suite's results as an assessment keeps them."""

from typing import Any

from tenure.diagnostics.attachments import attachment_csv, attachment_filename
from tenure.diagnostics.base import Attachment
from tenure.diagnostics.stored_report import StoredReport
from tenure.results import WORST_FIRST, Verdict
from tenure_core import files

from .models import Download

OUTCOME_WORDS: dict[Verdict, str] = {
    "fail": "Failed",
    "error": "Could not run",
    "insufficient": "Too little data",
    "warn": "Warned",
    "inconclusive": "Inconclusive",
}


def outcome_of(report: StoredReport, verdict: Verdict) -> dict[str, Any]:
    titles = {each: [result.title for result in report.results if result.verdict == each] for each in WORST_FIRST}
    sentences = [f"{words}: {'; '.join(titles[each])}." for each, words in OUTCOME_WORDS.items() if titles[each]]
    return {
        "verdict": verdict,
        "summary": " ".join([f"{len(titles['pass'])} of {len(report.results)} diagnostics passed.", *sentences]),
        "report_file": files.store_bytes(report.to_stored_json()),
    }


def download_of(key: str, attachment: Attachment) -> Download:
    """Stores the table. `record_result` saves the record."""
    return Download(
        diagnostic=key,
        name=attachment_filename(key, attachment),
        title=attachment.title,
        file=files.store_bytes(attachment_csv(attachment)),
        about_cases=attachment.about_cases,
    )
