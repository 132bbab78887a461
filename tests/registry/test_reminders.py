from datetime import UTC, date, datetime

import pytest
from django.utils import timezone

from registry.findings import services as findings
from registry.inventory.services import change_model, register_model
from registry.reviews import services as decisions
from registry.work.reminders import SendReminders
from retraining import services as agreements
from tenure_core import services
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tenure_core.notices import inbox
from tenure_core.quoting import title_of
from tests.support.cast import PASSWORD, work
from tests.support.governance import draft_agreement, in_days, in_time_for, raise_finding
from tests.support.portfolio import loans, send, start_monitoring


@pytest.fixture
def agreed(cast, model, clock):
    """A review that is due on 1 March 2030."""
    clock(to=datetime(2030, 1, 25, 9, tzinfo=UTC))
    agreements.draft_agreement(cast.owner, model, {"retrain_when": "Yearly", "first_review_on": date(2030, 3, 1)})


def days_told(person):
    return [f"{notice.created_at:%d %b}" for notice in reversed(inbox(person))]


def live_through(clock, last_day):
    other_work = job_kinds().keys() - {"reminders", "mail"}
    while timezone.localdate() <= last_day:
        assert {job.state for job in run_due_work(other_work)} <= {"done"}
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
        {"outcome": "carry_on", "reason": "Fine", "completes_review": True, "problem": "exists"},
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


def due_for_review(cast, name, days):
    model = register_model(cast.owner, {"name": name})
    with in_time_for(day := in_days(days)):
        draft_agreement(cast, model, first_review_on=day)
    return model


@pytest.fixture
def morning(clock):
    clock(to=datetime(2030, 1, 1, 9, tzinfo=UTC))


def test_an_overdue_item_goes_up_to_the_models_owner_and_then_to_the_approvers(cast, version, morning, clock):
    raise_finding(cast, version, owner=cast.teammate, due_on=date(2030, 1, 2))
    live_through(clock, date(2030, 1, 18))
    assert days_told(cast.teammate) == ["01 Jan", "03 Jan", "10 Jan", "17 Jan"]
    assert days_told(cast.owner) == ["10 Jan", "17 Jan"]
    assert days_told(cast.approver) == ["17 Jan"]
    assert inbox(cast.approver).get().body == "Escalated to you. Its owner is Teammate."
    assert days_told(cast.validator) == days_told(cast.admin) == []


def test_several_items_make_one_digest_by_mail_inbox_and_api(cast, morning, mail, browse, api):
    for name, days in (("Fraud", 20), ("Churn", -1), ("Pricing", 40)):
        due_for_review(cast, name, days)
    work()

    [message], [digest] = mail.messages, inbox(cast.owner)
    assert message["Subject"] == "[Tenure] 2 reminders, 1 overdue"
    assert message.get_content().splitlines()[:2] == [
        "Churn: Periodic review was due on 31 Dec 2029.",
        "http://127.0.0.1:8000/models/churn/v1/review/",
    ]
    page = browse(cast.owner).get(digest.link).text
    assert "Churn: Periodic" in page and "Fraud: Periodic" in page and "Pricing" not in page
    [listed] = api(cast.owner).get("/api/v1/inbox/").json()["results"]
    assert [line["due_on"] for line in listed["reminders"]] == ["2029-12-31", "2030-01-21"]
    address = f"/api/v1/inbox/{listed['id']}/reminders/"
    assert api(cast.owner).get(address).json()["count"] == listed["reminder_count"] == 2
    assert api(cast.teammate).get(address).status_code == 404


def test_later_items_join_the_days_digest_at_once_and_are_mailed_next_day(cast, morning, mail, clock, browse):
    due_for_review(cast, "Fraud", 20)
    work()
    browse(cast.owner).post("/inbox/read/")
    for name in ("Churn", "Pricing"):
        due_for_review(cast, name, 20)
        work()
    [digest] = inbox(cast.owner)
    assert (len(digest.lines), digest.read_at, len(mail.messages)) == (3, None, 1)

    clock(days=1)
    work()
    assert mail.subjects()[1:] == ["[Tenure] 2 reminders"]
    assert "Fraud" not in mail.messages[1].get_content()


