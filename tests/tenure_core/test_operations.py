"""What Tenure says of its own state: the banner, probes, metrics, logs, and refusals to start."""

import errno
import json
import logging

import pytest
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from prometheus_client.parser import text_string_to_metric_families

from tenure.errors import Refused
from tenure_core.jobs import runner
from tenure_core.operations import agreement, pulses, upgrades
from tenure_site.secret_key import SecretKey
from tests.support.governance import raise_finding


@pytest.mark.parametrize("address", ["/", "/registry/predictivemodel/"])
def test_a_banner_names_the_part_that_has_fallen_silent(cast, browse, clock, address):
    def page():
        return browse(cast.viewer).get(address).text

    pulses.expect_pulses()
    assert "has been silent" not in page()
    clock(minutes=6)
    assert "The scheduler has been silent" in page() and "worker" not in page()
    pulses.note_pulse("scheduler", "light")
    assert page().count("has been silent") == 1 and "The worker for heavy jobs" in page()
    pulses.note_pulse("heavy")
    assert "has been silent" not in page()


def test_probes_answer_by_address_over_plain_http(home, client, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/readyz", headers={"host": "192.0.2.1"}).json() == {
        "status": "ok",
        "database": "ok",
        "files": "ok",
    }


def test_metrics_need_their_token_and_name_no_model(cast, version, client, settings):
    assert client.get("/metrics", headers={"authorization": "Bearer "}).status_code == 401
    settings.TENURE_METRICS_TOKEN = "scraper"
    assert client.get("/metrics", headers={"authorization": "Bearer other"}).status_code == 401
    raise_finding(cast, version, severity="high")
    runner.tick()
    text = client.get("/metrics", headers={"authorization": "Bearer scraper"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["tenure_open_findings", "high"] == values["tenure_jobs_queued", "reminders"] == 1
    assert values["tenure_jobs_failed", "check"] == 0
    assert "oan" not in text


def test_a_structured_log_line_has_the_route_and_not_the_secret_in_the_path(home, client, settings, caplog):
    options = dict(settings.LOGGING["formatters"]["json"])
    formatter = logging.config.BaseConfigurator({}).resolve(options.pop("()"))(**options)
    with caplog.at_level(logging.INFO, "tenure_core"):
        client.get("/setup/a-secret/")
    [line] = [formatter.format(record) for record in caplog.records if record.name.startswith("tenure_core")]
    assert json.loads(line).items() >= {"level": "INFO", "route": "core:setup", "status": 404}.items()
    assert "a-secret" not in line


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 503, "disk is full"),
        (OperationalError("connection refused"), 503, "database is unavailable"),
        (KeyError("a bug"), 500, "log has the cause"),
    ],
)
def test_an_outage_is_named_to_pages_and_scripts(cast, browse, api, error, status, words):
    def fail(*_):
        raise error

    for client, address in ((browse(cast.owner), "/inbox/"), (api(cast.owner), "/api/v1/inbox/")):
        client.raise_request_exception = False
        with connection.execute_wrapper(fail):
            response = client.get(address)
        assert (response.status_code, "Retry-After" in response) == (status, status == 503) and words in response.text


def test_another_secret_key_is_refused_until_it_is_accepted(home, settings, monkeypatch):
    monkeypatch.setattr(agreement, "KEYS", [SecretKey()])
    agreement.require_same_keys()
    settings.SECRET_KEY = "another"
    with pytest.raises(Refused, match="another secret key"):
        agreement.require_same_keys()
    assert agreement.accept_keys() == ["secret key"]
    agreement.require_same_keys()


def test_older_code_refuses_a_newer_database(home, client):
    MigrationRecorder.Migration.objects.create(app="registry", name="9999_later")
    with pytest.raises(Refused, match="newer release"):
        upgrades.needs_upgrade()
    assert client.get("/readyz").status_code == 503
