import os
from pathlib import Path

import pytest
from django.conf import settings

from tests.support.servers import postgres_server, smtp_server, spare_port

pytest_plugins = ["tests.support.cast"]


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
