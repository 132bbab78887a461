import os
from pathlib import Path

import pytest

from tests.support.servers import postgres_server, smtp_server, spare_port


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def postgres():
    with postgres_server(spare_port()) as server:
        yield server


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
