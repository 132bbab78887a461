"""A suite's results, arranged for a terminal."""

from collections.abc import Mapping, Sequence

from tenure.commands.terminal import print_results
from tenure.diagnostics.suite import SuiteReport
from tenure.results import WORST_FIRST


def print_report(report: SuiteReport, notes: Sequence[str], answers: Mapping[str, str]) -> None:
    """The gravest come last, where they stay on the screen. A note that several share is printed once."""
    said: set[str] = set()
    shown = []
    for result in sorted(report.results, key=lambda result: -WORST_FIRST.index(result.verdict)):
        shown.append(result.model_copy(update={"notes": [note for note in result.notes if note not in said]}))
        said.update(result.notes)
    prompts = [
        f"{question.text} Reply with --answer '{question.key}={'|'.join(question.choices) or 'TEXT'}'."
        for question in report.questions
        if not answers.get(question.key)
    ]
    print_results(report.verdict, report.rows, shown, [*notes, *prompts])
