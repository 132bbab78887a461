"""What importing a spreadsheet would do to a version's worksheet. It writes nothing."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError

from fmea import rating
from fmea.models import ActionClosure, Control, FailureMode, Worksheet
from fmea.models.worksheets import MOST_ROWS
from fmea.rows.rewording import keeping_action
from fmea.worksheets.services import starting_point
from registry.models import Version
from tenure.formats import counted, quoted, quoted_list
from tenure.tables.raw import BadCell
from tenure_core.importing.mapping import Choices, ValueQuestions, map_columns, words
from tenure_core.importing.preview import ImportPreview
from tenure_core.importing.sheet import Sheet, read_days, tidy_text

from . import first_workbook
from .cells import OWNER, CellReader, RowDraft
from .fields import control_numbers, targets_for, workbook_method
from .ratings import OFFER_MATRIX, fits_five_by_five, given, number_in, scale_problems, with_meanings
from .settling import AS_HAZARD, settle_columns

# Without a key, rows that agree in these are the same row.
IDENTITY = ("step", "failure_mode", "effect", "cause")
# In a sheet that people laid out, a blank stands for the value above until something further left changes.
LEVELS = (
    ("step",),
    ("function",),
    ("failure_mode", "hazard_id", "hazard_description"),
    ("effect", "further_effect", "severity", "hazard_severity"),
)
HEADINGS = ("step", "function")
OWNER_FIELDS = ("action_owner", "action_owner_name")
VALUE_FIELDS = (*FailureMode.RATINGS, "likelihood", OWNER.name)
NO_NOTE = "An imported file said so, and gave no note."


@dataclass
class WorksheetPlan(ImportPreview[RowDraft]):
    # Changes to the worksheet itself.
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def is_export(self) -> bool:
        return "row_key" in self.columns.fields

    @property
    def is_laid_out_by_tenure(self) -> bool:
        return self.is_export or workbook_method(self.sheet.headers) is not None

    @property
    def is_first_workbook(self) -> bool:
        return self.is_laid_out_by_tenure and not self.is_export and "action_state" not in self.columns.fields

    def target_dates(self, day_first: bool | None) -> dict[str, date]:
        header = self.columns.fields.get("action_due_on")
        return read_days(given(self.sheet, header), day_first) if header else {}


def mapped(sheet: Sheet, choices: Choices, method: str, shown_as: str | None = None) -> WorksheetPlan:
    """With its columns, for a worksheet that is rated by `method`, and no rows yet."""
    own_workbook = workbook_method(sheet.headers)
    targets = targets_for(sheet.headers, own_workbook or shown_as)
    plan = WorksheetPlan(sheet, targets, map_columns(sheet, targets, choices))
    if not plan.is_laid_out_by_tenure:
        settle_columns(plan.sheet, plan.columns, choices, method)
    return plan


def plan_import(
    version: Version,
    sheet: Sheet,
    choices: Choices,
    leave_out_ratings: bool = False,
    ratings_as_written: bool = False,
    five_by_five: bool = False,
) -> WorksheetPlan:
    base = starting_point(version)
    questions = ValueQuestions(choices, VALUE_FIELDS)
    method = base.method if base else rating.SOD
    if five_by_five:
        choices = replace(
            choices, fields={AS_HAZARD.get(name.lower(), name): each for name, each in choices.fields.items()}
        )
    plan = mapped(sheet, choices, rating.HAZARD if five_by_five else method)
    is_export = plan.is_export
    fields = dict(plan.columns.fields)
    if "failure_mode" not in fields:
        plan.problems.append(
            f"Say which column names the failure mode or hazard. The file has {quoted_list(sheet.headers)}."
        )
    if len(plan.sheet.rows) > MOST_ROWS:
        plan.problems.append(f"The file has {len(plan.sheet.rows):,} rows, and a worksheet holds up to {MOST_ROWS:,}.")
    if leave_out_ratings:
        fields = {name: header for name, header in fields.items() if name not in FailureMode.RATINGS}
        plan.notes.append("The ratings are left out.")
    if five_by_five and _method_shown(fields) != rating.HAZARD:
        plan.problems.append("The 5 × 5 matrix needs a column of severity or likelihood, and none of detection.")
    sheet = plan.sheet = with_meanings(plan.sheet, fields, questions)
    plan.questions = list(questions.asked.values())
    plan.problems += scale_problems(sheet, fields, questions, ratings_as_written or is_export)
    if fits_five_by_five(sheet, fields) and not (ratings_as_written or plan.is_laid_out_by_tenure):
        plan.notes.append(f"The ratings are read out of ten. {OFFER_MATRIX}")
    try:
        days = plan.target_dates(choices.day_first)
    except BadCell as fault:
        plan.problems.append(f"In the column {quoted(fields['action_due_on'])}, {fault}")
    if plan.problems:
        return plan

    rows = list(base.rows()) if base else []
    controls = base.controls_by_row() if base else {}
    plan.settings = _settings(plan, fields, base, bool(rows))
    reader = CellReader(version, questions, days, control_numbers(sheet.headers))
    by_key = {row.key: row for row in rows}
    for draft, extra in drafts_of(plan, fields):
        row = by_key.get(draft.key)
        if draft.label:
            reader.read(draft, extra, row, controls[row.pk] if row else [])
        else:
            draft.problems.append("It names no failure mode or hazard.")
        plan.outcomes.append(draft)
    plan.take(questions)
    closures = ActionClosure.by_key(base) if base else {}
    _match(plan, rows, controls, closures, Worksheet(method=plan.settings.get("method", method)))
    if len(rows) + plan.counts["add"] > MOST_ROWS:
        plan.problems.append(f"With the {len(rows):,} that it has, the worksheet would be over {MOST_ROWS:,} rows.")
    if "detection" in fields and not is_export:
        plan.notes.append("Detection is read as written: 1 is almost surely caught, and 10 is missed.")
    if "hazard_severity" in fields and not is_export:
        plan.notes.append("It is read as a hazard log, and each risk is looked up in the NHS 5 × 5 matrix.")
    if "overall_priority" in fields and not is_export:
        plan.notes.append("The priority is read as written: 10 is the most urgent.")
    if plan.columns.extra:
        plan.notes.append(f"Kept in each row’s notes: {quoted_list(plan.columns.extra)}.")
    return plan


def same_control(controls: list[Control], values: Mapping[str, Any]) -> Control | None:
    """It is taken from the list, so that no two of the file's stand for one."""
    wanted = Control(**values)
    found = next((each for each in controls if (each.name, each.is_manual) == (wanted.name, wanted.is_manual)), None)
    if found:
        controls.remove(found)
    return found


