import os
import zipfile
from contextlib import nullcontext
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tenure.client.rows import as_file, frame_of
from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables import limits, preview, propose_schema, read_table
from tenure.tables.unwatched import cannot_watch

FRAME = pd.DataFrame(
    {
        "id": ["00012", "13", "14"],
        "at": pd.to_datetime(["2026-03-02 09:30", "2026-03-03 00:00", "2026-07-01 12:00"]),
        "region": ["NA", "None", None],
        "grade": [1, None, 2],
        "member": [True, False, True],
        "income": [0.1, None, 1e21],
        "y": [1, 0, None],
    }
)
ROLES = {"id": "id", "time": "at", "target": "y", "categorical": ["grade"], "zone": "Europe/London"}
CELLS = {
    "id": ["00012", "13", "14"],
    "at": ["2026-03-02 09:30:00", "2026-03-03", "2026-07-01 11:00:00"],
    "region": ["NA", "None", None],
    "grade": ["1", None, "2"],
    "member": ["true", "false", "true"],
    "income": [0.1, None, 1e21],
    "y": ["1", "0", None],
}
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path),
    "tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "parquet": lambda path: FRAME.set_axis([7, 3, 5]).to_parquet(path),
    "xlsx": lambda path: FRAME.to_excel(path, index=False, engine="xlsxwriter"),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda path: FRAME.to_json(path, orient="records", date_format="iso", indent=2),
    "feather": lambda path: FRAME.to_feather(path),
    "arrows": lambda path: pl.from_pandas(FRAME).write_ipc_stream(path),
    "orc": lambda path: FRAME.to_orc(path),
    "parquet.gzip": lambda path: FRAME.to_parquet(path, compression="gzip"),
    "c000": lambda path: FRAME.to_parquet(path),
    **dict.fromkeys(("csv.gz", "csv.bz2", "csv.xz", "csv.zip"), lambda path: FRAME.to_csv(path)),
    "csv.zst": lambda path: path.write_bytes(pa.compress(FRAME.to_csv().encode(), "zstd")),
    "csv.lz4": lambda path: path.write_bytes(pa.compress(FRAME.to_csv().encode(), "lz4")),
}


@pytest.fixture
def workbook(tmp_path):
    def write(corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows, corner[0]):
                    sheet.write_row(number, corner[1], row)
        return tmp_path / "book.xlsx"

    return write


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_schema_and_table_as_the_dataframe(suffix, tmp_path, cells):
    WRITERS[suffix](tmp_path / f"data.{suffix}")
    upload, name = (tmp_path / f"data.{suffix}").rename(tmp_path / "upload"), f"March.{suffix.upper()}"
    schema = propose_schema(FRAME, **ROLES)
    table = read_table(upload, schema, name=name, strict=True)
    assert propose_schema(upload, name=name, **ROLES) == schema
    upload.unlink()
    assert cells(table) == cells(read_table(FRAME, schema)) == CELLS
    assert table.extra == []