def test_a_digest_that_grows_returns_to_the_top_of_the_inbox(cast, version, morning):
    due_for_review(cast, "Fraud", 20)
    work()
    raise_finding(cast, version)
    due_for_review(cast, "Churn", 20)
    work()
    assert [title_of(notice) for notice in inbox(cast.owner)] == ["Reminders of 1 Jan 2030", "Loan default: Gap"]


def test_a_reminder_that_awaits_its_mail_is_left_out_once_the_item_is_done(cast, morning, mail, clock):
    due_for_review(cast, "Fraud", 20)
    work()
    churn = due_for_review(cast, "Churn", 20)
    work()
    agreements.change_agreement(cast.owner, churn.agreements.get(), {"first_review_on": in_days(200)})
    clock(days=1)
    work()
    assert len(mail.messages) == 1


def test_a_digest_shows_nothing_of_a_model_that_has_moved_to_another_team(cast, morning, mail, clock, browse, api):
    moved, kept = due_for_review(cast, "Fraud", 20), due_for_review(cast, "Churn", 20)
    mail.refusing = True
    work()
    elsewhere = {"team": cast.other_team, "owner": cast.outsider}
    change_model(cast.admin, moved, elsewhere)
    mail.refusing = False
    clock(hours=2)
    work()

    client, [message] = browse(cast.owner), [each for each in mail.messages if each["To"] == cast.owner.email]
    shown = [client.get("/inbox/").text, client.get(inbox(cast.owner).get().link).text, str(message)]
    for text in (*shown, api(cast.owner).get("/api/v1/inbox/").text):
        assert "Churn" in text and "fraud" not in text.lower()
    change_model(cast.admin, kept, elsewhere)
    assert not inbox(cast.owner).exists()


def test_a_new_owner_is_reminded_without_waiting_for_the_next_step(cast, morning):
    model = due_for_review(cast, "Fraud", 20)
    work()
    change_model(cast.owner, model, {"owner": cast.teammate})
    work()
    assert inbox(cast.teammate).filter(title__contains="Periodic review").count() == 1


def test_an_item_that_is_already_known_waits_for_its_next_step(cast, model, morning, clock):
    with writing(SYSTEM, "administer") as write:
        write.change(model, {"next_review_on": date(2029, 6, 1), "imported_on": date(2030, 1, 1)})
    live_through(clock, date(2030, 1, 6))
    assert days_told(cast.owner) == days_told(cast.approver) == ["05 Jan"]


def test_the_tick_asks_the_same_few_questions_however_much_is_due(cast, morning, django_assert_num_queries):
    for number in range(5):
        due_for_review(cast, f"Model {number}", -number)
    with django_assert_num_queries(2):
        assert len(list(SendReminders().due(timezone.now()))) == 1


def test_a_large_inventory_is_not_looked_through_again_after_every_change(cast, morning, clock, monkeypatch):
    monkeypatch.setattr("registry.work.reminders.MODELS_PER_SECOND_OF_REST", 0.01)
    due_for_review(cast, "Fraud", 20)
    work()
    due_for_review(cast, "Churn", 20)
    work()
    assert len(inbox(cast.owner).get().lines) == 1
    clock(minutes=4)
    work()
    assert len(inbox(cast.owner).get().lines) == 2


def test_a_healthy_feed_does_not_have_the_whole_inventory_looked_at_again(cast, version, clock):
    clock(to=datetime(2025, 3, 5, 9, tzinfo=UTC))
    start_monitoring(version, "drift")
    send(version, loans("2025-01"))
    work()
    looked_at = SendReminders().due(timezone.now())
    send(version, loans("2025-01", seed=1))
    work()
    assert SendReminders().due(timezone.now()) == looked_at
    raise_finding(cast, version)
    assert SendReminders().due(timezone.now()) != looked_at
