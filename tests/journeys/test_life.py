"""A team imports its inventory, and takes a model through a waived release, a retraining and its retirement."""

from playwright.sync_api import expect

from tests.journeys.audit_steps import export_the_dossier
from tests.support.cast import PASSWORD
from tests.support.installation import Api, Installation
from tests.support.pdfs import text_of
from tests.support.portfolio import ROLES, loans
from tests.support.servers import wait_until
from tests.support.visitor import Visitor

# The audit and the FMEA are filled in by hand in the journey round the loop.
PREPARE = f"""
from types import SimpleNamespace
from registry.inventory import services as inventory
from registry.dependencies import services as relations
from tenure_core import services
from tests.support import governance, portfolio

admin = services.set_up("Test bank", dict(username="admin", name="Admin"), "{PASSWORD}", alone=False)
cast = SimpleNamespace(**{{
    role: services.add_person(admin, dict(username=role, name=role.title()), "{PASSWORD}", role)
    for role in ("owner", "validator", "approver", "viewer")
}})
described = dict(name="Loan default", purpose="Prices personal loans.", problem="Mispricing")
model = inventory.register_model(cast.owner, described, stage="validation")
inventory.change_version(cast.owner, model.leading, dict(architecture="Logistic regression", training_data="2023"))
[check] = portfolio.start_monitoring(model.leading, "calibration")
governance.sign_audit(cast, model.leading)
governance.approve_fmea(cast, model.leading, check)
pricing = inventory.register_model(cast.owner, dict(name="Pricing"), stage="validation")
relations.add_dependency(cast.owner, pricing, dict(upstream=model))
governance.go_live(cast, pricing.leading, waiving=["agreement"])
print(services.issue_token(cast.owner, cast.owner))
"""


class Team(Visitor):
    def open(self, username, page, version=1):
        self.sign_in(f"{self.address}/models/loan-default/v{version}/{page}", username)

    def send(self, rows, route="datasets/", **fields):
        self.api.upload(route, "loans.csv", rows.to_csv(index=False).encode(), **fields)

    def gate(self, title):
        return self.page.get_by_role("row").filter(has=self.page.get_by_text(title, exact=True))


def import_the_inventory_and_rate_two(team, spreadsheet):
    team.sign_in(f"{team.address}/registry/predictivemodel/", "admin")
    team.follow("Import a spreadsheet")
    team.page.locator("[type=file]").set_input_files(spreadsheet)
    team.press("Continue")
    team.sees("First review of 45 models", "import")
    team.page.get_by_role("button", name="Import", exact=True).first.click()
    team.sees("107 models added")

    for row in (0, 1):
        team.page.locator("[name=_selected_action]").nth(row).check()
    team.page.locator("[name=action]").select_option(label="Rate the risk")
    team.page.locator("[name=index]").click()
    team.sees("Rate the risk of 2 models")
    for answer in ("Waste some time", "A few cases", "A person decides", "It is simple", "Within days"):
        team.page.get_by_label(answer).check()
    team.sees("These answers total 1, and give low risk.", "rate-two")
    team.press("Rate them")
    team.sees("Rated 2 models as low risk.")


def describe_it_and_agree_on_retraining(team):
    team.api.post("assessments/", version="loan-default/1")
    team.open("owner", "record/")
    team.follow("Rate the risk")
    for answer in ("Cause a material loss", "A product", "A person decides", "It is simple", "Within months"):
        team.page.get_by_label(answer).check()
    team.picture("tier")
    team.press("Save")
    team.sees("rated medium")
    team.follow("List a user")
    team.fill(name="Lending desk", email="desk@example.org")
    team.press("Save")
    team.follow("Add a dependency")
    team.fill(data_source="Credit bureau")
    team.press("Save")
    expect(team.page.locator(".t-graph .t-node")).to_have_count(3)
    team.picture("record")

    team.tab("Retraining")
    team.follow("Record an agreement")
    team.page.get_by_label("Calibration", exact=True).check()
    criteria = team.page.get_by_role("group", name="Acceptance criteria")
    criteria.get_by_label("Measure").first.select_option(label="AUC")
    criteria.get_by_label("At least").first.fill("0.7")
    team.page.get_by_label("Viewer").check()
    team.picture("agreement")
    team.press("Save")
    team.follow("Sign the agreement")
    team.sign_with("Sign")
    team.sees("Viewer has not signed")


