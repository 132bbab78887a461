"""A database in memory that holds records as the ledger had them, so that any code can read the past unchanged."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.utils import ConnectionHandler
from django.utils import timezone

_clock_lock = threading.Lock()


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
        with _clock_at(moment) if moment else nullcontext():
            yield
    finally:
        connections[DEFAULT_DB_ALIAS] = real
        # Django never closes a database that is in memory.
        if scratch.connection:
            scratch.connection.close()


@contextmanager
def _clock_at(moment: datetime) -> Iterator[None]:
    """Whether something is overdue, stale or expired is always judged by `timezone.now`, directly or not."""
    with _clock_lock:
        present, reader = timezone.now, threading.get_ident()
        timezone.now = lambda: moment if threading.get_ident() == reader else present()
        try:
            yield
        finally:
            timezone.now = present
