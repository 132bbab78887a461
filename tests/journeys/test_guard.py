"""The examples of docs/features/guard.md against a real installation, while people work in a browser."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tenure import Guard
from tests.support.cast import PASSWORD
from tests.support.installation import Installation
from tests.support.servers import wait_until
from tests.support.visitor import Visitor

EXAMPLES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/features/guard.md").read_text(), re.DOTALL
)
PEOPLE = f"""
from tenure_core import services
admin = services.set_up("Test clinic", dict(username="admin", name="Admin"), "{PASSWORD}", alone=False)
owner, approver = (
    services.add_person(admin, dict(username=role, name=role.title()), "{PASSWORD}", role)
    for role in ("owner", "approver")
)
print(services.issue_token(owner, owner))
"""
RELEASE = f"""
from datetime import date, timedelta
from registry.lifecycle.gates import gate_statuses
from registry.models import Version
from registry.lifecycle import services as lifecycle
from tenure_core import services
from tenure_core.models import User
version, approver = Version.objects.get(), User.objects.get(username="approver")
if version.stage != "validation":
    lifecycle.move_version(approver, version, "validation", "Ready")
for gate in gate_statuses(version):
    if gate.state == "blocked" and gate.key != "guard":
        terms = dict(reason="Not under test.", expires_on=date.today() + timedelta(9))
        lifecycle.waive_gate(approver, version, gate.key, terms, "{PASSWORD}")
lifecycle.move_version(approver, version, "live", "Ready", "{PASSWORD}")
owner = version.model.owner
print(services.issue_token(owner, owner, model=version.model.key, sends_only=True))
"""


def test_a_guard_is_fitted_adjusted_approved_followed_and_suspended(tmp_path, page, picture, monkeypatch):
    # Nothing here waits for the worker, so it is left idle.
    tenure, person, names = Installation(tmp_path, TENURE_TICK_SECONDS="3600"), Visitor(page, picture, tmp_path), {}
    first_served = next(place for place, code in enumerate(EXAMPLES) if "Guard.follow" in code)
    tab = f"{tenure.address}/models/diabetes-progression/v1/guard/"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TENURE_URL", tenure.address)
    monkeypatch.setenv("TENURE_TOKEN", tenure.python(PEOPLE))
    with tenure.running():
        for code in EXAMPLES[:first_served]:
            exec(code, names)

        person.sign_in(f"{tenure.address}/", "owner")
        page.goto(tab)
        person.sees("Supplied by the owner", "draft")
        person.follow("Adjust the limits")
        figures = page.locator("#trade strong")
        page.get_by_label("Limit on outliers", exact=True).select_option("2")
        expect(figures.first).not_to_have_text(figures.nth(1).inner_text())
        picture("limits")
        page.get_by_label("Limit on outliers", exact=True).select_option("4")
        page.get_by_label("Least valid value of age").fill("18")
        person.press("Save the draft")
        person.sees("18 to ")

        person.sign_in(f"{tenure.address}/", "approver")
        page.goto(tab)
        page.locator("main").get_by_role("link", name="Approve", exact=True).click()
        person.sign_with("Sign", "approve")
        person.sees("The guard is approved and in force.")

        monkeypatch.setenv("TENURE_TOKEN", tenure.python(RELEASE))
        for code in EXAMPLES[first_served:]:
            exec(code, names)
        names["guard"].close()
        guard, case = Guard.follow("diabetes-progression/1", every=0.2), names["case"] | {"bmi": 26}
        assert [guard.assess_one(case | {"age": age})["cause"] for age in (50, 17)] == ["", "invalid"]

        page.goto(tab)
        person.follow("Suspend")
        page.locator("[name=reason]").fill("Harm was reported.")
        page.locator("[name=fallback]").fill("The paper chart")
        person.press("Suspend now")
        reason = wait_until(lambda: guard.assess_one(case)["reason"], "news of the suspension")
        guard.close()
        assert reason == "No score: the model is suspended. Use this in its place: The paper chart"
        assert set(names["version"].assess(names["new"]).reason) == {reason}
    tenure.run("verify", "--ledger")
