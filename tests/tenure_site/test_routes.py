"""Every route is found from the URL configuration, so a new one cannot be left out."""

import re
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from audits import services as audits
from diagnostics.services import setups
from fmea import services as fmea
from monitoring.services import sources
from registry.services import agreements, decisions, inventory, lifecycle
from tenure_core.models import Head
from tenure_core.models.governed import governed_models
from tests.support.assessed import ask, model_file, only
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import loans, send, start_monitoring

MARKUP = "<script>x</script>"
PUBLIC = {"core:healthz", "core:setup", "admin:login", "schema"}
# These take a secret or another person's id, and have tests of their own.
ELSEWHERE = {"core:notice", "monitoring:register-columns", "monitoring:columns", "admin:view_on_site", "admin:app_list"}


def all_routes(patterns=None, namespace=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from all_routes(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else namespace)
        elif pattern.name:
            yield namespace + pattern.name, pattern


def record_type_of(pattern):
    view = pattern.callback
    if hasattr(view, "view_class"):
        return view.view_class.record_type
    if hasattr(view, "cls"):
        return view.cls.queryset.model
    return next(
        each for each in governed_models() if pattern.name == f"{each._meta.app_label}_{each._meta.model_name}_change"
    )


@pytest.fixture
def addresses(cast, model, version, settings, tmp_path):
    """One address for each route, on a model that has one of everything, with markup in whatever people type."""
    inventory.change_model(cast.owner, model, {"name": f"Loan default {MARKUP}", "purpose": MARKUP})
    [check] = start_monitoring(version, "calibration")
    settings.TENURE_SOURCES.write_text(f'[drop]\nkind = "folder"\npath = "{tmp_path}"\nmodels = ["{model.key}"]\n')
    sources.add_source(cast.owner, version, "drop", {"enabled": False})
    row = fmea.add_failure_mode(cast.owner, fmea.start_worksheet(cast.owner, version), {"failure_mode": MARKUP})
    fmea.add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": MARKUP})
    send(version, loans("2025-01", worse_by=2), name="<script>x.csv")
    only(version, "performance", "recalibration")
    setups.attach_model(cast.owner, version, model_file(name="<script>x.skops"))
    ask(version, send(version, loans("2025-02"), "external", "<script>x.csv"))
    ask(version)
    work()
    answer = audits.start_audit(cast.validator, version).answers.first()
    audits.answer_question(cast.validator, answer, {"notes": MARKUP})
    audits.attach_evidence(cast.validator, answer, SimpleUploadedFile("<script>x.txt", b"Evidence"))
    agreements.draft_agreement(cast.owner, model, {"retrain_when": MARKUP, "first_review_on": timezone.localdate()})
    decisions.propose_retirement(cast.owner, model, {"reason": MARKUP, "last_day": date(2050, 1, 1)})
    decisions.decide(cast.approver, version, {"outcome": "retrain", "rationale": MARKUP}, PASSWORD)
    lifecycle.move_version(cast.approver, version, "live", MARKUP, PASSWORD)
    audits.issue_dossier(cast.owner, model)

    found = {}
    for name, pattern in all_routes():
        if name in PUBLIC | ELSEWHERE:
            continue
        known = {"key": model.key, "number": 1, "kind": "drift", "diagnostic": "performance"}
        parts = pattern.pattern.regex.groupindex
        found[name] = reverse(
            name, kwargs={part: known.get(part) or record_type_of(pattern).objects.first().pk for part in parts}
        )
    return found


def names_a_record(address):
    return bool(re.search(r"/(\d+|loan-default)/", address))


def test_every_route_keeps_out_strangers_and_outsiders_and_changes_nothing_for_a_viewer(cast, addresses, browse):
    before = Head.objects.get().checkpoint
    for name, address in addresses.items():
        for method in ("get", "post", "patch"):
            stranger = getattr(Client(), method)(address)
            assert stranger.status_code == 401 or stranger.url.startswith(("/login/", "/")), (name, method)
            if name in ("admin:logout", "core:token", "core:revoke-tokens"):
                continue
            outsider = getattr(browse(cast.outsider), method)(address)
            assert b"Loan default" not in outsider.getvalue() and b"loan-default" not in outsider.getvalue(), (
                name,
                method,
            )
            if names_a_record(address) and not name.startswith("admin:tenure_core"):
                assert outsider.status_code in (404, 405), (name, method)
            if method != "get" and name != "audits:export":
                assert getattr(browse(cast.viewer), method)(address).status_code < 500, (name, method)
    assert Head.objects.get().checkpoint == before


def test_every_page_opens_for_someone_and_shows_peoples_text_as_text(cast, addresses, browse):
    for name, address in addresses.items():
        responses = [browse(person).get(address, follow=True) for person in (cast.admin, cast.approver, cast.validator)]
        statuses = {response.status_code for response in responses}
        assert (statuses <= {200, 403, 405} and (200 in statuses or 405 in statuses)) or name == "admin:autocomplete", (
            name
        )
        for response in responses:
            if response.get("Content-Type", "").startswith("text/html"):
                assert "<script>x" not in response.text, name


def test_administration_is_for_administrators_only(cast, addresses, browse):
    for name, address in addresses.items():
        if name.startswith("admin:tenure_core") or name in ("core:ledger", "core:settings"):
            assert browse(cast.owner).get(address).status_code == 403, name


def test_health_and_the_api_description_answer_without_a_login(db, client):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert "/api/v1/models/{key}/" in client.get("/api/v1/schema/?format=json").json()["paths"]
