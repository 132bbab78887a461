from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError

from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.models import Finding
from registry.policies import services as policies
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD, work
from tests.support.governance import (
    agree,
    decide,
    draft_agreement,
    fresh,
    go_live,
    raise_finding,
    review,
    sign_agreement,
)
from tests.support.portfolio import loans, send, start_monitoring


def test_six_months_from_the_end_of_august_is_the_end_of_february(cast, model, clock):
    clock(to=datetime(2030, 8, 31, 12, tzinfo=UTC))
    draft_agreement(cast, model, review_months=6)
    assert fresh(model).next_review_on == date(2031, 2, 28)


def test_a_review_sets_the_next_one_and_signing_the_agreement_later_keeps_it(cast, model, version, clock):
    clock(to=datetime(2030, 3, 10, 12, tzinfo=UTC))
    agreement = draft_agreement(cast, model, review_months=3, first_review_on=date(2030, 3, 15))
    review(cast, version)
    sign_agreement(cast, agreement)
    assert (fresh(model).last_review_on, fresh(model).next_review_on) == (date(2030, 3, 10), date(2030, 6, 10))


def test_the_policy_caps_the_interval_and_a_new_version_puts_no_review_off(cast, model, version, clock):
    clock(to=datetime(2030, 1, 15, 12, tzinfo=UTC))
    agree(cast, model, review_months=60)
    go_live(cast, version)
    assert fresh(model).next_review_on == date(2031, 1, 15)
    clock(days=100)
    go_live(cast, inventory.add_version(cast.owner, model, stage="validation"))
    policies.change_policy(cast.admin, "high", {"review_months": 6})
    assert fresh(model).next_review_on == date(2030, 7, 15)


def test_a_review_keeps_the_periods_evidence_and_asks_whether_the_problem_exists(cast, version, clock):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", worse_by=2))
    work()
    with pytest.raises(ValidationError, match="problem still exists"):
        decide(cast, version, completes_review=True)
    first = {each["topic"]: each["text"] for each in review(cast, version).evidence_in_words}
    findings.close_finding(cast.validator, Finding.objects.get(), "Recalibrated.", "Rates rose.")
    review(cast, version)
    send(version, loans("2025-02"))
    work()
    third = {each["topic"]: each["text"] for each in review(cast, version).evidence_in_words}

    assert first["Calibration"].startswith("In the period: 1 fail.") and "is open" in first["Finding"]
    assert third["Calibration"] == "In the period: 1 pass. Now: pass." and "Finding" not in third


def test_a_review_is_refused_if_its_evidence_changed_after_it_was_shown(cast, version, browse):
    client, address = browse(cast.approver), version.url("registry:review")
    typed = {"problem": "exists", "outcome": "carry_on", "reason": "Fine", "password": PASSWORD}
    shown = client.get(address).context["form"]["content"].value()
    raise_finding(cast, version)
    page = client.post(address, typed | {"content": shown})
    assert "changed after you opened it" in page.text
    assert client.post(address, typed | {"content": page.context["form"]["content"].value()}).status_code == 302


def test_a_decision_to_suspend_takes_the_version_out_of_use(cast, version):
    go_live(cast, version)
    decide(cast, version, "suspend", fallback="The rate card")
    assert (fresh(version).stage, version.stage_changes.first().stand_in) == ("suspended", "The rate card")
    assert inbox(cast.owner).first().title.endswith("the decision is to suspend")


def test_restrictions_are_stated_shown_and_lifted(cast, version, browse):
    with pytest.raises(ValidationError, match="restrictions"):
        decide(cast, version, "restrict")
    decide(cast, version, "restrict", restrictions="Not for students.")
    decide(cast, version)
    assert "Not for students." in browse(cast.viewer).get(version.get_absolute_url()).text
    decide(cast, version, lifts_restrictions=True)
    assert fresh(version).restrictions == ""


def test_a_review_that_ends_in_retire_drafts_the_retirement(cast, model, version):
    review(cast, version, "retire")
    draft = model.retirements.get()
    assert (draft.version, draft.signature, fresh(version).stage) == (None, None, "validation")


def test_a_decision_cannot_answer_another_models_finding(cast, version):
    finding = raise_finding(cast, inventory.register_model(cast.owner, {"name": "Other"}).leading)
    with pytest.raises(ValidationError, match="its own version"):
        decide(cast, version, "retrain", finding=finding)


def test_a_distant_first_review_does_not_outlast_the_agreed_interval(cast, model, version, clock):
    clock(to=datetime(2030, 1, 15, 12, tzinfo=UTC))
    agree(cast, model, review_months=3, first_review_on=date(2035, 1, 1))
    go_live(cast, version)
    assert fresh(model).next_review_on == date(2030, 4, 15)


def test_one_decision_answers_several_findings_which_stay_open_until_they_are_closed_together(cast, version, browse):
    first, second, other = (raise_finding(cast, version, title=title, severity="high") for title in "ABC")
    typed = {"findings": [first.pk, second.pk], "outcome": "retrain", "reason": "Demand grew", "password": PASSWORD}
    client = browse(cast.approver)
    page = client.post(version.url("registry:decide"), typed, follow=True)
    assert [fresh(each).status for each in (first, second, other)] == ["answered", "answered", "open"]
    assert "Retrain. Demand grew" in page.text and "a new version is due by" in page.text
    assert fresh(second).blocks_release and not other.decisions

    client.post(f"/findings/{first.pk}/close/", {"root_cause": "Growth", "resolution": "Done", "others": [second.pk]})
    assert [fresh(each).status for each in (first, second, other)] == ["closed", "closed", "open"]
