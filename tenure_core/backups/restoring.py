"""Fills an empty database and file store from a backup. One that is cut off can be run again."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from django.core.management.color import no_style
from django.db import DataError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from tenure.errors import Refused
from tenure.sealing.chain import sha256
from tenure_core import files
from tenure_core.models import Entry, Fingerprint
from tenure_core.operations.agreement import STORE, mark_store, store_mark
from tenure_core.operations.hold import hold_outward_work
from tenure_core.operations.keys import KEYS
from tenure_core.operations.upgrades import applied_steps
from tenure_core.storage.stores import draft_of, file_store

from .configuration import PutBack, place_of, put_back
from .layout import FILES, HOME, OUTBOX, Manifest, tables_after
from .reading import OpenedBackup

ROWS_AT_A_TIME = 2000


def restore(backup: OpenedBackup, take_over_files: bool = False) -> PutBack:
    """Leaves the database in the shape that it had. Upgrading it is the caller's next step."""
    archive = backup.archive
    manifest = backup.manifest
    # A new mark, so that the original no longer matches this store. It is the same if this restore is run again.
    database = connection.settings_dict
    mark = sha256(f"{manifest.made_at} {database['HOST']} {database['PORT']} {database['NAME']}")
    _refuse_to_overwrite(manifest)
    _refuse_a_store_in_use(mark, backup.fingerprints.get(STORE), take_over_files)
    configured = put_back(backup.home_files, backup.fingerprints)
    shuts_out_original = take_over_files and store_mark() is not None
    mark_store(mark)
    for name in manifest.members:
        if name.startswith(FILES):
            with archive.open(name) as stream, draft_of(stream) as draft:
                file_store().put(files.key_of(name.removeprefix(FILES)), draft)
    executor = MigrationExecutor(connection)
    applied = applied_steps()
    executor.migrate(_last_of_each_app(executor, set(manifest.migrations) - applied))
    tables = tables_after(manifest.migrations)
    # Both databases check foreign keys at the commit, so the order of the tables does not matter.
    with transaction.atomic(), connection.cursor() as cursor:
        for name, model in tables.items():
            with archive.open(name) as lines:
                _load(model, chain(lines, backup.apart.get(name, b"").splitlines()[1:]))
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
        Fingerprint.objects.update_or_create(name=STORE, defaults={"value": mark})
        for key in configured.replaced:
            Fingerprint.objects.update_or_create(name=key.name, defaults={"value": key.fingerprint()})
        if not shuts_out_original:
            hold_outward_work()
    return configured


def make_up_for_losses(backup: OpenedBackup, configured: PutBack) -> list[str]:
    """Call it once the database is upgraded. Returns what people must set up again."""
    tasks = [task for key in configured.replaced for task in key.forget_dependants()]
    of_keys = {name for key in KEYS for name in key.file_names}
    lost = {name.removeprefix(HOME) for name in backup.missing if name.startswith(HOME)} - of_keys
    tasks += [f"Write {place} again." for place in map(place_of, sorted(lost)) if not place.exists()]
    if OUTBOX in backup.missing:
        tasks.append("Invitations and password links whose mail still waited must be sent again.")
    return tasks


def _last_of_each_app(executor: MigrationExecutor, steps: set[tuple[str, str]]) -> list[Any]:
    nodes = executor.loader.graph.node_map
    return sorted(step for step in steps if not any(child.key in steps for child in nodes[step].children))


def _refuse_to_overwrite(manifest: Manifest) -> None:
    has_records = Entry._meta.db_table in connection.introspection.table_names() and Entry.objects.exists()
    if has_records or applied_steps() - set(manifest.migrations):
        raise Refused("The database is in use. Restore into an empty TENURE_HOME, and an empty database.")


def _refuse_a_store_in_use(own: str, originals: str | None, take_over: bool) -> None:
    found = store_mark()
    if found in (None, own) or (take_over and found == originals):
        return
    if found != originals:
        raise Refused("The file store belongs to another installation. Restore into an empty TENURE_HOME or bucket.")
    raise Refused(
        "This is the file store of the installation that was backed up. Restore into an empty TENURE_HOME or bucket, "
        "or add --take-over-files if that installation is never to run again."
    )


def _load(model: type[models.Model], lines: Iterator[bytes]) -> None:
    table = models.QuerySet[models.Model](model)
    if model._meta.db_table != Entry._meta.db_table:
        # The ledger's head, and whatever a first start left.
        table._raw_delete(connection.alias)
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    fields: list[Any] = [by_column[column] for column in json.loads(next(lines))]
    for field in fields:
        # These would stamp each row with the time of the restore.
        field.auto_now = field.auto_now_add = False
    while rows := list(islice(lines, ROWS_AT_A_TIME)):
        try:
            table.bulk_create(
                model(**{field.attname: field.to_python(value) for field, value in zip(fields, row, strict=True)})
                for row in map(json.loads, rows)
            )
        except DataError as error:
            raise Refused(f"This database cannot hold a value in {model._meta.db_table}: {error}") from None
