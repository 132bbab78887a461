"""An administrator writes a checklist, and a validator audits against it, and then repeats the audit."""

from playwright.sync_api import expect

from tests.journeys.audit_steps import first_phase
from tests.support.cast import PASSWORD
from tests.support.installation import Installation
from tests.support.visitor import Visitor

PREPARE = f"""
from registry.inventory import services as inventory
from tenure_core import services

admin = services.set_up("Test bank", dict(username="admin", name="Admin"), "{PASSWORD}", alone=True)
inventory.register_model(admin, dict(name="Loan default", fallback="The rate card"), stage="validation")
"""


def question(me, task):
    return me.page.get_by_role("group", name=task, exact=True)


def next_phase(me):
    me.follow("Next")
    expect(me.page.locator("[data-step]:not([hidden]) h2")).to_be_focused()


def skip_to_the_content_and_stay_in_the_phase(me):
    heading = me.page.locator("[data-step]:not([hidden]) h2")
    phase = heading.inner_text()
    me.page.evaluate("addEventListener('hashchange', () => { document.body.dataset.heard = location.hash; })")
    skip = me.page.get_by_role("link", name="Skip to the content")
    skip.press("Enter")
    expect(me.page.locator("body")).to_have_attribute("data-heard", skip.get_attribute("href"))
    assert heading.inner_text() == phase


def write_a_checklist(me):
    me.follow("Checklists")
    me.follow("Copy Vendor model audit")
    me.fill(title="Our audit")
    with me.page.expect_event("load"):
        me.press("Copy")
    rows = me.page.locator(".t-edited")
    expect(rows).to_have_count(10)
    rows.last.get_by_role("button", name="Remove").click()
    rows.last.get_by_role("button", name="Add one below").click()
    rows.last.get_by_label("Heading").fill("Risks")
    rows.last.get_by_label("Question", exact=True).fill("Are its risks listed?")
    rows.last.get_by_text("Evidence to offer").click()
    rows.last.get_by_label("FMEA or hazard log").check()
    rows.last.get_by_role("button", name="Move up").click()
    me.press("Save as a new edition")
    me.sees("Edition 2", "checklist")


def audit_against_it(me):
    me.press("Start: Our audit")
    me.sees("0 of 10 answered")
    next_phase(me)
    skip_to_the_content_and_stay_in_the_phase(me)
    first_phase(me)
    for reason in ("Nothing was asked for.", "It is not in use yet.", "It never changes."):
        me.press("The whole phase does not apply")
        with me.page.expect_event("load"):
            me.page.keyboard.type(f"{reason}\n")
        expect(me.page.get_by_role("textbox", name="Notes").first).to_have_value(reason)
        next_phase(me)
    risks, fallback = question(me, "Risks"), question(me, "Working without it")
    expect(me.page.get_by_role("heading", level=3)).to_have_text(["Risks", "Working without it"])
    risks.get_by_label("Met", exact=True).check()
    expect(risks.get_by_text("Missing: “FMEA")).to_be_visible()
    fallback.get_by_label("Met", exact=True).check()
    fallback.get_by_label("Accept as evidence").check()
    fallback.get_by_role("button", name="Add a question").click()
    me.page.keyboard.type("When was it last tried?\n")
    added = question(me, "Working without it: follow-up")
    expect(added.get_by_label("Met", exact=True)).to_be_focused()
    me.page.keyboard.type("3")
    me.page.keyboard.press("Tab")
    me.page.keyboard.type("Never.")
    me.sees("11 of 11 answered", "form")
    added.get_by_role("link", name="Raise a finding").click()
    me.press("Raise the finding")
    expect(added.get_by_role("link", name="Audit: Working without it")).to_be_visible()
    me.sees("11 of 11 answered")
    next_phase(me)
    me.page.get_by_role("textbox", name="Conclusion").fill("Not ready.")
    me.follow("Sign the audit")
    me.page.get_by_label("Failed: ").check()
    me.sign()
    for kept in ("Missing: “FMEA", "Fallback: The rate card", "Never."):
        me.sees(kept)


def repeat_it(me):
    me.tab("Audits")
    me.press("Repeat: Our audit")
    me.sees("0 of 11 answered", "repeat")
    first = question(me, "Design and purpose")
    first.get_by_role("button", name="It still holds").click()
    expect(first.get_by_label("Not applicable")).to_be_checked()
    me.sees("1 of 11 answered")


def test_a_checklist_is_written_audited_against_and_repeated(tmp_path, page, picture):
    tenure, me = Installation(tmp_path), Visitor(page, picture, tmp_path)
    tenure.python(PREPARE)
    with tenure.running():
        me.sign_in(f"{tenure.address}/", "admin")
        write_a_checklist(me)
        page.goto(f"{tenure.address}/models/loan-default/v1/audits/")
        audit_against_it(me)
        repeat_it(me)
