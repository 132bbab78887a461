from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from audits.auditing import services
from audits.checklists.services import set_use
from registry.inventory import services as inventory
from registry.policies import services as policies
from registry.work.queries import due_items
from retraining import services as agreements
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support import governance
from tests.support.audits import fill_in, sign
from tests.support.cast import PASSWORD


@pytest.fixture
def audited(cast, version, clock):
    clock(to=datetime(2032, 2, 29, 9, tzinfo=UTC))
    governance.sign_audit(cast, version)


def audit_dates(cast):
    return [item.due_on for item in due_items(cast.owner) if item.code == "audit_due"]


def test_an_audit_is_due_again_after_a_year_in_service_and_then_by_the_tiers_interval(cast, version, audited, clock):
    policies.change_policy(cast.admin, "high", {"review_months": 24})
    assert audit_dates(cast) == []
    governance.go_live(cast, version)
    assert audit_dates(cast) == [date(2033, 2, 28)]
    clock(to=datetime(2033, 3, 5, 9, tzinfo=UTC))
    governance.sign_audit(cast, version)
    assert audit_dates(cast) == [date(2035, 3, 5)]


def test_an_inherited_audit_keeps_its_date_for_as_long_as_the_change_review_holds(cast, model, version, audited, clock):
    record = {"architecture": "Trees", "training_data": "2031"}
    inventory.change_version(cast.owner, version, record)
    governance.agree(cast, model, other_criteria="Looks right", allowed_changes=["training_data"])
    governance.approve_fmea(cast, version)
    governance.go_live(cast, version)
    clock(days=100)
    second = inventory.add_version(cast.owner, model, "Retrained", "validation", **record | {"training_data": "2032"})
    agreements.review_change(cast.validator, second, "The same model.", PASSWORD)
    governance.go_live(cast, second)
    assert audit_dates(cast) == [date(2033, 2, 28)]

    set_use(cast.admin, "vendor", {"required_from": "low"})
    assert governance.gates_of(second)["audit"] == "blocked"
    governance.sign_audit(cast, second, "vendor")
    assert governance.gates_of(second)["audit"] == "passed"

    with writing(SYSTEM, "edit") as write:
        write.change(second, {"architecture": "A network"})
    assert audit_dates(cast) == [date(2033, 6, 8)]


def test_the_anniversary_is_that_of_release_and_no_early_or_optional_audit_puts_it_off(cast, version, audited, clock):
    policies.change_policy(cast.admin, "high", {"review_months": 36})
    clock(to=datetime(2032, 6, 1, 9, tzinfo=UTC))
    governance.go_live(cast, version)
    assert audit_dates(cast) == [date(2033, 6, 1)]
    clock(days=30)
    governance.sign_audit(cast, version)
    clock(to=datetime(2033, 5, 1, 9, tzinfo=UTC))
    governance.sign_audit(cast, version, "debugging")
    assert audit_dates(cast) == [date(2033, 6, 1)]
    governance.sign_audit(cast, version)
    assert audit_dates(cast) == [date(2036, 5, 1)]


def test_a_repeat_starts_from_the_last_and_shows_what_changed_but_a_person_gives_each_answer(cast, model, version):
    inventory.change_version(cast.owner, version, {"architecture": "Trees"})
    last = services.start_audit(cast.validator, version)
    services.add_question(cast.validator, last.answers.get(question_id="plan"), "Who is the sponsor?")
    plan = fill_in(cast, last).answers.get(question_id="plan")
    services.answer_question(cast.validator, plan, {"answer": "not_met", "notes": "There is none."})
    services.attach_evidence(cast.validator, plan, SimpleUploadedFile("memo.txt", b"A memo"))
    sign(cast.validator, last)

    second = inventory.add_version(cast.owner, model, "Rebuilt", "validation", architecture="A network")
    repeat = services.change_audit(cast.validator, services.start_audit(cast.validator, second), {"conclusion": "Fit"})
    plan, follow_up = repeat.asked()[3:5]
    assert (plan.answer, plan.notes, plan.attached[0].name) == ("not_met", "There is none.", "memo.txt")
    assert follow_up.question == "Who is the sponsor?"
    assert repeat.version_changes == [{"part": "Architecture", "was": "Trees", "is": "A network"}]
    assert repeat.tally()["answered"] == 0
    with pytest.raises(ValidationError, match="Confirm or change"):
        sign(cast.validator, repeat)

    sign(cast.validator, fill_in(cast, repeat))
    assert {each.task: each.change for each in repeat.asked() if each.change} == {"Project plan": "Was not met"}
