"""What someone types in the grid outlasts a colleague's changes, a lost reply and the end of the session."""

import secrets

import pytest
from playwright.sync_api import expect

from tests.journeys.fmea_steps import cell, paste, press, saved, start, type_in, wait_until_saved
from tests.journeys.test_audit_typed_work import lose_the_next_reply, sign_in_at
from tests.support.cast import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.visitor import Visitor

SET_UP = f"""
from tenure_core import services
admin = services.set_up("Test", dict(username="admin", name="Admin"), "{PASSWORD}", alone=True)
print(services.issue_token(admin, admin))
"""
ROWS = "**/api/v1/failure-modes/"


@pytest.fixture(scope="module")
def tenure(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("grid-typed-work"))
    installation.api = Api(installation, installation.python(SET_UP))
    with installation.running():
        yield installation


@pytest.fixture
def me(tenure, page, picture):
    """In the empty grid of a new model."""
    visitor = Visitor(page, picture, tenure.folder)
    visitor.key = tenure.api.post("models/", name=f"Model {secrets.token_hex(4)}")["key"]
    visitor.sign_in(f"{tenure.address}/", "admin")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    start(visitor, tenure, visitor.key)
    return visitor


def elsewhere(me, tenure, **values):
    [(row,), *_] = saved(tenure, me.key, "id")
    tenure.api.patch(f"failure-modes/{row}/", **values)


def names(me):
    return me.page.locator("td[data-field=failure_mode]")


def test_undoing_a_paste_takes_away_the_rows_that_it_added(me, tenure):
    paste(me, "Slip\tx\nSlip\ty")
    expect(names(me)).to_have_count(2)
    press(me, "ControlOrMeta+z")
    expect(names(me)).to_have_text([""])
    wait_until_saved(me)
    assert saved(tenure, me.key, "id") == []

    four = [f"Old {number}" for number in range(4)]
    paste(me, "\n".join(four))
    expect(names(me)).to_have_text(four)
    paste(me, "\n".join(f"New {number}" for number in range(6)))
    expect(names(me)).to_have_count(6)
    wait_until_saved(me)
    press(me, "ControlOrMeta+z")
    expect(names(me)).to_have_text(four)
    wait_until_saved(me)
    me.page.reload()
    expect(names(me)).to_have_text(four)


def test_rows_pasted_with_the_usual_headers_are_mapped(me, tenure):
    paste(
        me,
        "Process step\tPotential Failure Mode\tPotential Effect(s)\tSev\tOcc\tDet\tRPN\tSite\r\n"
        "Feed\tStops\tUnscored\t8\t2\t3\t48\tLeeds\r\n\tStalls\tStale\t5\t2\t9\t90\t\r\n",
    )
    expect(names(me)).to_have_text(["Stops", "Stalls"])
    wait_until_saved(me)
    assert saved(tenure, me.key, "step", "effect", "rpn", "notes") == [
        ("Feed", "Unscored", 48, "Site: Leeds"),
        ("Feed", "Stale", 90, ""),
    ]


def test_text_typed_in_a_row_that_a_colleague_removed_is_kept(me, tenure):
    type_in(me, "failure_mode", "Drift")
    wait_until_saved(me)
    elsewhere(me, tenure, removed=True)
    type_in(me, "effect", "Wrong prices")
    me.sees("Someone else has removed this row", "removed-row")
    expect(me.page.locator("#saving")).to_have_text("1 not saved")
    type_in(me, "cause", "Inflation")
    me.press("Put the row back with my text")
    wait_until_saved(me)
    assert saved(tenure, me.key, "failure_mode", "effect", "cause") == [("Drift", "Wrong prices", "Inflation")]

    elsewhere(me, tenure, removed=True)
    type_in(me, "effect", "Too late")
    me.press("Leave it removed")
    expect(names(me)).to_have_count(0)
    wait_until_saved(me)


@pytest.mark.parametrize(("choice", "effect"), [("Save mine over it", "Mine"), ("Keep theirs", "Theirs")])
def test_each_sides_changes_stand_and_only_a_shared_cell_needs_a_choice(me, tenure, choice, effect):
    type_in(me, "failure_mode", "Drift")
    wait_until_saved(me)
    elsewhere(me, tenure, prevention="A contract")
    type_in(me, "severity", "7")
    expect(cell(me, "prevention")).to_have_text("A contract")
    wait_until_saved(me)

    elsewhere(me, tenure, effect="Theirs", occurrence=4)
    type_in(me, "effect", "Mine")
    me.sees("Effect: Theirs")
    type_in(me, "cause", "Inflation")
    me.press(choice)
    wait_until_saved(me)
    fields = ("prevention", "severity", "effect", "occurrence", "cause")
    assert saved(tenure, me.key, *fields) == [("A contract", 7, effect, 4, "Inflation")]


