"""A database, and a connection to it that only reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from pydantic import Field

from monitoring.locations.base import Location
from tenure.errors import Refused
from tenure.settings_file import Secret

if TYPE_CHECKING:
    from sqlalchemy import Connection

CONNECT_SECONDS = 10


class Database(Location):
    url: Secret
    query: str = Field(min_length=1)
    timeout_seconds: int = Field(600, ge=1, le=86_400)

    def not_connected(self, error: Exception) -> Refused:
        return self.refusal(f"could not connect to its database ({_code(error)}). Tell an administrator.")

    def query_failed(self, error: Exception) -> Refused:
        return self.refusal(f"has a query that failed ({_code(error)}). Tell an administrator.")

    @contextmanager
    def connection(self) -> Iterator["Connection"]:
        from sqlalchemy import NullPool, create_engine, make_url
        from sqlalchemy.exc import SQLAlchemyError

        address = self.reveal(self.url)
        try:
            url = make_url(address)
            options = {}
            if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
                url = url.set(drivername="postgresql+psycopg")
                options = {"connect_timeout": CONNECT_SECONDS}
            elif url.get_backend_name() == "sqlite":
                file = Path(url.database or "").absolute().as_uri()
                url = url.set(database=file, query={"mode": "ro", "uri": "true"})
            connection = create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=options).connect()
        except (SQLAlchemyError, ImportError, ValueError) as error:
            raise self.not_connected(error) from None
        try:
            with connection:
                self._restrain(connection)
                yield connection
        except SQLAlchemyError as error:
            raise self.query_failed(error) from None

    def _restrain(self, connection: "Connection") -> None:
        """Forbid writing and limit the time, as far as the database allows. The transaction is never committed."""
        dialect = connection.dialect.name
        if dialect in ("postgresql", "mysql", "mariadb", "oracle"):
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        if dialect == "postgresql":
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {1000 * self.timeout_seconds}")
        if dialect == "sqlite":
            deadline = monotonic() + self.timeout_seconds
            driver: Any = connection.connection.driver_connection
            driver.set_progress_handler(lambda: monotonic() > deadline, 100_000)


def _code(error: Exception) -> str:
    """The driver's name for a fault. Its message is left out, as it may quote the address, the user or a cell."""
    cause = getattr(error, "orig", None) or error
    return getattr(cause, "sqlite_errorname", None) or type(cause).__name__
