"""Reads ratings as they are written, and stops at a scale that is not Tenure's. It never rescales or flips one."""

import re
from collections.abc import Iterator, Mapping

from fmea import rating
from fmea.models import FailureMode
from tenure.formats import quoted
from tenure_core.importing.mapping import Choices, Columns, words
from tenure_core.importing.sheet import Sheet, says_nothing

LEAVE_OUT = (
    "Correct the file, or leave its ratings out and rate the rows in Tenure: "
    "tick that box in the preview, or give the command --leave-out-ratings."
)
# With this many rated rows and none above 5, the scale is probably 1 to 5.
TELLING_ROWS = 5
# "8", "8.0" or "8 - High", but not the range "3-4".
_NUMBER = re.compile(r"(-?\d{1,9}(?:[.,]\d+)?)(?:\s*[-–:=(]\s*[^\W\d].*)?", re.DOTALL)


def number_in(text: str) -> float | None:
    return float(found[1].replace(",", ".")) if (found := _NUMBER.fullmatch(text)) else None


def rating_in(name: str, text: str) -> int | None:
    """None unless it is on the field's scale."""
    name = name.removeprefix("new_")
    names = [words(each) for each in rating.HAZARD_NAMES.get(name, ())]
    value = names.index(words(text)) + 1 if words(text) in names else number_in(text)
    return int(value) if value and value in range(1, rating.STEPS[name] + 1) else None


def given(sheet: Sheet, header: str) -> list[str]:
    return [text for row in sheet.rows if not says_nothing(text := row.cells[header]) and text]


def settle_columns(sheet: Sheet, columns: Columns, choices: Choices, method: str) -> None:
    """Some headers mean different things in different sheets, and only their cells tell which."""
    fields = columns.fields

    def cells(name: str) -> list[str]:
        return given(sheet, fields[name]) if name in fields and name not in choices.fields else []

    def move(name: str, to: str) -> None:
        if name in fields and name not in choices.fields and to not in fields:
            fields[to] = fields.pop(name)

    def are_hazard_names(name: str) -> bool:
        return bool(cells(name)) and all(
            rating_in("hazard_severity", each) and not number_in(each) for each in cells(name)
        )

    if any(len(text.split()) > 2 for text in cells("detection")) and not any(map(number_in, cells("detection"))):
        move("detection", "detection_control")
    for name in ("effect", "prevention"):
        if cells(name) and all(number_in(each) is not None for each in cells(name)):
            del fields[name]
    if are_hazard_names("effect"):
        move("effect", "severity")
    if "hazard" in words(fields.get("hazard_description", "")):
        move("hazard_description", "failure_mode")
    ratings = cells("severity") + cells("occurrence")
    is_five_by_five = bool(ratings) and all((number_in(each) or 0) <= 5 for each in ratings)
    names_hazards = is_five_by_five and "hazard" in words(fields.get("failure_mode", ""))
    if "detection" not in fields and (method == rating.HAZARD or are_hazard_names("severity") or names_hazards):
        for new in ("", "new_"):
            move(f"{new}severity", f"{new}hazard_severity")
            move(f"{new}occurrence", f"{new}hazard_likelihood")
    elif "hazard_severity" not in fields:
        # An FMEA does not show these.
        for name in set(FailureMode.HAZARD_TEXTS) - choices.fields.keys():
            fields.pop(name, None)
    if fields.keys().isdisjoint(rating.STEPS) and any(map(number_in, cells("action_priority"))):
        move("action_priority", "overall_priority")


def scale_problems(sheet: Sheet, fields: Mapping[str, str], as_written: bool) -> Iterator[str]:
    """`as_written` says that the person, or an export, vouches for ratings that are within range."""
    rated = {name: given(sheet, header) for name, header in fields.items() if name in FailureMode.RATINGS}
    faults = [_out_of_scale(sheet, name, fields[name]) for name in rated]
    if any(faults):
        yield from filter(None, faults)
        yield f"This file does not use Tenure’s rating scales, and Tenure never rescales or flips a rating. {LEAVE_OUT}"
        return
    vouch = "If they are right as they stand, tick that box or give --ratings-as-written."
    three = [rating_in(name, text) or 0 for name in rating.METHODS[rating.SOD].fields for text in rated.get(name, ())]
    if not as_written and len(rated.get("severity", ())) >= TELLING_ROWS and max(three) <= 5:
        yield f"No rating is above 5, so the file’s scales seem to end there. Tenure’s go to 10. {LEAVE_OUT} {vouch}"
    if not as_written and _detection_is_reversed(sheet, fields):
        yield (
            "The file’s RPN takes a high detection to be good. On Tenure’s scale 1 is almost surely caught, and 10 is "
            f"missed. {LEAVE_OUT} {vouch}"
        )


def _out_of_scale(sheet: Sheet, name: str, header: str) -> str:
    cells = [(row.place, row.cells[header]) for row in sheet.rows if row.cells[header]]
    wrong = [(place, text) for place, text in cells if not says_nothing(text) and rating_in(name, text) is None]
    if not wrong:
        return ""
    numbers = [number for _, text in cells if (number := number_in(text.rstrip("% "))) is not None]
    found = f"has {quoted(wrong[0][1])} in {wrong[0][0]}"
    if len(wrong) > 1 and len(numbers) == len(cells):
        found = f"runs from {min(numbers):g} to {max(numbers):g}"
    most = rating.STEPS[name.removeprefix("new_")]
    problem = f"The column {quoted(header)} {found}, but the scale is whole numbers from 1 to {most}."
    if name.endswith("detection") and ("%" in header or max(numbers, default=0) > 10):
        problem += " If more is better there, it also runs the other way: in Tenure 1 is almost surely caught."
    return problem


def _detection_is_reversed(sheet: Sheet, fields: Mapping[str, str]) -> bool:
    names = (*rating.METHODS[rating.SOD].fields, "rpn")
    if not fields.keys() >= set(names):
        return False
    rows = [[number_in(row.cells[fields[name]]) or 0 for name in names] for row in sheet.rows]
    misfits = [(s, o, d, rpn) for s, o, d, rpn in rows if s and o and d and rpn and abs(rpn - s * o * d) > 0.5]
    turned = sum(rpn in (s * o * (11 - d), s * o * (10 - d)) or abs(rpn - s * o / d) < 0.06 for s, o, d, rpn in misfits)
    return 2 * turned > sum(map(all, rows))
