"""Reads ratings as they are written, and stops at a scale that is not Tenure's. It never rescales or flips one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from fmea import rating
from fmea.models import FailureMode
from fmea.worksheets.columns import RATINGS
from tenure.formats import quoted
from tenure.tables.raw import folded
from tenure_core.importing.mapping import Target, ValueQuestions, words
from tenure_core.importing.preview import in_rows
from tenure_core.importing.sheet import Sheet, SheetRow, says_nothing

from .fields import SCALES

LEAVE_OUT = (
    "Correct the file, or leave its ratings out and rate the rows in Tenure: "
    "tick that box in the preview, or give the command --leave-out-ratings."
)
ENDS_AT_FIVE = "No rating is above 5, so the file’s scales seem to end there. Tenure’s go to 10."
OFFER_MATRIX = "If the file is rated by the 5 × 5 matrix, tick that box or give --five-by-five."
# A column with more different words than this holds no ratings.
MOST_WORDS = 20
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
    return [text for row in sheet.rows if not says_nothing(text := row.cells[header])]


def with_meanings(sheet: Sheet, fields: Mapping[str, str], questions: ValueQuestions) -> Sheet:
    """With a number in place of each rating that a person has given one for. It asks about the other words."""
    rows = [SheetRow(row.place, dict(row.cells)) for row in sheet.rows]
    for name in (each for each in FailureMode.RATINGS if each in fields):
        header = fields[name]
        scale = name.removeprefix("new_")
        target = Target(scale, RATINGS[scale][0], also=(name, *SCALES[scale]))
        options = {str(step): str(rating.written(scale, step)) for step in range(1, rating.STEPS[scale] + 1)}
        unread = {text for text in given(sheet, header) if _is_word(text) and rating_in(name, text) is None}
        for row in rows:
            text = row.cells[header]
            if (text in unread and len(unread) <= MOST_WORDS) or questions.is_chosen(target, text):
                row.cells[header] = questions.answer(target, text, options) or text
    return replace(sheet, rows=rows)


def fits_five_by_five(sheet: Sheet, fields: Mapping[str, str]) -> bool:
    """Whether severity and occurrence, which are read out of ten, could as well be the two sides of the matrix."""
    ratings = [text for name in fields.keys() & {"severity", "occurrence"} for text in given(sheet, fields[name])]
    return "detection" not in fields and bool(ratings) and all((number_in(each) or 0) <= 5 for each in ratings)


def scale_problems(
    sheet: Sheet, fields: Mapping[str, str], questions: ValueQuestions, as_written: bool
) -> Iterator[str]:
    """`as_written` says that the person, or an export, vouches for ratings that are within range."""
    rated = {name: given(sheet, header) for name, header in fields.items() if name in FailureMode.RATINGS}
    open_questions = [each for each in questions.asked.values() if each.is_open]
    for asked in open_questions:
        headers = [fields[name] for name in rated if name.removeprefix("new_") == asked.field]
        places = [
            row.place for row in sheet.rows if folded(asked.text) in (folded(row.cells[each]) for each in headers)
        ]
        wanted = f"{asked.topic.lower()} from 1 to {len(asked.options)}"
        yield in_rows(places, f"Say which {wanted} {quoted(asked.text)} means. {asked.remedy}")
    asked_about = {folded(each.text) for each in open_questions}
    if faults := [fault for name in rated if (fault := _out_of_scale(sheet, name, fields[name], asked_about))]:
        yield from faults
        yield f"This file does not use Tenure’s rating scales, and Tenure never rescales or flips a rating. {LEAVE_OUT}"
    if faults or open_questions or as_written:
        return
    vouch = "If they are right as they stand, tick that box or give --ratings-as-written."
    three = [rating_in(name, text) or 0 for name in rating.METHODS[rating.SOD].fields for text in rated.get(name, ())]
    if len(rated.get("severity", ())) >= TELLING_ROWS and max(three) <= 5:
        remedies = [OFFER_MATRIX] if fits_five_by_five(sheet, fields) else []
        yield " ".join([ENDS_AT_FIVE, *remedies, LEAVE_OUT, vouch])
    if _detection_is_reversed(sheet, fields):
        yield (
            "The file’s RPN takes a high detection to be good. On Tenure’s scale 1 is almost surely caught, and 10 is "
            f"missed. {LEAVE_OUT} {vouch}"
        )


def _is_word(text: str) -> bool:
    return text[0].isalpha()


def _out_of_scale(sheet: Sheet, name: str, header: str, asked_about: set[str]) -> str:
    cells = [(row.place, text) for row in sheet.rows if (text := row.cells[header]) and folded(text) not in asked_about]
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
