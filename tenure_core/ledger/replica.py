"""A database in memory that holds records as the ledger had them, so that any code can read the past unchanged."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.utils import ConnectionHandler

from tenure_core import clock


@contextmanager
def replica(rows: Iterable[models.Model], moment: datetime | None = None) -> Iterator[None]:
    """Within it, this thread's queries see only these rows, and its clock stands at `moment`. Others are untouched.

    A relation to a row that was left out raises DoesNotExist. Let no queryset leave it unevaluated.
    """
    by_kind: dict[type[models.Model], list[models.Model]] = {}
    for row in rows:
        by_kind.setdefault(type(row), []).append(row)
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
            for kind, of_kind in by_kind.items():
                # A plain queryset, since a governed one refuses every write.
                models.QuerySet[models.Model](kind).bulk_create(of_kind)
        with clock.stopped_at(moment):
            yield
    finally:
        connections[DEFAULT_DB_ALIAS] = real
        # Django never closes a database that is in memory.
        if scratch.connection:
            scratch.connection.close()
