"""The ordinary checks on a table that stays in its engine, against a full read of the same rows."""

import ibis
import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.control_chart import ControlChart
from tenure.checks.performance import Performance
from tenure.checks.quality import Quality
from tenure.errors import Refused
from tenure.tables import load_tables, read_table
from tenure.tables.extracts import Sample, read_batch
from tenure.tables.table import stack_tables
from tenure.warehouse.extracting import extracts_of
from tests.support.scores import ROLES, scores

A_DAY = 20_000


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(scores("2026-01-01", 7, A_DAY, 0), **ROLES)


@pytest.fixture(scope="module")
def sound():
    return scores("2026-03-02", 7, A_DAY, 1)


@pytest.fixture
def frame(sound):
    return sound.copy()


def in_engine(frame):
    return ibis.duckdb.connect(threads=1).create_table("scores", frame)


def alarms(report):
    return {(each.check, each.verdict, *each.columns) for each in report.signals if each.verdict in ("warn", "fail")}


def result(report, check):
    return next(each for each in report.results if each.check == check)


def test_each_result_says_what_was_exact_and_what_was_sampled(baseline, sound):
    report = baseline.check(in_engine(sound))
    assert not alarms(report)
    assert {report.rows, *(each.rows_read for each in report.results)} == {len(sound)}
    for each in report.results:
        assert each.sampled.rows < 7_000
        assert f"{each.sampled.rows:,}" in each.notes[0]
        assert f"sample of {each.sampled.rows:,}" in each.summary
        assert each.sampled.is_weighted == (each.check in ("calibration", "performance", "fairness"))
    assert {"missing", "extremes", "levels", "repeated_ids"} < set(result(report, "quality").sampled.exact)
    assert result(report, "drift").sampled.exact == []
    assert result(report, "feed").metrics["rows"].value == len(sound)
    assert "copied_rows" in [each.key for each in result(report, "quality").unchecked]


def absurd(frame):
    frame.loc[70_001, "income"] = 1e15


def infinite(frame):
    frame.loc[70_001, "income"] = np.inf


def repeated(frame):
    frame.loc[70_001, "case"] = frame["case"][70_000]


def repeated_next_day(frame):
    frame.loc[A_DAY : 2 * A_DAY - 1, "case"] = frame["case"][:A_DAY].to_numpy()


def missing(frame):
    frame.loc[::60, "income"] = np.nan


def out_of_range(frame):
    frame.loc[::60, "age"] = 100


def new_level(frame):
    frame.loc[::60, "channel"] = "post"


@pytest.mark.parametrize("plant", [absurd, infinite, repeated, repeated_next_day, missing, out_of_range, new_level])
def test_quality_finds_what_a_full_read_finds(baseline, frame, plant):
    plant(frame)
    whole = baseline.check(frame, checks=[Quality()])
    in_place = baseline.check(in_engine(frame), checks=[Quality()])
    assert alarms(in_place) == alarms(whole) != set()
    tolerance = 0.2 if plant is repeated_next_day else 1e-9
    assert in_place.signals[0].value == pytest.approx(whole.signals[0].value, rel=tolerance)


def test_weights_undo_the_keeping_of_rare_outcomes(baseline, sound):
    whole = baseline.check(sound)
    in_place = baseline.check(in_engine(sound))
    for check, key in (("performance", "auc"), ("calibration", "observed_expected")):
        estimate = result(in_place, check).metrics[key]
        assert estimate.low < result(whole, check).metrics[key].value < estimate.high


def test_a_broken_model_and_a_lost_day_fail(baseline, frame):
    frame["risk"] = np.random.default_rng(0).permutation(frame["risk"])
    report = baseline.check(in_engine(frame[(frame["at"].dt.day != 4) | (frame.index % 50 == 0)]))
    assert result(report, "performance").verdict == "fail"
    assert result(report, "feed").verdict == "fail"


def test_a_few_known_outcomes_do_not_pass_for_most_by_being_kept(baseline, frame):
    frame["bad"] = frame["bad"].astype("Int64").where(frame.index % 50 == 0)
    (judged,) = baseline.check(in_engine(frame), checks=[Performance(least_coverage=0.1)]).results
    assert judged.verdict == "insufficient"
    assert judged.metrics["label_coverage"].value == pytest.approx(0.02, rel=0.15)


