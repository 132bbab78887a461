import json
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

from tenure import Baseline
from tenure.checks.base import Window
from tenure.checks.control.settings import STATISTICS
from tenure.checks.control_chart import ControlChart
from tenure.evaluation.metrics import metrics_for
from tenure.periods import Period
from tenure.results import Result
from tenure.tables import read_table
from tests.tenure.diagnostics.scored_cases import ROLES, scored

FEED_START = date(2026, 1, 1)


def daily(values, start=FEED_START, **columns):
    """A row of `values` for each day."""
    days = np.repeat(pd.date_range(start, periods=len(values)), [len(day) for day in values])
    return pd.DataFrame({"day": days, "x": np.concatenate(values), **columns})


def exact(means, start=FEED_START):
    return daily([mean + np.linspace(-0.5, 0.5, 10) for mean in means], start)


def steady():
    """Forty days whose means have the centre 0, a standard deviation of about 1, and no likeness of neighbours."""
    return exact([1, -1] * 20, "2025-11-22")


def charted(reference, feed, roles=None, **parameters):
    chart = ControlChart(**({"statistic": "mean", "column": "x"} | parameters))
    return Baseline.fit(reference, time="day", **(roles or {})).check(feed, period="day", checks=[chart]).results


def alarms(results):
    assert "error" not in {result.verdict for result in results}
    return [number for number, result in enumerate(results, 1) if result.verdict in ("warn", "fail")]


def cases(days, rows, seed, start=FEED_START):
    rng = np.random.default_rng(seed)
    size = days * rows
    risk = special.expit(rng.normal(-1, 1.5, size))
    columns = {
        "p": risk,
        "y": (rng.random(size) < risk).astype(int),
        "estimate": np.zeros(size),
        "amount": rng.normal(size=size),
        "claims": rng.poisson(8, size),
        "kind": rng.choice(["a", "b", "c"], size),
    }
    return daily(rng.normal(size=(days, rows)), start, **columns)


def test_the_piston_ring_charts_are_reproduced_from_rows(shared):
    rings = pd.read_csv(shared / "data/spc/pistonrings.csv").diameter.to_numpy().reshape(-1, 5)
    expected = json.loads((shared / "data/spc/expected.json").read_text())["pistonrings"]["xbar"]["value"]
    results = charted(daily(rings[:25], "2025-12-07"), daily(rings[25:]), chart="xbar_r", textbook=True)
    found = [results[0].metrics[name].value for name in ("centre", "lower_limit", "upper_limit")]
    assert found == pytest.approx([expected["center"], expected["lcl"], expected["ucl"]], abs=1e-8)
    assert [25 + number for number in alarms(results)] == [37, 38, 39, 40]
    assert "for 7 days in a row" in results[-1].summary


@pytest.mark.parametrize("chart", ["auto", "ewma", "cusum"])
def test_the_fall_of_the_nile_is_dated_to_its_first_low_year(shared, chart):
    flow = pd.read_csv(shared / "data/spc/nile.csv").flow.to_numpy(float)[:, None]
    results = charted(daily(flow[:28], "2025-12-04"), daily(flow[28:45]), chart=chart, min_rows=1)
    assert alarms(results)[0] <= 7
    assert "began on 1 January 2026" in results[-1].summary


BINARY = {"target": "y", "prediction": "p"}
REGRESSION = {"target": "amount", "prediction": "estimate"}
FAULTS = [
    ({"statistic": "mean"}, {}, lambda d: d.assign(x=d.x + 1), lambda d: d.x.mean()),
    ({"statistic": "median"}, {}, lambda d: d.assign(x=d.x - 1), lambda d: d.x.median()),
    ({"statistic": "spread"}, {}, lambda d: d.assign(x=d.x * 2), lambda d: d.x.std()),
    ({"statistic": "missing"}, {}, lambda d: d.assign(x=d.x.where(d.x < 1)), lambda d: d.x.isna().mean()),
    ({"statistic": "psi"}, {}, lambda d: d.assign(x=d.x * 3), None),
    ({"statistic": "psi", "column": "kind"}, {}, lambda d: d.replace({"kind": {"a": "new"}}), None),
    (
        {"statistic": "share", "column": "kind", "level": "a", "chart": "p"},
        {},
        lambda d: d.assign(kind="a"),
        lambda d: 1,
    ),
    (
        {"statistic": "total", "column": "claims", "chart": "c"},
        {},
        lambda d: d.assign(claims=d.claims + 2),
        lambda d: d.claims.sum(),
    ),
    ({"statistic": "rate", "column": "claims"}, {}, lambda d: d.assign(claims=d.claims + 2), lambda d: d.claims.mean()),
    ({"statistic": "rows", "column": None}, {}, lambda d: d[:50], len),
    (
        {"statistic": "auc", "column": None},
        BINARY,
        lambda d: d.assign(p=1 - d.p),
        lambda d: metrics.roc_auc_score(d.y, d.p),
    ),
    (
        {"statistic": "brier", "column": None},
        BINARY,
        lambda d: d.assign(p=1 - d.p),
        lambda d: metrics.brier_score_loss(d.y, d.p),
    ),
    (
        {"statistic": "observed_expected", "column": None},
        BINARY,
        lambda d: d.assign(p=d.p / 3),
        lambda d: d.y.sum() / d.p.sum(),
    ),
    (
        {"statistic": "rmse", "column": None},
        REGRESSION,
        lambda d: d.assign(amount=d.amount * 2),
        lambda d: (d.amount**2).mean() ** 0.5,
    ),
    (
        {"statistic": "mae", "column": None},
        REGRESSION,
        lambda d: d.assign(amount=d.amount * 2),
        lambda d: d.amount.abs().mean(),
    ),
]


