import pytest
from django.core.exceptions import ValidationError

from audits.auditing import services
from audits.evidence import TOPICS, VersionEvidence
from audits.evidence.descriptions import MODEL_FIELDS
from audits.models import Contradiction
from fmea.controls.services import add_control
from fmea.drills.services import request_drill
from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import approve_worksheet, start_worksheet
from registry.dependencies import services as relations
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from tenure_core.models import Entry
from tenure_core.quoting import in_words, stored
from tests.support import governance
from tests.support.audits import fill_in, sign
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import loans, send, start_monitoring


def stances(version, *topics):
    return [offer.stance for offer in VersionEvidence(governance.fresh(version)).on(topics)]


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
    offers = VersionEvidence(version).on(TOPICS)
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
    seen = audit.seen_digest()
    pin = services.pin_evidence(cast.owner, calibration, VersionEvidence(version).on(["check:calibration"])[0].id)
    with pytest.raises(ValidationError, match="changed after you opened it"):
        sign(cast.validator, audit, seen=seen)
    sign(cast.validator, audit)

    assert [each.answer for each in Contradiction.objects.all()] == [calibration]
    with pytest.raises(ValidationError, match="can no longer change"):
        services.change_evidence(cast.validator, pin, {"removed": True})


def test_a_pin_reads_typed_words_from_the_ledger_as_they_stood_and_keeps_no_copy(cast, model, version, api, composed):
    inventory.change_model(cast.owner, model, {"purpose": "Pricing car loans"})
    answer = services.start_audit(cast.validator, version).answers.first()
    [purpose] = VersionEvidence(governance.fresh(version)).on(["record:purpose"])
    pin = services.pin_evidence(cast.validator, answer, purpose.id)
    assert Entry.objects.filter(body__contains="Pricing car loans").count() == 1

    inventory.change_model(cast.owner, model, {"purpose": "Pricing mortgages"})
    assert api(cast.viewer).get(f"/api/v1/pins/{pin.pk}/").json()["text"] == "Pricing car loans"
    assert "Purpose. Pricing car loans" in composed(cast.viewer, model, scope="audit", audit=answer.audit).text


def test_support_is_qualified_once_what_was_signed_no_longer_holds(cast, version):
    inventory.change_version(cast.owner, version, {"architecture": "Trees"})
    governance.approve_fmea(cast, version)
    assert stances(version, "fmea") == ["supports"]
    inventory.change_version(cast.owner, version, {"architecture": "A network"})
    assert stances(version, "fmea") == ["mixed"]

    governance.go_live(cast, version)
    lifecycle.move_version(cast.owner, version, "suspended", "It misprices.", fallback="The rate card")
    assert (
        "It no longer holds: the version is suspended."
        in VersionEvidence(governance.fresh(version)).on(["approval"])[0].text
    )


def test_monitoring_that_can_only_warn_is_qualified(cast, version):
    start_monitoring(version, "drift")
    send(version, loans("2025-01"))
    work()
    assert stances(version, "monitoring", "watch:drift") == ["mixed", "supports"]


@pytest.mark.parametrize(
    ("method", "ratings", "size", "stance", "result"),
    [
        ("sod", {"severity": 4, "occurrence": 2, "detection": 10}, 0.1, "against", "caught 0% in row 1"),
        ("hazard", {"hazard_severity": 1, "hazard_likelihood": 1}, 0.1, "against", "caught 0% in hazard 1"),
        ("sod", {"severity": 4, "occurrence": 2, "detection": 2}, 0.9, "supports", "caught 100% in row 1"),
    ],
)
def test_drills_are_judged_by_what_they_caught_however_honest_the_rating(
    cast, model, version, composed, method, ratings, size, stance, result
):
    [feed] = start_monitoring(version, "feed", reference=loans("2024-12", 1500))
    for month in range(1, 7):
        send(version, loans(f"2025-0{month}", 1500))
    worksheet = start_worksheet(cast.owner, version, {"method": method})
    lost = {"failure_mode": "Rows are lost", "drill_fault": "volume_drops", "drill_size": size}
    row = add_failure_mode(cast.owner, worksheet, lost | ratings)
    add_control(cast.owner, {"failure_mode": row, "by_check": feed, "reaction": "Find them"})
    work()
    request_drill(cast.validator, row, trials=30)
    work()
    approve_worksheet(cast.approver, worksheet, PASSWORD)

    [drills] = VersionEvidence(governance.fresh(version)).on(["drills"])
    assert drills.stance == stance and result in drills.text
    if method == "hazard":
        safety_case = composed(cast.viewer, model, scope="safety_case")
        assert safety_case.standings["4"] == "adverse" and f"Drills (adverse). {drills.text}" in safety_case.text


def test_every_typed_part_of_the_record_can_be_pinned_by_key(cast, model, version):
    inventory.change_model(cast.owner, model, dict.fromkeys((*MODEL_FIELDS, "approver"), "Typed"))
    inventory.change_version(cast.owner, version, dict.fromkeys(version.TRAINING_RECORD, "Typed"))
    relations.add_dependency(cast.owner, model, {"source": "Typed"})
    quoting = [offer for offer in VersionEvidence(governance.fresh(version)).on(TOPICS) if "Typed" in offer.text]
    assert {"roles", "dependencies", "record:vendor", "record:seeds"} <= {offer.topic for offer in quoting}
    for offer in quoting:
        assert "Typed" not in str(stored(offer.text)) and in_words(stored(offer.text)) == offer.text