def _method_shown(fields: Mapping[str, str]) -> str | None:
    return next((key for key, method in rating.METHODS.items() if fields.keys() & set(method.fields)), None)


def _settings(plan: WorksheetPlan, fields: Mapping[str, str], base: Worksheet | None, has_rows: bool) -> dict[str, Any]:
    said = {name: cells[0] for name in fields if (cells := given(plan.sheet, fields[name]))}
    settings = {"method": said.get("rating_method", _method_shown(said)), "batch_rows": said.get("batch_rows")}
    try:
        worksheet = Worksheet(**(settings := {name: value for name, value in settings.items() if value}))
        worksheet.clean_fields(exclude=["version", "number"])
    except ValidationError as error:
        plan.problems += error.messages
        return {}
    if base and has_rows and "rating_method" not in said and settings.pop("method", base.method) != base.method:
        plan.notes.append(
            "The worksheet is rated another way. These ratings show once that is changed in its settings."
        )
    return {
        name: getattr(worksheet, name) for name in settings if getattr(worksheet, name) != getattr(base, name, None)
    }


def drafts_of(plan: WorksheetPlan, fields: Mapping[str, str]) -> Iterator[tuple[RowDraft, dict[str, str]]]:
    """Each with its cells that fill no field."""
    above = dict[str, str]()
    filled = 0
    passed_over = []
    fills_blanks = "failure_mode" in fields and not plan.is_laid_out_by_tenure
    is_first_workbook = plan.is_first_workbook
    for row in plan.sheet.rows:
        cells = {name: row.cells[header] for name, header in fields.items()}
        if is_first_workbook:
            cells = first_workbook.in_todays_words(cells)
        says_more = any(text for name, text in cells.items() if name not in (*HEADINGS, "rpn", "new_rpn"))
        if fills_blanks:
            # A step that is only repeated is nothing new.
            new = {name for name, text in cells.items() if text and (name not in HEADINGS or text != above.get(name))}
            own = next((at for at, level in enumerate(LEVELS) if level[0] in new), len(LEVELS))
            blanks = {name: above.get(name, "") for level in LEVELS[:own] for name in level if cells.get(name) == ""}
            cells |= blanks
            filled += says_more and any(blanks.values())
            above = cells if says_more or own < len(LEVELS) else above
        # Pasted cells without the failure mode fill rows that the grid already has, so a blank one keeps its place.
        if says_more or "failure_mode" not in fields:
            draft = RowDraft(row.place, cells.get("failure_mode", ""), cells=cells, key=cells.get("row_key", ""))
            yield draft, {header: row.cells[header] for header in plan.columns.extra}
        else:
            passed_over.append(row.place)
    if filled:
        plan.notes.append(
            f"In {counted(filled, 'row')}, a blank step, failure mode or effect is taken from the row above."
        )
    if passed_over:
        plan.notes.append(f"Passed over as headings or remarks: {quoted_list(passed_over)}.")


