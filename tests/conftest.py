import gc
import os
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection

from tests.support.servers import postgres_server, s3_server, smtp_server, spare_port

pytest_plugins = ["tests.support.cast"]


def pytest_sessionstart():
    """As at an installation's first start, and before any test has moved the clock."""
    from audits.dossier.seal import SigningKey

    SigningKey().create_if_absent()


def pytest_collection_finish():
    """Spares the garbage collector from walking every imported module again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "journeys":
            item.add_marker("slow")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def postgres():
    with postgres_server(settings.POSTGRES_PORT or spare_port()) as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if settings.POSTGRES_PORT:
        request.getfixturevalue("postgres")


@pytest.fixture(scope="session")
def s3():
    with s3_server() as endpoint:
        yield endpoint


@pytest.fixture
def without_triggers(db):
    """What someone with the database's own password could do."""
    names = ["ledger_refuses ON tenure_core_entry", "ledger_refuses_update ON tenure_core_entry"]
    with connection.cursor() as cursor:
        for name in ["ledger_refuses_update", "ledger_refuses_delete"] if connection.vendor == "sqlite" else names:
            cursor.execute(f"DROP TRIGGER {name}")


@pytest.fixture
def smtp():
    with smtp_server() as mailbox:
        yield mailbox


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI. {report.longrepr[-1]}"
    return report
