"""An owner corrects January in a feed that has no times, and March goes on failing."""

from tests.support.installation import Installation
from tests.support.portfolio import loans
from tests.support.visitor import Visitor

PREPARE = """
from monitoring.services.datasets import add_data
from tests.support.cast import new_cast, new_model
from tests.support.portfolio import loans, send, start_monitoring, upload

cast = new_cast()
version = new_model(cast).leading
roles = {"target": "defaulted", "prediction": "risk", "id": "loan_id"}
reference = loans("2024-12", 2000).drop(columns="applied")
start_monitoring(version, "calibration", roles=roles, reference=reference, outcome_days=0)
for number, covers in enumerate(["January 2025", "2025-02", "March 2025"], 1):
    rows = loans(f"2025-0{number}", worse_by=2 * (number == 3)).drop(columns="applied")
    add_data(cast.owner, version, "batch", upload(rows, f"month-{number}.csv"), covers=covers)
send(version, loans("2025-09")[["loan_id", "defaulted"]], "outcomes", "outcomes.csv")
"""


def test_a_corrected_january_takes_its_place(tmp_path, page, picture):
    tenure, me = Installation(tmp_path), Visitor(page, picture, tmp_path)
    tenure.python(PREPARE)
    loans("2025-01", seed=1).drop(columns="applied").to_csv(again := tmp_path / "again.csv", index=False)
    with tenure.running():
        me.sign_in(f"{tenure.address}/models/loan-default/v1/data/", "owner")
        page.get_by_role("row", name="month-1.csv").get_by_role("link", name="Withdraw").click()
        me.fill(reason="The wrong export")
        me.press("Withdraw")
        me.sees("no batch has taken its place", "withdrawn")
        me.follow("Send its replacement")
        page.get_by_label("File", exact=True).set_input_files(again)
        picture("upload")
        me.press("Upload")
        me.sees("It takes the place of month-1.csv", "reply")
        me.reloads_until("none of its ids matches a case")
        # The month is back on this tab once it is judged again. The check's page lists its void result too.
        page.reload()
        me.reloads_until("January 2025")
        me.follow("Calibration")
        assert page.locator(".t-table tr").first.inner_text().split()[:2] == ["March", "2025"]
        me.follow("January 2025")
        me.sees("again.csv has no times", "result")
        page.goto(f"{tenure.address}/models/loan-default/v1/data/?find=.csv")
        me.sees("None of its ids matches a case", "files")
        me.follow("Correct the period of again.csv")
        me.sees("Period: January 2025", "period")
