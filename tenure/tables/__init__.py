"""Files and DataFrames as typed tables. docs/features/files.md says what is read and what is refused."""

from tenure.tables.formats import SUFFIXES, Source
from tenure.tables.levels import Levels
from tenure.tables.limits import MAX_FILE_BYTES
from tenure.tables.previews import Preview, preview
from tenure.tables.proposal import amend_schema, propose_schema, settle_schema
from tenure.tables.reading import read_table
from tenure.tables.table import Table, load_tables

__all__ = [
    "MAX_FILE_BYTES",
    "SUFFIXES",
    "Levels",
    "Preview",
    "Source",
    "Table",
    "amend_schema",
    "load_tables",
    "preview",
    "propose_schema",
    "read_table",
    "settle_schema",
]
