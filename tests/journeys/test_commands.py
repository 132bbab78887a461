import json
import socket
import subprocess
import sys

import pytest

from tests.support.cast import PASSWORD
from tests.support.installation import Installation
from tests.support.portfolio import loans

SET_UP = f"""
from registry.inventory.services import register_model
from tenure_core.services import set_up
register_model(set_up("Test bank", dict(username="me", name="Me"), "{PASSWORD}", alone=True), dict(name="Real"))
"""
# Threads have connections of their own, so the database sees eight clients.
EIGHT_WRITERS = """
from concurrent.futures import ThreadPoolExecutor
from registry.models import PredictiveModel
from registry.inventory.services import add_version
from tenure_core.ledger.verify import verify_ledger

def add(_):
    model = PredictiveModel.objects.get()
    return add_version(model.owner, model).number

with ThreadPoolExecutor(8) as pool:
    print(sorted(pool.map(add, range(40))) == list(range(2, 42)), verify_ledger())
"""


@pytest.fixture
def tenure(tmp_path):
    return Installation(tmp_path)


@pytest.mark.parametrize(
    "command", ["tick", "token me", "verify --ledger", "report real --out a.pdf", "web", "worker", "scheduler"]
)
def test_a_mistyped_home_is_refused_by_name_and_not_created(tenure, command):
    assert str(tenure.home) in tenure.run(*command.split(), expect=2).stderr
    assert not tenure.home.exists()


def test_check_needs_no_installation_and_loads_neither_django_nor_celery(tenure, tmp_path):
    loans("2024-12", 2000).to_csv(tmp_path / "reference.csv", index=False)
    loans("2025-01").assign(income=None).to_parquet(tmp_path / "current.parquet")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tenure_site",
        "check",
        "reference.csv",
        "current.parquet",
        "--json",
    ]
    ended = subprocess.run(command, cwd=tmp_path, env=tenure.environment, capture_output=True, text=True)

    assert (ended.returncode, json.loads(ended.stdout)["verdict"]) == (1, "fail")
    assert " django" not in ended.stderr and " celery" not in ended.stderr
    assert not tenure.home.exists()
    refused = tenure.run("check", "reference.csv", "current.parquet", "--target", "absent", "--json", expect=2)
    assert (refused.stdout, "absent" in refused.stderr, "Traceback" in refused.stderr) == ("", True, False)


def test_a_port_in_use_is_refused(tenure):
    with socket.create_server(("127.0.0.1", tenure.port)):
        assert "--port" in tenure.run("serve", "--port", tenure.port, expect=2).stderr


def test_commands_on_an_installation_with_real_records(tenure):
    tenure.python(SET_UP)
    assert "holds real records" in tenure.run("demo", "--no-serve", expect=2).stderr
    assert "No model has the key" in tenure.run("report", "absent", "--out", "a.pdf", expect=2).stderr
    assert tenure.run("tick").stdout.startswith("Jobs done")
    checkpoint = tenure.run("verify", "--ledger").stdout.split()[-1]
    assert "shortened" in tenure.run("verify", "--ledger", "--checkpoint", f"9{checkpoint}", expect=1).stdout


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_eight_clients_registering_versions_at_once_all_succeed_on_one_chain(tmp_path, request, database):
    url = request.getfixturevalue("postgres").new_database() if database == "postgresql" else ""
    assert Installation(tmp_path, DATABASE_URL=url).python(SET_UP + EIGHT_WRITERS) == "True []"


def test_the_commands_and_the_client_start_without_the_numerical_libraries(tmp_path):
    loaded = Installation(tmp_path).script("import sys, tenure_site.cli, tenure.client; print(*sys.modules)")
    assert not {"django", "numpy", "pandas", "polars", "pyarrow", "pydantic"}.intersection(loaded.split())