def test_the_rarer_column_types_are_read(tmp_path, cells):
    columns = {
        "money": pa.array([Decimal("0.10"), None]),
        "day": pa.array([date(2026, 3, 2), None]),
        "zoned": pa.array([0, None], pa.timestamp("ns", "Asia/Tokyo")),
        "small": pa.array([1.5, None], pa.float16()),
        "bytes": pa.array([b"abc", None]),
        "list": pa.array([[1, 2], None]),
        "nothing": pa.nulls(2),
        "wait": pa.array([90, None], pa.duration("s")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", preview(tmp_path / "a.parquet").schema)
    assert [values[0] for values in cells(table).values()] == [
        0.1,
        "2026-03-02",
        "1970-01-01",
        1.5,
        "abc",
        "[1, 2]",
        None,
        90,
    ]


def test_a_dataframe_may_have_a_named_index_periods_mixed_objects_and_numbered_columns(cells):
    frame = pd.DataFrame(
        {0: [1, "a", None], 1: pd.Categorical([3, 1, 3])}, pd.period_range("2009-03", periods=3, freq="M")
    )
    frame = frame.rename_axis("month")
    assert cells(read_table(frame, propose_schema(frame, time="month"))) == {
        "month": ["2009-03-01", "2009-04-01", "2009-05-01"],
        "0": ["1", "a", None],
        "1": ["3", "1", "3"],
    }


def test_bands_cut_by_pandas_keep_their_labels(cells):
    frame = pd.DataFrame({"": pd.cut([5, 15, 99], [0, 10, 20])})
    assert cells(read_table(frame, propose_schema(frame))) == {"column 1": ["(0, 10]", "(10, 20]", None]}


def test_editing_a_dataframe_later_does_not_change_its_table():
    frame = pd.DataFrame({"x": [1.0, 2.0]})
    table = read_table(frame, propose_schema(frame))
    frame.loc[0, "x"] = 9
    assert table.numbers("x").tolist() == [1, 2]


def test_a_long_id_is_the_same_as_integer_float_and_text(saved):
    frames = [pd.DataFrame({"id": [value]}) for value in (10**15, 1e15, "1000000000000000")]
    schema = propose_schema(frames[0], id="id")
    sources = [*frames, saved('{"id": 1000000000000000}', "a.jsonl")]
    assert {read_table(source, schema).levels("id").labels[0] for source in sources} == {"1000000000000000"}


def test_the_table_is_found_among_sheets_and_below_a_title(workbook, cells):
    rows = [["Loans"], [], ["day", "x"], [datetime(2026, 3, 2), 1], [], ["2026-03-03", "2"]]  # noqa: DTZ001
    path = workbook((2, 1), Notes=[["Read me"]], Empty=[], Data=rows)
    assert cells(read_table(path, propose_schema(path))) == {"day": ["2026-03-02", "2026-03-03"], "x": [1, 2]}


def test_numbers_stored_as_text_follow_the_sheets_notation_and_true_numbers_do_not(workbook, cells):
    path = workbook(Data=[["balance", "rate", "weight"], ["22.832", "0,5", 1.234]])
    assert cells(read_table(path, propose_schema(path))) == {"balance": [22_832], "rate": [0.5], "weight": [1.234]}


def test_a_bad_cell_in_a_workbook_is_named_by_sheet_and_row(workbook):
    path = workbook((2, 1), Notes=[["Read me"]], Data=[["x", "p"], [1, 0.5], [], [2, "high"]])
    with pytest.raises(Refused, match=r'book\.xlsx, sheet Data, row 6, column p: "high" is not a number'):
        read_table(path, propose_schema(pd.DataFrame({"x": [1], "p": [0.5]}), prediction="p"))


def test_two_sheets_of_the_same_columns_are_refused_so_that_neither_is_lost(workbook):
    with pytest.raises(Refused, match='same columns on the sheets "March", "April"'):
        preview(workbook(March=[["x"], [1]], April=[["x"], [2]]))


def test_a_stray_cell_in_a_far_corner_is_refused_before_memory_is_set_aside(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("CV400000", 1)
    with pytest.raises(Refused, match="spans at least 40,000,000 cells"):
        preview(tmp_path / "a.xlsx")


def test_a_workbook_whose_zip_headers_disagree_about_a_time_is_read(workbook):
    path = workbook(Data=[["x"], [1], [2]])
    content = path.read_bytes()
    # The time in the first part's own header, which the zip's directory gives again.
    path.write_bytes(content[:10] + b"\x21\x43" + content[12:])
    assert read_table(path, propose_schema(path)).rows == 2


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_json_is_read_in_each_shape_that_pandas_gives_it(orient, saved, cells):
    path = saved(FRAME.to_json(orient=orient, date_format="iso"), "a.json")
    assert cells(read_table(path, propose_schema(FRAME, **ROLES))) == CELLS


@pytest.mark.parametrize(
    "content",
    ['{"a": 1}\n{"a": 2}', '\ufeff[{"a": 1}, {"a": 2}]', '{"a": [1, 2]}', '{"n": 2, "results": [{"a": 1}, {"a": 2}]}'],
)
def test_other_json_is_read_too(content, read, cells):
    assert cells(read(content, "a.json")) == {"a": [1, 2]}


def test_a_list_of_rows_is_read_though_it_is_named_as_lines(read, cells):
    assert cells(read('[{"a": 1},\n{"a": 2}]', "a.jsonl")) == {"a": [1, 2]}


NESTED = [
    {"features": {"income": 10.5, "home": {"region": "North"}, "tags": ["a"]}, "p": 0.1},
    {"features": None, "p": 0.2},
    {"features": {"income": 30.5, "home": None, "tags": ["b"]}, "p": 0.3},
]


@pytest.fixture(params=["jsonl", "json", "parquet", "orc", "feather", "pandas", "polars", "arrow"])
def nested(request, tmp_path):
    table = pa.Table.from_pylist(NESTED)
    frames = {"pandas": pd.DataFrame(NESTED), "polars": pl.from_arrow(table), "arrow": table}
    path = tmp_path / f"a.{request.param}"
    if request.param == "parquet":
        pq.write_table(table, path, row_group_size=2)
    elif request.param in ("orc", "feather"):
        getattr(table.to_pandas(types_mapper=pd.ArrowDtype), f"to_{request.param}")(path)
    else:
        frames["pandas"].to_json(path, orient="records", lines=request.param == "jsonl")
    return frames.get(request.param, path)


def test_nested_fields_are_columns(nested, cells):
    read = cells(read_table(nested, propose_schema(nested)))
    assert list(read) == ["features.income", "features.home.region", "features.tags", "p"]
    assert read["features.income"] == [10.5, None, 30.5]
    assert read["features.home.region"] == ["North", None, None]


def test_a_nested_frame_is_sent_with_the_same_columns(cells):
    frame = pl.DataFrame(NESTED)
    schema = propose_schema(frame)
    with as_file(frame, "batch") as path:
        assert cells(read_table(path, schema)) == cells(read_table(frame, schema))


def test_a_databases_interval_is_a_length_of_time(cells):
    table = pa.table({"wait": pa.array([(0, 2, 10**9), None], pa.month_day_nano_interval())})
    assert cells(read_table(table, propose_schema(table))) == {"wait": [2 * 86_400 + 1, None]}


def test_a_nested_field_that_the_schema_names_stays_whole(nested):
    table = read_table(nested, Schema(columns=(Column(name="features", kind="text"),)))
    assert (table.extra, table.levels("features").distinct) == (["p"], 2)


def test_an_object_with_keys_without_end_is_a_map(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 20)
    frame = pd.DataFrame({"counts": [{f"word{row}": 1} for row in range(50)], "p": 0.5})
    for source in (frame, saved(frame.to_json(orient="records", lines=True), "a.jsonl")):
        assert preview(source).remarks == {"counts": f"{cannot_watch('maps')}."}


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, pa.record_batch])
def test_another_librarys_frame_gives_the_same_schema_and_table(convert, cells):
    frame = FRAME.astype({"region": "category"})
    schema = propose_schema(convert(frame), **ROLES)
    assert schema == propose_schema(frame, **ROLES)
    assert cells(read_table(convert(frame), schema)) == CELLS


def test_json_lines_may_lack_keys_and_gain_them(read, cells):
    table = read('{"a": 1}\n\n{"b": true, "a": NaN}\n{"a": "3", "b": null}\n', "a.jsonl")
    assert cells(table) == {"a": [1, None, 3], "b": [None, "true", None]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"a": 1}\n\n{"a": ', "line 3: the line is not one whole JSON object"),
        ("a.jsonl", '{"a": 1},\n{"a": 2}', "line 1: the line is not one whole JSON object"),
        ("a.json", '[{"a": 1},\n{"a"', "line 2: this is not valid JSON"),
        ("a.json", '[{"a": 1}, 2]', "row 2: it is not a JSON object"),
        ("a.json", '{"a": {"x": 1}, "b": {"x": 2}}', "which keys are its columns"),
        ("a.jsonl", '{"a": {"b": 1}, "a.b": 2}', "would both be the column"),
        ("a.feather", "x\n1\n", "not a whole Arrow file"),
        ("a.orc", "x\n1\n", "not a whole ORC file"),
        ("a", "x\n1\n", "not a kind of file that Tenure reads"),
        ("a.jsonl", "{}\n", "has no rows"),
        ("a.parquet", "x\n1\n", "not a whole Parquet file"),
        ("a.xlsx", "x\n1\n", "cannot be opened as an Excel workbook"),
        ("a.pickle", "x", "not a kind of file that Tenure reads"),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(name, content, cause, saved):
    with pytest.raises(Refused, match=cause):
        preview(saved(content, name))


def test_other_things_than_a_table_are_refused(tmp_path):
    zipfile.ZipFile(tmp_path / "a.xlsx", "w").close()
    (tmp_path / "bare").mkdir()
    for source, cause in [
        (tmp_path / "absent.csv", "does not exist"),
        (tmp_path / "bare", "holds no table"),
        (os.devnull, "is not a file"),
        (pl.from_pandas(FRAME).lazy(), "Collect it first"),
        (type("Remote", (), {"to_pandas": FRAME.copy})(), "to_pandas"),
        (pl.Series([1]), "is no table"),
        (pa.table(FRAME).to_reader(), "only once"),
        (tmp_path / "a.xlsx", "cannot be opened"),
        (FRAME.head(0), "has no rows"),
        ([1, 2], "Give a DataFrame"),
    ]:
        with pytest.raises(Refused, match=cause):
            preview(source)


def test_damage_inside_a_parquet_file_is_refused_on_saving_and_leaves_nothing(tmp_path):
    path = tmp_path / "a.parquet"
    pd.DataFrame({"x": range(1_000)}).to_parquet(path)
    schema = propose_schema(path)
    path.write_bytes(b"PAR1" + bytes(200) + path.read_bytes()[204:])
    with pytest.raises(Refused, match="column x: the file is damaged"):
        read_table(path, schema).save(tmp_path / "saved")
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize(
    ("limit", "suffixes", "cause"),
    [
        ("MAX_FILE_BYTES", WRITERS, "and the limit is"),
        ("MAX_COLUMNS", WRITERS, "columns, and the limit is 2"),
        ("MAX_ROWS", WRITERS, "limit of 2 rows"),
        ("MAX_UNPACKED_BYTES", ["parquet", "orc", "feather"], "unpacks to"),
        ("MAX_JSON_BYTES", ["json"], "for one JSON document"),
        ("MAX_COLUMN_BYTES", ["parquet", "orc", "feather"], "column .* unpacks to"),
        ("MAX_WORKBOOK_TEXTS", ["xlsx"], "different texts"),
        ("MAX_WORKBOOK_UNPACKED_BYTES", ["xlsx"], "unpacks to"),
    ],
)
def test_each_limit_is_enforced(limit, suffixes, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    for suffix in suffixes:
        WRITERS[suffix](tmp_path / f"data.{suffix}")
        with pytest.raises(Refused, match=cause):
            preview(tmp_path / f"data.{suffix}")


@pytest.mark.parametrize(
    ("name", "cell"),
    [("a.xlsx", "x" * 5000), ("a.parquet", "x" * 5000), ("a.parquet", [{"note": b"x" * 5000}])],
    ids=len,
)
def test_a_text_that_is_stored_once_counts_in_every_row_that_shows_it(name, cell, tmp_path, monkeypatch):
    for limit in ("MAX_COLUMN_BYTES", "MAX_WORKBOOK_UNPACKED_BYTES"):
        monkeypatch.setattr(limits, limit, 1_000_000)
    for rows in (100, 300):
        table = pd.DataFrame({"number": range(rows), "note": [cell] * rows})
        table.to_parquet(tmp_path / name) if name.endswith("parquet") else table.to_excel(tmp_path / name, index=False)
        with pytest.raises(Refused, match=r"unpacks to 1\.4") if rows == 300 else nullcontext():
            preview(tmp_path / name)


def test_a_model_is_given_a_polars_frame_in_the_types_that_polars_would_choose():
    rows = pl.DataFrame({"loans": [1, None], "day": [pd.Timestamp("2026-02-01").date()] * 2, "id": [2**60 + 1, None]})
    frame = frame_of(rows)
    assert [frame[name].dtype.kind for name in ("loans", "day")] == ["f", "M"] and frame["id"][0] == 2**60 + 1
