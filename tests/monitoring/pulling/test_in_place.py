"""A source whose rows stay in their warehouse, from the pull to the verdict."""

from datetime import UTC, datetime, timedelta

import duckdb
import ibis
import pandas as pd
import psycopg
import pytest
from django.core.exceptions import ValidationError

from diagnostics.cases import production_cases
from diagnostics.models import Setup
from diagnostics.studies import gathered
from fmea.drills.supply import supply_of
from monitoring.models import Baseline, Dataset, Feed
from monitoring.services import checks, datasets, sources
from monitoring.services.columns import change_columns
from monitoring.unmatched import lately_unmatched
from registry.inventory import services as inventory
from tenure.errors import Refused
from tenure.warehouse.extracting import extracts_of
from tenure_core.jobs.runner import run_due_work
from tenure_core.uploads import Upload
from tests.support.places import Place, pull, remove, stored
from tests.support.portfolio import send, start_monitoring
from tests.support.scores import ROLES, copy_to_postgres, scores

A_DAY = 5_000
WEEK = scores("2026-03-02", 7, A_DAY, 1, rate=-3)
REFERENCE = scores("2026-01-01", 14, 400, 0, rate=-3)
AFTERWARDS = datetime(2026, 3, 11, 9, tzinfo=UTC)


class InPostgres(Place):
    def __init__(self, url):
        self.url = url
        self.settings = {"kind": "warehouse", "url": url, "query": "select * from scores where channel like '%';"}

    def append(self, frame):
        copy_to_postgres(self.url, frame)

    def run(self, statement):
        with psycopg.connect(self.url) as connection:
            connection.execute(statement)


class InDuckDB(Place):
    def __init__(self, file):
        self.file = file
        self.settings = {"kind": "warehouse", "url": f"duckdb:///{file}", "query": "select * from scores"}

    def append(self, frame):
        with duckdb.connect(self.file) as connection:
            connection.register("frame", frame)
            connection.execute("create table if not exists scores as from frame limit 0; insert into scores from frame")

    def run(self, statement):
        with duckdb.connect(self.file) as connection:
            connection.execute(statement)


@pytest.fixture
def now(time_machine):
    time_machine.move_to(AFTERWARDS)
    return time_machine


@pytest.fixture
def engine(request, tmp_path, home, now):
    if getattr(request, "param", "") == "postgres":
        return InPostgres(request.getfixturevalue("postgres").new_database()).publish()
    return InDuckDB(tmp_path / "scores.duckdb").publish()


def watch(version, *kinds, period="week", **feed):
    start_monitoring(version, roles=ROLES, reference=REFERENCE, **feed)
    return [checks.add_check(version.model.owner, version, kind, period=period) for kind in kinds]


def attach(version, **values):
    return sources.add_source(version.model.owner, version, "drop", values)


def judged(check):
    run_due_work(["pull", "run-pdfs", "month-pdfs"])
    return check.current_runs().get().result


def days(version):
    return [(each.days[0][-2:], each.days[-1][-2:]) for each in stored(version)]


@pytest.mark.parametrize("engine", ["duckdb", "postgres"], indirect=True)
def test_one_absurd_value_is_found_and_its_correction_is_taken(cast, client, version, engine, now):
    quality, feed = watch(version, "quality", "feed")
    engine.append(WEEK.assign(income=WEEK["income"].mask(WEEK.index == 20_001, 1e15)))
    attach(version)
    pull()
    pull()
    (extract,) = stored(version)
    assert extract.rows_counted == len(WEEK) > 4 * extract.rows
    assert [(each.key, each.verdict) for each in judged(quality).signals] == [("absurd", "fail")]
    assert judged(feed).metrics["rows"].value == len(WEEK)
    client.force_login(cast.owner)
    assert f"Counted in place, {extract.rows:,} drawn" in client.get(version.url("monitoring:data")).text

    remove(cast, extract, "withdrawn")
    pull()
    assert days(version) == []
    engine.run("update scores set income = 20000 where income > 1e14")
    now.shift(timedelta(hours=12))
    pull()
    assert days(version) == [("06", "06")]


