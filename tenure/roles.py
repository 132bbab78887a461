"""What a person can say about a model's data. The commands, the API, the columns page and Python all read this list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Shape = Literal["column", "text", "number", "flag", "choice"]


@dataclass(frozen=True)
class Keyword:
    name: str
    # What a report or a page calls it.
    label: str
    help: str
    shape: Shape = "column"
    repeatable: bool = False
    # Of a choice or a flag: each value, and how a page words it.
    choices: Mapping[Any, str] = field(default_factory=dict)
    # How the command's help writes the value or, of a flag, the option that says no.
    written: str = "COLUMN"


_UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "years")
_DECLARED = (
    Keyword("target", "Outcome", "The outcome."),
    Keyword("prediction", "Prediction", "The model’s output."),
    Keyword(
        "positive",
        "Positive outcome",
        "The outcome that is predicted, or every grade that counts as yes.",
        "text",
        repeatable=True,
        written="LABEL",
    ),
    Keyword(
        "negative",
        "Negative outcome",
        "A grade that counts as no. By default, the reference’s other values.",
        "text",
        repeatable=True,
        written="LABEL",
    ),
    Keyword(
        "higher_is_safer",
        "Higher is safer",
        "Which way the prediction runs. Unless you say, a probability rises with the outcome, and the reference "
        "settles it for a score.",
        "flag",
        choices={False: "The outcome is likelier", True: "The outcome is less likely (safer)"},
        written="higher-is-riskier",
    ),
    Keyword(
        "scale",
        "The prediction is",
        "What the prediction of a yes-or-no outcome is. Unless you say, the reference settles it.",
        "choice",
        choices={
            "probability": "A probability, from 0 to 1",
            "percentage": "A percentage, from 0 to 100",
            "score": "A score, which only ranks the cases",
            "decision": "A decision, yes or no",
        },
    ),
    Keyword(
        "favourable",
        "Favourable side",
        "The side of the decision threshold that is good for the person. It is never assumed, and the adverse impact "
        "ratio needs it.",
        "choice",
        choices={"below": "Below the threshold", "above": "At or above the threshold"},
    ),
    Keyword("time", "Time", "When each case happened."),
    Keyword("id", "Case id", "What identifies a case."),
    Keyword("group", "Groups", "An input whose subgroups are judged apart.", repeatable=True),
    Keyword("protected", "Protected", "A subgroup that is watched for fairness, and is no input.", repeatable=True),
    Keyword("weight", "Sampling weights", "How many cases each row stands for, where the rows are a sample."),
    Keyword("categorical", "Read as categories", "Read it as a category.", repeatable=True),
    Keyword("ignore", "Left out", "Leave it out.", repeatable=True),
    Keyword("aside", "Set aside", "Keep it for diagnostics, but as no input.", repeatable=True),
    Keyword("subject", "Subject", "Whose row it is, where one person has several."),
    Keyword("duration", "Follow-up time", "A survival model’s follow-up time. It needs a horizon."),
    Keyword("horizon", "Horizon", "The time by which a survival model predicts the event.", "number", written="TIME"),
    Keyword(
        "duration_unit",
        "Unit of the horizon",
        "Follow-up times such as “365 days” are converted to it, and plain numbers are taken to be in it.",
        "choice",
        choices={unit: unit.capitalize() for unit in _UNITS},
    ),
    Keyword(
        "class_probability",
        "Class probabilities",
        "One for each class. Where the names do not say which is which, write COLUMN=CLASS.",
        repeatable=True,
    ),
    Keyword("band_order", "Order of bands", "Named bands, lowest risk first.", "text", repeatable=True, written="NAME"),
    Keyword("zone", "Time zone", "The zone of times that give none. By default, UTC.", "text", written="NAME"),
    Keyword(
        "day_first",
        "Dates begin with the day",
        "How to read 01/09/2018 where no row settles it.",
        "flag",
        written="month-first",
    ),
    Keyword(
        "decimal",
        "Decimal mark",
        "How to read 1.234 where nothing in the file settles it.",
        "choice",
        choices={".": "Point", ",": "Comma"},
    ),
)
KEYWORDS = {keyword.name: keyword for keyword in _DECLARED}


def as_texts(given: object) -> list[str]:
    """The values of a repeatable keyword, which may be one value, several, or a mapping of columns to classes."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [f"{column}={label}" for column, label in given.items()]
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        return [str(given)]
    return [str(each) for each in given]


def in_words(value: object) -> str:
    """A keyword's value as a report lists it. Empty if it was not given."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return f"{value:.10g}" if isinstance(value, float) else ", ".join(as_texts(value))
