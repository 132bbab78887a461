import pytest

from fmea.drills.services import request_drill
from fmea.exporting.pdf import worksheet_pdf
from fmea.models import FailureMode, Scale
from fmea.rows.services import add_failure_mode, change_failure_mode
from fmea.worksheets.services import change_worksheet
from tests.support.cast import PASSWORD, work
from tests.support.pdfs import text_of
from tests.support.portfolio import loans, send, start_monitoring


def test_a_row_goes_from_the_library_through_a_drill_and_a_justification_to_approval(cast, version, worksheet, browse):
    start_monitoring(version)
    send(version, loans("2024-10", 900), "test")
    client = browse(cast.owner)
    client.post(worksheet.url("pick"), {"keys": ["unit-change"]})
    client.post(worksheet.url("settings"), {"method": "sod", "batch_rows": 200})
    row = change_failure_mode(cast.owner, FailureMode.objects.get(), {"severity": 5, "occurrence": 2, "detection": 2})
    address = row.get_absolute_url()

    assert "Watch with “Data quality”" in client.get(worksheet.url("plan")).text
    client.post(f"{address}suggested-control/")
    fault = {"drill_fault": "unit_change", "drill_column": "region", "drill_size": 1.01}
    assert "region is none" in client.post(f"{address}fault/", fault).text
    client.post(f"{address}fault/", fault | {"drill_column": "income"})
    request_drill(cast.owner, row, trials=20)
    assert "1 of 1 still to drill" in client.get(worksheet.url("drills")).text
    work()
    assert "No check or limit that Tenure tried" in client.get(worksheet.url("drills")).text

    signed = {"text": "One per cent does no harm.", "password": PASSWORD}
    assert (
        "changed after you opened it" in client.post(f"{address}justify/detection/", signed | {"content": "Other"}).text
    )
    page = client.post(f"{address}justify/detection/", signed | {"content": "Rated 2, measured 10"}, follow=True)
    assert "Justified by Owner" in page.text
    approval = browse(cast.approver).get(worksheet.url("approve"))
    assert signed["text"] in approval.text and approval.context["obstacles"] == []


def test_an_administrator_rewords_a_scale_and_adds_to_the_library(cast, worksheet, browse):
    client = browse(cast.admin)
    client.post("/scales/hazard_severity/", {f"step_{at}": f"Level {at}" for at in range(1, 6)} | {"revision": 0})
    assert Scale.in_use()["hazard_severity"].described[0] == "Minor: Level 1"
    ours = {
        "title": "The bureau rescales",
        "topic": "Ours",
        "every_days": 92,
        "is_active": "on",
        "drill_fault": "shift",
    }
    client.post("/library/add/", ours)
    assert "The bureau rescales" in browse(cast.owner).get(worksheet.url("pick")).text


@pytest.mark.parametrize(
    ("method", "ratings", "words"),
    [
        (
            "hazard",
            {"hazard_severity": 5, "hazard_likelihood": 3, "new_hazard_likelihood": 1},
            "4 Unacceptable Catastrophic, medium likelihood",
        ),
        ("priority", {"overall_priority": 9, "new_overall_priority": 3}, "3 out of 10"),
    ],
)
def test_each_way_to_rate_prints_and_a_very_long_cell_is_not_cut(cast, worksheet, method, ratings, words):
    change_worksheet(cast.owner, worksheet, {"method": method})
    row = {"failure_mode": "Missed", "action": "Add an alert", "cause": "A cause\n" * 70 + "The last cause"}
    add_failure_mode(cast.owner, worksheet, row | ratings)
    worksheet.refresh_from_db()
    text = text_of(worksheet_pdf(worksheet))
    assert words in text and "The last cause" in text and "Nobody has approved it" in text
