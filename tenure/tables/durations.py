"""Follow-up times that carry their own unit, such as a timedelta or "365 days", and the unit of the horizon."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.formats import quoted
from tenure.schema import DurationUnit
from tenure.tables.levels import is_text, read_levels
from tenure.tables.numbers import MISSING_WORDS
from tenure.tables.raw import BadCell

DAY = 86_400
SECONDS_IN: dict[DurationUnit, float] = {
    "seconds": 1,
    "minutes": 60,
    "hours": 3_600,
    "days": DAY,
    "weeks": 7 * DAY,
    "months": 365.25 * DAY / 12,
    "years": 365.25 * DAY,
}
# A bare "m" is left out: it is minutes to some and months to others.
SPELLINGS: dict[DurationUnit, str] = {
    "seconds": "s|secs?|seconds?",
    "minutes": "mins?|minutes?",
    "hours": "h|hrs?|hours?",
    "days": "d|days?",
    "weeks": "w|wks?|weeks?",
    "months": "mos?|mons?|mths?|months?",
    "years": "y|yrs?|years?",
}
AMOUNT = r"-?\d+(?:\.\d+)?"
PART = re.compile(rf"({AMOUNT}) ?(?:{'|'.join(f'(?P<{unit}>{each})' for unit, each in SPELLINGS.items())})(?![a-z])")
MARKS = r"(?i)\d ?[dhmswy:]"
CLOCK = re.compile(r"\+?(\d+):(\d\d):(\d\d(?:\.\d+)?)$")
# At least this share of follow-up times end before a horizon that is taken to be in their midst.
FEWEST_ENDED = 0.02


class Spans(NamedTuple):
    seconds: np.ndarray
    # Those that the cells name.
    units: frozenset[DurationUnit] = frozenset()


def read_spans(cells: pa.ChunkedArray) -> Spans | None:
    """Text such as "365 days", "1 year 2 mons", "3 days 12:00:00" or "P365D". None if no cell is written so."""
    # No number has any of these.
    if not is_text(cells.type) or not pc.any(pc.match_substring_regex(cells.cast(pa.string()), MARKS)).as_py():
        return None
    levels = read_levels(cells)
    parts = [_parts(label.casefold()) for label in levels.labels]
    if not any(parts):
        return None
    for code, label in enumerate(levels.labels):
        if not parts[code] and label.casefold() not in MISSING_WORDS:
            cause = f"{quoted(label)} is not a length of time, as the others are. Write it as 365 days."
            raise BadCell(np.argmax(levels.codes == code), cause)
    seconds = [sum(amount * SECONDS_IN[unit] for unit, amount in each) if each else np.nan for each in parts]
    units = frozenset(unit for each in parts for unit, amount in each if amount)
    return Spans(levels.spread(np.array(seconds), np.nan), units)


def evident_unit(spans: Spans, horizon: float) -> DurationUnit | None:
    """The one likely unit that puts the horizon among the follow-up times."""
    seconds = spans.seconds[spans.seconds > 0]
    if not len(seconds):
        return None
    # A timedelta is saved as days whatever its owner thinks in, so that word says nothing.
    likely: list[DurationUnit] = ["seconds", "days", "months", "years"]
    if len(spans.units) == 1 and "days" not in spans.units:
        likely = list(spans.units)
    elif (seconds % DAY).any():
        likely.append("hours")
    shortest, longest = np.quantile(seconds, [FEWEST_ENDED, 1])
    fitting = [unit for unit in likely if shortest <= horizon * SECONDS_IN[unit] <= longest + DAY]
    return fitting[0] if len(fitting) == 1 else None


def _parts(text: str) -> list[tuple[DurationUnit, float]]:
    """Empty unless the whole text is a length of time."""
    if text.startswith("p"):
        # In ISO 8601, M is months before the T and minutes after it.
        days, _, time = text[1:].partition("t")
        text = days.replace("m", "mo") + time.replace("m", "min")
    parts: list[tuple[DurationUnit, float]] = []
    if clock := CLOCK.search(text):
        parts += [("hours", float(clock[1])), ("minutes", float(clock[2])), ("seconds", float(clock[3]))]
        text = text[: clock.start()]
    for found in PART.finditer(text):
        parts += [(unit, float(found[1])) for unit in SECONDS_IN if found[unit]]
    # "1,200 days" must not be read as 200.
    return [] if re.sub(rf"{PART.pattern}(, )?", "", text).strip() else parts
