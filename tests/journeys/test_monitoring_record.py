"""What the pages say of a guard's limits, a new threshold, changed columns and a void result."""

from playwright.sync_api import expect

from tenure import Client
from tests.journeys.test_guard import PEOPLE
from tests.support.installation import Installation
from tests.support.pdfs import pages_of
from tests.support.portfolio import ROLES, loans
from tests.support.visitor import Visitor


def test_the_pages_say_only_what_is_so(tmp_path, page, picture):
    tenure, person, reference = Installation(tmp_path), Visitor(page, picture, tmp_path), loans("2024-12", 2000)
    token, home = tenure.python(PEOPLE), f"{tenure.address}/models/loans/v1"

    def approve(*words):
        person.sign_in(f"{tenure.address}/", "approver")
        page.goto(f"{tenure.address}/guards/{client.get('guards')['results'][0]['id']}/approve/")
        for each in words:
            person.sees(each)
        person.sign_with("Sign", "approve")
        person.sees("The guard is approved and in force.")
        expect(page.locator("main .t-note.t-bad")).to_have_count(0)
        person.sign_in(f"{tenure.address}/", "owner")

    with tenure.running():
        client = Client(tenure.address, token)
        version = client.register("Loans", reference, threshold=0.3, outcome_days=0, **ROLES)
        version.send(loans("2025-01"))
        version.wait()

        person.sign_in(f"{tenure.address}/", "owner")
        page.goto(f"{home}/guard/")
        person.follow("Fit a guard")
        person.press("Fit the guard")
        person.follow("Adjust the limits")
        page.get_by_label("Least valid value of income").fill("-1.25")
        page.get_by_label("Most valid value of income").fill("1.5")
        page.keyboard.press("Tab")
        share = f"{reference.income.between(-1.25, 1.5).mean():.1%}"
        expect(page.locator("#trade strong").first).to_have_text(f"{share} answered")
        picture("limits")
        person.press("Save the draft")
        approve(f"It answers {share} of validation cases", "income: -1.25 to 1.5")

        page.goto(f"{home}/data/")
        page.locator("main").get_by_role("link", name="Edit", exact=True).click()
        person.fill(decision_threshold="0.4")
        person.press("Save")
        person.tab("Guard")
        person.sees("has changed in its threshold", "advice")
        person.follow("Fit it again")
        person.fill(reason="The threshold moved.")
        person.press("Fit the guard")
        approve("0.4, on the model’s own prediction", "income: -1.25 to 1.5")

        run = client.get("runs", kind="calibration", state="current")["results"][0]["id"]
        [feed] = client.each("feeds")
        for column in feed["layout"]["columns"]:
            column["role"] = "group" if column["name"] == "region" else column["role"]
        client.post(f"feeds/{feed['id']}/columns", layout=feed["layout"], reason="To judge by region.")
        page.goto(f"{home}/data/")
        person.sees("Column “region”: Input, category → Input and subgroup, category", "data")
        page.goto(f"{tenure.address}/runs/{run}/")
        person.sees("This result is void. The columns were changed")
        pages = pages_of(person.download(lambda: person.follow("Download the PDF")))
        assert pages and all("VOID" in each for each in pages)
        fetched = client.download(f"runs/{run}/pdf", tmp_path)
        assert all("VOID" in each for each in pages_of(fetched.read_bytes()))
    tenure.run("verify", "--ledger")
