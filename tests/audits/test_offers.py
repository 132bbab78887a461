import pytest
from django.core.exceptions import ValidationError

from audits import services
from audits.models import Contradiction
from audits.offers import TOPICS, Offers
from tenure_core.models import Entry
from tenure_core.signing import sign_record
from tests.support import governance
from tests.support.audits import fill_in
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import loans, send, start_monitoring


def stances(version, *topics):
    return [offer.stance for offer in Offers(governance.fresh(version)).on(topics)]


@pytest.fixture
def calibration(cast, version):
    """The question about it, of a model whose latest check fails."""
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", worse_by=2))
    work()
    return services.start_audit(cast.validator, version, "diagnostics").answers.get(question_id="calibration")


def offered(client, answer):
    return client.get(f"/api/v1/answers/{answer.pk}/offers/").json()


def test_a_bare_model_has_an_offer_on_every_topic_and_none_supports_it(version):
    offers = Offers(version).on(TOPICS)
    assert [offer.topic for offer in offers] == list(TOPICS)
    assert "supports" not in {offer.stance for offer in offers}


def test_only_what_is_signed_counts(cast, model, version):
    agreement = governance.draft_agreement(cast, model)
    assert stances(version, "fmea", "agreement") == ["missing", "missing"]
    governance.approve_fmea(cast, version)
    governance.sign_agreement(cast, agreement)
    assert stances(version, "fmea", "agreement") == ["supports", "supports"]


def test_a_failing_check_is_watching_and_a_stale_one_is_not(version, calibration, clock):
    assert stances(version, "check:calibration", "watch:calibration", "watch:drift") == [
        "against",
        "supports",
        "missing",
    ]
    send(version, loans("2025-02"))
    work()
    clock(days=60)
    assert stances(version, "check:calibration", "watch:calibration") == ["mixed", "against"]


def test_tenure_warns_of_a_contradiction_and_never_answers(cast, calibration, api):
    client = api(cast.validator)
    assert (calibration.answer, offered(client, calibration)["warning"]) == ("", "")
    for given, is_warned in (("met", True), ("not_met", False)):
        services.answer_question(cast.validator, calibration, {"answer": given})
        assert ("Latest check: Calibration" in offered(client, calibration)["warning"]) == is_warned


def test_a_pin_keeps_the_evidence_as_it_was_read_and_a_changed_offer_is_refused(cast, version, calibration, api):
    client = api(cast.validator)
    _, run = offered(client, calibration)["offers"]
    pin = client.post("/api/v1/pins/", {"answer": calibration.pk, "offer": run["id"]}).json()
    assert Entry.objects.get(sequence=pin["entry"]).content["state"]["verdict"] == "fail"

    send(version, loans("2025-02"))
    work()
    assert "February 2025" in offered(client, calibration)["offers"][1]["text"]
    assert [each.text for each in calibration.pinned] == [run["text"]] and "January 2025" in run["text"]
    with pytest.raises(ValidationError, match="has changed"):
        services.pin_evidence(cast.validator, calibration, run["id"])


def test_signing_covers_the_pins_and_keeps_the_warnings_that_stood(cast, version, calibration):
    audit = fill_in(cast, calibration.audit)
    seen = audit.content_digest()
    pin = services.pin_evidence(cast.owner, calibration, Offers(version).on(["check:calibration"])[0].id)
    with pytest.raises(ValidationError, match="changed after you opened it"):
        sign_record(cast.validator, audit, PASSWORD, seen)
    sign_record(cast.validator, audit, PASSWORD)

    assert [each.answer for each in Contradiction.objects.all()] == [calibration]
    with pytest.raises(ValidationError, match="can no longer change"):
        services.change_evidence(cast.validator, pin, {"removed": True})