@pytest.mark.parametrize(("parameters", "roles", "fault", "truth"), FAULTS, ids=[row[0]["statistic"] for row in FAULTS])
def test_each_statistic_passes_healthy_days_and_signals_the_day_of_a_fault(parameters, roles, fault, truth):
    faulty = fault(cases(1, 200, 2, "2026-01-04"))
    results = charted(cases(20, 200, 0, "2025-12-12"), pd.concat([cases(3, 200, 3), faulty]), roles, **parameters)
    assert [result.verdict for result in results] == ["pass", "pass", "pass", "warn"]
    assert "began on 4 January 2026" in results[-1].signals[0].message
    if truth:
        assert results[-1].metrics["charted"].value == pytest.approx(truth(faulty))


def test_seven_on_one_side_signal_when_the_run_is_large_enough_or_by_the_textbook():
    assert alarms(charted(steady(), exact([-1] + [1.5, 1.6] * 4))) == [8, 9]
    slight = exact([-1] + [0.1, 0.2] * 4)
    results = charted(steady(), slight)
    assert alarms(results) == []
    assert "above the centre for 8 days, but not far enough" in results[-1].summary
    assert alarms(charted(steady(), slight, textbook=True)) == [8, 9]
    assert alarms(charted(steady(), slight, textbook=True, run_length=0)) == []


@pytest.mark.parametrize(("side", "word"), [(1, "rising"), (-1, "falling")])
def test_seven_rising_or_falling_signal(side, word):
    results = charted(steady(), exact(side * np.linspace(-1.6, 1.7, 7)))
    assert alarms(results) == [7]
    assert f"{word} for 7 days" in results[-1].summary


def test_the_range_chart_sees_a_wider_spread_about_the_same_mean():
    feed = daily([np.array([-9, -1, 0, 1, 9.0])])
    (result,) = charted(cases(20, 5, 0, "2025-12-12")[["day", "x"]], feed, chart="xbar_r")
    assert result.summary.startswith("The range of x is 18, above")


def test_verdict_direction_and_smallest_change_are_parameters():
    jump = exact([8])
    assert charted(steady(), jump, verdict="fail")[0].verdict == "fail"
    assert charted(steady(), jump, direction="down")[0].verdict == "pass"
    assert charted(steady(), jump, min_change=9)[0].verdict == "pass"


def test_an_earlier_spike_is_not_taken_for_the_start_of_a_later_change():
    results = charted(steady(), exact([500] + [-1, 1] * 8 + [-1, 5, 5]))
    assert alarms(results) == [1, 19, 20]
    assert "began on 19 January 2026" in results[-1].summary


def test_a_cusum_recovers_after_one_wild_day():
    assert alarms(charted(steady(), exact([500] + [-1, 1] * 8), chart="cusum"))[-1] < 10


def test_one_wild_baseline_day_does_not_blind_the_chart():
    (result,) = charted(exact([1, -1] * 10 + [900], "2025-12-11"), exact([6]))
    assert result.verdict == "warn"
    assert "1 further point lay too far out" in " ".join(result.notes)


def test_a_thin_day_gets_wider_limits_and_one_too_thin_is_not_judged():
    feed = daily([np.full(size, 0.6) for size in (200, 12, 3)])
    results = charted(cases(20, 200, 0, "2025-12-12")[["day", "x"]], feed)
    assert [result.verdict for result in results] == ["warn", "pass", "insufficient"]


def test_one_missing_value_after_a_baseline_with_none_is_no_signal():
    feed = daily([np.where(np.arange(200) < gaps, np.nan, 1.5) for gaps in (1, 10)])
    assert alarms(charted(cases(20, 200, 0, "2025-12-12")[["day", "x"]], feed, statistic="missing")) == [2]


def test_without_reference_periods_limits_come_from_the_first_batches_and_stay_frozen():
    baseline = Baseline.fit(exact([0])[["x"]])
    chart, results = ControlChart(statistic="mean", column="x"), []
    for mean in [1, -1] * 6 + [0] + [20] * (chart.history + 5):
        window = Window(read_table(exact([mean])[["x"]], baseline.schema), earlier=results[-chart.history :])
        results.append(Result.model_validate_json(chart.evaluate(baseline.reference, window).model_dump_json()))
    assert [result.verdict for result in results[:14]] == ["insufficient"] * 12 + ["pass", "warn"]
    assert "no limits yet" in results[0].summary
    assert results[-1].metrics["upper_limit"] == results[12].metrics["upper_limit"]
    assert "began with batch 14" in results[-1].summary


