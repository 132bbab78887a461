"""An export that comes back says nothing new, but for what was typed in it."""

import io
from datetime import date
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from python_calamine import CalamineWorkbook

from fmea import rating
from fmea.controls.services import add_control
from fmea.exporting.files import file_of
from fmea.models import ActionClosure
from fmea.rows.services import add_failure_mode, change_failure_mode, close_action
from fmea.status.worksheets import worksheet_status
from fmea.worksheets.services import start_worksheet
from monitoring.services.checks import change_check
from registry.inventory import services as inventory
from tenure.errors import Refused
from tenure.spreadsheets import csv_bytes, xlsx_bytes
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Entry
from tests.support.governance import in_days
from tests.support.portfolio import start_monitoring
from tests.support.sheets import as_submitted, rows_of

KINDS = ["csv", "xlsx"]
# What release 0.1.0 exported as “Excel” of the rows that `fill` adds.
RELEASED = Path(__file__).parent / "stored"


def edited(worksheet, kind, changes):
    """The export, with other text in the first row under some headers."""
    if kind == "csv":
        rows = rows_of(file_of(worksheet, kind))
    else:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file_of(worksheet, kind)))
        headers, *lines = book.get_sheet_by_index(0, load_merged_cells=False).to_python()[3:]
        rows = [dict(zip(headers, line, strict=True)) for line in lines]
    assert changes.keys() <= rows[0].keys()
    rows[0] |= changes
    write = csv_bytes if kind == "csv" else xlsx_bytes
    return write(list(rows[0]), [list(row.values()) for row in rows]), f"fmea.{kind}"


def fill(cast, version, method):
    """With each kind of owner, action and control that a worksheet gathers over time."""
    worksheet = start_worksheet(cast.owner, version, {"method": method})
    ratings = dict.fromkeys(rating.METHODS[method].fields, 4)
    lowered = {f"new_{rating.METHODS[method].fields[-1]}": 1}
    rows = [
        add_failure_mode(cast.owner, worksheet, ratings | values)
        for values in (
            {"failure_mode": "Dropped", "action": "Add a rule", "action_owner": cast.viewer, **lowered},
            {"failure_mode": "Done", "action": "Retrain", "action_owner_name": "Sister Jones", **lowered},
            {"failure_mode": "Nobody’s", "action": "Ask", "action_due_on": in_days(-3), "notes": " a\r\nb\x0b "},
            {"failure_mode": "A leaver’s", "action": "Ask", "action_owner": cast.teammate, "action_taken": "Asked"},
            {"failure_mode": "No action", "priority_justification": "It is rare.", **lowered},
        )
    ]
    close_action(cast.owner, rows[0], {"outcome": "dropped", "note": "Too dear."})
    close_action(cast.owner, rows[1], {"note": "Retrained."})
    [check] = start_monitoring(version, "calibration")
    add_control(cast.owner, {"failure_mode": rows[0], "by_check": check, "reaction": "Stop"})
    manual = {"watched": "By eye", "owner": cast.teammate, "reaction": "Tell\r\nall"}
    add_control(cast.owner, {"failure_mode": rows[0], **manual})
    change_check(cast.owner, check, {"enabled": False})
    with writing(SYSTEM, "view") as write:
        write.change(cast.teammate, {"is_active": False})
    return worksheet


@pytest.mark.parametrize("kind", [*KINDS, "workbook"])
@pytest.mark.parametrize("method", rating.METHODS)
def test_an_export_imports_as_no_change_at_the_first_press(cast, version, browse, method, kind):
    worksheet = fill(cast, version, method)
    client = browse(cast.owner)
    exported = client.get(worksheet.url("export"), {"kind": kind})
    file = SimpleUploadedFile("fmea.csv" if kind == "csv" else "fmea.xlsx", exported.content)
    address = client.post(version.url("fmea:import"), {"file": file}).url
    page = client.get(address)
    preview = page.context["preview"]
    assert [(each.action, each.details, each.notes) for each in preview.outcomes] == [("unchanged", [], [])] * 5
    assert (preview.all_problems, preview.notes) == ([], [])

    entries = Entry.objects.count()
    assert "0 rows added, 0 changed and 5 unchanged" in client.post(address, as_submitted(page), follow=True).text
    assert Entry.objects.count() == entries


def test_the_first_press_imports_a_file_whose_columns_tenure_set_aside(cast, version, browse):
    client = browse(cast.owner)
    file = SimpleUploadedFile("f.csv", b"No.,Failure mode,Site,Status,S,O,D\n1,Drift,Leeds,Open,8,2,3\n")
    address = client.post(version.url("fmea:import"), {"file": file}).url
    assert "1 row added" in client.post(address, as_submitted(client.get(address)), follow=True).text


