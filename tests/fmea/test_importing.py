import io
from datetime import date

import pytest
import xlsxwriter
from django.core.files.uploadedfile import SimpleUploadedFile

from fmea.controls.services import add_control
from fmea.exporting.files import file_of
from fmea.models import FailureMode, Worksheet
from fmea.rows.services import add_failure_mode, change_failure_mode
from fmea.worksheets.services import approve_worksheet, start_worksheet
from monitoring.services.checks import change_check
from registry.inventory import services as inventory
from tenure.errors import Refused
from tests.support.cast import PASSWORD
from tests.support.portfolio import start_monitoring
from tests.support.sheets import rows_of


def test_the_cooling_fmea_imports_as_unrated_rows_with_its_merged_cells_filled_down(shared, load):
    content = (shared / "data/fmea/cooling_FMEA.xlsx").read_bytes()
    rows = load(content, "cooling.xlsx")
    assert len(rows) == 18 and not any(getattr(row, name) for row in rows for name in FailureMode.RATINGS)
    assert (rows[3].step, rows[3].failure_mode) == (
        "Temperature and humidity sensor: Measuring humidity",
        "Erroneous indication",
    )
    assert len(rows[0].effect.splitlines()) == 2
    assert rows[15].detection_control == rows[12].detection_control != ""
    assert rows[3].notes == rows[0].notes != "" and rows[11].notes == ""
    assert load(content, "cooling.xlsx") == rows and load.plan.counts["unchanged"] == 18


def test_the_ventilator_fmea_is_stopped_for_its_scales_and_imports_without_its_ratings(shared, load):
    content = (shared / "data/fmea/openventilator_FMEA.xlsx").read_bytes()
    with pytest.raises(Refused, match=r'(?s)"Severity" runs from 0 to 100.*Likeliness.*other way.*rating scales'):
        load(content, "ventilator.xlsx")
    assert not Worksheet.objects.exists()
    rows = load(content, "ventilator.xlsx", leave_out_ratings=True)
    assert len(rows) == 35 and not any(getattr(row, name) for row in rows for name in FailureMode.RATINGS)
    assert (rows[0].failure_mode, rows[0].effect) == ("Disconnected patient", "No air to patient")


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("method", ["sod", "priority", "hazard"])
def test_export_then_import_loses_nothing(cast, version, load, kind, method):
    [check] = start_monitoring(version, "calibration")
    change_check(cast.owner, check, {"parameters": {"ratio_limit": 1.1}})
    worksheet = start_worksheet(cast.owner, version, {"method": method, "batch_rows": 900})
    awkward = ["=SUM(A1)", "two\nlines", "N/A", "00012", 'a "quote"; ü', "'-1", "@home", "+44", "TRUE", "1e5"]
    texts = [each.name for each in FailureMode._meta.fields if each.get_internal_type() == "TextField"]
    full = dict(zip(texts, awkward * 2, strict=False)) | {
        name: 1 + at % 5 for at, name in enumerate(FailureMode.RATINGS)
    }
    full |= {"action_owner": cast.viewer, "action_due_on": date(2031, 4, 3), "library_key": "stuck-value"}
    full |= {"hazard_id": "007", "hazard_status": "transferred", "action_owner_name": ""}
    full |= dict(zip(FailureMode.DRILL, ("stuck_value", "income", "-1", 1e-05, 14), strict=True))
    assert full.keys() == set(FailureMode.CONTENT)
    row, *_ = (
        add_failure_mode(cast.owner, worksheet, each)
        for each in (full, *[{"failure_mode": "Twin", "action_owner_name": "Viewer"}] * 2)
    )
    add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "-Stop"})
    manual = {"watched": "By eye", "limit": "<3", "every_days": 7, "owner": cast.validator, "reaction": "Tell"}
    add_control(cast.owner, {"failure_mode": row, **manual})
    exported = file_of(worksheet, kind)

    rows = load(exported, f"fmea.{kind}", inventory.register_model(cast.owner, {"name": "Other"}).leading)
    assert [each.content for each in rows] == [each.content for each in worksheet.rows()]
    assert file_of(rows[0].worksheet, "csv") == file_of(worksheet, "csv")
    load(exported, f"fmea.{kind}")
    assert load.plan.counts == {"add": 0, "change": 0, "unchanged": 3}


