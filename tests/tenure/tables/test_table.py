from collections import Counter
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tenure.errors import Refused
from tenure.periods import Period
from tenure.schema import Column
from tenure.tables import levels, load_tables, propose_schema, read_table, stores
from tenure.tables import saved as saving
from tenure.tables.distinct import differ_at_their_ends

FEED = """\
id,at,x,site,y
a,2026-03-29 23:30,1,north,
b,2026-03-28 10:00,2,south,0
c,2026-03-31 00:00,inf,,1
,2026-03-29 00:00,,north,
"""


@pytest.fixture
def table(read):
    return read(FEED, id="id", time="at", target="y", zone="Europe/London")


@pytest.fixture
def like(table, saved):
    return lambda content: read_table(saved(content), table.schema)


def test_views_compose_and_list_only_their_own_labels(table, cells):
    view = table.take([3, 1, 0]).without("y").take(np.array([True, False, True]))
    assert (cells(view)["x"], view.has("y"), table.has("y")) == ([None, 1], False, True)
    assert view.levels("site").labels == ["north"]
    assert table.take([]).levels("site").labels == []


def test_misuse_is_an_error_and_never_a_wrong_answer(table):
    for error, misuse in [
        (KeyError, lambda: table.without("x").numbers("x")),
        (TypeError, lambda: table.numbers("at")),
        (TypeError, lambda: table.levels("x")),
        (IndexError, lambda: table.take([4])),
        (ValueError, lambda: table.numbers("x").sort()),
    ]:
        with pytest.raises(error):
            misuse()


def test_periods_begin_at_the_zones_midnight_and_include_empty_ones(table, cells):
    days = table.by_period("day")
    assert {period.first_day.day: cells(rows)["id"] for period, rows in days.items()} == {
        28: ["b"],
        29: ["a", None],
        30: [],
        31: ["c"],
    }
    assert [rows.rows for rows in table.by_period("week").values()] == [3, 1]
    assert table.during(Period(date(2020, 1, 1), "month")).rows == 0


def test_span_and_the_last_time_before_a_moment(table):
    first, last = datetime(2026, 3, 28, 10, tzinfo=UTC), datetime(2026, 3, 30, 23, tzinfo=UTC)
    assert table.span() == (first, last)
    assert table.last_time_before(last) == datetime(2026, 3, 29, 22, 30, tzinfo=UTC)
    assert table.last_time_before(first) is None
    assert (table.without("at").span(), table.without("at").by_period("day")) == (None, {})


def test_too_many_periods_are_refused(like):
    with pytest.raises(Refused, match="from 1960 to 2026, which is more than 10,000 days"):
        like("at\n1960-01-01\n2026-01-01\n").by_period("day")


def test_the_last_known_outcome_of_an_id_wins(table, like, cells):
    outcomes = like("id,y\na,0\na,1\na,\nb,1\nc,\n,1\nz,0\n")
    assert cells(table.with_outcomes(outcomes))["y"] == ["1", "1", "1", None]
    assert cells(table.without("y").with_outcomes(outcomes).take([2, 0]))["y"] == [None, "1"]
    assert cells(table)["y"] == [None, "0", "1", None]


def test_numeric_outcomes_join_too(read, saved, cells):
    table = read("id,y\na,1.5\nb,2.5\na,3.5\n", id="id", target="y")
    outcomes = read_table(saved("id,y\na,9\nb,NA\n"), table.schema)
    assert cells(table.with_outcomes(outcomes))["y"] == [9, 2.5, 9]


def test_missing_ids_match_nothing(table, like, cells):
    assert cells(table.sharing_ids(like("id,y\nc,1\n,1\nz,1\na,1\n")))["id"] == ["a", "c"]


def test_saved_files_load_as_one_table(table, like, cells, tmp_path):
    table.save(tmp_path / "1")
    like("at,site,colour\n2026-03-28,east,red\n").save(tmp_path / "2")
    assert cells(load_tables([tmp_path / "1"], table.schema)) == cells(table)
    both = load_tables([tmp_path / "1", tmp_path / "2"], table.schema)
    assert (both.extra, both.levels("site").labels) == (["colour"], ["east", "north", "south"])
    assert cells(both)["x"] == [1, 2, np.inf, None, None]
    assert cells(both.take([4, 1, 4, 0]))["site"] == ["east", "south", "east", "north"]
    assert cells(both.by_period("day").popitem()[1])["id"] == ["c"]


def test_the_same_rows_are_saved_as_the_same_bytes_whatever_they_came_in(table, saved, tmp_path):
    frame = pd.read_csv(saved(FEED), parse_dates=["at"])
    table.save(tmp_path / "1")
    read_table(frame[frame.columns[::-1]], table.schema).save(tmp_path / "2")
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_no_files_are_an_empty_table(table):
    empty = load_tables([], table.schema)
    assert (empty.rows, empty.span(), empty.by_period("day"), len(empty.numbers("x"))) == (0, None, {}, 0)
    assert table.with_outcomes(empty) is table
    assert table.sharing_ids(empty).rows == empty.with_outcomes(table).levels("y").distinct == 0


