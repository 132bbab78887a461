"""The people and the model that tests share. The outsider owns models too, but in another team."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.replay import Replayed

MARKUP = "<script>x</script>"
PASSWORD = "a long test password"


@pytest.fixture
def home(db, settings, tmp_path):
    """A folder of its own for each test's stored files."""
    settings.TENURE_HOME = tmp_path / "home"
    settings.TENURE_HOME.mkdir()
    settings.TENURE_SOURCES = settings.TENURE_HOME / "sources.toml"
    settings.TENURE_ENDPOINTS = settings.TENURE_HOME / "endpoints.toml"
    settings.TENURE_WEBHOOKS = settings.TENURE_HOME / "webhooks.toml"
    return settings.TENURE_HOME


def new_cast():
    from tenure_core import services
    from tenure_core.models import Team

    admin = services.set_up("Test organisation", {"username": "admin", "name": "Admin"}, PASSWORD, alone=False)
    team, other_team = Team.objects.get(), services.add_team(admin, {"name": "Other team"})

    def person(username, role, where=team):
        details = {"username": username, "name": username.title(), "email": f"{username}@example.org"}
        return services.add_person(admin, details, PASSWORD, role, where)

    return SimpleNamespace(
        team=team,
        other_team=other_team,
        admin=admin,
        owner=person("owner", "owner"),
        teammate=person("teammate", "owner"),
        validator=person("validator", "validator"),
        approver=person("approver", "approver"),
        viewer=person("viewer", "viewer"),
        outsider=person("outsider", "owner", other_team),
    )


replayed_cast = Replayed(new_cast)


@pytest.fixture
def cast(home):
    return replayed_cast()


@pytest.fixture
def model(cast):
    return new_model(cast)


def new_model(cast):
    from registry.inventory.services import register_model

    return register_model(cast.owner, {"name": "Loan default"}, stage="validation")


@pytest.fixture
def version(model):
    return model.leading


@pytest.fixture
def api():
    """Gives an API client that carries the person's own token."""
    from django.utils import timezone
    from rest_framework.test import APIClient

    from tenure_core.services import issue_token

    def client_of(person, **terms):
        client = APIClient()
        client.default_format = "json"
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(person, person, **terms)}")
        # So that its first request, which would note the use, takes as many queries as the next.
        person.tokens.filter(pk=person.tokens.first().pk).update(last_used_at=timezone.now())
        return client

    return client_of


@pytest.fixture
def session_api():
    """Gives an API client that is signed in, as one must be to sign."""
    from rest_framework.test import APIClient

    def client_of(person):
        client = APIClient()
        client.default_format = "json"
        client.force_login(person)
        return client

    return client_of


@pytest.fixture
def browse(client):
    def signed_in_as(person):
        client.force_login(person)
        return client

    return signed_in_as


@pytest.fixture
def mail(smtp, settings):
    settings.TENURE_SENDS_MAIL = True
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", smtp.port
    return smtp


@pytest.fixture
def clock():
    """Moves the process's time: `clock(days=3)` forwards, or `clock(to=moment)`."""
    import time_machine
    from django.utils import timezone

    with time_machine.travel(timezone.now()) as traveller:
        yield lambda to=None, **span: traveller.move_to(to or timezone.now() + timedelta(**span))


def work():
    """Do all that is due but the slow PDFs and verification, and insist that every job ended well."""
    from tenure_core.jobs.runner import run_due_work

    ended = run_due_work(["run-pdfs", "month-pdfs", "prune-broker", "verify-ledger"])
    assert [(job.kind, job.state) for job in ended if job.state != "done"] == []
