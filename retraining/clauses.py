"""One thing that a retraining agreement asks, beside what was found."""

from dataclasses import dataclass, field
from typing import Literal

OfTrigger = Literal["watched", "failing", "unrecovered", "crossed"]
Outcome = Literal["kept", "broken", "unknown", "unmeasured", "changed", "altered", "borderline", "due", OfTrigger]
# Whether the agreement is kept, and the badge. A trigger that fires breaks no agreement, but is never green.
OUTCOMES: dict[Outcome, tuple[bool | None, str, str]] = {
    "kept": (True, "pass", "Kept"),
    "broken": (False, "fail", "Not kept"),
    "unknown": (None, "neutral", "Unknown"),
    "unmeasured": (False, "neutral", "Not measured"),
    "changed": (True, "neutral", "Changed"),
    "altered": (None, "warn", "Changed"),
    "borderline": (True, "warn", "Borderline"),
    "watched": (True, "neutral", "Watched"),
    "failing": (True, "fail", "Failing"),
    "unrecovered": (True, "warn", "Inconclusive"),
    "crossed": (True, "fail", "Crossed"),
    "due": (True, "warn", "Not yet due"),
}


@dataclass
class Clause:
    """No `Concern`, since most are kept and a signed change review stores every field. Only pages read those back."""

    asks: str
    # It gives the last three. Change reviews that release 0.1.0 stored lack it.
    outcome: Outcome
    found: str
    link: str = ""
    # None where the records do not say.
    kept: bool | None = field(init=False)
    tone: str = field(init=False)
    label: str = field(init=False)

    def __post_init__(self) -> None:
        self.kept, self.tone, self.label = OUTCOMES[self.outcome]

    def __str__(self) -> str:
        return f"{self.asks}: {self.found}"

    @property
    def has_fired(self) -> bool:
        return self.outcome in ("failing", "crossed")

    @property
    def is_notable(self) -> bool:
        return self.outcome not in ("kept", "changed", "watched")
