"""A row's text as the values of a model."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from registry.exports import CUSTOM_PREFIX
from registry.inventory.services import tidy_tags
from registry.models import CustomField, PredictiveModel
from tenure.formats import quoted
from tenure.tables.limits import FIRST_YEAR, LAST_YEAR
from tenure_core import clock
from tenure_core.importing.mapping import ValueQuestions, meaning_of, words
from tenure_core.importing.sheet import says_nothing, tidy_text

from .drafts import ModelDraft
from .fields import DATES, MODEL_TEXTS, NOT_RATED, OPTIONS, PAST_DATES, TARGETS, VERSION_TEXTS, VOCABULARY


def read_row(
    draft: ModelDraft, questions: ValueQuestions, days: Mapping[str, date] | None, custom: Mapping[str, CustomField]
) -> None:
    """An empty cell gives no value. `days` is None while the order of day and month is open."""
    given = {name: text for name, text in draft.cells.items() if text}
    draft.values = {name: given[name] for name in MODEL_TEXTS if name in given}
    draft.version = {field: given[name] for name, field in VERSION_TEXTS.items() if name in given}
    draft.status = {name: given[name] for name in ("tier_reason", "restrictions") if name in given}
    if "tags" in given and not (draft.model and draft.model.tags == given["tags"]):
        draft.values["tags"] = tidy_tags(given["tags"].replace(";", ",").replace("\n", ","))
    _check_lengths(draft)
    for name in OPTIONS:
        if answer := _choice(draft, name, questions):
            (draft.values if name == "origin" else draft.status)[name] = _stored(name, answer)
    for name in DATES:
        if day := _day(draft, TARGETS[name].label, given.get(name, ""), days):
            draft.status[name] = day
            if name in PAST_DATES and day > clock.today():
                draft.problems.append(f"{TARGETS[name].label}: {quoted(given[name])} is still to come.")
    for name, field in custom.items():
        kept = draft.model.custom.get(field.name, "") if draft.model else ""
        text = given.get(CUSTOM_PREFIX + name, "")
        if text not in ("", tidy_text(kept)) and (value := _custom(draft, field, text, days)) not in ("", kept):
            draft.custom[field.name] = value


def _check_lengths(draft: ModelDraft) -> None:
    for name, text in draft.values.items():
        most = getattr(PredictiveModel._meta.get_field(name), "max_length", None)
        if most and len(text) > most:
            draft.problems.append(f"{TARGETS[name].label} has {len(text):,} characters, and the limit is {most:,}.")


def _choice(draft: ModelDraft, name: str, questions: ValueQuestions) -> str:
    text = draft.cells.get(name, "")
    target = TARGETS[name]
    options = OPTIONS[name]
    if says_nothing(text) and not questions.is_chosen(target, text):
        return ""
    answer = questions.answer(target, text, options, meaning_of(text, VOCABULARY[name]))
    if not answer:
        asked = questions.about(target, text)
        draft.problems.append(
            f"Say which {target.label.lower()} {quoted(asked.text)} means: {', '.join(options)}. {asked.remedy}"
        )
    elif words(text) not in (words(answer), words(options[answer])):
        draft.wording.append(f"{target.label}: “{text}”.")
    return answer


def _stored(name: str, answer: str) -> Any:
    return answer == "yes" if name == "approved_before_tenure" else "" if answer == NOT_RATED else answer


def _day(draft: ModelDraft, label: str, text: str, days: Mapping[str, date] | None) -> date | None:
    if days is None or says_nothing(text):
        return None
    if text not in days:
        draft.problems.append(f"{label}: {quoted(text)} is not a date. Write it as year-month-day.")
    elif FIRST_YEAR <= days[text].year <= LAST_YEAR:
        return days[text]
    else:
        # Spreadsheets use 1900 and 9999 for "unknown", and show a bare year as a day in 1905.
        draft.notes.append(f"{label}: {quoted(text)} cannot be the real day, so it is kept only in the history.")
        draft.wording.append(f"{label}: “{text}”.")
    return None


def _custom(draft: ModelDraft, field: CustomField, text: str, days: Mapping[str, date] | None) -> str:
    if not field.is_active:
        draft.problems.append(f"The custom field {field} is switched off. Leave its column out, or switch it on.")
    if field.kind == CustomField.Kind.DATE:
        return str(_day(draft, field.name, text, days) or "")
    try:
        return field.as_stored(next((each for each in field.listed_options if words(each) == words(text)), text))
    except ValueError:
        if not says_nothing(text):
            wanted = (
                "a number" if field.kind == CustomField.Kind.NUMBER else f"one of {', '.join(field.listed_options)}"
            )
            draft.problems.append(f"{field}: {quoted(text)} is not {wanted}.")
        return ""
