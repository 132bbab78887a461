import pytest
from django.db import DatabaseError

from registry.inventory.services import change_model
from tenure_core import services
from tenure_core.jobs.runner import run_due_work
from tenure_core.models import Outbox
from tenure_core.notices import inbox, notify
from tests.support.cast import work
from tests.support.governance import draft_agreement, in_days


def tell(people, model, title="News"):
    notify(people, model, key="once", title=title, body="Something happened.", link=model.get_absolute_url())


def test_a_notice_reaches_inbox_and_mail_once(cast, model, mail):
    for _ in range(2):
        tell([cast.owner], model)
        work()

    [message] = mail.messages
    assert (message["To"], message["Subject"]) == ("owner@example.org", "[Tenure] News")
    assert "http://127.0.0.1:8000/models/loan-default/" in message.get_content()
    assert inbox(cast.owner).count() == 1


def test_mail_is_marked_sent_only_after_the_server_takes_it(cast, model, mail, clock, browse):
    mail.refusing = True
    tell([cast.owner], model)
    for _ in range(5):
        work()
        clock(hours=2)
    assert Outbox.objects.values_list("sent_at", "attempts").get() == (None, 5)
    assert "Try again later" in browse(cast.admin).get("/").text

    mail.refusing = False
    work()
    clock(hours=2)
    work()
    assert len(mail.messages) == 1


def test_without_a_mail_server_the_inbox_still_works_and_the_dashboard_says_so(cast, model, browse):
    tell([cast.owner], model)
    assert "Something happened." in browse(cast.owner).get("/inbox/").text
    assert "Mail is off" in browse(cast.owner).get("/").text
    assert not Outbox.objects.exists()


def test_a_line_break_in_a_title_adds_no_mail_header(cast, model, mail):
    tell([cast.owner], model, "Café\r\nBcc: other@example.org")
    work()
    [message] = mail.messages
    assert (message["Subject"], message["Bcc"]) == ("[Tenure] Café Bcc: other@example.org", None)


def test_nobody_hears_of_a_model_that_they_cannot_see(cast, model, mail):
    tell([cast.outsider, cast.viewer], model)
    services.grant_role(cast.admin, {"user": cast.owner, "role": "owner", "team": cast.other_team})
    change_model(cast.owner, model, {"team": cast.other_team})
    work()

    assert mail.messages == []
    assert not inbox(cast.viewer).exists()
    assert not inbox(cast.outsider).exists()


def test_opening_a_notice_marks_it_read_and_only_its_recipient_can(cast, model, browse):
    tell([cast.owner], model)
    address = f"/inbox/{inbox(cast.owner).get().pk}/"
    assert browse(cast.teammate).get(address).status_code == 404
    assert browse(cast.owner).get(address).url == model.get_absolute_url()
    assert inbox(cast.owner).get().read_at


def test_an_unknown_address_is_given_up_at_once_and_holds_up_nobody(cast, model, mail, clock, browse):
    mail.refused["owner@example.org"] = "550 5.1.1 No such user"
    tell([cast.owner, cast.teammate], model)
    for _ in range(3):
        work()
        clock(hours=2)

    assert [message["To"] for message in mail.messages] == ["teammate@example.org"]
    assert Outbox.objects.values_list("attempts", "due_at").get(notice__user=cast.owner) == (1, None)
    assert "owner@example.org: 550 5.1.1 No such user" in browse(cast.admin).get("/").text
    assert "No such user" not in browse(cast.teammate).get("/").text


@pytest.mark.parametrize("answer", ["550 5.7.1 Not allowed", "550 Relay not permitted", "452 4.2.2 Mailbox full"])
def test_a_refusal_that_can_be_mended_loses_no_mail(cast, model, mail, clock, answer):
    mail.refused["owner@example.org"] = answer
    tell([cast.owner], model)
    work()
    mail.refused.clear()
    clock(hours=2)
    work()
    assert mail.subjects() == ["[Tenure] News"]


def test_no_mail_is_tried_for_ever(cast, model, mail, clock, monkeypatch):
    monkeypatch.setattr("tenure_core.mail.job.MOST_ATTEMPTS", 3)
    mail.refusing = True
    tell([cast.owner], model)
    for _ in range(5):
        work()
        clock(hours=2)
    assert Outbox.objects.values_list("attempts", "due_at").get() == (3, None)


def test_a_crash_after_delivery_sends_the_same_message_again_and_loses_nothing_newer(cast, model, mail, clock):
    def crash(*_):
        raise DatabaseError

    agreement = draft_agreement(cast, model, first_review_on=in_days(8))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Outbox, "save", crash)
        run_due_work()
    for _ in range(2):
        clock(days=1)
        work()

    first, copy, newer = mail.messages
    assert first["Message-ID"] == copy["Message-ID"] != newer["Message-ID"]
    assert first.get_content() == copy.get_content()
    assert f"{agreement.first_review_on:%b %Y}" in newer["Subject"]
