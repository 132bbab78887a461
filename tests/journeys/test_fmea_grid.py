import csv

import pytest
from playwright.sync_api import expect

from tests.journeys.fmea_steps import (
    CHANGE_ELSEWHERE,
    cell,
    paste,
    press,
    saved,
    start,
    type_across,
    type_in,
    wait_until_saved,
)
from tests.support.cast import MARKUP, PASSWORD
from tests.support.installation import Api, Installation
from tests.support.visitor import Visitor

SET_UP = f"""
from registry.inventory.services import register_model
from tenure_core import services
admin = services.set_up("Test", dict(username="admin", name="Admin"), "{PASSWORD}", alone=True)
for name in ("Triples", "Typed", "Hazards", "Keys"):
    register_model(admin, dict(name=name))
print(services.issue_token(admin, admin))
"""


@pytest.fixture(scope="module")
def tenure(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("grid"))
    installation.api = Api(installation, installation.python(SET_UP))
    with installation.running():
        yield installation


@pytest.fixture
def me(tenure, page, picture):
    visitor = Visitor(page, picture, tenure.folder)
    visitor.sign_in(f"{tenure.address}/", "admin")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    return visitor


def test_all_1000_action_priorities_match_the_published_table_in_the_grid(shared, me, tenure):
    with (shared / "data/fmea/action_priority.csv").open() as file:
        table = list(csv.reader(file))[1:]
    start(me, tenure, "triples")
    # Rows that name no failure mode are not sent, so every answer is the page's own.
    paste(me, "\n".join(["S\tO\tD", *("\t".join(row[:3]) for row in table)]))
    expect(me.page.locator("#tally")).to_contain_text("1000 rows · 318 high")

    shown = me.page.locator("td[data-field=risk] :is(.f-score, .t-badge)").all_text_contents()
    names = {"H": "High", "M": "Medium", "L": "Low"}
    assert shown == [text for s, o, d, priority in table for text in (str(int(s) * int(o) * int(d)), names[priority])]


def test_a_worksheet_is_typed_pasted_sorted_and_shared_as_in_a_spreadsheet(me, tenure):
    start(me, tenure, "typed")
    type_across(me, "Drift", "Wrong prices")
    press(me, "Alt+Enter")
    type_across(me, "Complaints", "")
    me.sees("Many wrong decisions, or a large loss", "scale")
    type_across(me, "7", "Inflation", "", "6", "", "3")
    me.press("Add a cause")
    type_across(me, "A merger", "", "2")
    press(me, "Enter")
    me.press("Add a failure mode")
    paste(me, f'Outage\t"Two\r\nlines, ""quoted"""\t9\tExpiry\t\t8\t\t5\r\n{MARKUP}\t=1+1\t\t\t\t\t\t\r\n')
    expect(cell(me, "failure_mode", 3)).to_have_text(MARKUP)
    wait_until_saved(me)
    assert saved(tenure, "typed", "failure_mode", "effect", "severity", "cause", "rpn") == [
        ("Drift", "Wrong prices\nComplaints", 7, "Inflation", 126),
        ("Drift", "Wrong prices\nComplaints", 7, "A merger", None),
        ("Outage", 'Two\nlines, "quoted"', 9, "Expiry", 360),
        (MARKUP, "=1+1", None, "", None),
    ]

    cell(me, "detection").click()
    press(me, "Shift+ArrowDown", "Shift+ArrowDown", "ControlOrMeta+d")
    expect(cell(me, "detection", 2)).to_have_text("3")
    press(me, "ControlOrMeta+z")
    expect(cell(me, "detection", 2)).to_have_text("5")
    cell(me, "effect", 2).click()
    press(me, "Shift+ArrowDown", "Shift+ArrowRight", "ControlOrMeta+c")
    assert me.page.evaluate("navigator.clipboard.readText()") == '"Two\nlines, ""quoted"""\t9\n =1+1\t'

    me.press("RPN, priority")
    expect(me.page.locator("td[data-field=number]")).to_have_text(["3", "1", "2", "4"])
    me.page.get_by_label("Show", exact=True).select_option("unrated")
    me.fill(filter_by_words="merger")
    expect(me.page.locator("td[data-field=number]")).to_have_text(["2"])

    wait_until_saved(me)
    [row] = saved(tenure, "typed", "id")[1]
    me.page.evaluate(CHANGE_ELSEWHERE, [row, {"effect": "Theirs", "prevention": "A contract"}])
    type_in(me, "effect", "Mine")
    me.sees("Effect: Theirs", "conflict")
    me.press("Save mine over it")
    expect(cell(me, "prevention")).to_have_text("A contract")
    me.page.evaluate(CHANGE_ELSEWHERE, [row, {"effect": "Theirs again"}])
    type_in(me, "effect", "Mine again")
    me.press("Keep theirs")
    expect(cell(me, "effect")).to_have_text("Theirs again")

    me.page.once("dialog", lambda dialog: dialog.accept())
    me.press("Remove")
    expect(me.page.locator("#tally")).to_contain_text("0 of 3 rows")
    assert saved(tenure, "typed", "cause") == [("Inflation",), ("Expiry",), ("",)]


