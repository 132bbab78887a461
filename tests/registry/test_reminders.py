from datetime import UTC, date, datetime

import pytest
from django.utils import timezone

from registry.services import agreements, decisions, findings
from tenure_core import services
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD, work


@pytest.fixture
def agreed(cast, model, clock):
    """A review that is due on 1 March 2030."""
    clock(to=datetime(2030, 1, 25, 9, tzinfo=UTC))
    agreements.draft_agreement(cast.owner, model, {"retrain_when": "Yearly", "first_review_on": date(2030, 3, 1)})


def days_told(person):
    return [f"{notice.created_at:%d %b}" for notice in reversed(inbox(person))]


def live_through(clock, last_day):
    while timezone.localdate() <= last_day:
        work()
        clock(days=1)


def test_the_owner_is_reminded_30_7_and_1_days_before_and_then_weekly(cast, agreed, clock, mail):
    live_through(clock, date(2030, 3, 10))
    assert days_told(cast.owner) == ["30 Jan", "22 Feb", "28 Feb", "02 Mar", "09 Mar"]
    assert mail.subjects("owner@example.org") == [
        *["[Tenure] Loan default: Periodic review is due on 1 Mar 2030"] * 3,
        *["[Tenure] Loan default: Periodic review was due on 1 Mar 2030"] * 2,
    ]


def test_after_an_outage_one_reminder_arrives_late_rather_than_none_or_several(cast, agreed, clock):
    clock(to=datetime(2030, 2, 25, 9, tzinfo=UTC))
    live_through(clock, date(2030, 2, 27))
    assert days_told(cast.owner) == ["25 Feb"]


def test_holding_the_review_ends_its_reminders(cast, version, agreed, clock):
    decisions.decide(
        cast.approver,
        version,
        {"outcome": "carry_on", "rationale": "Fine", "completes_review": True, "problem": "exists"},
        PASSWORD,
    )
    clock(to=datetime(2030, 3, 5, 9, tzinfo=UTC))
    work()
    assert not inbox(cast.owner).filter(title__contains="Periodic review").exists()


def test_when_the_owner_has_left_the_team_is_reminded(cast, agreed, clock):
    services.administer(cast.admin, cast.owner, {"is_active": False})
    clock(days=10)
    work()
    assert (inbox(cast.teammate).count(), inbox(cast.outsider).count()) == (1, 0)


def test_a_new_finding_is_not_followed_at_once_by_a_reminder_of_itself(cast, version, clock):
    clock(to=datetime(2030, 1, 1, 9, tzinfo=UTC))
    findings.open_finding(cast.validator, version, {"title": "Gap", "due_on": date(2030, 1, 15)})
    live_through(clock, date(2030, 1, 9))
    assert days_told(cast.owner) == ["01 Jan", "08 Jan"]
