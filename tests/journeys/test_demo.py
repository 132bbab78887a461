from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.installation import Api, Installation
from tests.support.pdfs import assert_archival_and_signed
from tests.support.servers import wait_until


def test_the_demo_shows_computed_results_and_new_weeks_keep_arriving(tmp_path, page, picture):
    began = datetime.now(UTC)
    with Installation(tmp_path, TENURE_DEMO_SECONDS="5").running("demo") as tenure:
        password = tenure.printed(r"(?<=Password: )\S+")
        page.goto(tenure.address)
        page.get_by_label("Username").fill("owner")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("link", name="Flight delay risk").first.click()
        expect(page.locator("main")).to_contain_text("Watched for: Example:")
        picture("flight-delay")

        api = Api(tenure, tenure.run("token", "owner").stdout.strip())
        stages = {model["key"]: model["stage"] for model in api.all("models/")}
        assert stages == {
            "flight-delay": "live",
            "biopsy-triage": "validation",
            "diabetes-progression": "development",
            "missed-connection": "proposed",
        }
        assert {person["username"] for person in api.all("people/")} == {"admin", "owner", "validator", "approver"}

        def judged_weeks():
            return api.get("runs/?model=flight-delay&kind=calibration")["count"]

        at_first = judged_weeks()
        wait_until(lambda: judged_weeks() > at_first, "another week")
        assert api.all("runs/?verdict=error") == []
        wait_until(lambda: api.all("assessments/?state=done"), "an assessment")
        assert api.all("assessments/?verdict=error") == []
        wait_until(
            lambda: any(
                each["report"]["rating"] >= 8 and each["report"]["remedy"] for each in api.all("drills/?state=done")
            ),
            "a control that is measured blind, with its remedy",
        )
        history = api.all("models/flight-delay/history/?page_size=500")
        assert min(datetime.fromisoformat(event["at"]) for event in history) > began
    tenure.run("verify", "--ledger")
    tenure.run("report", "flight-delay", "--out", "demo.pdf", "--framework", "eu-ai-act")
    assert_archival_and_signed(tmp_path / "demo.pdf")