@pytest.mark.parametrize("kind", KINDS)
def test_actions_keep_their_state_in_another_model_and_nobody_is_credited(cast, version, load, kind):
    exported = file_of(fill(cast, version, "sod"), kind)
    other = inventory.register_model(cast.owner, {"name": "Other"}).leading
    dropped, done, *_ = worksheet_status(load(exported, f"f.{kind}", other)[0].worksheet).rows
    assert (dropped.action.state, dropped.action.taken, dropped.new_risk) == ("dropped", "Too dear.", None)
    assert (done.action.state, done.action.taken, done.new_risk.score) == ("done", "Retrained.", 16)
    assert ActionClosure.objects.last().closed_by is None
    load(exported, f"f.{kind}", other)
    assert load.plan.counts["unchanged"] == 5


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("csv", {"action": "Add a rule.", "action_state": "open"}), ("xlsx", {"Action": "Add a rule."})],
)
def test_a_dropped_action_that_is_edited_in_the_file_stays_dropped(cast, version, load, kind, changes):
    worksheet = fill(cast, version, "sod")
    row = load(*edited(worksheet, kind, changes))[0]
    assert load.plan.outcomes[0].details == ["Action"] and "stays dropped" in load.plan.outcomes[0].notes[0]
    standing = worksheet_status(worksheet).rows[0]
    assert (row.action, row.action_taken, standing.action.state, standing.new_risk) == (
        "Add a rule.",
        "",
        "dropped",
        None,
    )


@pytest.mark.parametrize(
    ("had_account", "kind", "changes", "expected"),
    [
        (True, "xlsx", {"Action owner": "Jo Bloggs"}, (None, "Jo Bloggs")),
        (True, "xlsx", {"Action owner": "Teammate"}, ("teammate", "")),
        (True, "xlsx", {"Action owner": ""}, (None, "")),
        (True, "csv", {"action_owner_name": "Jo Bloggs"}, (None, "Jo Bloggs")),
        (True, "csv", {"action_owner": "Jo Bloggs"}, (None, "Jo Bloggs")),
        (False, "xlsx", {"Action owner": "Teammate"}, ("teammate", "")),
        (False, "csv", {"action_owner": "teammate"}, ("teammate", "")),
        (False, "csv", {"action_owner": "Jo Bloggs"}, (None, "Jo Bloggs")),
    ],
)
def test_an_owner_typed_in_the_file_takes_the_old_ones_place(
    cast, worksheet, load, had_account, kind, changes, expected
):
    owner = {"action_owner": cast.viewer} if had_account else {"action_owner_name": "Sister Jones"}
    add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", "action": "Ask", **owner})
    [row] = load(*edited(worksheet, kind, changes))
    assert (row.action_owner and row.action_owner.username, row.action_owner_name) == expected


def test_a_file_cannot_put_another_action_in_the_place_of_a_closed_one(cast, version, load):
    worksheet = fill(cast, version, "sod")
    with pytest.raises(Refused):
        load(*edited(worksheet, "xlsx", {"Action": "Buy another model"}))
    assert "Start a new action" in load.plan.outcomes[0].problems[0]
    assert worksheet.rows()[0].action == "Add a rule"


@pytest.mark.parametrize("method", ["sod", "hazard"])
def test_what_the_first_release_added_to_its_workbook_is_not_imported(cast, version, load, method):
    exported = (RELEASED / f"0.1.0-{method}.xlsx").read_bytes()
    worksheet = fill(cast, version, method)
    change_failure_mode(cast.owner, worksheet.rows()[2], {"action_due_on": date(2026, 12, 30)})
    with writing(SYSTEM, "view") as write:
        write.change(cast.teammate, {"is_active": True})
    load(exported, "f.xlsx", ratings_as_written=True)
    assert [each.details for each in load.plan.outcomes] == [[]] * 5

    other = inventory.register_model(cast.owner, {"name": "Other"}).leading
    rows = load(exported, "f.xlsx", other, ratings_as_written=True)
    assert [row.action_owner_name for row in rows[:3]] == ["", "Sister Jones", ""]
    assert [row.new_risk is not None for row in rows] == [False, True, False, False, False]
    dropped, done, *_ = worksheet_status(rows[0].worksheet).rows
    assert (dropped.action.state, dropped.action.taken, done.action.state) == ("dropped", "Too dear. (Owner)", "done")
