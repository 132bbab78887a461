from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from registry.models import Agreement, PredictiveModel, Version
from registry.services import agreements, decisions, findings, inventory, lifecycle
from tenure_core import services
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import loans, send, start_monitoring, verdicts


def agree(cast, model, **terms):
    return agreements.draft_agreement(cast.owner, model, {"retrain_when": "Calibration fails"} | terms)


def retirement(cast, model, **plan):
    return decisions.propose_retirement(
        cast.owner, model, {"reason": "Replaced", "last_day": timezone.localdate()} | plan
    )


def next_review():
    return PredictiveModel.objects.get().next_review_on


def test_six_months_from_the_end_of_august_is_the_end_of_february(cast, model, clock):
    clock(to=datetime(2030, 8, 31, 12, tzinfo=UTC))
    agree(cast, model, review_months=6)
    assert next_review() == date(2031, 2, 28)


def test_a_signed_agreement_is_frozen_and_stays_in_force_until_its_revision_is_signed(cast, model):
    first = agreements.sign_agreement(cast.approver, agree(cast, model, first_review_on=date(2040, 1, 1)), PASSWORD)
    with pytest.raises(ValidationError, match="can no longer change"):
        agreements.change_agreement(cast.owner, first, {"review_months": 60})

    second = agree(cast, model, first_review_on=date(2045, 1, 1))
    assert (Agreement.in_force(model), next_review()) == (first, date(2040, 1, 1))
    agreements.sign_agreement(cast.approver, second, PASSWORD)
    assert (Agreement.in_force(model), next_review()) == (second, date(2045, 1, 1))


def test_a_signature_is_refused_if_the_text_changed_after_it_was_shown(cast, model, browse):
    agreement, client = agree(cast, model), browse(cast.approver)
    address = f"/agreements/{agreement.pk}/sign/"
    shown = client.get(address).context["form"]["content"].value()
    agreements.change_agreement(cast.owner, agreement, {"retrain_when": "Never"})

    page = client.post(address, {"content": shown, "password": PASSWORD})
    assert "changed after you opened it" in page.text and "Never" in page.text
    assert Agreement.objects.get().signature is None


def test_a_token_alone_cannot_sign(cast, model, api):
    address = f"/api/v1/agreements/{agree(cast, model).pk}/sign/"
    assert api(cast.approver).post(address, {}).status_code == 400
    assert api(cast.approver).post(address, {"password": "guess"}).status_code == 400
    assert api(cast.approver).post(address, {"password": PASSWORD}).json()["signature"]["signer_name"] == "Approver"


def test_a_review_decision_sets_the_next_review_and_signing_the_agreement_later_keeps_it(cast, model, version, clock):
    clock(to=datetime(2030, 3, 10, 12, tzinfo=UTC))
    agreement = agree(cast, model, review_months=3, first_review_on=date(2030, 3, 15))
    decisions.decide(
        cast.approver, version, {"outcome": "carry_on", "rationale": "Fine", "completes_review": True}, PASSWORD
    )
    agreements.sign_agreement(cast.approver, agreement, PASSWORD)
    assert next_review() == date(2030, 6, 10)


def test_a_decision_to_suspend_takes_the_version_out_of_use_and_tells_the_owner(cast, version):
    lifecycle.move_version(cast.approver, version, "live", "Ready", PASSWORD)
    decisions.decide(cast.approver, version, {"outcome": "suspend", "rationale": "Harm"}, PASSWORD)
    assert Version.objects.get().stage == "suspended"
    assert inbox(cast.owner).get().title.endswith("the decision is to suspend")


def test_a_decision_cannot_answer_another_models_finding(cast, version):
    other = inventory.register_model(cast.owner, {"name": "Other"}).leading
    finding = findings.open_finding(cast.validator, other, {"title": "Gap", "due_on": date(2040, 1, 1)})
    with pytest.raises(ValidationError, match="another model"):
        decisions.decide(
            cast.approver, version, {"outcome": "retrain", "rationale": "Why not", "finding": finding}, PASSWORD
        )


def test_retirement_waits_for_a_signature_and_then_stops_checks_and_reminders(cast, model, version, clock):
    [check] = start_monitoring(version, "calibration")
    agree(cast, model, review_months=3)
    proposal = retirement(cast, model)
    with pytest.raises(ValidationError, match="must sign"):
        decisions.complete_retirement(cast.owner, proposal)
    send(version, loans("2025-01", worse_by=2))
    decisions.sign_retirement(cast.approver, proposal, PASSWORD)
    clock(days=400)
    work()

    assert Version.objects.get().stage == "retired"
    assert verdicts(check) == {} and not inbox(cast.owner).exists()
    with pytest.raises(ValidationError, match="retired"):
        send(version, loans("2025-02"))


def test_a_model_is_watched_until_its_last_day_and_a_person_ends_it(cast, model, clock):
    signed = decisions.sign_retirement(
        cast.approver, retirement(cast, model, last_day=timezone.localdate() + timedelta(60)), PASSWORD
    )
    clock(days=61)
    work()
    assert Version.objects.get().stage == "validation"
    assert "Retirement of the whole model was due" in inbox(cast.owner).get().title

    decisions.complete_retirement(cast.owner, signed)
    assert Version.objects.get().stage == "retired"


def test_retiring_one_version_leaves_the_others_and_the_reviews(cast, model, version):
    second = inventory.add_version(cast.owner, model)
    agree(cast, model)
    decisions.sign_retirement(cast.approver, retirement(cast, model, version=version), PASSWORD)
    assert PredictiveModel.objects.get().leading == second
    assert next_review()


def test_a_withdrawn_proposal_cannot_be_signed(cast, model):
    proposal = decisions.withdraw_retirement(cast.owner, retirement(cast, model), "Too early")
    with pytest.raises(ValidationError, match="withdrawn"):
        decisions.sign_retirement(cast.approver, proposal, PASSWORD)


def test_an_owner_can_neither_close_nor_put_off_a_finding_on_their_own_model(cast, version):
    finding = findings.open_finding(cast.validator, version, {"title": "Gap", "due_on": date(2040, 1, 1)})
    with pytest.raises(PermissionDenied):
        findings.change_finding(cast.owner, finding, {"due_on": date(2050, 1, 1)})
    services.grant_role(cast.admin, {"user": cast.owner, "role": "validator"})
    with pytest.raises(ValidationError, match="someone else"):
        findings.close_finding(cast.owner, finding, "Nothing to see")
    assert findings.close_finding(cast.validator, finding, "Mended").status == "closed"
