"""The engines that hold a table, behind one way to ask them something."""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tenure.errors import Refused

# The client imports this file for every command.
if TYPE_CHECKING:
    import pyarrow as pa

    from tenure.schema import Role, Schema

NEEDED_ROLES: tuple["Role", ...] = ("time", "id")
# By the names of Ibis and SQLAlchemy, each engine's dialect in SQLGlot. All have an MD5 that gives lower-case hex.
DIALECTS = {
    "duckdb": "duckdb",
    "postgres": "postgres",
    "postgresql": "postgres",
    "pyspark": "spark",
    "databricks": "databricks",
    "snowflake": "snowflake",
    "bigquery": "bigquery",
    "redshift": "redshift",
    "trino": "trino",
}


@dataclass(frozen=True)
class Engine:
    # A key of `DIALECTS`.
    kind: str
    # One `select` that gives the rows, in the engine's own SQL.
    query: str
    run: Callable[[str], "pa.Table"]

    def __post_init__(self) -> None:
        if self.kind not in DIALECTS:
            known = ", ".join(dict.fromkeys(DIALECTS.values()))
            raise Refused(f"Tenure cannot count rows in place on {self.kind}. It can on {known}.")


def refuse_uncountable(schema: "Schema") -> None:
    """To be called before the rest of this package is imported."""
    if find_spec("sqlglot") is None:
        raise Refused("Counting rows in place needs SQLGlot. Install Tenure with its extra named warehouse.")
    for role in NEEDED_ROLES:
        if schema.named(role) is None:
            raise Refused(
                f"Rows are counted in place by their time and drawn by their id, but no column is marked as the "
                f"{role}. Mark one, or have the rows copied."
            )


def is_in_engine(rows: object) -> bool:
    """Whether they are a Spark DataFrame or an Ibis table. Neither library is imported to find out."""
    return _library_of(rows) in ("pyspark", "ibis")


def _library_of(rows: object) -> str:
    return type(rows).__module__.partition(".")[0]


@contextmanager
def engine_of(rows: Any) -> Iterator[Engine]:
    if _library_of(rows) == "ibis":
        backend = rows.get_backend()
        # Running any part of it hands the backend the tables that it has in memory.
        rows.limit(0).to_pyarrow()
        yield Engine(backend.name, backend.compile(rows), lambda sql: backend.sql(sql).to_pyarrow())
        return
    # The pandas API on Spark wraps a DataFrame.
    frame = rows.to_spark() if hasattr(type(rows), "to_spark") else rows
    session = frame.sparkSession
    view = f"tenure_{uuid.uuid4().hex}"
    frame.createTempView(view)
    try:
        yield Engine("pyspark", f"select * from {view}", lambda sql: session.sql(sql).toArrow())
    finally:
        session.catalog.dropTempView(view)


def as_arrow(names: Sequence[str], rows: Sequence[Sequence[object]]) -> "pa.Table":
    """What a driver of Python's database API has fetched."""
    import pyarrow as pa

    columns = [pa.array([_plain(row[place]) for row in rows]) for place in range(len(names))]
    return pa.table(columns, names=list(names))


def _plain(cell: object) -> object:
    if isinstance(cell, Decimal):
        # Arrow's decimals have no NaN and no infinity.
        return cell if cell.is_finite() else None
    if cell is None or isinstance(cell, str | int | float | date | timedelta):
        return cell
    return json.dumps(cell, default=str, ensure_ascii=False) if isinstance(cell, dict | list) else str(cell)
