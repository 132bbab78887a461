"""Rules of the API that tests/tenure_site/test_api_conventions.py does not cover."""

from urllib.parse import urlencode

import pytest

from audits.dossier import services as dossier_services
from audits.models import Dossier
from registry.findings import services as findings
from registry.models import Finding
from tenure_core.models import Receipt
from tests.support.furnished import furnish
from tests.support.governance import in_days, raise_finding
from tests.support.routes import TABLE, address_of, all_routes, undone_afterwards

MODEL = "/api/v1/models/loan-default/"


class Killed(BaseException):
    pass


@pytest.fixture
def post(cast, version, api):
    script, body = api(cast.owner), {"version": "loan-default", "title": "Gap", "due_on": in_days(9)}
    return lambda: script.post("/api/v1/findings/", body, headers={"Idempotency-Key": "one"})


@pytest.fixture
def once_instead(monkeypatch):
    """Stands in for the next request's service, and is given the real one."""

    def replace(substitute):
        def stand_in(*args, **options):
            monkeypatch.setattr(findings, "open_finding", real)
            return substitute(lambda: real(*args, **options))

        monkeypatch.setattr(findings, "open_finding", stand_in)

    real = findings.open_finding
    return replace


@pytest.mark.parametrize(("has_saved", "status"), [(False, 201), (True, 400)])
def test_a_key_whose_request_was_killed_is_taken_over_unless_it_had_saved(post, once_instead, clock, has_saved, status):
    def die(save):
        if has_saved:
            save()
        raise Killed

    once_instead(die)
    with pytest.raises(Killed):
        post()
    assert post().json()["code"] == "in_progress"
    clock(minutes=6)
    assert (post().status_code, Finding.objects.count()) == (status, 1)


def test_a_request_that_was_only_slow_saves_nothing_once_its_key_is_taken_over(post, once_instead, clock):
    def dawdle(save):
        clock(minutes=6)
        assert post().status_code == 201
        return save()

    once_instead(dawdle)
    assert post().json()["code"] == "in_progress"
    assert post().json()["id"] == Finding.objects.get().pk == Receipt.objects.get().record_id


def test_a_killed_request_that_saved_in_tenures_own_name_is_not_carried_out_again(cast, model, api, clock, monkeypatch):
    def save_and_die(*args, **options):
        real(*args, **options)
        raise Killed

    def post():
        return script.post("/api/v1/dossiers/", {"model": "loan-default"}, headers={"Idempotency-Key": "one"})

    script, real = api(cast.owner), dossier_services.request_dossier
    monkeypatch.setattr(dossier_services, "request_dossier", save_and_die)
    with pytest.raises(Killed):
        post()
    monkeypatch.setattr(dossier_services, "request_dossier", real)
    clock(minutes=6)
    assert (post().status_code, Dossier.objects.count()) == (400, 1)


def test_a_read_only_field_may_be_sent_back_but_not_changed(cast, model, api):
    script = api(cast.owner)
    read = script.get(MODEL).json()
    same = {name: read[name] for name in ("voided_at", "revision")}
    refused = script.patch(MODEL, {"purpose": "Lost", "voided_at": "2001-01-01T00:00:00Z"})
    assert (refused.status_code, list(refused.json()["fields"])) == (400, ["voided_at"])
    assert script.post("/api/v1/models/", {"name": "New"} | same).status_code == 400

    assert script.patch(MODEL, same | {"purpose": "Lending"}).json()["purpose"] == "Lending"
    assert script.patch(MODEL, same | {"purpose": "Late", "voided_at": "2001-01-01T00:00:00Z"}).status_code == 409


def test_a_form_cannot_slip_a_read_only_field_past_with_its_revision(cast, model, api):
    form = {"revision": model.revision, "voided_at": "2001-01-01T00:00:00Z"}
    refused = api(cast.owner).patch(MODEL, urlencode(form), content_type="application/x-www-form-urlencoded")
    assert (refused.status_code, list(refused.json()["fields"])) == (400, ["voided_at"])


def test_sending_back_what_has_since_moved_without_a_new_revision_is_a_conflict(cast, version, api):
    script, finding = api(cast.validator), raise_finding(cast, version)
    route = f"/api/v1/findings/{finding.pk}/"
    read = script.get(route).json()
    script.post(f"{route}comment/", {"text": "Meanwhile"})
    late = script.patch(route, read | {"title": "Renamed"})
    assert (late.status_code, [each["field"] for each in late.json()["differences"]]) == (409, ["notes"])
    assert script.patch(route, script.get(route).json() | {"title": "Renamed"}).json()["title"] == "Renamed"


def test_a_model_can_be_sent_back_whole_but_its_stage_cannot_be_set_that_way(cast, model, api):
    script = api(cast.owner)
    assert script.patch(MODEL, script.get(MODEL).json() | {"stage": "live"}).status_code == 400
    assert script.patch(MODEL, script.get(MODEL).json() | {"purpose": "Lending"}).json()["purpose"] == "Lending"


@pytest.mark.slow
def test_every_record_that_can_be_changed_can_be_sent_back_as_it_was_read(cast, model, session_api):
    furnish(cast, model)
    script, refused, taken = session_api(cast.admin), {}, 0
    for name, pattern in all_routes():
        if "patch" in TABLE.get(name, ()):
            address = address_of(name, pattern)
            with undone_afterwards():
                whole, nothing = script.patch(address, script.get(address).json()), script.patch(address, {})
            taken += whole.status_code == 200
            # A signed record refuses both.
            if whole.status_code != 200 and whole.json() != nothing.json():
                refused[name] = whole.json()
    assert refused == {} and taken > 20


def test_a_page_saves_only_as_the_person_for_whom_it_was_drawn(cast, model, session_api):
    address, headers = f"/api/v1/models/{model.key}/", {"Tenure-Page-User": str(cast.owner.pk)}
    refused = session_api(cast.teammate).patch(address, {"purpose": "Pricing"}, headers=headers)
    assert (refused.status_code, refused.data["code"]) == (401, "not_authenticated")
    assert session_api(cast.owner).patch(address, {"purpose": "Pricing"}, headers=headers).status_code == 200
