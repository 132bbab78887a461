"""What an import would do, row by row, before anything is written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from tenure.errors import Refused
from tenure.formats import counted, listed, one_line, quoted_list
from tenure_core.models.governed import fingerprint

from .mapping import Columns, Target, ValueQuestion, ValueQuestions
from .sheet import Sheet

Action = Literal["add", "change", "unchanged"]
PROBLEMS_SHOWN = 50


@dataclass(eq=False)
class RowOutcome:
    place: str
    label: str
    action: Action = "add"
    # What it will be, or what will change.
    details: list[str] = field(default_factory=list)
    # Worth knowing, but no reason to stop.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def in_rows(places: Sequence[str], problem: str) -> str:
    return f"In {counted(len(places), 'row')} ({listed(places, 4)}): {problem}"


R = TypeVar("R", bound=RowOutcome)


@dataclass
class ImportPreview(Generic[R]):
    # What a row becomes.
    noun: ClassVar[str] = "row"

    sheet: Sheet
    targets: Sequence[Target]
    columns: Columns
    questions: list[ValueQuestion] = field(default_factory=list)
    outcomes: list[R] = field(default_factory=list)
    # Of the file as a whole.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        aside = []
        for what, headers in (("having no name", self.sheet.nameless), ("as a side table", self.sheet.side_table)):
            if left_out := [header for header in headers if header in self.columns.left_out]:
                self.notes.append(f"Left out, {what}: {quoted_list(left_out)}.")
                aside += left_out
        if aside:
            self.sheet = self.sheet.without_rows_of(aside)

    @property
    def all_problems(self) -> list[str]:
        """Each once, however many rows have it."""
        places = defaultdict(list)
        for outcome in self.outcomes:
            for text in dict.fromkeys(outcome.problems):
                places[text].append(outcome.place)
        return self.problems + [in_rows(each, text) for text, each in places.items()]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter[str](each.action for each in self.outcomes if not each.problems)
        return {action: counts[action] for action in ("add", "change", "unchanged")}

    @property
    def summary(self) -> str:
        added, changed, unchanged = self.counts.values()
        return f"{counted(added, self.noun)} added, {changed:,} changed and {unchanged:,} unchanged."

    @property
    def digest(self) -> str:
        """Differs whenever the person would have been shown something else."""
        rows = [(each.action, each.details, each.notes) for each in self.outcomes]
        return fingerprint([vars(self.columns), [each.answer for each in self.questions], rows, self.notes])

    def take(self, questions: ValueQuestions) -> None:
        """Once every row has been read."""
        self.questions = list(questions.asked.values())
        self.notes += questions.unused_notes()

    def refuse_if_faulty(self) -> None:
        if problems := self.all_problems:
            lines = [f"{self.sheet.name} has {counted(len(problems), 'problem')}, so nothing is imported."]
            lines += problems[:PROBLEMS_SHOWN]
            if len(problems) > PROBLEMS_SHOWN:
                lines.append(f"And {len(problems) - PROBLEMS_SHOWN:,} more.")
            raise Refused("\n".join(map(one_line, lines)))