def be_blocked_and_then_waive(team):
    team.open("approver", "release/")
    team.reloads_until("two gates are blocked")
    team.picture("blocked")
    expect(team.page.get_by_role("button", name="Sign it live")).to_have_count(0)

    team.open("viewer", "retraining/")
    team.follow("Sign the agreement")
    team.sign_with("Sign")
    team.sees("in force")

    team.open("approver", "release/")
    team.follow("Waive: Working monitoring")
    team.sign_with("Sign the waiver", "waiver", reason="There can be no shadow batch before launch.")
    expect(team.gate("Working monitoring")).to_contain_text("Waived by Approver")
    team.sign_with("Sign it live", "waived", reason="Fit for pricing.")
    team.sees("Meet the gate “Working monitoring”")


def retrain_when_the_trigger_fires(team):
    team.send(loans("2025-01", worse_by=1.5), version="loan-default/1")
    team.open("owner", "retraining/")
    team.reloads_until("the check “Calibration” failed")
    team.picture("triggered")
    team.open("approver", "")
    team.follow("Answer the finding")
    team.follow("Record a decision")
    team.page.get_by_label("Retrain:").check()
    team.sign_with("Sign the decision", "decision", reason="Defaults have risen.")
    team.sees("Answered")

    team.open("owner", "retraining/")
    team.follow("Add the retrained version")
    team.fill(training_data="2024")
    team.press("Add the version")
    team.sees("The version is added.")
    team.send(loans("2025-02", 2000), "datasets/reference/", version="loan-default/2", **ROLES)
    team.api.post("checks/", version="loan-default/2", kind="calibration")
    team.send(loans("2025-03"), version="loan-default/2")

    team.open("validator", "retraining/", 2)
    team.reloads_until("It can inherit")
    team.follow("Review the change")
    team.sign_with("Sign the change review", "change-review", conclusion="Only the data is newer.")
    expect(team.gate("Signed audit")).to_contain_text("Inherited from version 1")

    team.open("approver", "release/", 2)
    team.reloads_until("Sign it live")
    team.sign_with("Sign it live", "inherited", reason="It meets the agreement.")
    team.tab("Retraining")
    team.sees("Version 2 went live.", "retrained")


def review_it_and_retire_it(team):
    team.tab("Decisions")
    team.follow("Periodic review")
    team.page.get_by_label("No", exact=True).check()
    team.page.get_by_label("Retire:").check()
    team.sign_with("Sign the decision", "review", reason="The product is withdrawn.")
    team.fill(replacement="The rate card")
    team.press("Save")
    team.follow("Sign the retirement")
    team.sees("acknowledge each of them")
    team.follow("Back")
    team.follow("Edit")
    team.page.get_by_label("Pricing, owned by").check()
    team.press("Save")
    team.follow("Sign the retirement")
    team.sign_with("Sign")
    team.sees("Version 2 Retired", "retired")


def test_a_team_takes_a_model_through_its_life(tmp_path, page, picture, keep, smtp, shared, pytestconfig):
    tenure, team = (
        Installation(tmp_path, EMAIL_URL=smtp.url, PYTHONPATH=str(pytestconfig.rootpath)),
        Team(page, picture, tmp_path),
    )
    team.address, team.api = tenure.address, Api(tenure, tenure.python(PREPARE))
    with tenure.running():
        import_the_inventory_and_rate_two(team, shared / "data/inventory/us_2024_ai_inventory_sample_cp1252.csv")
        describe_it_and_agree_on_retraining(team)
        be_blocked_and_then_waive(team)
        retrain_when_the_trigger_fires(team)
        review_it_and_retire_it(team)
        wait_until(
            lambda: smtp.subjects("desk@example.org") == ["[Tenure] Loan default is being retired"], "the letter"
        )
        pdf = export_the_dossier(team)
        page.goto(f"{tenure.address}/models/pricing/")
        team.sees("Loan default (Retired)", "downstream")

    keep("life.pdf", lambda: pdf)
    for words in (
        "no shadow batch",
        "Agreed as user by Viewer",
        "Only the data is newer",
        "desk@example.org",
        "1 model not named here",
    ):
        assert words in text_of(pdf)
    tenure.run("verify", "--ledger")