def _match(
    plan: WorksheetPlan,
    rows: list[FailureMode],
    controls: dict[int, list[Control]],
    closures: Mapping[str, ActionClosure],
    rated_as: Worksheet,
) -> None:
    """Gives each draft the key of the row that it changes, or one of its own, and says what it will do."""
    unclaimed = {row.key: row for row in rows}
    used = set[str]()
    alike: dict[tuple[str, ...], deque[FailureMode]] = defaultdict(deque)
    is_first_workbook = plan.is_first_workbook
    keyed = {draft.key for draft in plan.outcomes}
    for each in (each for each in rows if each.key not in keyed):
        alike[tuple(getattr(each, name) for name in IDENTITY)].append(each)
    for draft in (each for each in plan.outcomes if not each.problems):
        twins = alike[tuple(draft.values.get(name, "") for name in IDENTITY)]
        row = unclaimed.pop(draft.key, None) or (twins.popleft() if twins else None)
        # A row that was copied in a spreadsheet carries its original's key.
        is_usable = draft.key not in used and draft.key.isalnum() and len(draft.key) <= 20
        draft.key = row.key if row else draft.key if is_usable else ""
        used.add(draft.key)
        if is_first_workbook:
            has_action = bool(draft.values.get("action")) and "action_state" not in draft.cells
            draft.values = first_workbook.without_repeated_ratings(draft.values, row, has_action)
        if row and not plan.is_export:
            draft.values = _without_erasing(row, draft.values)
        if row:
            draft.values = changes_to(row, draft.values)
        _settle_action(draft, row, closures.get(row.action_key) if row else None)
        after = FailureMode(worksheet=rated_as, **(row.content if row else {}) | draft.values)
        if row is None:
            draft.details = [f"{after.risk.name}: {after.risk.text}" if after.risk else "Unrated"]
        else:
            changed = [FailureMode.label_of(name) for name in draft.values]
            if draft.closure:
                changed.append("Action state")
            if any(_differs(controls[row.pk], values) for values in draft.controls):
                changed.append("Controls")
            draft.action = "change" if changed else "unchanged"
            draft.details = [", ".join(changed)] if changed else []
        for name, label, risk in (
            ("rpn", "RPN", after.risk if rated_as.method == rating.SOD else None),
            ("hazard_risk", "initial risk", after.risk if rated_as.method == rating.HAZARD else None),
            ("new_hazard_risk", "residual risk", after.new_risk if rated_as.method == rating.HAZARD else None),
        ):
            if risk and (written := number_in(draft.cells.get(name, ""))) and written != risk.score:
                draft.notes.append(f"The file’s {label} is {written:g}, but its ratings give {risk.score}.")


def changes_to(record: FailureMode | Control, values: Mapping[str, Any]) -> dict[str, Any]:
    """Reading a cell tidies its spaces and line breaks, which is no change."""

    def as_read(value: Any) -> Any:
        return tidy_text(value) if isinstance(value, str) else value

    return {name: value for name, value in values.items() if as_read(value) != as_read(getattr(record, name))}


def _settle_action(draft: RowDraft, row: FailureMode | None, closure: ActionClosure | None) -> None:
    """A closed action stays closed, and one that the file says is closed becomes so."""
    state = words(draft.cells.get("action_state", ""))
    taken = draft.cells.get("action_taken", "")
    if row and closure:
        # An export gives the closing note as the action taken.
        if taken in (tidy_text(closure.note), tidy_text(f"{closure.note} ({closure.closed_by})")):
            draft.values.pop("action_taken", None)
        try:
            keeping_action(row, draft.values, closure)
        except ValidationError as refusal:
            draft.problems += refusal.messages
            return
        if "action" in draft.values or state not in ("", closure.outcome):
            draft.notes.append(f"Its action stays {closure.outcome}. Start a new one under Actions and charts.")
    elif not draft.values.get("action", row and row.action):
        return
    elif state == ActionClosure.Outcome.DROPPED:
        draft.values.pop("action_taken", None)
        draft.closure = {"outcome": state, "note": taken or NO_NOTE}
    elif state == ActionClosure.Outcome.DONE and not taken and not (row and row.action_taken):
        draft.closure = {"outcome": state, "note": NO_NOTE}


def _without_erasing(row: FailureMode, values: Mapping[str, Any]) -> dict[str, Any]:
    """Only an export knows what has been typed in Tenure, so a blank in any other file clears nothing."""
    kept = {name: value for name, value in values.items() if value not in ("", None)}
    if kept.keys() & OWNER_FIELDS:
        kept |= {name: values[name] for name in OWNER_FIELDS if name in values}
    if "notes" in kept and row.notes:
        lines = tidy_text(row.notes).splitlines()
        kept["notes"] = "\n".join([row.notes, *(line for line in kept["notes"].splitlines() if line not in lines)])
    return kept


def _differs(controls: list[Control], values: Mapping[str, Any]) -> bool:
    control = same_control(controls, values)
    return control is None or bool(changes_to(control, values))
