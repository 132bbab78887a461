"""Folders of parts, zips and compressed files."""

import gzip
import shutil
import tempfile
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tenure.client.rows import as_file
from tenure.errors import Refused
from tenure.tables import limits, preview, propose_schema, read_table

ROWS = pd.DataFrame({"x": [1.5, 2.5, 3.5, 4.5], "grade": list("abab"), "region": ["N/E", "N/E", "South", None]})
CELLS = {"x": [1.5, 2.5, 3.5, 4.5], "grade": list("abab"), "region": ["N/E", "N/E", "South", None]}
JOB = "0c5a1d3e-aaaa-4bbb-8ccc-0123456789ab"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            path = tmp_path / "scores" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "scores"

    return write


@pytest.fixture(params=["folder", "zipped", "sent"])
def given(request, tmp_path):
    def as_given(folder):
        if request.param == "zipped":
            return shutil.make_archive(tmp_path / "packed", "zip", folder.parent, folder.name)
        if request.param == "sent":
            with as_file(folder, "batch") as path:
                return shutil.copy(path, tmp_path)
        return folder

    return as_given


@pytest.fixture
def rows_of(given, cells):
    def read(folder):
        source = given(folder)
        return pd.DataFrame(cells(read_table(source, propose_schema(source))), dtype=object).sort_values("x")

    return lambda folder: read(folder).to_dict("list")


@pytest.mark.parametrize(
    ("suffix", "written"),
    [
        ("snappy.parquet", lambda rows: rows.to_parquet(index=False)),
        ("csv.gz", lambda rows: gzip.compress(rows.to_csv(index=False).encode())),
        ("json", lambda rows: rows.to_json(orient="records", lines=True).strip()),
        ("snappy.orc", lambda rows: rows.reset_index(drop=True).to_orc()),
    ],
)
def test_the_parts_that_spark_writes_are_one_table(suffix, written, folder, rows_of):
    pieces = [ROWS[:0], ROWS[:3], ROWS[3:]]
    files = {f"part-0000{at}-{JOB}-c000.{suffix}": written(rows) for at, rows in enumerate(pieces)}
    notes = {"_SUCCESS": "", "._SUCCESS.crc": "crc", ".part-00001.crc": "crc", "_started_7": "", "_committed_7": "{}"}
    assert rows_of(folder(files | notes)) == CELLS


@pytest.mark.parametrize(
    "write",
    [
        lambda path: ROWS.to_parquet(path, partition_cols=["region", "grade"]),
        lambda path: pl.from_pandas(ROWS).write_parquet(path, partition_by="region"),
    ],
)
def test_partition_folders_are_columns(write, tmp_path, rows_of):
    write(tmp_path / "scores")
    assert rows_of(tmp_path / "scores") == CELLS


def test_parts_may_differ_in_their_columns_and_types(tmp_path, cells):
    parts = [{"x": [1], "code": [7], "late": [None]}, {"x": [2.5], "code": ["B"], "late": [1.5], "new": ["n"]}]
    for name, columns in zip(("part-2", "part-10"), parts, strict=True):
        pq.write_table(pa.table(columns), tmp_path / name)
    read = cells(read_table(tmp_path, propose_schema(tmp_path)))
    assert read == {"x": [1, 2.5], "code": ["7", "B"], "late": [None, 1.5], "new": [None, "n"]}


def test_a_bad_cell_is_named_by_its_part_and_row(folder):
    path = folder({"part-0.csv": "p\n0.5\n", "part-1.csv": "p\n0.5\nhigh\n"})
    with pytest.raises(Refused, match=r"scores, part-1\.csv, row 2, column p"):
        read_table(path, propose_schema(pd.DataFrame({"p": [0.5]}), prediction="p"))


