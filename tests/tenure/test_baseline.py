import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tenure
from tenure import Baseline, Refused
from tenure.checks.drift import Drift


def scored(rows, seed):
    rng = np.random.default_rng(seed)
    p = rng.beta(2, 4, rows)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(28 * seed + rng.integers(0, 28, rows), unit="D")
    return pd.DataFrame({"day": day, "x": rng.normal(size=rows), "p": p, "y": (rng.random(rows) < p).astype(int)})


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(scored(2_000, 0), target="y", prediction="p", time="day")


def test_the_library_loads_no_web_framework_or_renderer():
    code = "import sys; from tenure import Baseline; print({'django', 'matplotlib', 'weasyprint'} & set(sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(tenure.__file__).parents[1], capture_output=True, text=True
    )
    assert done.stdout == "set()\n"


def test_the_same_input_gives_the_same_strict_json():
    def document():
        report = Baseline.fit(scored(9_000, 0), time="day").check(scored(9_000, 1).assign(x=np.nan), period="month")
        return json.dumps(report.to_dict(), allow_nan=False)

    first = document()
    assert first == document()
    signal = json.loads(first)["signals"][0]
    assert {name: signal[name] for name in ("check", "verdict", "columns", "period")} == {
        "check": "missing",
        "verdict": "fail",
        "columns": ["x"],
        "period": "2024-01-01",
    }


def test_outcome_checks_and_the_estimate_take_turns(baseline):
    with_outcomes, without = baseline.check(scored(2_000, 1)), baseline.check(scored(2_000, 1).drop(columns="y"))
    assert {result.check for result in with_outcomes.results} & {"calibration", "estimate"} == {"calibration"}
    assert {result.check for result in without.results} & {"calibration", "estimate"} == {"estimate"}
    assert (with_outcomes.verdict, without.verdict) == ("pass", "inconclusive")
    assert "no outcomes" in without.notes[0]


def test_a_few_thin_periods_do_not_decide_the_verdict_but_most_of_the_rows_do(baseline):
    current = scored(2_000, 1).sort_values("day")
    thin_end = current[: (current.day < "2024-02-19").sum() + 5]
    report = baseline.check(thin_end, period="week", checks=[Drift()])
    assert (report.verdict, [signal.verdict for signal in report.signals]) == ("pass", ["insufficient"])
    assert baseline.check(scored(200, 1), period="day", checks=[Drift()]).verdict == "pass"
    assert baseline.check(scored(15, 1), period="day", checks=[Drift()]).verdict == "insufficient"


def test_a_row_counter_is_set_aside_and_an_unnamed_time_is_pointed_out():
    reference, current = (scored(500, seed).assign(instant=500 * seed + np.arange(500)) for seed in (0, 1))
    report = Baseline.fit(reference, target="y", prediction="p").check(current)
    assert report.verdict == "pass"
    assert "only counts rows: instant" in report.notes[0] and "If day says when" in report.notes[1]


def test_periods_need_a_time_column():
    with pytest.raises(Refused, match="time column"):
        Baseline.fit(scored(100, 0)).check(scored(100, 1), period="week")


@pytest.mark.parametrize("seed", range(30))
def test_no_odd_little_table_breaks_a_check(seed):
    rng = np.random.default_rng(seed)

    def odd():
        rows = int(rng.choice([1, 2, 5, 25, 250]))
        pools = [[0.0], [0, 1], [np.nan], [np.nan, np.inf, 1], [-1e300, 1e300, 1e-300], rng.normal(size=300)]
        hours = rng.integers(0, rng.choice([1, 30, 2_000]), rows) * rng.choice([1, 24])
        columns = {name: rng.choice(pools[rng.integers(6)], rows) for name in "abc"}
        kinds = rng.choice(["p", "q", None][: rng.integers(1, 4)], rows)
        return pd.DataFrame(
            columns | {"kind": kinds, "at": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours % 2_000, unit="h")}
        )

    report = Baseline.fit(odd(), time="at").check(odd(), period=[None, "month"][seed % 2])
    assert [result.summary for result in report.results if result.verdict == "error"] == []
    json.dumps(report.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("with_hours", "first", "last"),
    [pytest.param(False, "01-01", "12-31", marks=pytest.mark.slow), (True, "08-10", "11-10")],
)
def test_the_bike_feeds_gap_and_stuck_sensor_are_found(shared, with_hours, first, last):
    rows = pd.read_csv(shared / "data/drift/bike_hour.csv", parse_dates=["dteday"])
    rows["dteday"] += pd.to_timedelta(rows.hr * with_hours, unit="h")
    rows = rows[["dteday", "temp", "atemp", "hum", "windspeed"]]
    baseline = Baseline.fit(rows[rows.dteday < "2012"], time="dteday")
    report = baseline.check(rows[rows.dteday.between(f"2012-{first}", f"2012-{last}")], "day")
    failures = {(signal.check, signal.period, *signal.columns) for signal in report.signals if signal.verdict == "fail"}
    assert {("gap", date(2012, 10, 29)), ("stuck", date(2012, 8, 17), "atemp")} <= failures
    weather = {signal.period for signal in report.signals if {"temp", "hum", "windspeed"} & set(signal.columns)}
    assert len(weather) <= 0.05 * len({result.period for result in report.results})


def test_swiss_cholesterol_is_named_as_zero(shared):
    rows = pd.read_csv(shared / "data/drift/heart_four_sites.csv")
    report = Baseline.fit(rows[rows.site == "cleveland"]).check(rows[rows.site == "switzerland"])
    assert any(s.verdict == "fail" and "chol is stuck at 0 in all 123 rows" in s.message for s in report.signals)


def test_the_banks_fall_in_rates_is_drift_and_not_broken_data(shared):
    rows = pd.read_csv(shared / "data/drift/bank_additional_full.csv")
    baseline = Baseline.fit(rows[rows.period < "2009"], time="period", target="y")
    report = baseline.check(rows[rows.period.between("2009-03", "2009-07")], period="month")
    assert report.verdict == "warn"
    in_march = {name for signal in report.signals if signal.period == date(2009, 3, 1) for name in signal.columns}
    assert {"euribor3m", "y"} <= in_march
    assert not {"loan", "day_of_week"} & in_march


def test_the_bike_hires_growth_is_dated_to_january_though_a_doubled_winter_looks_like_the_whole_year(shared):
    rows = pd.read_csv(shared / "data/drift/bike_hour.csv", parse_dates=["dteday"])
    rows = rows[["dteday", "yr", "mnth", "holiday", "temp", "hum", "cnt"]]
    baseline = Baseline.fit(rows[(rows.yr == 0) & (rows.dteday.dt.day_of_year % 3 == 0)], time="dteday", target="cnt")
    report = baseline.check(rows[rows.dteday.between("2012-01-01", "2012-04-30")], "month", [Drift()])
    assert [signal.columns for signal in report.signals] == [["cnt"]] * 4
    assert "drifting since January 2012" in report.results[-1].summary


def test_predictions_with_no_outcomes_judged_do_not_pass_unless_only_other_checks_were_asked_for():
    reference, current = scored(2_000, 0).drop(columns="y"), scored(2_000, 1).drop(columns="y")
    unjudged = Baseline.fit(reference, prediction="p", time="day")

    report = unjudged.check(current)
    assert {result.verdict for result in report.results} == {"pass"} and report.verdict == "inconclusive"
    assert "No column is named as the outcome" in report.notes[-2] and "cannot pass" in report.notes[-1]
    assert unjudged.check(current, checks=[Drift()]).verdict == "pass"
    assert Baseline.fit(reference, time="day").check(current).verdict == "pass"
