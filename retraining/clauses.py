"""One thing that a retraining agreement asks, beside what was found."""

from typing import Literal, TypedDict

Outcome = Literal[
    "kept",
    "broken",
    "unknown",
    "unmeasured",
    "changed",
    "altered",
    "borderline",
    "watched",
    "failing",
    "unrecovered",
    "crossed",
    "due",
]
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


class Clause(TypedDict):
    asks: str
    # Change reviews that release 0.1.0 stored lack it.
    outcome: Outcome
    # None where the records do not say.
    kept: bool | None
    tone: str
    label: str
    found: str
    link: str


def clause(asks: str, outcome: Outcome, found: str, link: str = "") -> Clause:
    kept, tone, label = OUTCOMES[outcome]
    return Clause(asks=asks, outcome=outcome, kept=kept, tone=tone, label=label, found=found, link=link)


def has_fired(trigger: Clause) -> bool:
    return trigger["outcome"] in ("failing", "crossed")


def is_notable(found: Clause) -> bool:
    return found["outcome"] not in ("kept", "changed", "watched")
