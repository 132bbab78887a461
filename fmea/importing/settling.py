"""Some headers mean different things in different sheets, and only their cells tell which."""

import re

from fmea import rating
from fmea.models import FailureMode
from tenure_core.importing.mapping import Choices, Columns, words
from tenure_core.importing.sheet import Sheet

from .ratings import fits_five_by_five, given, number_in, rating_in

GRADE = re.compile(
    r"(very )?(low|medium|moderate|high)|[lmh]|negligible|insignificant|minor|significant|considerable|major|serious"
    r"|severe|critical|extreme|catastrophic|(un)?acceptable|undesirable|red|amber|green"
)
# The field of a hazard log for each of an FMEA.
AS_HAZARD = {
    f"{new}{name}": f"{new}{hazard}"
    for new in ("", "new_")
    for name, hazard in (("severity", "hazard_severity"), ("occurrence", "hazard_likelihood"))
}


def settle_columns(sheet: Sheet, columns: Columns, choices: Choices, method: str) -> None:
    fields = columns.fields

    def cells(name: str) -> list[str]:
        return given(sheet, fields[name]) if name in fields and name not in choices.fields else []

    def move(name: str, to: str) -> None:
        if name in fields and to not in fields and choices.fields.keys().isdisjoint((name, to)):
            fields[to] = fields.pop(name)

    if any(len(text.split()) > 2 for text in cells("detection")) and not any(map(number_in, cells("detection"))):
        move("detection", "detection_control")
    for name in ("effect", "further_effect"):
        if _are_grades(cells(name)):
            move(name, "severity")
    for name in ("effect", "further_effect", "prevention"):
        if cells(name) and all(number_in(each) is not None for each in cells(name)):
            del fields[name]
    # A register calls its rows risks, and a hazard log so calls their scores.
    for header in (each for each in columns.extra if words(each) == "risk" and each not in choices.extra):
        if "failure_mode" not in choices.fields and not _are_grades(given(sheet, header)):
            fields.setdefault("failure_mode", header)
    if re.search("hazard|risk", words(fields.get("hazard_description", ""))):
        move("hazard_description", "failure_mode")
    severities = cells("severity")
    are_hazard_names = severities and all(
        rating_in("hazard_severity", each) and not number_in(each) for each in severities
    )
    names_hazards = "hazard" in words(fields.get("failure_mode", "")) and fits_five_by_five(sheet, fields)
    if "detection" not in fields and (method == rating.HAZARD or are_hazard_names or names_hazards):
        for name, to in AS_HAZARD.items():
            move(name, to)
    elif "hazard_severity" not in fields:
        # An FMEA does not show these.
        for name in set(FailureMode.HAZARD_TEXTS) - choices.fields.keys():
            fields.pop(name, None)
    if fields.keys().isdisjoint(rating.STEPS) and any(map(number_in, cells("action_priority"))):
        move("action_priority", "overall_priority")


def _are_grades(texts: list[str]) -> bool:
    return bool(texts) and all(number_in(each) is not None or GRADE.fullmatch(words(each)) for each in texts)
