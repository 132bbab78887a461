"""What the terminal, the pages and the PDFs all say around a suite's results."""

from collections.abc import Mapping, Sequence

from tenure.diagnostics.base import Diagnosis
from tenure.results import Result


def titles_by_reason(not_run: Mapping[str, str]) -> dict[str, list[str]]:
    titles: dict[str, list[str]] = {}
    for title, reason in not_run.items():
        titles.setdefault(reason, []).append(title)
    return titles


def not_run_notes(not_run: Mapping[str, str]) -> list[str]:
    return [f"Not run: {'; '.join(titles)}. {reason}" for reason, titles in titles_by_reason(not_run).items()]


def with_questions(results: Sequence[Diagnosis], answers: Mapping[str, str]) -> list[Result]:
    """Each result with what it asked, and the answer, among its notes."""

    def asked(result: Diagnosis) -> list[str]:
        return [f"Asked: {each.text} Answer: {answers.get(each.key) or 'none yet'}." for each in result.questions]

    return [result.model_copy(update={"notes": [*asked(result), *result.notes]}) for result in results]
