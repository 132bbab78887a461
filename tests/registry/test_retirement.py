from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from registry.models import PredictiveModel, Version
from registry.services import inventory, relations, retirement
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD, work
from tests.support.governance import decide, draft_agreement, fresh, go_live, in_days, propose_retirement, retire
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
    assert "The rate card" in inbox(cast.teammate).get().body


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