def test_an_export_edited_in_a_spreadsheet_changes_its_rows_in_a_new_revision(cast, worksheet, load):
    add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", "severity": 4, "occurrence": 2, "detection": 3})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    exported = file_of(worksheet, "csv")
    assert [(row["rpn"], row["action_priority"]) for row in rows_of(exported)] == [("24", "L")]
    assert load(exported)[0].worksheet == worksheet

    line = exported.splitlines()[1]
    rows = load(exported.replace(b"Drift", b"Slow drift") + line.replace(b"Drift", b"A copy"))
    assert [(str(row), row.worksheet.number) for row in rows] == [("Slow drift", 2), ("A copy", 2)]


@pytest.mark.parametrize(
    "headers",
    [
        "Failure mode,S,O,D,RPN",
        "Potential Failure Mode(s),Sev,Probability,Detectability,R P N",
        "FAILURE MODE,Severity (S),Occurrence (1-10),Detection rating,Risk Priority Number",
    ],
)
def test_the_usual_headers_are_known_and_rpn_is_worked_out_afresh(load, headers):
    [row] = load(f"Our FMEA\n\n{headers}\nDrift,8 - High,6,3.0,100\n")
    assert (row.severity, row.occurrence, row.detection, row.rpn) == (8, 6, 3, 144)


def test_a_workbook_with_a_header_in_two_tiers_and_merged_causes_is_read_as_it_looks(cast, load):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for at, name in enumerate(["Failure mode", "Effect", "Sev", "Cause", "Occ", "Det", "Responsibility", "Due"], 1):
            sheet.merge_range(2, at, 3, at, name)
        sheet.merge_range(2, 9, 2, 11, "Action results")
        sheet.write_row(3, 9, ["Sev", "Occ", "Det"])
        for at, value in enumerate(["Drift", "Wrong prices", 8], 1):
            sheet.merge_range(4, at, 5, at, value)
        sheet.write_row(4, 4, ["Inflation", 6, 3, "teammate@example.org", "13/04/2031", 8, 2, 3])
        sheet.write_row(5, 4, ["A merger", 2, 7, "Jo Bloggs", "Q3"])
    first, second = load(file.getvalue(), "fmea.xlsx")
    assert (first.rpn, first.new_risk.score, first.action_owner, first.action_due_on) == (
        144,
        48,
        cast.teammate,
        date(2031, 4, 13),
    )
    assert (str(second), second.rpn, second.action_owner_name, second.notes) == (
        "Drift",
        112,
        "Jo Bloggs",
        "Target date: Q3",
    )


def test_blanks_left_by_merged_cells_are_filled_but_a_new_failure_mode_inherits_no_rating(load):
    rows = load("Step,Failure mode,Effect,S,Cause\nFeed,,,,\n,Stops,Unscored,8,Expiry\n,,,,Outage\n,Stalls,,,Cache\n")
    assert [(row.step, str(row), row.effect, row.severity) for row in rows] == [
        ("Feed", "Stops", "Unscored", 8),
        ("Feed", "Stops", "Unscored", 8),
        ("Feed", "Stalls", "", None),
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["A,High,2,3,"], 'line 2.*severity from 1 to 10 "High"'),
        (["A,7.5,2,3,"], "whole numbers"),
        (["A,3-4,2,3,"], "whole numbers"),
        ([f"Mode {at},5,2,3,30" for at in range(5)], "No rating is above 5"),
        (["A,8,2,9,32", "B,7,3,2,189"], "high detection to be good"),
    ],
)
def test_another_scale_is_never_taken_for_tenures(load, lines, cause):
    with pytest.raises(Refused, match=cause):
        load("\n".join(["Failure mode,S,O,D,RPN", *lines]))