def test_one_table_is_found_among_notes(folder, rows_of):
    notes = {"README.txt": "Scores", "LICENSE": "None", "terms.pdf": "%PDF", "__MACOSX/._cur.csv": "x", "done": "1"}
    assert rows_of(folder({"cur.csv": ROWS.to_csv(index=False), **notes})) == CELLS


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["train.csv", "test.csv"], "several tables"),
        (["train/part-0.csv", "test/part-0.csv"], "several folders"),
        (["part-0.csv", "_temporary/0/part-1.csv"], "still being written"),
        (["part-0.csv", "_started_7"], "still being written"),
        (["part-0.csv", "_delta_log/0.json"], "deleted rows"),
        (["notes.pdf"], "holds no table"),
    ],
)
def test_what_is_not_one_whole_table_is_refused(names, cause, folder, given):
    with pytest.raises(Refused, match=cause):
        preview(given(folder(dict.fromkeys(names, "x\n1\n"))))


def test_sending_a_folder_twice_sends_the_same_bytes(folder):
    sent = []
    for _ in range(2):
        with as_file(folder({"part-0.csv": "x\n1\n", "part-1.csv": "x\n2\n"}), "batch") as path:
            sent.append((path.name, path.read_bytes()))
    assert sent[0] == sent[1]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_a_compressed_file_that_is_cut_short_is_refused(suffix, tmp_path):
    path = tmp_path / f"a.csv.{suffix}"
    pd.DataFrame({"x": range(5_000)}).to_csv(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(Refused, match="cannot be unpacked"):
        preview(path)


def test_gzip_files_that_were_joined_are_read_whole(saved):
    assert preview(saved(gzip.compress(b"x\n1\n") + gzip.compress(b"2\n"), "a.csv.gz")).rows == 2


@pytest.mark.parametrize(("limit", "cause"), [("MAX_FILE_BYTES", "the limit of"), ("ALWAYS_UNPACKED_BYTES", "times")])
@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "parts.zip"])
def test_what_unpacks_to_too_much_is_refused_and_leaves_nothing(name, limit, cause, tmp_path, monkeypatch):
    content = b"x\n" + b"1\n" * 300_000
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content * 2))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content * 2)
    with zipfile.ZipFile(tmp_path / "parts.zip", "w") as archive:
        for part in ("part-0.csv.gz", "part-1.csv.gz"):
            archive.writestr(part, gzip.compress(content))
    monkeypatch.setattr(limits, limit, 1_000_000)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    with pytest.raises(Refused, match=f"unpacks to more than .*{cause}"):
        preview(tmp_path / name)
    assert not list(tmp_path.glob("tmp*/*"))


def test_parts_may_spell_a_header_in_their_own_way(folder, rows_of):
    parts = {"part-0.csv": "x,loan grade\n1.5,a\n", "part-1.csv": "X,Loan_Grade\n2.5,b\n"}
    assert rows_of(folder(parts)) == {"x": [1.5, 2.5], "loan grade": ["a", "b"]}


def test_a_part_without_its_header_is_refused(folder, rows_of):
    with pytest.raises(Refused, match=r"part-1\.csv has none of the columns"):
        rows_of(folder({"part-0.csv": "x,grade\n1,a\n", "part-1.csv": "2,b\n3,a\n"}))


def test_parts_from_different_locales_are_refused(folder, rows_of):
    with pytest.raises(Refused, match="another separator"):
        rows_of(folder({"part-0.csv": "x;y\n1,5;2\n2,5;3\n", "part-1.csv": "x,y\n1.234,2\n"}))


def test_the_order_within_a_zip_does_not_matter(tmp_path, cells):
    path = tmp_path / "outcomes.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for number in (10, 1, 2):
            archive.writestr(f"outcomes-{number}.csv", f"x\n{number}.5\n")
    assert cells(read_table(path, propose_schema(path))) == {"x": [1.5, 2.5, 10.5]}


def test_a_lone_table_may_be_named_like_a_note(folder, rows_of):
    assert rows_of(folder({"licence_scores.csv": "x\n1.5\n"})) == {"x": [1.5]}
