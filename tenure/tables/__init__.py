"""Files and DataFrames as typed tables."""

from tenure.tables.first import propose_schema, read_table
from tenure.tables.levels import Levels
from tenure.tables.limits import MAX_FILE_BYTES
from tenure.tables.table import Table, load_tables

__all__ = ["MAX_FILE_BYTES", "Levels", "Table", "load_tables", "propose_schema", "read_table"]
