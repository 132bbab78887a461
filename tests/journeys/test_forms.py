"""Going Back, clicking twice, two people in one record, and someone who leaves."""

import pytest
from playwright.sync_api import expect

from tests.journeys.test_audit_typed_work import sign_in_at
from tests.support.cast import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.portfolio import loans
from tests.support.visitor import Visitor

SET_UP = f"""
from registry.inventory.services import register_model
from tenure_core import services
admin = services.set_up("Test", dict(username="admin", name="Admin"), "{PASSWORD}", alone=False)
owner, approver = (
    services.add_person(admin, dict(username=role, name=role.title()), "{PASSWORD}", role)
    for role in ("owner", "approver")
)
register_model(owner, dict(name="Loan default"))
print(services.issue_token(admin, admin))
"""
LEAVER = f"""
from tenure_core import services
from tenure_core.models import User
from tests.support.sheets import imported
admin = User.objects.get(username="admin")
services.add_person(admin, dict(username="leaver", name="Leaver"), "{PASSWORD}", "owner")
imported(admin, "name,stage,owner\\nImported,live,leaver\\n")
"""
SEND_TWICE = """form => Promise.all([1, 2].map(async () => {
    const answer = await fetch(location.href, { method: "POST", body: new FormData(form) });
    return answer.url;
}))"""


@pytest.fixture(scope="module")
def tenure(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("forms"))
    installation.api = Api(installation, installation.python(SET_UP))
    installation.version = f"{installation.address}/models/loan-default/v1/"
    with installation.running():
        yield installation


@pytest.fixture
def me(tenure, page, picture):
    return Visitor(page, picture, tenure.folder)


def count(tenure, route):
    return len(tenure.api.get(route)["results"])


def test_signing_a_review_again_after_back_makes_no_second_one(tenure, me):
    def sign(reason):
        me.page.get_by_label("Yes", exact=True).check()
        me.page.get_by_label("Carry on").check()
        me.sign_with("Sign the decision", reason=reason)

    me.sign_in(f"{tenure.version}review/", "approver")
    sign("It holds.")
    me.sees("The decision is signed.")
    me.page.go_back()
    sign("It holds.")
    me.sees("nothing is done twice", "same-again")
    me.page.go_back()
    sign("It still holds.")
    me.sees("You already sent this form", "other-words")
    expect(me.page.get_by_label("Reason")).to_have_value("It still holds.")
    assert count(tenure, "decisions/") == 1


def test_a_form_sent_twice_at_once_makes_one_record_and_its_page_then_takes_more(tenure, me):
    me.sign_in(f"{tenure.version}findings/add/", "owner")
    me.fill(title="Gap")
    first, second = me.page.locator("main form").evaluate(SEND_TWICE)
    assert first == second and count(tenure, "findings/") == 1

    me.page.goto(first)
    for number in (1, 2):
        me.fill(comment="Still open.")
        me.page.get_by_role("button", name="Add the comment").dblclick()
        expect(me.page.locator("td", has_text="Still open.")).to_have_count(number)
    assert count(tenure, "finding-notes/") == 2


def test_a_form_that_outlived_its_session_keeps_its_text_and_is_sent_after_signing_in(tenure, me):
    me.page.clock.install()
    me.sign_in(f"{tenure.version}findings/add/", "owner")
    me.fill(title="Typed before lunch")
    me.page.clock.fast_forward("01:30:00")
    me.page.context.clear_cookies()
    me.press("Raise the finding")
    me.sees("Your session has ended", "session-ended")
    with me.page.context.expect_page() as opened:
        me.follow("Sign in")
    sign_in_at(opened.value, "owner")
    me.sees("The finding is open")

    me.fill(comment="Still signed in.")
    me.page.clock.fast_forward("05:00")
    me.page.get_by_role("button", name="Add the comment").dblclick()
    expect(me.page.locator("td", has_text="Still signed in.")).to_have_count(1)
    assert [each["title"] for each in tenure.api.all("findings/")].count("Typed before lunch") == 1


def test_each_sides_changes_stand_after_a_conflict(tenure, me, picture):
    other = Visitor(me.page.context.browser.new_page(), picture, tenure.folder)
    me.sign_in(f"{tenure.version}edit/", "owner")
    other.sign_in(f"{tenure.version}edit/", "admin")
    other.fill(purpose="Their purpose", limitations="Not for students")
    other.press("Save")
    other.sees("Saved.")
    me.fill(purpose="My purpose", fallback="The rate card")
    me.press("Save")
    me.sees("Their purpose", "conflict")
    expect(me.page.get_by_label("Limitations")).to_have_value("Not for students")
    me.press("Save")
    me.sees("Saved.")
    model = tenure.api.get("models/loan-default/")
    assert [model[name] for name in ("purpose", "limitations", "fallback")] == [
        "My purpose",
        "Not for students",
        "The rate card",
    ]


def test_back_after_registering_from_a_file_says_that_it_is_done(tenure, me):
    loans("2024-07").to_csv(me.folder / "loans.csv", index=False)
    me.sign_in(f"{tenure.address}/registry/predictivemodel/", "owner")
    me.follow("Register from a data file")
    me.page.get_by_label("File").set_input_files(me.folder / "loans.csv")
    me.press("Continue")
    me.fill(name="From a file", purpose="Prices loans.", days_until_an_outcome="0", decision_threshold="0.4")
    me.page.get_by_label("Origin").select_option("in_house")
    me.page.get_by_label("No: every case has its outcome").check()
    me.press("Register")
    me.sees("Upload a first batch")
    me.page.go_back()
    me.sees("This file is already taken in", "back-after-registering")


def test_a_leavers_imported_model_is_handed_over_and_its_review_approves_nothing(tenure, me):
    tenure.python(LEAVER)
    me.sign_in(f"{tenure.address}/tenure_core/user/", "admin")
    me.follow("Leaver")
    me.page.get_by_label("Active").uncheck()
    me.press("Save")
    me.sees("Leaver can no longer see to this", "left-behind")
    me.follow("Reassign 1 model (1 live)")
    me.page.get_by_label("New owner").select_option(label="Owner")
    me.fill(reason="They have left.")
    me.press("Reassign")
    me.sees("Reassigned 1 model")

    me.sign_in(f"{tenure.address}/models/imported/v1/review/", "approver")
    me.page.get_by_label("Yes", exact=True).check()
    me.page.get_by_label("Retrain").check()
    me.sign_with("Sign the decision", "review-without-approval", reason="It has aged.")
    me.sees("No approval on record", "still-unapproved")