def test_a_day_is_taken_once_it_is_complete_and_again_when_late_rows_come(version, engine, now):
    now.move_to(datetime(2026, 3, 9, 1, tzinfo=UTC))
    (quality,) = watch(version, "quality")
    is_late = (WEEK["at"].dt.day == 3) & (WEEK.index % 2 == 0)
    engine.append(WEEK[~is_late])
    attach(version)
    pull()
    assert days(version) == [("02", "07")]
    engine.append(WEEK[is_late])
    now.shift(timedelta(days=1))
    pull()
    assert [list(each.census) for each in stored(version)][1] == ["2026-03-03", "2026-03-08"]
    result = judged(quality)
    assert (result.verdict, result.rows_read) == ("pass", len(WEEK))


def test_outcomes_are_fetched_when_they_are_due_and_a_broken_model_fails(version, engine, now):
    (performance,) = watch(version, "performance", outcome_days=30)
    engine.append(WEEK.assign(bad=pd.array([None] * len(WEEK), "Int64")))
    attach(version)
    pull()
    engine.run("update scores set bad = (age % 10 = 0)::int")
    now.shift(timedelta(days=10))
    pull()
    assert len(days(version)) == 1
    now.move_to(datetime(2026, 4, 8, 1, tzinfo=UTC))
    pull()
    assert days(version) == [("02", "08")] * 2
    result = judged(performance)
    assert (result.verdict, result.rows_read, result.sampled.is_weighted) == ("fail", len(WEEK), True)
    assert result.metrics["label_coverage"].value == 1


def test_other_work_is_given_an_even_sample_and_the_columns_can_change(cast, version, engine):
    watch(version)
    engine.append(WEEK)
    attach(version)
    pull()
    feed = Feed.of(version)
    supply, _ = supply_of(feed, Baseline.of(version), None)
    with gathered(Setup.of(version), None) as given:
        assert (given.is_sampled, supply.is_sampled) == (True, True)
    for table in (production_cases(feed, 30).table, supply.production):
        assert table.rows == pytest.approx(3_500, rel=0.1)
        assert table.levels("bad").counts()[1] / table.rows == pytest.approx(WEEK["bad"].mean(), abs=0.02)
    columns = [
        each.model_copy(update={"role": "ignore"}) if each.name == "age" else each for each in feed.schema.columns
    ]
    change_columns(cast.owner, version, feed.schema.changed(columns=columns), "Not an input")
    pull()
    assert [each.rows_counted for each in stored(version)] == [len(WEEK)]


@pytest.mark.parametrize("how", ["erased", "purged"])
def test_a_day_whose_rows_were_destroyed_is_not_drawn_again(cast, version, engine, now, how):
    watch(version)
    engine.append(WEEK[::2])
    attach(version)
    pull()
    remove(cast, stored(version).get(), how)
    engine.append(WEEK[1::2])
    now.shift(timedelta(days=1))
    pull()
    assert days(version) == []


def test_a_later_version_takes_over_from_its_moment(cast, version, engine):
    watch(version)
    engine.append(WEEK)
    attach(version)
    pull()
    second = inventory.add_version(cast.owner, version.model, stage="validation")
    watch(second)
    attach(second, starts_at=datetime(2026, 3, 5, 12, tzinfo=UTC))
    pull()
    before = int((WEEK["at"] < "2026-03-05 12:00").sum())
    assert [each.rows_counted for each in (*stored(version), *stored(second))] == [before, len(WEEK) - before]


def test_rows_without_a_time_are_reported_and_hold_nothing_back(version, engine):
    watch(version)
    engine.append(WEEK.assign(at=WEEK["at"].mask(WEEK.index < 3)))
    source = attach(version)
    pull()
    source.refresh_from_db()
    assert "3 rows" in source.refused["drop"]
    assert stored(version).get().rows_counted == len(WEEK) - 3


