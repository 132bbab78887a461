import base64
import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from django.utils import timezone

from registry.inventory.services import change_model, register_model
from registry.lifecycle import services as lifecycle
from tenure_core.models import Announcement, Channel, Entry
from tenure_core.webhooks.announcing import WebhookNews, announce
from tenure_core.webhooks.listed import Webhook
from tests.support.cast import work
from tests.support.governance import decide, draft_agreement, go_live, in_days, raise_finding
from tests.support.servers import HOST

KEY = b"thirty-two bytes made for a test"
SECRET = base64.b64encode(KEY).decode()
PRIVATE_PATH = "/services/made-up-token"
MARKUP = "<!channel> <http://example.org|*here*> [there](http://example.org) {{DATE(2030-01-01T00:00:00Z)}} & so"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers, raw=body, json=json.loads(body)))
        status, headers, text = self.server.answers.get(self.path, (200, {}, "ok"))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(cast, settings, monkeypatch):
    """A server on loopback. `receiver.add` lists a webhook that posts to it."""
    monkeypatch.setattr("tenure_core.webhooks.delivery.SECONDS_BETWEEN_MESSAGES", 0)

    def add(kind="json", name="risk", path=PRIVATE_PATH, **options):
        url = f"http://{HOST}:{server.server_port}{path}"
        section = {"format": kind, "url": url, "secret": f"whsec_{SECRET}", "teams": ["Modelling"]} | options
        with settings.TENURE_WEBHOOKS.open("a") as file:
            file.writelines([f"[{name}]\n", *(f"{key} = {json.dumps(value)}\n" for key, value in section.items())])

    with HTTPServer((HOST, 0), Receiver) as server:
        server.seen, server.answers, server.add = [], {}, add
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def heard(receiver, path=PRIVATE_PATH):
    posts = [post for post in receiver.seen if post.path == path]
    return [(event["topic"], event["title"]) for post in posts for event in post.json["events"]]


def test_a_webhook_hears_once_of_due_items_alarms_and_lifecycle_news(cast, model, version, receiver):
    receiver.add()
    draft_agreement(cast, model, first_review_on=in_days(5))
    raise_finding(cast, version)
    go_live(cast, version, waiving=["agreement"])
    work()
    decide(cast, version, "restrict", restrictions="Small loans only")
    lifecycle.move_version(cast.owner, version, "suspended", "Broken", fallback="By hand")
    work()

    day = in_days(5)
    assert sorted(heard(receiver)) == [
        ("alarms", "Loan default: Gap"),
        ("due", f"Loan default: Periodic review is due on {day.day} {day:%b %Y}"),
        ("lifecycle", "Loan default, version 1 is live"),
        ("lifecycle", "Loan default, version 1 is restricted"),
        ("lifecycle", "Loan default, version 1 is suspended"),
    ]


def test_a_receiver_can_verify_the_signature_and_the_time(cast, version, receiver):
    receiver.add()
    raise_finding(cast, version)
    work()
    [post] = receiver.seen
    signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode() + post.raw
    expected = base64.b64encode(hmac.new(KEY, signed, hashlib.sha256).digest()).decode()
    assert post.headers["webhook-signature"] == f"v1,{expected}"
    assert abs(int(post.headers["webhook-timestamp"]) - timezone.now().timestamp()) < 60


