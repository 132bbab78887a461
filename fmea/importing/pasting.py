"""Cells that are pasted into the grid under a header, read by the import's own code so that the two cannot disagree."""

from collections.abc import Sequence
from itertools import zip_longest

from fmea.models import Worksheet
from fmea.worksheets.columns import WorksheetColumn, columns_of
from tenure.results import Part
from tenure.tables.formats.grid import FIGURE, names_shared
from tenure.tables.formats.tiers import BETWEEN_TIERS
from tenure.tables.raw import BadCell, numbered, tidy_header
from tenure_core.importing.mapping import Choices, ValueQuestions
from tenure_core.importing.sheet import Sheet, SheetRow, says_nothing, tidy_text

from .cells import CellReader, RowDraft
from .fields import DERIVED, JOINED, USUAL_HEADERS
from .plan import WorksheetPlan, drafts_of, mapped

Block = Sequence[Sequence[str]]


class Pasted(Part):
    # Without one, the cells go where the cursor is.
    has_header: bool
    # For each row, the text to type in each field.
    rows: list[dict[str, str]] = []
    # Whether the notes hold only other columns, and are to be added to those that a row has.
    adds_notes: bool = False
    # Headers of fields that the grid does not show.
    left_out: list[str] = []


def read_pasted(worksheet: Worksheet, block: Block) -> Pasted:
    plan = _under_header(block, worksheet.method)
    if plan is None:
        return Pasted(has_header=False)
    fields = dict(plan.columns.fields)
    columns = columns_of(worksheet.method)
    try:
        days = plan.target_dates(None)
    except BadCell:
        days = None
    reader = CellReader(worksheet.version, ValueQuestions(Choices()), days or {}, [])
    rows = []
    for draft, extra in drafts_of(plan, fields):
        # The grid asks which of day and month comes first.
        unread = {name: draft.cells.pop(name) for name in ("action_due_on",) if days is None}
        reader.read_values(draft, extra)
        typed = (each for each in columns if each.field in draft.values)
        rows.append({each.field: _text(draft, each) for each in typed} | unread)
    placed = {"action_owner_name", "conclusion", *JOINED, *(each.field for each in columns)}
    placed |= {each.name for each in DERIVED} | {name for name in fields if BETWEEN_TIERS in name}
    left_out = [header for name, header in fields.items() if name not in placed and plan.sheet.examples(header)]
    return Pasted(has_header=True, rows=rows, adds_notes="notes" not in fields, left_out=left_out)


def _under_header(block: Block, method: str) -> WorksheetPlan | None:
    """Only titles, of one cell each, may stand above a header."""
    at = next((at for at, cells in enumerate(block) if sum(map(bool, cells)) > 1), 0)
    if at >= len(block) - 1 or any(map(FIGURE.fullmatch, block[at])):
        return None
    width = max(map(len, block))
    written = [tidy_header(cell) for cell in block[at]] + [""] * (width - len(block[at]))
    headers = [header or f"Column {number}" for number, header in enumerate(numbered(written), 1)]
    rows = [
        SheetRow(f"row {number}", dict(zip_longest(headers, map(tidy_text, cells), fillvalue="")))
        for number, cells in enumerate(block[at + 1 :], at + 2)
    ]
    plan = mapped(Sheet("The pasted cells", headers, rows), Choices(), method, shown_as=method)
    named = sum(map(bool, written))
    # A row of data can have a cell or two that read like a header, such as “Preventive maintenance”.
    has_usual_names = names_shared(written, USUAL_HEADERS) >= min(named, 2) > 0
    is_mostly_mapped = 2 * len(plan.columns.fields) > named > 1
    return plan if has_usual_names or is_mostly_mapped else None


def _text(draft: RowDraft, column: WorksheetColumn) -> str:
    value = draft.values[column.field]
    if column.kind == "person":
        return value.username if value else draft.values["action_owner_name"]
    if column.kind == "rating" and value is None:
        # The grid keeps it in its cell, and says that it is no rating.
        typed = draft.cells[column.field]
        return "" if says_nothing(typed) else typed
    return str(value or "")