@pytest.mark.parametrize(
    ("content", "method", "rating"),
    [
        (
            "Hazard,Consequence,Likelihood\nMissed sepsis,Major,Very low\n",
            "hazard",
            "Major, very low likelihood: risk 2",
        ),
        ("Hazard description,Severity,Likelihood\nMissed,4,2\n", "hazard", "Major, low likelihood: risk 3"),
        ("Failure mode,Priority\nDrift,9\n", "priority", "9 out of 10"),
    ],
)
def test_a_hazard_log_and_a_workshops_list_keep_their_own_way_to_rate(load, content, method, rating):
    [row] = load(content)
    assert (row.worksheet.method, row.risk.text) == (method, rating)


def test_a_hospitals_hazard_log_keeps_its_numbers_descriptions_owners_and_statuses(load):
    first, second = load(
        "Hazard number,Hazard name,Hazard description,Initial consequence,Initial likelihood,Initial risk,"
        "Additional controls,Residual consequence,Residual likelihood,Residual risk,Owners,Status\n"
        "H-01,False reassurance,A low score,Major,Medium,3,Restrict it,Major,Very low,1,Sister Jones,Transferred\n"
        "H-02,Outage,No score,Minor,Low,1,,,,1,Teammate,On hold\n"
    )
    assert (first.hazard_id, str(first), first.hazard_description, first.hazard_status) == (
        "H-01",
        "False reassurance",
        "A low score",
        "transferred",
    )
    assert (first.risk.score, first.new_risk.score, first.action_owner_name, first.notes) == (3, 2, "Sister Jones", "")
    assert load.plan.outcomes[0].notes == ["The file’s residual risk is 1, but its ratings give 2."]
    assert (str(second.action_owner), second.notes) == ("Teammate", "Status: On hold\nResidual risk: 1")


def test_the_page_previews_the_file_and_offers_to_leave_its_ratings_out(cast, version, browse):
    client, file = browse(cast.validator), SimpleUploadedFile("f.csv", b"Problem,Severity\nDrift,80\n")
    preview = client.post(version.url("fmea:import"), {"file": file}).url
    assert "never rescales" in client.get(preview).text
    assert browse(cast.outsider).get(preview).status_code == 404

    file.seek(0)
    preview, form = (
        browse(cast.validator).post(version.url("fmea:import"), {"file": file}).url,
        {"leave_out_ratings": "on"},
    )
    digest = client.post(preview, form).context["preview"].digest
    assert not Worksheet.objects.exists()
    assert "1 row added" in client.post(preview, form | {"import": digest}, follow=True).text


def test_the_api_imports_all_of_a_file_or_none(cast, version, api):
    def post(content):
        body = {"file": SimpleUploadedFile("f.csv", content), "version": "loan-default"}
        return api(cast.owner).post("/api/v1/worksheets/import/", body, format="multipart")

    refused = post(b"failure_mode,drill_fault\nDrift,shift\nLoss,gremlins\n")
    assert refused.status_code == 400 and "line 3" in refused.json()["detail"] and not Worksheet.objects.exists()
    assert post(b"failure_mode,drill_fault\nDrift,shift\n").json()["counts"]["add"] == 1


def test_importing_a_file_again_keeps_the_ratings_and_notes_typed_since(cast, load):
    content = "Failure mode,Effect,S,O,D,Ref\nStops,Unscored,,,,R1\n"
    [row] = load(content)
    change_failure_mode(cast.owner, row, {"severity": 9, "notes": f"{row.notes}\nThe workshop said so"})
    [row] = load(content)
    assert (row.severity, row.notes, load.plan.counts["unchanged"]) == (9, "Ref: R1\nThe workshop said so", 1)


def test_a_step_that_is_repeated_does_not_stop_the_filling(load):
    rows = load("Step,Failure mode,S,Cause\nFeed,Halts,8,Expiry\nFeed,,,Outage\n")
    assert [(str(row), row.severity) for row in rows] == [("Halts", 8)] * 2