@pytest.mark.parametrize("engine", ["duckdb", "postgres"], indirect=True)
def test_a_query_that_fails_is_reported_without_its_text(version, engine):
    watch(version)
    engine.run("create table others (n int)")
    source = attach(version)
    run_due_work()
    source.refresh_from_db()
    assert "has a query that failed" in source.problem
    assert "scores" not in source.problem


def test_what_cannot_be_counted_is_refused_when_the_source_is_added(version, engine):
    roles = {role: name for role, name in ROLES.items() if role != "id"}
    start_monitoring(version, roles=roles, reference=REFERENCE.drop(columns="case"))
    with pytest.raises(Refused, match="marked as the id"):
        attach(version)
    with pytest.raises(ValidationError, match="gives batches"):
        attach(version, holds="outcomes")


def test_a_sent_extract_replaces_the_same_cases_and_never_hides_others(version, now):
    watch(version)
    day = WEEK[:A_DAY]

    def send_extract(frame):
        with extracts_of(ibis.memtable(frame), Feed.of(version).schema) as (path,):
            return datasets.add_data(version.model.owner, version, Dataset.Kind.BATCH, Upload(path, path.name))[1]

    assert [send_extract(day[:2_500]), send_extract(day[:2_500])] == [True, False]
    send(version, WEEK[A_DAY:7_500])
    with pytest.raises(ValidationError, match="has other cases of 3 Mar 2026"):
        send_extract(WEEK[7_500:10_000])
    assert send_extract(WEEK[A_DAY:10_000])
    with pytest.raises(ValidationError, match="has other cases of 2 Mar 2026"):
        send_extract(day[2_500:])
    with pytest.raises(ValidationError, match="were counted in a warehouse"):
        send(version, day[2_500:])
    assert send_extract(day)


def test_a_day_that_was_loaded_twice_is_taken_again_once_it_is_as_it_was(version, engine):
    (quality,) = watch(version, "quality", period="day")
    engine.append(WEEK[:A_DAY])
    attach(version)
    pull()
    engine.append(WEEK[:A_DAY])
    pull()
    assert judged(quality).verdict == "fail"
    engine.run("create or replace table scores as select distinct * from scores")
    pull()
    pull()
    assert [each.rows_counted for each in stored(version)] == [A_DAY, 2 * A_DAY, A_DAY]
    assert judged(quality).verdict == "pass"


def test_outcomes_that_take_the_place_of_zeros_are_awaited_and_make_no_rows_late(cast, version, engine, now):
    (performance,) = watch(version, "performance", outcome_days=30)
    quality = checks.add_check(cast.owner, version, "quality", {"max_lag_hours": 100}, period="week")
    engine.append(WEEK.assign(bad=0))
    attach(version)
    pull()
    on_time = judged(quality)
    engine.run("update scores set bad = (age % 10 = 0)::int")
    now.move_to(datetime(2026, 4, 8, 1, tzinfo=UTC))
    run_due_work(["pull", "run-pdfs", "month-pdfs"])
    assert not performance.current_runs()
    pull()
    assert judged(performance).verdict == "fail"
    assert judged(quality) == on_time
    assert on_time.verdict == "pass"


def test_a_day_goes_on_though_an_extract_that_it_no_longer_rests_on_was_purged(cast, version, engine):
    watch(version)
    day = WEEK[:A_DAY]
    attach(version)
    for part in (day[::3], day[1::3]):
        engine.append(part)
        pull()
    remove(cast, stored(version).first(), "purged")
    engine.append(day[2::3])
    pull()
    assert stored(version).last().rows_counted == A_DAY


def test_a_file_of_outcomes_meets_the_sample_and_its_other_ids_are_not_said_to_wait(version, engine):
    (performance,) = watch(version, "performance")
    engine.append(WEEK.drop(columns="bad"))
    attach(version)
    pull()
    send(version, WEEK[["case", "bad"]], "outcomes")
    assert judged(performance).metrics["label_coverage"].value == 1
    assert lately_unmatched(version) == []
