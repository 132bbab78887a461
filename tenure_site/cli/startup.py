"""Getting Django ready for a command."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tenure.errors import Refused
from tenure_site.home import create_home, require_home


def load_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    # Everything that Tenure writes is for its owner alone.
    os.umask(0o077)
    # One setting limits every library's threads, and Polars alone does not read it.
    if threads := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]:
        os.environ.setdefault("POLARS_MAX_THREADS", threads)
    os.environ["DJANGO_SETTINGS_MODULE"] = "tenure_site.settings"
    # What is imported stays for good. Searching it for garbage is slow, and makes a forked process copy it.
    gc.disable()
    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        raise Refused(f"A setting is wrong: {error}") from None
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def outages_refused() -> Iterator[None]:
    from django.db import OperationalError

    from tenure_core.storage.stores import StoreUnavailable

    try:
        yield
    except OperationalError as error:
        raise Refused(f"Cannot use the database: {error}") from None
    except StoreUnavailable as error:
        raise Refused(str(error)) from None


def open_installation() -> None:
    require_home()
    load_django()
    from tenure_core.operations.upgrades import require_up_to_date

    with outages_refused():
        require_up_to_date()
    join_installation()


def say_if_held() -> None:
    from tenure_core.operations.hold import WHILE_HELD, is_held

    if is_held():
        click.echo(WHILE_HELD, err=True)


def create_or_upgrade_installation() -> bool:
    """Whether there was anything to migrate."""
    create_home()
    load_django()
    has_migrated = upgrade_database()
    join_installation()
    return has_migrated


def upgrade_database(check_keys: bool = True) -> bool:
    from django.core.management import call_command

    if is_behind := prepare_upgrade(check_keys):
        call_command("migrate", verbosity=0, skip_checks=True)
    return is_behind


def prepare_upgrade(check_keys: bool = True) -> bool:
    """Whether there is anything to migrate."""
    from tenure_core.operations.agreement import has_started, require_same_keys, require_same_store
    from tenure_core.operations.upgrades import copy_sqlite_before_upgrade, needs_upgrade

    with outages_refused():
        if not needs_upgrade():
            return False
        # A process that would refuse to start must not upgrade the database first.
        if check_keys and has_started():
            require_same_store()
            require_same_keys()
    if copy := copy_sqlite_before_upgrade():
        click.echo(f"Upgrading the database. It is kept as it was in {copy}.", err=True)
    return True


def join_installation() -> None:
    from tenure_core.operations.agreement import require_same_keys, require_same_store
    from tenure_core.operations.pulses import expect_pulses
    from tenure_site.broker import create_broker_tables

    with outages_refused():
        require_same_store()
        require_same_keys()
        expect_pulses()
    create_broker_tables()
