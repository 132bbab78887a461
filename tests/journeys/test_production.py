"""Separate processes on PostgreSQL, Redis and a bucket, each with a folder of its own, as if on separate machines."""

import json
import urllib.request

import pytest

from tests.support.cast import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.portfolio import loans
from tests.support.servers import HOST, new_bucket, redis_server, spare_port, wait_until
from tests.support.stack import Stack, production_settings

SET_UP = f"""
from registry.inventory.services import register_model
from tenure_core.services import issue_token, set_up
me = set_up("Test bank", dict(username="me", name="Me"), "{PASSWORD}", alone=True)
register_model(me, dict(name="Real"))
print(issue_token(me, me))
"""
ROLES = {"target": "defaulted", "prediction": "risk", "time": "applied"}


@pytest.fixture
def stack(tmp_path, postgres, s3):
    with redis_server(tmp_path) as redis:
        settings = production_settings(tmp_path, postgres.new_database(), redis.url, new_bucket(s3))
        watched = {"TENURE_URL": "https://tenure.example.org", "TENURE_LOG_FORMAT": "json", "TENURE_METRICS_TOKEN": "t"}
        with Stack(tmp_path, no_proxy=HOST, **settings, **watched) as stack:
            stack.run("manage", "migrate")
            yield stack


def fetch(address, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(address, headers=headers)) as response:
        return response.headers, response.read().decode()


def test_processes_that_share_no_disk_do_the_work_and_light_jobs_never_wait_for_heavy_ones(stack):
    token, second_port = stack.python(SET_UP), spare_port()
    stack.start_web()
    stack.start("light", "worker", "--jobs", "light")
    stack.start("scheduler", "scheduler")
    stack.start_web("second web", second_port)
    first, second = Api(stack, token), Api(stack, token)
    second.root = second.root.replace(str(stack.port), str(second_port))
    reference, batch = (loans(month).to_csv(index=False).encode() for month in ("2024-12", "2025-01"))
    first.upload("datasets/register/", "reference.csv", reference, name="Loans", outcome_days=0, **ROLES)
    sent = second.upload("datasets/", "batch.csv", batch, version="loans")
    run, *_ = wait_until(lambda: first.all("runs/?kind=calibration"), "the run")
    assert run["verdict"] == "pass" and first.get(f"datasets/{sent['id']}/file/") == batch

    def pdf_jobs(state):
        _, text = fetch(f"{stack.address}/metrics", Authorization="Bearer t")
        return float(text.partition(f'tenure_jobs_{state}{{kind="month-pdfs"}} ')[2].split()[0])

    wait_until(lambda: pdf_jobs("queued"), "PDFs to be queued")
    assert pdf_jobs("running") == 0
    stack.start("heavy", "worker", "--jobs", "heavy", "--concurrency", 1)
    wait_until(lambda: '"kind": "month-pdfs"' in stack.log.read_text(), "a PDF")

    headers, _ = fetch(f"{stack.address}/login/", **{"X-Forwarded-For": "192.0.2.7", "X-Forwarded-Proto": "https"})
    assert "max-age" in headers["Strict-Transport-Security"] and "Secure" in headers["Set-Cookie"]
    assert json.loads(fetch(f"{stack.address}/readyz")[1])["status"] == "ok"
    lines = [json.loads(line) for line in stack.log.read_text().splitlines() if line.startswith("{")]
    assert "192.0.2.7" in {line.get("client") for line in lines}
    assert [line for line in lines if line["level"] == "ERROR"] == [] and token not in stack.log.read_text()
    assert "no issues (0 silenced)" in stack.run("manage", "check", "--deploy", "--fail-level=WARNING").stdout

    stranger = Installation(stack.folder, **stack.environment | {"TENURE_SECRET_KEY": "another"})
    assert "another secret key" in stranger.run("worker", expect=2).stderr
