from dataclasses import asdict, dataclass, field
from operator import add
from typing import Self

from tenure.formats import counted, listed


@dataclass(frozen=True)
class FileTally:
    """What a file's rows came to, beside the files before it."""

    # Cases, or in a file of outcomes their outcomes.
    new: int = 0
    repeated: int = 0
    # Cases whose other values it corrects.
    changed: int = 0
    changed_outcomes: int = 0
    # Ids that name no case, or a batch's rows that lie among purged ones.
    unmatched: int = 0
    # Outcomes that went to several scorings of their id, since nothing says which is theirs.
    shared: int = 0
    # Rows that are dated at a scoring of their id, and the cases that took a row which is dated at none.
    tied: int = field(default=0, compare=False)
    untied_cases: int = field(default=0, compare=False)

    def __add__(self, other: Self) -> "FileTally":
        return FileTally(*map(add, vars(self).values(), vars(other).values()))

    @property
    def stored(self) -> dict[str, int]:
        return {name: count for name, count in asdict(self).items() if count}

    @property
    def in_words(self) -> str:
        parts = [
            (self.new, f"{self.new:,} new"),
            (self.repeated, f"{self.repeated:,} repeated"),
            (self.changed, f"{counted(self.changed, 'case')} corrected"),
            (self.changed_outcomes, f"{counted(self.changed_outcomes, 'outcome')} changed"),
            (self.unmatched, f"{self.unmatched:,} matched to no case that is held"),
            (self.shared, f"{self.shared:,} given to several scorings of one id"),
        ]
        return listed([words for count, words in parts if count])
