"""What someone types or attaches in the audit form outlasts a slow line, a lost reply and the end of the session."""

import pytest
from playwright.sync_api import expect

from tests.support.cast import PASSWORD
from tests.support.installation import Installation
from tests.support.visitor import Visitor

PREPARE = f"""
from audits.auditing.services import start_audit
from registry.inventory import services as inventory
from tenure_core import services
from tenure_core.models import Team

admin = services.set_up("Test bank", dict(username="admin", name="Admin"), "{PASSWORD}", alone=True)
services.add_person(admin, dict(username="second", name="Second"), "{PASSWORD}", "validator", Team.objects.get())
start_audit(admin, inventory.register_model(admin, dict(name="Loan default"), stage="validation").leading)
"""


@pytest.fixture(scope="module")
def tenure(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("typed-work"))
    installation.python(PREPARE)
    with installation.running():
        yield installation


@pytest.fixture
def me(tenure, page, picture, tmp_path):
    visitor = Visitor(page, picture, tmp_path)
    visitor.sign_in(f"{tenure.address}/models/loan-default/v1/audits/", "admin")
    visitor.follow("CRISP-DM audit")
    visitor.sees("answered")
    return visitor


def saved(me, tenure, number):
    return me.page.request.get(f"{tenure.address}/api/v1/audits/1/").json()["answers"][number]


def a_file(name, content=b"Evidence"):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def lose_the_next_reply(page, address):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(address, lose, times=1)


def sign_in_at(tab, username):
    tab.get_by_label("Username").fill(username)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.locator("#logout-form")).to_be_attached()


def test_text_is_saved_once_its_writer_signs_in_again_and_never_as_someone_elses(me, tenure):
    question = me.page.locator(".t-question").first
    me.page.evaluate("document.body.dataset.sameLoad = 'yes'")
    me.page.context.clear_cookies()
    question.get_by_label("Notes").fill("Typed after the session ended.")
    question.locator("[type=file]").set_input_files(a_file("late.txt", b"x" * 3_000_000))
    prompt = me.page.get_by_role("alert").filter(has_text="Your session has ended")
    expect(prompt).to_contain_text("Sign in as admin")
    me.picture("session-ended")

    with me.page.expect_popup() as opened:
        prompt.get_by_role("link", name="Sign in").click()
    with me.page.expect_response(lambda response: response.request.method == "HEAD") as looked:
        sign_in_at(opened.value, "second")
    assert looked.value.status == 401
    expect(prompt).to_be_visible()
    assert saved(me, tenure, 0)["notes"] == ""

    opened.value.evaluate("document.getElementById('logout-form').submit()")
    opened.value.wait_for_url("**/login/**")
    sign_in_at(opened.value, "admin")
    expect(question.locator(".t-state")).to_have_text("Saved")
    expect(question.get_by_role("link", name="late.txt")).to_be_visible()
    expect(prompt).to_have_count(0)
    expect(question.locator("[data-problem]")).to_be_hidden()
    expect(me.page.locator("body")).to_have_attribute("data-same-load", "yes")
    answer = saved(me, tenure, 0)
    assert answer["notes"] == "Typed after the session ended."
    assert [each["size"] for each in answer["evidence"]] == [3_000_000]


def test_a_link_waits_for_a_file_that_is_on_its_way(me, tenure):
    question = me.page.locator(".t-question").nth(1)
    held = []
    me.page.route("**/evidence/", lambda route: held.append(route))
    question.locator("[type=file]").set_input_files(a_file("large.txt"))
    question.get_by_label("Notes").fill("See the file.")
    expect(question.locator(".t-state")).to_have_text("Saved")
    me.tab("Overview")
    me.sees("Saving your work before the next page opens", "waiting")
    expect(question).to_contain_text("Uploading large.txt")
    with me.page.expect_event("load"):
        held[0].continue_()
    assert [each["name"] for each in saved(me, tenure, 1)["evidence"]] == ["large.txt"]


def test_a_refused_file_stays_in_sight_and_leaving_asks_first(me, tenure):
    question = me.page.locator(".t-question").nth(2)
    question.locator("[type=file]").set_input_files([a_file("empty.txt", b""), a_file("sound.txt")])
    expect(question.get_by_role("link", name="sound.txt")).to_be_visible()
    question.get_by_label("Notes").fill("Two files.")
    expect(question.locator(".t-state")).to_have_text("Saved")
    me.sees("empty.txt is not attached. The submitted file is empty.", "refused-file")
    me.page.on("dialog", lambda dialog: dialog.dismiss())
    with me.page.expect_event("dialog") as asked:
        me.page.locator(".t-tabs a").first.click(no_wait_after=True)
    assert asked.value.type == "beforeunload"
    me.press("Dismiss")
    with me.page.expect_event("load"):
        me.tab("Overview")


def test_a_file_or_a_question_that_is_sent_twice_is_added_once(me, tenure):
    question = me.page.locator(".t-question").nth(3)
    lose_the_next_reply(me.page, "**/follow-up/")
    me.page.route("**/evidence/", lambda route: route.abort(), times=1)
    question.locator("[type=file]").set_input_files(a_file("again.txt"))
    me.press("Try again")
    expect(question.get_by_role("link", name="again.txt")).to_have_count(1)

    question.get_by_role("button", name="Add a question").click()
    me.page.keyboard.type("Who checked it?\n")
    expect(question).to_contain_text("Tenure did not answer")
    with me.page.expect_event("load"):
        me.page.keyboard.press("Enter")
    question.get_by_role("button", name="Add a question").click()
    me.page.keyboard.type("And when?")
    with me.page.expect_event("load"):
        question.get_by_role("button", name="Add it").dblclick()
    expect(me.page.locator(".t-added p[id^=asked]")).to_have_text(["Who checked it?", "And when?"])