def test_stored_rows_are_not_read_as_another_kind(table, tmp_path):
    table.save(tmp_path / "1")
    with pytest.raises(Refused, match="x was not a category column"):
        load_tables([tmp_path / "1"], table.schema.model_copy(update={"columns": (Column(name="x", kind="category"),)}))


@pytest.mark.parametrize("stored", [False, True])
def test_a_year_of_daily_views_decodes_a_big_column_only_a_few_times(stored, tmp_path, monkeypatch, cells):
    monkeypatch.setattr(stores, "KEPT_TABLE_BYTES", 0)
    monkeypatch.setattr(saving, "CELLS_PER_ROW_GROUP", 3_000)
    rng = np.random.default_rng(1)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(3_660) % 366, "D")
    frame = pd.DataFrame({"at": days, "x": rng.random(3_660), "site": rng.choice(list("abcdef"), 3_660), "unused": 1})
    path = tmp_path / "year.parquet"
    frame.to_parquet(path, row_group_size=1_000)
    table = read_table(path, propose_schema(path, time="at"))
    if stored:
        table.save(tmp_path / "stored")
        table = load_tables([tmp_path / "stored"], table.schema)

    reads, real_read = Counter(), pq.ParquetFile.read
    monkeypatch.setattr(
        pq.ParquetFile, "read", lambda f, names, **how: reads.update(names) or real_read(f, names, **how)
    )
    for view, (_, rows) in zip(table.by_period("day").values(), frame.groupby("at"), strict=True):
        seen = cells(view.without("unused"))
        assert (seen["x"], seen["site"]) == (rows["x"].tolist(), rows["site"].tolist())
    assert (reads["x"], reads["site"], reads["unused"]) == (stores.READS_BEFORE_SHELVING,) * 2 + (0,)


@pytest.mark.parametrize("repeats", [False, True])
def test_many_ids_matched_in_parts_give_the_same_levels(repeats, tmp_path, monkeypatch):
    ids = [f"é{number}"[: 1 + number % 7] if repeats else f"{number:x}" for number in range(500)]
    ids = ["", None, *ids] if repeats else ids
    pd.DataFrame({"case": ids}).to_parquet(tmp_path / "ids.parquet", row_group_size=64)
    schema = propose_schema(tmp_path / "ids.parquet", id="case")
    monkeypatch.setattr("tenure.tables.levels.MANY_LABELS", 10)
    levels = read_table(tmp_path / "ids.parquet", schema).levels("case")
    codes, labels = pd.factorize(pd.Series([label or None for label in ids]))
    assert (levels.codes.tolist(), levels.labels) == (codes.tolist(), labels.tolist())


@pytest.mark.parametrize("ids", [[7, -3, 2**62, 0], [7, -3, 7, 0], [7, None, 2, 0]])
def test_whole_numbers_are_the_same_ids_as_their_text(ids):
    cells = pa.chunked_array([ids[:3], ids[3:]], pa.int64())
    whole, text = levels.read_levels(cells), levels.read_levels(cells.cast(pa.string()))
    assert (whole.codes.tolist(), whole.labels) == (text.codes.tolist(), text.labels)


def test_a_copy_of_a_schema_finds_its_own_columns(table):
    schema = table.schema
    assert (schema.named("time"), schema.column("x").kind) == ("at", "number")
    copy = schema.model_copy(update={"columns": (Column(name="x", kind="time", role="time"),)})
    assert (copy.named("time"), copy.column("x").kind) == ("x", "time")
    assert schema.model_copy() == schema


def test_a_stored_file_is_not_held_open_between_reads(table, tmp_path):
    table.save(tmp_path / "1")
    stored = load_tables([tmp_path / "1"], table.schema)
    assert stored.levels("site").labels == ["north", "south"]
    (tmp_path / "1").unlink()
    with pytest.raises(FileNotFoundError):
        stored.numbers("x")


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
@pytest.mark.parametrize("last", ["new", "", "7", "é" * 9, "case number 3 of the whole", "case number 5 of the whole"])
def test_ids_are_told_apart_by_their_ends_only_if_they_differ(monkeypatch, kind, last):
    ids = [*map(str, range(1_200)), "", "é" * 9, "case number 3 of the whole", "x", last]
    cells = pa.chunked_array([pa.array(part).cast(kind) for part in (["cut", *ids[:9]], ids[9:])]).slice(1)
    monkeypatch.setattr(levels, "_BLOCK", 100)
    found = levels.encoded(cells).compacted()
    assert found.labels == list(dict.fromkeys(ids))
    assert [found.labels[code] for code in found.codes] == ids
    assert differ_at_their_ends(cells) == (last == "new")
