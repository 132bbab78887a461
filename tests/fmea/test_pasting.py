import io

import pytest
from python_calamine import CalamineWorkbook

from fmea.exporting.files import file_of
from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import start_worksheet


@pytest.fixture
def read(cast, api):
    def answer(worksheet, *lines):
        cells = [line.split("|") if isinstance(line, str) else line for line in lines]
        return api(cast.owner).post(f"/api/v1/worksheets/{worksheet.pk}/read-pasted/", {"cells": cells}).json()

    return answer


def test_cells_under_the_usual_headers_are_read_as_an_import_reads_them(worksheet, read, load):
    lines = [
        "Process step|Potential Failure Mode|Sev|Potential Cause(s)|Occ|Det|RPN|Responsibility|Site|Sev",
        "Feed|Stops|8 - High|Expiry|2|3|48|teammate@example.org|Leeds|7",
        "|||Outage|4|3|96|Jo Bloggs||",
    ]
    pasted = read(worksheet, "Our FMEA", *lines)["rows"]
    assert not worksheet.rows().exists()
    for cells, row in zip(pasted, load("\n".join(lines).replace("|", ",")), strict=True):
        owner = row.action_owner.username if row.action_owner else row.action_owner_name
        values = row.content | {"action_owner": owner}
        assert {name: text for name, text in cells.items() if text} == {
            name: str(value) for name, value in values.items() if value and name != "action_owner_name"
        }


@pytest.mark.parametrize(
    "first",
    ["Drift|Wrong prices|8", "Process|Sensor fails|Unscored|Preventive maintenance", "Process|Failure|7", "Stops", "|"],
)
def test_a_row_of_data_is_not_taken_for_a_header(worksheet, read, first):
    assert read(worksheet, first, "Outage|Unscored")["has_header"] is False


def test_what_cannot_be_read_is_left_for_the_grid_to_ask_about(worksheet, read):
    answer = read(worksheet, "S|Target date|Drill: fault", "High|03/04/2031|shift", "", "3")
    assert [(row["severity"], row["action_due_on"]) for row in answer["rows"]] == [
        ("High", "03/04/2031"),
        ("", ""),
        ("3", ""),
    ]
    assert answer["left_out"] == ["Drill: fault"]


def test_the_exported_workbook_can_be_pasted_whole(cast, version, read):
    log = start_worksheet(cast.owner, version, {"method": "hazard"})
    hazard = {"failure_mode": "Missed", "hazard_severity": 4, "hazard_likelihood": 2, "action_owner_name": "Jo"}
    add_failure_mode(cast.owner, log, hazard)
    lines = (
        CalamineWorkbook.from_filelike(io.BytesIO(file_of(log, "xlsx")))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    [row] = read(log, *([str(cell) for cell in line] for line in lines))["rows"]
    assert {name: text for name, text in row.items() if text} == {
        "failure_mode": "Missed",
        "hazard_severity": "4",
        "hazard_likelihood": "2",
        "action_owner": "Jo",
    }
