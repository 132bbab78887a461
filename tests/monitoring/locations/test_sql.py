import json
import socket
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from sqlalchemy import NullPool, create_engine

from monitoring.locations import sql, watermark
from tenure.errors import Refused
from tenure.tables import propose_schema, read_table

only_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)


class Database:
    def __init__(self, url):
        self.url = url
        self.engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"), poolclass=NullPool)
        self.run("create table scores (n bigint, at timestamp, day date, id text, p float)")

    def run(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    def add(self, n, id, at="2026-03-02 09:00:00"):
        self.run(f"insert into scores values ({n}, '{at}', '{at[:10]}', '{id}', 0.125)")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return Database(f"sqlite:///{tmp_path}/the scores #1.db")
    return Database(request.getfixturevalue("postgres").new_database())


@pytest.fixture
def feed_with(feed_from, database):
    usual = {"kind": "sql", "url": database.url, "query": "select * from scores", "watermark": "n"}
    return lambda **changes: feed_from(**usual | changes)


def ids(feed):
    return sorted(id for pulled in feed.each() for id in pq.read_table(pulled.path)["id"].to_pylist())


def test_the_rows_arrive_as_a_file_that_reads_as_a_table(feed_with, database):
    database.add(1, "00012")
    (pulled,) = feed_with().each()
    table = read_table(pulled.path, propose_schema(pulled.path, name=pulled.name, time="at"), name=pulled.name)
    assert table.levels("id").labels == ["00012"]
    assert table.numbers("p").tolist() == [0.125]
    assert table.span()[0] == datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.mark.parametrize("watermark", ["n", "at", "day"])
def test_rows_that_share_the_highest_watermark_are_neither_lost_nor_repeated(feed_with, database, watermark):
    feed = feed_with(watermark=watermark)
    database.add(0, "old", "2026-03-01 09:00:00")
    database.add(2**40, "a")
    assert ids(feed) == ["a", "old"]
    assert ids(feed) == []
    database.add(2**40, "a")
    database.add(2**40, "b")
    assert ids(feed) == ["a", "b"]
    database.add(2**40 + 1, "c", "2026-03-03 09:00:00")
    assert ids(feed) == ["c"]
    assert ids(feed) == []


def test_no_new_rows_means_no_file(feed_with):
    feed = feed_with()
    assert list(feed.each()) == []
    assert list(feed.scratch.iterdir()) == []


def test_a_row_that_commits_late_is_caught_within_the_overlap(feed_with, database):
    feed = feed_with(overlap=10)
    database.add(20, "a")
    database.add(22, "c")
    assert ids(feed) == ["a", "c"]
    database.add(21, "b")
    assert ids(feed) == ["b"]
    assert ids(feed) == []


@only_postgres
def test_a_transaction_still_open_during_a_pull_is_caught_by_default(feed_with, database):
    feed = feed_with(watermark="at")
    with database.engine.begin() as slow:
        slow.exec_driver_sql("insert into scores (at, id) values ('2026-03-02 08:59:00', 'slow')")
        database.add(1, "quick")
        assert ids(feed) == ["quick"]
    assert ids(feed) == ["slow"]


def test_with_a_key_an_edited_row_is_not_taken_twice(feed_with, database):
    feed = feed_with(key="id")
    database.add(1, "a")
    assert ids(feed) == ["a"]
    database.run("update scores set p = 0.9")
    assert ids(feed) == []


def test_many_rows_are_written_in_blocks(feed_with, database, monkeypatch):
    monkeypatch.setattr(sql, "BLOCK_ROWS", 100)
    database.run("insert into scores (n, id) values " + ", ".join(f"({n}, 'c{n}')" for n in range(250)))
    (pulled,) = feed_with().each()
    assert (pq.read_metadata(pulled.path).num_rows, pq.read_metadata(pulled.path).num_row_groups) == (250, 3)


def add_many(database, numbers, step=1):
    values = f"select {numbers.start} union all select n + {step} from each_n where n + {step} < {numbers.stop}"
    database.run(f"with recursive each_n(n) as ({values}) insert into scores (n, id) select n, 'c' || n from each_n")


@pytest.fixture
def rows_read(monkeypatch):
    """How many rows the database has sent."""
    read = []
    check = sql.Query._check_watermark
    monkeypatch.setattr(sql.Query, "_check_watermark", lambda *given: (read.append(1), check(*given)))
    return read


def test_a_long_table_leaves_a_small_state_and_is_not_read_again(feed_with, database, rows_read):
    feed = feed_with()
    add_many(database, range(80_000))
    assert len(ids(feed)) == 80_000
    assert len(json.dumps(feed.state)) < 20_000
    rows_read.clear()
    database.add(80_000, "last")
    assert ids(feed) == ["last"]
    assert list(feed.each(after=timedelta(days=2))) == []
    assert len(rows_read) == 2 * watermark.WINDOW_ROWS + 1


@pytest.mark.parametrize("column", ["n", "at", "day", "id"])
def test_rows_that_commit_out_of_order_are_taken_once_by_default(feed_with, database, column):
    feed = feed_with(watermark=column)
    for numbers in ((1, 2, 5), (3, 4, 6), ()):
        for n in numbers:
            database.add(n, f"c{n}", f"2026-03-0{n} 09:00:00")
        assert ids(feed) == [f"c{n}" for n in numbers]


@pytest.mark.parametrize("column", ["n", "at", "day", "id"])
def test_a_row_far_ahead_hides_none_that_follow(feed_with, database, column, monkeypatch):
    monkeypatch.setattr(watermark, "WINDOW_ROWS", 3)
    feed = feed_with(watermark=column)
    database.add(10**12, "zzz", "9999-12-31 00:00:00")
    assert ids(feed) == ["zzz"]
    for n in range(1, 10):
        database.add(n, f"c{n}", f"2026-03-0{n} 09:00:00")
        assert ids(feed) == [f"c{n}"]


def test_a_row_far_behind_has_only_its_block_read_again(feed_with, database, rows_read):
    feed = feed_with()
    add_many(database, range(0, 20_000), step=2)
    ids(feed)
    rows_read.clear()
    database.add(4_001, "late")
    (pulled,) = feed.each()
    assert pulled.age == "any" and "late" in pq.read_table(pulled.path)["id"].to_pylist()
    assert len(rows_read) == watermark.WINDOW_ROWS + watermark.LEAST_BLOCK_ROWS + 1
    assert ids(feed) == []


def test_the_oldest_blocks_are_counted_once_a_day(feed_with, database, monkeypatch):
    monkeypatch.setattr(watermark, "ROWS_COUNTED_EACH_PULL", 2_000)
    feed = feed_with()
    add_many(database, range(0, 20_000), step=2)
    ids(feed)
    database.add(1, "late")
    assert ids(feed) == []
    assert len(list(feed.each(after=timedelta(hours=26)))) == 1


def test_a_window_too_long_to_remember_is_offered_whole(feed_with, database, monkeypatch):
    monkeypatch.setattr(watermark, "MOST_DIGESTS", 2)
    feed = feed_with()
    for id in "abc":
        database.add(1, id)
    ids(feed)
    assert feed.state["taken"] is None
    assert [pulled.age for pulled in feed.each()] == ["recent"]


def test_the_watermark_is_bound_and_never_pasted_into_the_query(feed_with, database):
    feed = feed_with(watermark="id")
    database.add(1, "o''brien")
    assert ids(feed) == ["o'brien"]
    database.add(2, "zed")
    assert ids(feed) == ["zed"]


def test_a_query_may_hold_colons_percent_signs_comments_and_a_semicolon(feed_with, database):
    database.add(1, "a :b 12:30")
    for ending in (";", " -- the latest"):
        feed = feed_with(
            query=f"""select n as "Row no", id from scores where id like 'a :b%'{ending}""", watermark="Row no"
        )
        assert ids(feed) == ["a :b 12:30"]
        assert ids(feed) == []


@only_postgres
def test_casts_and_zoned_times_work(feed_with, database):
    feed = feed_with(query="select at::timestamptz as at, id, p::numeric(6, 4) from scores", watermark="at")
    database.add(1, "a")
    assert ids(feed) == ["a"]
    database.add(2, "b")
    assert ids(feed) == ["b"]


def test_changing_the_watermark_column_starts_afresh(feed_with, database):
    database.add(1, "a")
    before, after = feed_with(), feed_with(watermark="at")
    ids(before)
    after.state = before.state
    assert ids(after) == ["a"]


def test_rows_with_no_watermark_are_reported_and_not_passed_over(feed_with, database):
    feed = feed_with()
    database.add(1, "a")
    ids(feed)
    database.add("null", "b")
    with pytest.raises(Refused, match="has rows with no n"):
        ids(feed)


@only_postgres
def test_a_query_cannot_write(feed_with, database):
    database.run("create sequence tickets")
    with pytest.raises(Refused, match="ReadOnlySqlTransaction"):
        ids(feed_with(query="select nextval('tickets') as n"))
    assert database.run("select is_called from tickets") == [(False,)]


@only_postgres
def test_a_slow_query_is_stopped(feed_with):
    with pytest.raises(Refused, match="QueryCanceled"):
        ids(feed_with(query="select 1 as n from pg_sleep(30)", timeout_seconds=1))


def test_a_failed_query_is_refused_without_its_text_and_leaves_no_file(feed_with):
    feed = feed_with(query="select * from payroll")
    with pytest.raises(Refused, match="has a query that failed") as refusal:
        ids(feed)
    assert "payroll" not in str(refusal.value)
    assert list(feed.scratch.iterdir()) == []


def test_a_missing_sqlite_file_is_not_created(feed_from, tmp_path):
    with pytest.raises(Refused, match="could not connect"):
        ids(feed_from(kind="sql", url=f"sqlite:///{tmp_path}/absent.db", query="select 1 as n", watermark="n"))
    assert not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize("scheme", ["postgresql://", "unheard-of://", ""])
def test_a_failed_connection_leaks_no_credential(feed_from, scheme):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"{scheme}reader:hunter2@127.0.0.1:{unanswered.getsockname()[1]}/scores"
        with pytest.raises(Refused, match="could not connect") as refusal:
            ids(feed_from(kind="sql", url=url, query="select 1 as n", watermark="n"))
    assert not any(part in str(refusal.value) for part in ("reader", "hunter2", "127.0.0.1"))
    assert refusal.value.__suppress_context__
