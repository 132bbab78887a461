import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import requests

from tests.support.cast import work
from tests.support.servers import HOST, is_listening, spare_port, wait_until

PROGRAM = Path(__file__).resolve().parents[3] / ".venv/mlflow/bin/mlflow"
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}


class Mlflow:
    """A real server, filled through its own REST API."""

    def __init__(self, url, log):
        self.url, self.log, self.session = url, log, requests.Session()
        self.session.trust_env = False

    def call(self, route, method="POST", **body):
        response = self.session.request(method, f"{self.url}/api/2.0/mlflow/{route}", json=body, timeout=120)
        assert response.ok, response.text
        return response.json()

    def model(self, name, versions=1, **fields):
        self.call("registered-models/create", name=name, **fields)
        for _ in range(versions):
            self.version(name)

    def version(self, name, source="s3://models/one", **fields):
        return self.call("model-versions/create", name=name, source=source, **fields)

    def alias(self, name, alias, version):
        self.call("registered-models/alias", name=name, alias=alias, version=str(version))


@pytest.fixture(scope="session")
def mlflow(tmp_path_factory):
    if not PROGRAM.exists():
        pytest.skip("MLflow is not installed. Run scripts/install-mlflow.")
    folder, port = tmp_path_factory.mktemp("mlflow"), spare_port()
    command = [PROGRAM, "server", "--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db", "--default-artifact-root", folder / "artifacts"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")} | QUIET
    with (log := folder / "log").open("w") as output:
        process = subprocess.Popen(command, env=environment, cwd=folder, stdout=output, stderr=output, process_group=0)
    try:
        wait_until(lambda: is_listening(port) or process.poll() is not None, "MLflow", 600)
        assert process.poll() is None, log.read_text()
        yield Mlflow(f"http://{HOST}:{port}", log)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def listed(cast, home, settings):
    """Lists one server in mlflow.toml."""
    settings.TENURE_MLFLOW = home / "mlflow.toml"

    def write(url, keys=None, **options):
        options = {"url": url, "team": cast.team.name, "owner": "teammate"} | options
        lines = ["[lab]", *(f"{name} = {json.dumps(value)}" for name, value in options.items()), "[lab.keys]"]
        settings.TENURE_MLFLOW.write_text(
            "\n".join([*lines, *(f'"{name}" = "{key}"' for name, key in (keys or {}).items())])
        )

    return write


@pytest.fixture
def read(cast):
    def now():
        from registry.mlflow.links import linked_servers, read_now

        read_now(cast.admin)
        work()
        return linked_servers()[0]

    return now
