"""A validator rejects a model, and its owner can neither soften the audit nor take the model live."""

from playwright.sync_api import expect

from tests.journeys.audit_steps import first_phase
from tests.support.installation import Installation
from tests.support.stored import FULL
from tests.support.visitor import Visitor

PREPARE = """
from audits.auditing.services import start_audit
from tests.support.cast import new_cast, new_model

cast = new_cast()
start_audit(cast.owner, new_model(cast).leading, "vendor")
"""


def open_the_audit(me, tenure, username):
    me.sign_in(f"{tenure.address}/models/loan-default/v1/audits/", username)
    me.follow("Vendor model audit")
    expect(me.page.locator("[data-progress]")).to_contain_text("of 10 answered")


def find_nothing_met(me):
    me.page.get_by_label("Met", exact=True).first.focus()
    for number in range(10):
        question = me.page.locator(".t-question").nth(number)
        me.page.keyboard.type("3")
        question.get_by_label("Notes").fill("Nothing was disclosed.")
        expect(question.locator(".t-state")).to_have_text("Saved")
        question.get_by_label("Not met").focus()
        me.page.keyboard.type("j")
    me.sees("10 of 10 answered")
    me.follow("Next")
    me.page.get_by_role("textbox", name="Conclusion").fill("Rejected")
    expect(me.page.locator("#conclusion .t-state")).to_have_text("Saved")


def try_to_soften_it(me):
    first_phase(me)
    first = me.page.locator(".t-question").first
    expect(first.get_by_label("Notes")).not_to_be_editable()
    expect(first.get_by_label("Met", exact=True)).to_be_disabled()
    expect(first).to_contain_text("Answered by Validator. Only a validator can change this.")
    me.press("The whole phase does not apply")
    me.page.keyboard.type("We bought it.\n")
    me.sees("Validator has judged", "closed-to-the-owner")


def sign_it(me):
    me.follow("Sign the audit")
    me.page.get_by_label("Passed: ").check()
    me.sign_with("Sign")
    me.sees("so it cannot pass", "cannot-pass")
    me.page.get_by_label("Failed: ").check()
    me.sign_with("Sign")
    me.sees("Audited by Validator", "failed")


def test_a_rejection_is_the_validators_own_and_blocks(tmp_path, page, picture):
    tenure, me = Installation(tmp_path), Visitor(page, picture, tmp_path)
    tenure.python(PREPARE)
    with tenure.running():
        open_the_audit(me, tenure, "validator")
        find_nothing_met(me)
        open_the_audit(me, tenure, "owner")
        try_to_soften_it(me)
        open_the_audit(me, tenure, "validator")
        sign_it(me)
        me.tab("Audits")
        me.sees("Failed", "tab")
        me.sign_in(f"{tenure.address}/models/loan-default/v1/", "approver")
        me.sees("“Vendor model audit” failed: mend what it found")
        me.follow("Go live")
        me.sees("“Vendor model audit” failed. 0 of 10 questions were met", "gate")


def test_a_rejection_that_release_0_1_0_stored_blocks_and_its_sound_audit_still_passes(tmp_path):
    tenure = FULL.upgraded(tmp_path)
    assert "“CRISP-DM audit” counts as failed" in tenure.run("gate", "churn", 1, expect=1).stdout
    code = "from audits.models import Audit; print(*{str(each.verdict) for each in Audit.objects.all()}, sep='|')"
    assert {"Counts as failed", "Counts as passed"} <= set(tenure.python(code).split("|"))
