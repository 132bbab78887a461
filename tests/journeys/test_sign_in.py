"""Getting in, in a browser: by invitation, with a second factor, by single sign-on, and as a regulator.

The `page` fixture fails the test if any page on the way breaks the content security policy.
"""

from playwright.sync_api import expect

from tests.support.accounts import code_for
from tests.support.cast import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.provider import oidc_provider
from tests.support.visitor import Visitor

PREPARE = f"""
from registry.inventory import services as inventory
from tenure_core import services
admin = services.set_up("Test bank", dict(username="admin", name="Admin"), "{PASSWORD}", alone=False)
for name in ("Loan default", "Pricing"):
    inventory.register_model(admin, dict(name=name), stage="validation")
"""


def invite_a_regulator(me):
    me.follow("People")
    me.follow("Invite a regulator")
    expect(me.page.get_by_label("Team")).to_be_hidden()
    me.fill(username="inspector", full_name="Inspector")
    me.page.get_by_label("Loan default").check()
    me.picture("invite")
    me.press("Invite")
    me.sees("pass it on privately", "link")
    return me.page.inner_text(".t-secret")


def make_a_token(me, tenure):
    me.page.goto(f"{tenure.address}/tokens/")
    me.fill(name="Nightly scoring")
    me.page.get_by_label("Model").select_option("loan-default")
    me.picture("new-token")
    me.press("Create the token")
    assert Api(tenure, me.page.inner_text(".t-secret")).get("models/loan-default/")["name"] == "Loan default"
    me.picture("token")


def add_a_group_rule(me):
    me.follow("Signing in")
    me.follow("Group rules")
    me.follow("Add a group rule")
    me.fill(group="risk-committee")
    me.page.get_by_label("Role").select_option("approver")
    me.press("Save")
    me.sees("risk-committee")


def require_a_second_factor(me):
    me.follow("Signing in")
    me.page.get_by_label("Require a second factor").check()
    me.picture("policy")
    me.press("Save")
    return set_up_a_second_factor(me)


def set_up_a_second_factor(me):
    me.sees("requires a second factor", "second-factor")
    # The next step's code stays good for over a minute, however slow the machine is.
    me.fill(code=code_for(me.page.inner_text(".t-secret"), 1), your_password=PASSWORD)
    me.press("Turn it on")
    me.sees("Your recovery codes", "recovery-codes")
    codes = me.page.locator(".t-codes code").all_inner_texts()
    me.follow("I have kept them")
    return codes


def give_password(me, username):
    me.fill(username=username, password=PASSWORD)
    me.press("Sign in")


def read_as_the_regulator(me, link):
    me.page.context.clear_cookies()
    me.page.goto(link)
    me.fill(password=PASSWORD, password_again=PASSWORD)
    me.press("Save the password")
    me.sees("Your password is saved", "sign-in")
    give_password(me, "inspector")
    set_up_a_second_factor(me)
    me.follow("Models")
    me.sees("Read-only until", "regulators-list")
    assert "Pricing" not in me.page.content()
    me.follow("Loan default")
    for tab in me.page.locator(".t-tabs a").all_inner_texts():
        me.tab(tab)
        expect(me.page.locator(".t-tabs [aria-current]")).to_have_text(tab)
    me.tab("Overview")
    me.picture("regulators-model")


def sign_by_single_sign_on(me, tenure):
    def log_in_at_the_provider():
        me.page.locator("input[name=sub]:visible").fill("chair")
        me.page.get_by_role("button", name="Authorize", exact=True).click()

    me.page.context.clear_cookies()
    me.page.goto(f"{tenure.address}/models/loan-default/v1/review/")
    me.follow("Continue with Staff login")
    log_in_at_the_provider()
    me.page.locator("[name=outcome][value=carry_on]").check()
    me.page.locator("[name=problem][value=exists]").check()
    me.fill(reason="First line\nSecond “line”")
    me.sees("log in to Staff login again", "signing")
    me.page.locator("main form .t-primary").last.click()
    log_in_at_the_provider()
    me.sees("by Chair", "signed")
    me.sees("Second “line”")


def read_the_log(me, tenure, recovery_code):
    me.page.context.clear_cookies()
    me.page.emulate_media(color_scheme="dark")
    me.page.goto(tenure.address)
    give_password(me, "admin")
    me.sees("Enter your code", "code")
    me.fill(code=recovery_code)
    me.press("Sign in")
    me.follow("Access log")
    me.sees("Afresh by single sign-on", "log")
    me.follow("People")
    me.sees("Password and code", "people")
    me.page.locator("#result_list").get_by_role("link", name="Inspector").click()
    me.sees("loan-default until", "person")
    me.press("Reset the second factor")
    me.sees("signed out everywhere")


def runs_an_inline_script(browser, address):
    page = browser.new_page()
    page.goto(address)
    return page.evaluate("""() => {
        document.head.append(Object.assign(document.createElement("script"), {textContent: "window.ran = true"}));
        return window.ran === true;
    }""")


def test_people_get_in_by_invitation_second_factor_and_single_sign_on(tmp_path, page, picture):
    with oidc_provider() as provider:
        tenure, me = Installation(tmp_path, no_proxy="127.0.0.1"), Visitor(page, picture, tmp_path)
        told = provider.register(tenure.address) | {"name": "Staff login"}
        tenure.environment |= {f"TENURE_OIDC_{name.upper()}": value for name, value in told.items()}
        provider.has("chair", groups=["risk-committee"])
        tenure.python(PREPARE)
        with tenure.running():
            me.sign_in(f"{tenure.address}/", "admin")
            link = invite_a_regulator(me)
            make_a_token(me, tenure)
            add_a_group_rule(me)
            recovery_codes = require_a_second_factor(me)
            read_as_the_regulator(me, link)
            sign_by_single_sign_on(me, tenure)
            read_the_log(me, tenure, recovery_codes[0])
            assert not runs_an_inline_script(page.context.browser, tenure.address)