def test_the_signature_agrees_with_the_example_that_standard_webhooks_libraries_use():
    webhook = Webhook(name="example", format="json", url="", secret="whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    headers = webhook.signed_headers("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_webhook_hears_only_of_its_own_teams_models_and_topics(cast, version, receiver):
    receiver.add(name="other", path="/other", teams=["Other team"])
    receiver.add(name="one", path="/one", teams=[], models=["fraud"])
    receiver.add(name="dates", path="/dates", topics=["due"])
    raise_finding(cast, version)
    raise_finding(cast, register_model(cast.owner, {"name": "Fraud"}).leading)
    work()
    assert [post.path for post in receiver.seen] == ["/one"]
    assert heard(receiver, "/one") == [("alarms", "Fraud: Gap")]


def test_news_that_waits_is_dropped_when_its_model_leaves_the_team(cast, model, version, receiver):
    receiver.add()
    raise_finding(cast, version)
    change_model(cast.admin, model, {"team": cast.other_team, "owner": cast.outsider})
    work()
    assert receiver.seen == []


def test_what_people_typed_stays_text_in_slack(cast, version, receiver):
    receiver.add("slack")
    raise_finding(cast, version, title=MARKUP, description=MARKUP)
    work()
    [post] = receiver.seen
    section, context = post.json["blocks"]
    assert section["text"]["type"] == "plain_text" and "&lt;!channel&gt;" in section["text"]["text"]
    assert post.json["mrkdwn"] is False
    assert post.raw.count(b"<") == 1 and context["elements"][0]["text"].startswith("<http://127.0.0.1:8000/findings/")


def test_what_people_typed_stays_text_in_a_teams_card(cast, version, receiver):
    receiver.add("teams")
    receiver.answers[PRIVATE_PATH] = (202, {}, "")
    raise_finding(cast, version, title=MARKUP)
    work()
    [post] = receiver.seen
    [attachment] = post.json["attachments"]
    assert (post.json["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    lines = attachment["content"]["body"]
    assert {line["type"] for line in lines} == {"RichTextBlock"}
    title = lines[0]["inlines"][0]["text"]
    assert "{{" not in title and title.replace("\N{ZERO WIDTH SPACE}", "") == f"Loan default: {MARKUP}"
    assert Announcement.objects.get().state == "sent"


@pytest.mark.parametrize("text", ["a", "&" * 5000, "\N{GRINNING FACE}" * 5000], ids=["short", "escaped", "wide"])
def test_much_news_is_split_within_the_limits_of_slack_and_teams(model, receiver, text):
    receiver.add("slack", "slack", "/slack")
    receiver.add("teams", "teams", "/teams")
    announce("due", [WebhookNews(model, f"key {number}", text, text, "/") for number in range(45)])
    work()
    slack, teams = ([post for post in receiver.seen if post.path == path] for path in ("/slack", "/teams"))
    for posts in (slack, teams):
        assert sum(post.raw.count(b"Open in Tenure") for post in posts) == 45
    assert max(len(post.raw.decode().encode("utf-16")) for post in teams) < 28_000
    assert max(len(post.json["blocks"]) for post in slack) <= 50
    assert max(len(block["text"]["text"]) for post in slack for block in post.json["blocks"][::2]) <= 3000


def test_messages_keep_a_second_apart_and_alarms_go_first(model, receiver, monkeypatch):
    pauses = []
    monkeypatch.setattr("tenure_core.webhooks.delivery.SECONDS_BETWEEN_MESSAGES", 1000)
    monkeypatch.setattr("tenure_core.webhooks.delivery.time", SimpleNamespace(sleep=pauses.append))
    receiver.add()
    announce("due", [WebhookNews(model, f"key {number}", "Due", "", "/") for number in range(30)])
    announce("alarms", [WebhookNews(model, "alarm", "Alarm", "", "/")])
    work()
    assert "Alarm" in [event["title"] for event in receiver.seen[0].json["events"]]
    assert (len(receiver.seen), pauses) == (2, [pytest.approx(1000, abs=30)])


def test_a_busy_receiver_is_left_alone_as_long_as_it_asks_and_then_gets_the_same_message(
    cast, version, receiver, clock
):
    receiver.add()
    receiver.answers[PRIVATE_PATH] = (429, {"Retry-After": "1800"}, "rate_limited")
    raise_finding(cast, version)
    work()
    receiver.answers.clear()
    raise_finding(cast, version, title="Second")
    clock(minutes=25)
    work()
    assert len(receiver.seen) == 1
    clock(minutes=6)
    work()
    refused, again, second = receiver.seen
    assert (refused.raw, refused.headers["webhook-id"]) == (again.raw, again.headers["webhook-id"])
    assert second.headers["webhook-id"] != again.headers["webhook-id"]


def test_a_redirect_is_not_followed_and_no_secret_is_shown_or_stored(cast, version, receiver, browse, caplog):
    receiver.add()
    receiver.add(name="working", path="/working")
    receiver.answers[PRIVATE_PATH] = (307, {"Location": "/elsewhere"}, f"Moved from {PRIVATE_PATH}")
    raise_finding(cast, version)
    work()

    assert sorted(post.path for post in receiver.seen) == [PRIVATE_PATH, "/working"]
    page = browse(cast.admin).get("/").text
    assert "The webhook risk answered with a redirect" in page
    kept = [page, caplog.text, *(list(table.objects.values()) for table in (Entry, Channel, Announcement))]
    assert "made-up-token" not in str(kept) and SECRET not in str(kept)


def test_a_rejected_message_is_not_sent_again_and_a_dead_address_is_given_up(cast, version, receiver, clock):
    receiver.add("slack")
    receiver.add("slack", "gone", "/gone")
    receiver.answers |= {PRIVATE_PATH: (400, {}, "invalid_payload"), "/gone": (404, {}, "no_service")}
    raise_finding(cast, version, due_on=in_days(300))
    for _ in range(5):
        work()
        clock(days=8)
    assert [post.path for post in receiver.seen].count(PRIVATE_PATH) == 1
    assert [post.path for post in receiver.seen].count("/gone") == 3
    assert "HTTP 404, no_service" in Channel.objects.get(name="gone").last_error


def test_a_slip_in_the_file_stops_no_write_and_loses_no_alarm(cast, version, receiver, settings, clock, browse):
    receiver.add()
    work()
    sound = settings.TENURE_WEBHOOKS.read_text()
    settings.TENURE_WEBHOOKS.write_text(sound + "colour = 1")
    raise_finding(cast, version)
    work()
    assert "colour is not a setting" in browse(cast.admin).get("/").text
    settings.TENURE_WEBHOOKS.write_text(sound)
    clock(minutes=2)
    work()
    assert heard(receiver) == [("alarms", "Loan default: Gap")]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"teams": []}, "must list the teams or the models"), ({"secret": "short"}, "needs a secret in base64")],
)
def test_a_webhook_without_a_scope_or_a_sound_secret_gets_nothing(cast, version, receiver, browse, options, complaint):
    receiver.add(**options)
    raise_finding(cast, version)
    work()
    assert receiver.seen == [] and complaint in browse(cast.admin).get("/").text


def test_nothing_is_sent_in_the_clear_beyond_this_machine(cast, version, receiver, monkeypatch):
    monkeypatch.setattr("tenure.posting.LOOPBACK", ())
    receiver.add()
    raise_finding(cast, version)
    work()
    assert receiver.seen == [] and "https://" in Channel.objects.get().last_error
