import pytest

from tenure.errors import Refused
from tenure_core.importing.sheet import read_sheet
from tenure_core.uploads import Upload
from tests.support.sheets import workbook_of

EXPECTED = ["name", "stage", "owner", "severity", "likelihood", "evidence"]


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    """Lines of cells as a workbook with its merges, or as the CSV file that Excel saves of it."""

    def sheet(*lines, merges=()):
        rows = [line.split(",") for line in lines]
        is_csv = request.param == "csv"
        (tmp_path / "file").write_bytes("\n".join(lines).encode() if is_csv else workbook_of(rows, merges))
        return read_sheet(Upload(tmp_path / "file", f"sheet.{request.param}"), EXPECTED)

    return sheet


def cells(sheet):
    return [list(row.cells.values()) for row in sheet.rows]


def test_a_row_below_a_cell_with_line_breaks_is_numbered_as_a_spreadsheet_shows_it(tmp_path):
    (tmp_path / "file").write_bytes(b'name,purpose\r\nA,"One\r\ntwo\nthree"\r\n\r\nB,Four\r\n')
    sheet = read_sheet(Upload(tmp_path / "file", "models.csv"), ["name"])
    assert [row.place for row in sheet.rows] == ["line 2", "row 4 (line 6)"]


def test_a_header_in_three_tiers_gives_each_column_one_name(read):
    sheet = read(
        ",Our log,,,,,",
        ",Name,Controls,,Risk,,Owner",
        ",,Design,,Severity,Likelihood,",
        ",,Text,Evidence,,,",
        ",Stale,Age shown,Test,Major,Low,Jo",
        merges=["B1:G1", "B2:B4", "C2:D2", "E2:F2", "G2:G4", "C3:D3", "E3:E4", "F3:F4"],
    )
    assert sheet.rows[0].cells == {
        "Name": "Stale",
        "Controls / Design / Text": "Age shown",
        "Controls / Design / Evidence": "Test",
        "Risk / Severity": "Major",
        "Risk / Likelihood": "Low",
        "Owner": "Jo",
    }
    assert [row.place[-1] for row in sheet.rows] == ["5"]


def test_labels_above_a_whole_header_are_its_upper_tier(read):
    sheet = read(
        ",Before,,After,", "Name,Severity,Likelihood,Severity,Likelihood", "A,4,2,3,1", merges=["B1:C1", "D1:E1"]
    )
    assert sheet.headers[::2] == ["Name", "Before / Likelihood", "After / Likelihood"]


@pytest.mark.parametrize(
    ("above", "merges"),
    [("Our models,,,", ["A1:B1"]), ("Team: Risk,,Day: Monday,", ["A1:B1", "C1:D1"]), ("Team,Risk,,", [])],
)
def test_a_title_is_no_tier(read, above, merges):
    sheet = read(above, "Name,Stage,Owner,Cost", "A,live,Jo,low", merges=merges)
    assert (sheet.headers, cells(sheet)) == (["Name", "Stage", "Owner", "Cost"], [["A", "live", "Jo", "low"]])


@pytest.mark.parametrize("lines", [("Name,Cost,", "A,low,ask"), ("Name,,Cost", "A,ask,"), ("Name,", "A,ask")])
def test_a_record_with_a_cell_under_no_name_is_neither_a_tier_nor_the_header(read, lines):
    sheet = read(*lines)
    [row] = sheet.rows
    assert (row.cells["Name"], [row.cells[header] for header in sheet.nameless]) == ("A", ["ask"])


def test_a_nameless_column_is_found_far_down(read):
    assert read("Name,Stage,", *["A,live,"] * 150, "B,live,ask").nameless == ["(column 3)"]


@pytest.mark.parametrize(
    ("lines", "side"),
    [
        (["Name,Stage,,Key,Means", "A,live,,L,Low", ",,,H,High"], ["Key", "Means"]),
        (["Name,Stage,,Stage,Means", "A,live,,L,Low", "B,live,,H,High", "C,live,,,"], ["Stage (2)", "Means"]),
        (["Key,,Name,Stage", "L,,A,live", "H,,,"], ["Key"]),
        (["Name,Stage,,Cost", "A,live,,", "B,live,,9"], []),
        (["Name,Stage,,Owner", "A,live,,Jo", "B,live,,Al", "C,live,,"], []),
    ],
)
def test_a_side_table_is_told_from_columns_that_are_only_spaced_out(read, lines, side):
    sheet = read(*lines)
    assert (sheet.side_table, sheet.nameless) == (side, [])


def test_the_header_again_at_the_top_of_a_page_is_no_record(read):
    assert cells(read(",Name,Stage", ",A,live", ",Name,Stage", ",B,live")) == [["A", "live"], ["B", "live"]]


def test_a_merged_cell_speaks_for_its_rows_and_a_merged_header_for_its_columns(tmp_path):
    rows = [["Name", "", "Owner", "Cost", ""], ["A", "", "Jo", 1, 2], ["B", "", "", 3, 4], [], ["C", "", "", 5, 6]]
    (tmp_path / "file").write_bytes(workbook_of(rows, ["A1:B1", "D1:E1", "C2:C4"]))
    sheet = read_sheet(Upload(tmp_path / "file", "a.xlsx"), EXPECTED)
    assert (sheet.headers, sheet.nameless) == (["Name", "Owner", "Cost", "Cost (column 5)"], [])
    assert cells(sheet) == [["A", "Jo", "1", "2"], ["B", "Jo", "3", "4"], ["C", "", "5", "6"]]


def test_a_line_with_more_cells_than_the_header_is_still_refused(tmp_path):
    (tmp_path / "file").write_text("name,stage\nA,live\nB, the second,live\n")
    with pytest.raises(Refused, match="line 3: the row has 3 cells"):
        read_sheet(Upload(tmp_path / "file", "a.csv"), EXPECTED)


def test_only_named_columns_count_towards_the_limit(read):
    assert read("Name,Stage" + "," * 300, "A,live" + "," * 300).headers == ["Name", "Stage"]
    with pytest.raises(Refused, match="has 201 columns"):
        read(",".join(f"C{at}" for at in range(201)), ",".join("1" * 201))
