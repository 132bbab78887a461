import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables import limits, propose_schema, read_table
from tenure.tables.formats import text

CLEAN = "town,income,age\nZürich,1234.5,41\nMálaga,,7\nNA,88.25,63\n"
CELLS = {"town": ["Zürich", "Málaga", "NA"], "income": [1234.5, None, 88.25], "age": [41, 7, 63]}
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AS = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "split accents": CLEAN.replace("ü", "u\u0308"),
    "no last newline": CLEAN.rstrip(),
    "title": f"Loans, March\nExported:,2026-03-02\n\n{CLEAN}",
    "padded title": f"Loans,,\n,,\n{CLEAN}",
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"town", "income", "age"\n"Zürich", "1,234.5", "41"\n"Málaga", "", "7"\n"NA", "88.25", "63"\n',
    "semicolons": "town;income;age\nZürich;1.234,5;41\nMálaga;;7\nNA;88,25;63\n",
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "rows end in a comma": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header ends in a comma": f"{HEADER},\n{BODY}",
    "row numbers": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    "repeated header": CLEAN.replace("NA,", f"{HEADER}\nNA,"),
    "totals": CLEAN + "Total,1322.75,111\n",
    "footnote": CLEAN + "\nExported by the loan service\n",
}


@pytest.fixture
def schema(saved):
    return propose_schema(saved(CLEAN, "reference.csv"))


@pytest.mark.parametrize("habit", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_table_as_the_clean_one(habit, saved, schema, cells):
    path = saved(SAVED_AS[habit])
    table = read_table(path, schema)
    assert (cells(table), table.extra) == (CELLS, [])
    assert propose_schema(path).columns == schema.columns


def test_headers_match_whatever_their_padding_case_and_order(saved, schema, cells):
    table = read_table(saved(" AGE ,Note,Town\xa0\n41,hi,Bern\n"), schema)
    assert (cells(table), table.extra, table.has("income")) == ({"town": ["Bern"], "age": [41]}, ["Note"], False)


def test_a_non_breaking_space_makes_no_new_level(read):
    assert read("town,age\nNew York,1\nNew\xa0York,2\n").levels("town").labels == ["New York"]


def test_a_town_called_total_is_kept_where_it_recurs(read):
    assert read("town,age\nTotal,1\nBern,2\nTotal,3\n").rows == 3


def test_in_a_file_of_one_column_a_quoted_empty_cell_is_missing(read, cells):
    assert cells(read('x\n1\n""\n\n3\n')) == {"x": [1, None, 3]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "Bern,1,234,5\n", r"batch\.csv, line 5: the row has 4 cells, but the header has 3"),
        (CLEAN + "Bern,1,234,\n", "line 5: the row has 4 cells"),
        (f'Title\n\n{HEADER}\n"two\nlines",1,2\n\nBern,1,2,3\n', "line 7: the row has 4 cells"),
        (CLEAN + "Bern,1", "line 5: the row has 2 cells"),
        (CLEAN + "New Yo", "line 5: the row has 1 cell"),
        (CLEAN + "\nPage 1 of 2\nBern,1,2\n", "line 6: the row has 1 cell"),
        (f'{HEADER}\nBern,1,"2\nThun,3,4\nChur,5,6\n', "line 2: a quotation mark opens a cell"),
        (f'{HEADER}\n"Bern,1,2\n"Thun,3,4\n', "line 2: a quotation mark opens a cell"),
        (f"{HEADER},\nBern,1,2,\nThun,1,234,5\nChur,1,2,\n", 'line 3: "5" is in column 4, which has no name'),
        ("age\n1,5\n2,5\n", "line 2: the row has 2 cells, but the header has 1"),
        ("age,town,age\n1,Bern,2\n", '2 columns named "age"'),
        ("Age,AGE\n1,2\n", "two columns that could be age"),
        ("Bern,1.5,2\nThun,2.5,3\n", "starts with values"),
        ("height,weight\n1,2\n", "has none of this model's columns"),
        (HEADER, "has no rows"),
        ("\n \n", "has no rows"),
        ("", "is empty"),
        (CLEAN + "Be\0rn,1,2\n", "line 5: a zero byte"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "cannot be read as text"),
    ],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(content, cause, saved, schema):
    with pytest.raises(Refused, match=cause):
        read_table(saved(content), schema)


@pytest.mark.parametrize("block", [40, 70, 10_000])
def test_line_numbers_hold_across_blocks_blank_rows_and_line_breaks(block, saved, schema, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    content = CLEAN + "Bern,1,2\n\n" * 10 + '"a\nb\nc",1,2\n' * 5 + "Bern,lots,2\n"
    with pytest.raises(Refused, match='line 40, column income: "lots" is not a number'):
        read_table(saved(content), schema, strict=True)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.text('ab,;" \n', max_size=6).map(lambda middle: f"<{middle}>"), min_size=1, max_size=8))
def test_whatever_the_standard_writer_saves_is_read_back(tmp_path_factory, notes):
    written = io.StringIO()
    csv.writer(written).writerows([("n", "note"), *enumerate(notes)])
    path = tmp_path_factory.getbasetemp() / "notes.csv"
    path.write_bytes(written.getvalue().encode())
    schema = Schema(columns=(Column(name="n", kind="number"), Column(name="note", kind="text")))
    levels = read_table(path, schema).levels("note")
    assert [levels.labels[code] for code in levels.codes] == notes


@pytest.mark.parametrize("town", ["Zürich", "São João", "€5 café", "Œuvre – “x”", "Ærø", "É", "x€x"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_single_accented_name_far_down_the_file_survives(town, encoding, read):
    content = "town,age\n" + "Bern,41\n" * 3_000 + f"{town},7\n"
    assert set(read(content.encode(encoding)).levels("town").labels) == {"Bern", town}


def test_a_file_too_large_to_guess_at_must_be_utf_8(saved, schema, monkeypatch):
    monkeypatch.setattr(limits, "MAX_GUESSED_ENCODING_BYTES", 10)
    assert read_table(saved(CLEAN.encode("utf-8-sig")), schema).has("town")
    with pytest.raises(Refused, match="Save it as UTF-8"):
        read_table(saved(CLEAN.encode("cp1252")), schema)


def test_an_endless_line_is_refused(saved, schema):
    with pytest.raises(Refused, match="line 2: the line is longer than the limit of 4 MB"):
        read_table(saved(f"{HEADER}\n" + "x" * 9_000_000), schema)
