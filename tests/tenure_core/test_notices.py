from registry.services.inventory import change_model
from tenure_core import services
from tenure_core.models import Outbox
from tenure_core.notices import inbox, notify
from tests.support.cast import work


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
