from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from registry.concerns.places import next_steps
from registry.dependencies import services as relations
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.models import PredictiveModel, Version
from registry.retirement import services as retirement
from tenure_core.ledger.verify import verify_ledger
from tenure_core.notices import inbox
from tenure_core.quoting import body_of
from tests.support.cast import PASSWORD, work
from tests.support.governance import (
    about,
    decide,
    draft_agreement,
    fresh,
    go_live,
    in_days,
    propose_retirement,
    raise_finding,
    retire,
)
from tests.support.portfolio import loans, send, start_monitoring, verdicts


def test_retirement_waits_for_a_signature_and_then_stops_checks_and_reminders(cast, model, version, clock):
    [check] = start_monitoring(version, "calibration")
    draft_agreement(cast, model, review_months=3)
    proposal = propose_retirement(cast, model)
    with pytest.raises(ValidationError, match="must sign"):
        retirement.complete_retirement(cast.owner, proposal)
    send(version, loans("2025-01", worse_by=2))
    retirement.sign_retirement(cast.approver, proposal, PASSWORD)
    clock(days=400)
    work()

    assert Version.objects.get().stage == "retired"
    assert verdicts(check) == {} and [each.title for each in inbox(cast.owner)] == ["Loan default is being retired"]
    with pytest.raises(ValidationError, match="retired"):
        send(version, loans("2025-02"))


def test_a_model_is_watched_until_its_last_day_and_a_person_ends_it(cast, model, clock):
    signed = retirement.sign_retirement(
        cast.approver, propose_retirement(cast, model, last_day=timezone.localdate() + timedelta(60)), PASSWORD
    )
    clock(days=61)
    work()
    assert Version.objects.get().stage == "validation"
    assert "Retirement of the whole model was due" in inbox(cast.owner).first().title

    retirement.complete_retirement(cast.owner, signed)
    assert Version.objects.get().stage == "retired"


def test_retiring_one_version_leaves_the_others_and_the_reviews(cast, model, version):
    second = inventory.add_version(cast.owner, model)
    draft_agreement(cast, model)
    retirement.sign_retirement(cast.approver, propose_retirement(cast, model, version=version), PASSWORD)
    assert PredictiveModel.objects.get().leading == second
    assert fresh(model).next_review_on


def test_a_withdrawn_proposal_cannot_be_signed(cast, model):
    proposal = retirement.withdraw_retirement(cast.owner, propose_retirement(cast, model), "Too early")
    with pytest.raises(ValidationError, match="withdrawn"):
        retirement.sign_retirement(cast.approver, proposal, PASSWORD)


def test_live_dependants_must_be_acknowledged_and_users_are_told(cast, model, mail):
    dependant = inventory.register_model(cast.teammate, {"name": "Pricing"}, stage="validation")
    relations.add_dependency(cast.teammate, dependant, {"upstream": model})
    relations.list_user(cast.owner, model, {"name": "Lending desk", "email": "desk@example.org"})
    go_live(cast, dependant.leading)
    proposal = propose_retirement(cast, model, replacement="The rate card")
    with pytest.raises(ValidationError, match="acknowledge each"):
        retirement.sign_retirement(cast.approver, proposal, PASSWORD)
    retirement.change_retirement(cast.owner, proposal, {"acknowledged": [dependant.pk]})
    retirement.sign_retirement(cast.approver, proposal, PASSWORD)
    work()

    assert mail.subjects("desk@example.org") == ["[Tenure] Loan default is being retired"]
    assert "The rate card" in body_of(inbox(cast.teammate).get())


def test_a_dependant_that_went_live_after_the_signature_stops_the_retirement(cast, model):
    signed = retire(cast, model, last_day=in_days(30))
    dependant = inventory.register_model(cast.teammate, {"name": "Pricing"}, stage="validation")
    relations.add_dependency(cast.teammate, dependant, {"upstream": model})
    go_live(cast, dependant.leading)
    with pytest.raises(ValidationError, match="gone live since"):
        retirement.complete_retirement(cast.owner, signed)


def test_a_signed_retirement_waits_for_its_last_day_and_a_decision_can_call_it_off(cast, model, version, clock):
    signed = retire(cast, model, last_day=in_days(30))
    with pytest.raises(ValidationError, match="runs until"):
        retirement.complete_retirement(cast.owner, signed)
    decide(cast, version, calls_off=signed)
    clock(days=31)
    work()
    with pytest.raises(ValidationError, match="called off"):
        retirement.complete_retirement(cast.owner, signed)
    assert not inbox(cast.owner).filter(title__contains="due").exists()


def test_a_replaced_version_is_led_to_its_retirement_whose_signature_closes_its_findings(cast, model, version, browse):
    go_live(cast, version)
    closed, left = (raise_finding(cast, version, title=title) for title in ("Too low", "Undocumented"))
    second = inventory.add_version(cast.owner, model, stage="validation")
    go_live(cast, second)
    current = raise_finding(cast, second)
    steps = next_steps(fresh(version))
    assert about(steps[:2]) == [("finding_to_answer", closed), ("finding_to_answer", left)]
    assert [(step.code, step.facts) for step in steps[2:]] == [("replaced", {"number": 1}), ("may_roll_back", {})]
    client = browse(cast.approver)
    assert client.get(second.url("registry:retire")).context["form"]["version"].value() is None
    offered = client.get(version.url("registry:retire")).context["form"].initial
    assert (offered["version"], offered["replacement"]) == (version.pk, "Version 2")

    typed = offered | {"reason": "Replaced", "keep_years": 10, "closes": [closed.pk, current.pk]}
    client.post(version.url("registry:retire"), typed)
    draft = model.retirements.get()
    shown = dict(client.get(f"/retirements/{draft.pk}/sign/").context["facts"])
    assert (shown["Findings that it closes"], shown["Findings that stay open"]) == ("Too low", "Undocumented")
    retirement.sign_retirement(cast.approver, draft, PASSWORD)
    assert [fresh(each).closed_by for each in (closed, left, current)] == [cast.approver, None, None]
    assert about(next_steps(fresh(version))) == [("finding_to_close", left)]
    assert verify_ledger() == []


def test_a_retirement_closes_no_finding_on_another_version_and_none_of_its_signers_own(cast, model, version):
    second = inventory.add_version(cast.owner, model)
    with pytest.raises(ValidationError, match="what it retires"):
        propose_retirement(cast, model, version=version, closes=[raise_finding(cast, second).pk])
    with pytest.raises(ValidationError, match="someone else"):
        retire(cast, model, closes=[raise_finding(cast, version, owner=cast.approver).pk])


def test_a_retirement_does_not_silence_an_incident_that_is_still_to_be_reported(cast, model, version):
    incident = raise_finding(cast, version, report_by=in_days(10))
    proposal = propose_retirement(cast, model)
    assert "waits for your signature" in inbox(cast.approver).get().title
    with pytest.raises(ValidationError, match="record the report"):
        retirement.sign_retirement(cast.approver, proposal, PASSWORD)
    findings.record_report(cast.owner, incident, in_days(0), "The supervisor")
    retirement.sign_retirement(cast.approver, proposal, PASSWORD)
    assert fresh(version).is_retired