def test_a_chart_of_rows_plots_them_all_and_one_of_totals_plots_none(baseline, sound):
    charts = [ControlChart(statistic="rows", chart="individuals"), ControlChart(statistic="total", column="age")]
    rows, total = baseline.check(in_engine(sound[:A_DAY]), "day", charts).results
    assert rows.carried["value"] == A_DAY
    assert "needs every row" in total.summary


def test_the_range_of_another_reference_is_not_taken_for_this_ones(baseline, sound):
    with extracts_of(in_engine(sound), baseline.schema, bounds={"age": (0, 20)}) as (path,):
        (judged,) = baseline.check(path, checks=[Quality()]).results
    assert judged.verdict == "pass"
    assert ["income", "age", "risk"] in [each.columns for each in judged.unchecked if each.key == "other_range"]


def test_days_of_different_sizes_and_ordinary_files_are_drawn_evenly_together(baseline, sound, tmp_path):
    uneven = sound[: 2 * A_DAY + 2_000]
    with extracts_of(in_engine(uneven), baseline.schema) as (path,):
        read_batch(path, baseline.schema).save(tmp_path / "typed.parquet")
    copied = read_table(sound[3 * A_DAY : 4 * A_DAY], baseline.schema)
    sample = Sample.of(
        stack_tables([load_tables([tmp_path / "typed.parquet"], baseline.schema), copied], copied.schema)
    )
    sizes = [rows.rows / sample.even_chance for rows in sample.even.by_period("day").values()]
    assert sizes == pytest.approx([A_DAY, A_DAY, 2_000, A_DAY], rel=0.3)
    assert (sample.rows, sample.is_counted) == (len(uneven) + A_DAY, False)


def test_an_extract_is_never_taken_for_ordinary_rows(baseline, sound, tmp_path):
    with extracts_of(in_engine(sound[:A_DAY]), baseline.schema) as (path,):
        with pytest.raises(Refused, match="only as a batch"):
            read_table(path, baseline.schema)
        with pytest.raises(Refused, match="only as a batch"):
            Baseline.fit(path, **ROLES)
        pd.read_parquet(path).to_csv(tmp_path / "saved.csv", index=False)
    with pytest.raises(Refused, match="no longer go with its counts"):
        baseline.check(tmp_path / "saved.csv")


def test_a_table_needs_an_id_and_a_time(sound):
    without = Baseline.fit(sound[:2_000].drop(columns="case"), time="at")
    with pytest.raises(Refused, match="no column is marked as the id"):
        without.check(in_engine(sound[:100]))


def test_a_table_that_ibis_holds_in_memory_is_judged_whole_if_it_is_small(baseline, sound):
    (judged,) = baseline.check(ibis.memtable(sound[:500]), checks=[Quality()]).results
    assert judged.sampled.rows == judged.rows_read == 500


def test_rules_and_trusted_cases_that_the_sample_hardly_meets_are_listed_as_not_checked(baseline, sound):
    day = sound[:A_DAY]
    checks = [Quality(rules=["age between 18 and 110"])]
    (judged,) = baseline.check(in_engine(day), checks=checks, trusted=day[:100]).results
    assert {"undrawn_rules", "undrawn_trusted"} < {each.key for each in judged.unchecked}
    assert judged.verdict == "inconclusive"
    assert baseline.check(in_engine(day), checks=[Quality(rules=checks[0].rules, rule_limit=0.01)]).verdict == "pass"


@pytest.mark.parametrize("chart", ["individuals", "ewma", "cusum"])
def test_a_chart_of_psi_takes_no_sample_for_a_shift(chart):
    baseline = Baseline.fit(scores("2026-01-01", 14, 6_000, 0), **ROLES)
    rows = scores("2026-03-02", 21, 6_000, 1)
    rows.loc[rows["at"] >= "2026-03-22", "age"] += 15
    checks = [ControlChart(statistic="psi", column="age", chart=chart)]
    results = baseline.check(in_engine(rows), "day", checks).results
    assert [bool(each.signals) for each in results] == [False] * 20 + [True]
