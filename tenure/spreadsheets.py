"""Rows as files for a spreadsheet, in which text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime

from tenure.errors import Refused

Rows = Iterable[Sequence[object]]

# Apostrophes that the text has of its own count too, so that `unguarded` can tell them from ours.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
LONGEST_EXCEL_TEXT = 32_767
COLUMN_WIDTH = 22


def csv_bytes(headers: Sequence[str], rows: Rows) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    # All text is quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in (headers, *rows):
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")


def unguarded(cell: str) -> str:
    """The text that `csv_bytes` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def xlsx_bytes(headers: Sequence[str], rows: Rows) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        # The text format also keeps a cell from becoming a number or formula when someone edits it.
        text, heading = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm"))
        for number, row in enumerate((headers, *rows)):
            for column, cell in enumerate(row):
                if isinstance(cell, date):
                    sheet.write_datetime(number, column, cell, moment if isinstance(cell, datetime) else day)
                elif isinstance(cell, int | float):
                    sheet.write_number(number, column, cell)
                elif len(written := str(cell or "")) > LONGEST_EXCEL_TEXT:
                    raise Refused(
                        f"Row {number + 1} has more text in {headers[column]} than Excel can hold. Export it as CSV."
                    )
                elif written:
                    sheet.write_string(number, column, written, text if number else heading)
        sheet.set_column(0, len(headers) - 1, COLUMN_WIDTH)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, number, len(headers) - 1)
    return file.getvalue()


WRITERS: dict[str, Callable[[Sequence[str], Rows], bytes]] = {"csv": csv_bytes, "xlsx": xlsx_bytes}