def test_a_hazard_is_rated_from_the_scale_and_leaving_the_page_saves_the_open_cell(me, tenure):
    start(me, tenure, "hazards", "The NHS", "hazard log")
    type_in(me, "failure_mode", "Sepsis is missed")
    cell(me, "hazard_severity").click()
    me.page.get_by_role("button", name="Major:").click()
    type_in(me, "hazard_likelihood", "low")
    expect(cell(me, "risk")).to_contain_text("3Undesirable")
    me.picture("hazard-log")
    me.press("Actions")
    cell(me, "action").click()
    paste(me, "Add a second alert\tadmin\t03/04/2031\t\t\t1")
    me.sees("Row 1 is not saved. Which day is 03/04/2031?")
    cell(me, "action_due_on").click()
    me.page.keyboard.type("3 Apr 2031")
    me.follow("Actions and charts")
    me.sees("After the actions", "hazard-charts")
    assert saved(tenure, "hazards", "action_owner", "action_due_on", "new_hazard_likelihood") == [
        ("admin", "2031-04-03", 1)
    ]


def test_a_hazard_log_is_kept_by_keyboard_alone(me, tenure):
    start(me, tenure, "keys", "The NHS", "hazard log")
    type_across(me, "An infarct is missed", "", "", "", "", "5", "7", "")
    expect(me.page.locator("#refusal")).to_contain_text("Row 1 is not saved. A rating is a whole number from 1 to 5.")
    expect(me.page.locator("#refusal")).to_be_in_viewport(ratio=1)
    press(me, "ArrowLeft", "4", "Enter")
    wait_until_saved(me)

    me.page.reload()
    press(me, "Tab", "Enter")
    expect(cell(me, "failure_mode")).to_be_focused()
    # Out to the buttons, and back through the cell, its heading, two filters and the last view.
    press(me, "Escape", *["Shift+Tab"] * 6, "Enter")
    expect(me.page.get_by_role("button", name="Actions", exact=True)).to_have_attribute("aria-pressed", "true")
    press(me, *["Tab"] * 5, "ArrowRight", "ArrowRight")
    type_across(me, "A second reader", "Sister Jones", "03/02/2031", "")
    expect(cell(me, "new_risk")).to_have_text("Needs a residual rating")
    press(me, "Escape")
    expect(me.page.get_by_role("button", name="3 Feb 2031")).to_be_focused()
    press(me, "Enter")
    type_across(me, "", "", "2", "", "tr")
    press(me, "Enter")
    expect(cell(me, "new_risk")).to_have_text("4UnacceptableNeeds accepting")
    wait_until_saved(me)
    assert saved(tenure, "keys", "action_owner", "action_owner_name", "action_due_on", "hazard_status") == [
        (None, "Sister Jones", "2031-02-03", "transferred")
    ]
