"""A database in memory that holds records as the ledger had them, so that any code can read the past unchanged."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby, islice

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.utils import ConnectionHandler

from tenure_core import clock

ROWS_AT_A_TIME = 200


@contextmanager
def replica(rows: Iterable[models.Model], moment: datetime | None = None) -> Iterator[None]:
    """Within it, this thread's queries see only these rows, and its clock stands at `moment`. Others are untouched.

    Rows are taken a few at a time, and fastest if those of a kind come together.
    A relation to a row that was left out raises DoesNotExist. Let no queryset leave it unevaluated.
    """
    real = connections[DEFAULT_DB_ALIAS]
    memory = ConnectionHandler({DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
    connections[DEFAULT_DB_ALIAS] = scratch = memory[DEFAULT_DB_ALIAS]
    try:
        with scratch.schema_editor() as editor:
            for kind in apps.get_models():
                if kind._meta.managed and not kind._meta.proxy:
                    editor.create_model(kind)
        scratch.disable_constraint_checking()
        with transaction.atomic():
            for kind, of_kind in groupby(rows, type):
                while some := list(islice(of_kind, ROWS_AT_A_TIME)):
                    # A plain queryset, since a governed one refuses every write.
                    models.QuerySet[models.Model](kind).bulk_create(some)
        with clock.stopped_at(moment):
            yield
    finally:
        connections[DEFAULT_DB_ALIAS] = real
        # Django never closes a database that is in memory.
        if scratch.connection:
            scratch.connection.close()