def test_an_empty_day_is_a_point_for_rows_and_is_passed_over_for_a_mean():
    reference, feed = cases(20, 100, 0, "2025-12-12"), pd.concat([cases(1, 100, 1), cases(1, 100, 2, "2026-01-03")])
    assert alarms(charted(reference, feed, statistic="rows", column=None)) == [2]
    assert len(charted(reference, feed)) == 2


def test_a_week_that_a_file_ends_in_is_no_dip_but_in_a_live_feed_it_is():
    baseline = Baseline.fit(cases(140, 20, 0, "2025-06-04"), time="day")
    table = read_table(cases(2, 20, 1, "2026-01-05"), baseline.schema)
    window = Window(table, Period(date(2026, 1, 5), "week"), table.span())
    assert ControlChart().evaluate(baseline.reference, window).verdict == "insufficient"
    live = replace(window, received_at=datetime(2026, 1, 7, tzinfo=UTC))
    assert ControlChart().evaluate(baseline.reference, live).verdict == "warn"


def test_healthy_days_seldom_signal_with_limits_from_twelve():
    rng = np.random.default_rng(5)
    feeds = [(daily(rng.normal(size=(12, 10)), "2025-12-20"), daily(rng.normal(size=(25, 10)))) for _ in range(30)]
    assert sum(len(alarms(charted(*feed))) for feed in feeds) <= 0.02 * 25 * 30


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"statistic": "mean"}, "Choose the column"),
        ({"statistic": "mean", "column": "absent"}, "no column called absent"),
        ({"statistic": "mean", "column": "kind"}, "needs a number column"),
        ({"statistic": "share", "column": "kind"}, "Name the level"),
        ({"statistic": "mean", "column": "x", "level": "a"}, "only for the statistic share"),
        ({"statistic": "mean", "column": "x", "chart": "p"}, "Use individuals, xbar_r, ewma, cusum or auto"),
        ({"statistic": "rmse"}, "a numeric outcome"),
        ({"statistic": "auc", "column": "x"}, "Clear the column"),
        ({"run_length": 2}, "at least three points"),
    ],
)
def test_a_wrong_combination_is_explained(parameters, reason):
    assert reason in ControlChart(**parameters).unsuited(Baseline.fit(cases(1, 50, 0), **BINARY).schema)


def test_a_baseline_with_a_trend_says_that_its_limits_are_wide():
    (rising,), (level,) = (charted(reference, exact([0])) for reference in (exact(range(12), "2025-12-20"), steady()))
    assert [any("limits are wide" in note for note in result.notes) for result in (rising, level)] == [True, False]


def dated(task, days, seed, start, rows=200, **fault):
    frame = scored(task, days * rows, seed, **fault)
    return frame.assign(day=pd.Timestamp(start) + pd.to_timedelta(frame.index // rows, unit="D"))


@pytest.mark.parametrize(
    ("task", "statistic"),
    [(task, key) for task in ROLES for key in metrics_for(task) if key in STATISTICS and key != "observed_expected"],
)
def test_every_charted_metric_passes_a_sound_model_and_signals_one_that_runs_backwards(task, statistic):
    roles = ROLES[task] | {"threshold": None if task == "multiclass" else 0.5}
    baseline = Baseline.fit(dated(task, 20, 0, "2025-12-01"), time="day", target="y", **roles)
    feed = pd.concat([dated(task, 1, 1, "2026-01-01"), dated(task, 1, 2, "2026-01-02", strength=-0.1)])
    sound, broken = baseline.check(feed, period="day", checks=[ControlChart(statistic=statistic)]).results
    assert (sound.verdict, broken.verdict) == ("pass", "warn")
    assert sound.summary.endswith("in one day would have shown.")
    signal = broken.signals[0]
    assert signal.key == "limit" and abs(signal.value - signal.reference) > abs(signal.limit - signal.reference)


@pytest.mark.parametrize("chart", ["individuals", "ewma", "cusum"])
def test_the_change_that_a_pass_names_signals_about_four_times_in_five(chart):
    random = np.random.default_rng(0)
    baseline = Baseline.fit(exact(random.normal(size=200), "2025-01-01"), time="day")

    def first(mean):
        check = ControlChart(statistic="mean", column="x", chart=chart)
        return baseline.check(exact([mean]), period="day", checks=[check]).results[0]

    size = first(0).detectable["charted"]
    assert 0.7 < np.mean([first(size + each).verdict == "warn" for each in random.normal(size=150)]) < 0.9


def test_limits_that_would_let_a_guessing_model_through_earn_no_pass():
    def weak(days, seed, start):
        return dated("binary", days, seed, start, rows=40, strength=0.4)

    baseline = Baseline.fit(weak(20, 0, "2025-12-01"), time="day", **BINARY)
    results = baseline.check(weak(3, 1, "2026-01-01"), period="day", checks=[ControlChart(statistic="auc")]).results
    assert {result.verdict for result in results} == {"inconclusive"}
