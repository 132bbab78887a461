"""Whether the database fits this release, and bringing it up to date."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from tenure.errors import Refused
from tenure_core import clock

# An app's label and a migration's name.
Step = tuple[str, str]


@cache
def known_steps() -> frozenset[Step]:
    return frozenset(MigrationLoader(None).disk_migrations)


def applied_steps() -> set[Step]:
    return set(MigrationRecorder(connection).applied_migrations())


def refuse_newer(steps: Iterable[Step], what: str) -> None:
    if unknown := set(steps) - known_steps():
        name = ".".join(min(unknown))
        raise Refused(f"{what} was written by a newer release of Tenure (it has {name}). Install that release.")


def needs_upgrade() -> bool:
    applied = applied_steps()
    refuse_newer(applied, "The database")
    return applied != known_steps()


def require_up_to_date() -> None:
    if needs_upgrade():
        raise Refused("The database is not up to date. Run `tenure manage migrate`.")


def copy_sqlite_before_upgrade() -> Path | None:
    """Migrations change no stored file, so the database alone is enough to go back to."""
    if connection.vendor != "sqlite" or not applied_steps():
        return None
    copy = Path(settings.TENURE_HOME) / f"before-upgrade-{clock.now():%Y%m%dT%H%M%S}.sqlite3"
    draft = copy.with_suffix(".part")
    try:
        with closing(sqlite3.connect(draft)) as target:
            connection.connection.backup(target)
        return draft.rename(copy)
    except (sqlite3.Error, OSError) as error:
        draft.unlink(missing_ok=True)
        raise Refused(f"The database was not upgraded, because it could not be copied first: {error}.") from None
