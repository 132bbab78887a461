"""Attachments as files."""

import csv
import io
import re
from collections.abc import Sequence

from tenure.diagnostics.base import Attachment

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")


def attachment_csv(attachment: Attachment) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    # All text is quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    rows: list[Sequence[object]] = [attachment.headers, *attachment.rows]
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")


def attachment_filename(key: str, attachment: Attachment) -> str:
    """`key` is that of the diagnostic which made it."""
    return re.sub(r"\W+", "-", f"{key} {attachment.name.removesuffix('.csv')}")[:120] + ".csv"
