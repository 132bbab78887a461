import hashlib
import logging

import pytest

from guards import services
from registry.inventory.services import add_version, register_model
from registry.lifecycle.services import move_version
from tenure import Guard
from tenure_core.models import Head
from tests.support.cast import PASSWORD
from tests.support.governance import fresh, go_live
from tests.support.guards import guarded
from tests.support.portfolio import start_monitoring

CASE = {"income": 0.1, "region": "north", "risk": 0.25}
ROOT = "/api/v1/guards/"


@pytest.fixture
def version(version):
    start_monitoring(version)
    return version


def assess(client, *cases):
    return client.post(f"{ROOT}assess/", {"version": "loan-default/1", "cases": cases or [CASE]})


def reason(client):
    return assess(client).json()["answers"][0]["reason"]


def test_a_sending_token_fetches_the_guard_and_gets_the_same_answers_as_the_library(cast, version, api, caplog):
    record = guarded(cast, version)
    go_live(cast, version)
    client = api(cast.owner, model="loan-default", sends_only=True)
    status = client.get(f"{ROOT}status/?version=loan-default/1").json()
    content = client.get(f"{ROOT}{status['guard']}/file/").getvalue()
    assert (status["halt"], status["sha256"]) == (None, hashlib.sha256(content).hexdigest())

    cases, before = [CASE, CASE | {"income": None}, CASE | {"region": "a secret place"}], Head.objects.get().sequence
    with caplog.at_level(logging.DEBUG):
        answers = assess(client, *cases).json()["answers"]
    assert answers == [Guard.from_json(content).assess_one(case) for case in cases]
    assert [answer["cause"] for answer in answers] == ["", "missing", "invalid"]
    assert Head.objects.get().sequence == before and "secret" not in caplog.text

    assert client.post(f"{ROOT}{record.pk}/adjust/", {"limits": {"outlier": 10}, "reason": "No"}).status_code == 403
    register_model(cast.owner, {"name": "Other"})
    assert assess(api(cast.owner, model="other", sends_only=True)).status_code == 400


def test_only_an_approved_guard_of_a_version_in_service_answers(cast, version, api):
    client, draft = api(cast.viewer), services.fit_guard(cast.owner, version)
    assert "no approved guard" in assess(client).json()["detail"]
    assert client.get(f"{ROOT}status/?version=loan-default/1").json()["guard"] is None
    assert client.post(f"{ROOT}{draft.pk}/try/", {"cases": [CASE]}).json()["answers"][0]["use"]

    guarded(cast, version)
    assert reason(client) == "No score: the model is not in service"
    go_live(cast, version)
    assert reason(client) == ""
    move_version(cast.owner, version, "suspended", "Harm", fallback="Manual review")
    assert reason(client) == "No score: the model is suspended. Use this in its place: Manual review"
    move_version(cast.owner, version, "validation", "To look into it")
    assert "not in service" in reason(client)


def test_a_replaced_version_keeps_answering_while_its_successor_is_rolled_out(cast, version, api):
    guarded(cast, version)
    go_live(cast, version)
    go_live(cast, add_version(cast.owner, version.model, "Retrained", "validation"), waiving=["guard"])
    assert (fresh(version).stage, reason(api(cast.viewer))) == ("approved", "")


def test_the_api_fits_tries_limits_adjusts_and_signs(cast, version, api, session_api):
    client = api(cast.owner)
    draft = client.post(ROOT, {"version": "loan-default", "coverage": 0.8}).json()
    address, limits = f"{ROOT}{draft['id']}/", {"outlier": 2, "ranges": {"income": [0, None]}}
    trade = client.post(f"{address}trade/", {"limits": limits}).json()
    assert trade["at_limits"]["answered"] == pytest.approx(0.955 / 2, abs=0.02)
    assert float(dict(trade["tables"][0]["rows"])["Invalid input"].rstrip("%")) == pytest.approx(50, abs=4)

    assert "outlier" in client.post(f"{address}adjust/", {"limits": {"outlier": 99}}).json()["detail"]
    assert client.post(f"{address}adjust/", {"limits": limits}).json()["limits"]["ranges"] == {"income": [0, None]}
    assert (
        client.post(f"{address}adjust/", {"limits": {"outlier": 5}, "revision": draft["revision"]}).status_code == 409
    )
    assert api(cast.approver).post(f"{address}sign/", {"password": PASSWORD}).status_code == 403
    assert session_api(cast.approver).post(f"{address}sign/", {"password": PASSWORD}).json()["state"] == "in_force"


def test_too_many_cases_are_refused(cast, version, api):
    guarded(cast, version)
    assert "10000" in assess(api(cast.viewer), *[{}] * 10_001).json()["detail"]
