"""Attachments as files."""

import re

from tenure.diagnostics.base import Attachment
from tenure.spreadsheets import csv_bytes


def attachment_csv(attachment: Attachment) -> bytes:
    return csv_bytes(attachment.headers, attachment.rows)


def attachment_filename(key: str, attachment: Attachment) -> str:
    """`key` is that of the diagnostic which made it."""
    return re.sub(r"\W+", "-", f"{key} {attachment.name.removesuffix('.csv')}")[:120] + ".csv"