def test_removing_a_row_that_a_colleague_changed_asks_again(me, tenure):
    type_in(me, "failure_mode", "Drift")
    wait_until_saved(me)
    elsewhere(me, tenure, effect="Theirs")
    me.page.once("dialog", lambda dialog: dialog.accept())
    me.press("Remove")
    expect(cell(me, "effect")).to_have_text("Theirs")
    me.press("Remove it anyway")
    expect(names(me)).to_have_count(0)
    assert saved(tenure, me.key, "id") == []


def test_a_new_row_whose_reply_was_lost_is_made_once(me, tenure):
    lose_the_next_reply(me.page, ROWS)
    type_in(me, "failure_mode", "Drift")
    me.sees("Tenure did not answer", "no-answer")
    type_in(me, "effect", "Wrong prices")
    wait_until_saved(me)
    assert saved(tenure, me.key, "failure_mode", "effect") == [("Drift", "Wrong prices")]

    for name in ("Outage", "A slip"):
        lose_the_next_reply(me.page, ROWS)
        me.press("Add a failure mode")
        me.page.keyboard.type(name)
        press(me, "Tab")
        me.sees("Tenure did not answer")
        if name == "Outage":
            me.press("Try again")
        else:
            press(me, "ControlOrMeta+z")
        wait_until_saved(me)
    assert saved(tenure, me.key, "failure_mode") == [("Drift",), ("Outage",)]


def test_text_typed_after_the_session_ended_is_saved_after_signing_in(me, tenure):
    me.page.context.clear_cookies()
    type_in(me, "failure_mode", "Drift")
    type_in(me, "effect", "Wrong prices")
    prompt = me.page.get_by_role("alert").filter(has_text="Your session has ended")
    expect(prompt).to_be_in_viewport()
    me.picture("grid-session-ended")
    with me.page.expect_popup() as opened:
        prompt.get_by_role("link", name="Sign in").click()
    sign_in_at(opened.value, "admin")
    wait_until_saved(me)
    assert saved(tenure, me.key, "failure_mode", "effect") == [("Drift", "Wrong prices")]


def test_new_ratings_count_only_with_an_action_that_was_not_dropped(me, tenure):
    paste(me, "Failure mode\tS\tO\tD\tNew O\nDrift\t8\t6\t5\t2")
    me.press("Actions")
    expect(cell(me, "new_occurrence")).to_have_text("2")
    expect(cell(me, "new_risk")).to_have_text("")
    type_in(me, "action", "Add a rule")
    expect(cell(me, "new_risk")).to_contain_text("80")
    wait_until_saved(me)

    [(row,)] = saved(tenure, me.key, "id")
    tenure.api.post("action-closures/", failure_mode=row, outcome="dropped", note="Too dear.")
    me.page.reload()
    me.press("Actions")
    type_in(me, "action", "Buy another model")
    me.sees("so it can only be corrected", "another-action")
    expect(cell(me, "action")).to_contain_text("Buy another model")
    type_in(me, "action", "Add a rule.")
    wait_until_saved(me)
    cell(me, "action").click()
    me.sees("correcting it does not reopen it", "dropped-action")
    expect(cell(me, "new_risk")).to_have_text("")
    expect(cell(me, "risk")).to_contain_text("Needs an action")
    me.follow("Actions and charts")
    me.sees("Too dear.", "closed-action")
    me.follow("Start a new action")
    me.picture("new-action")
    me.press("Start it")
    me.sees("Close the action")


def test_the_excel_export_imports_at_the_first_press(me, tenure, tmp_path):
    paste(me, "Failure mode\tS\tO\tD\tAction\nDrift\t8\t6\t5\tAdd a rule")
    expect(names(me)).to_have_text(["Drift"])
    wait_until_saved(me)
    with me.page.expect_download() as downloaded:
        me.page.get_by_role("link", name="Excel").click()
    downloaded.value.save_as(tmp_path / "fmea.xlsx")
    me.page.get_by_role("link", name="Import", exact=True).click()
    me.page.locator("[type=file]").set_input_files(tmp_path / "fmea.xlsx")
    me.press("Continue")
    me.picture("export-imported")
    me.page.locator("button[name=import]").first.click()
    me.sees("0 rows added, 0 changed and 1 unchanged.")
