"""Getting Django ready for a command."""

import os

from tenure.errors import Refused
from tenure_site.home import create_home, require_home


def load_django() -> None:
    import django

    # Everything that Tenure writes is for its owner alone.
    os.umask(0o077)
    os.environ["DJANGO_SETTINGS_MODULE"] = "tenure_site.settings"
    django.setup()


def open_installation() -> None:
    require_home()
    load_django()
    if has_pending_migrations():
        raise Refused("The database is not up to date. Run `tenure manage migrate`.")


def create_or_upgrade_installation() -> None:
    create_home()
    load_django()
    from django.core.management import call_command

    from tenure_site.broker import create_broker_tables

    if has_pending_migrations():
        call_command("migrate", verbosity=0, skip_checks=True)
    create_broker_tables()


def has_pending_migrations() -> bool:
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    try:
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        raise Refused(f"Cannot open the database: {error}") from None
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
