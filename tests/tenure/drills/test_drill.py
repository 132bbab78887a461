from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from tenure import Baseline
from tenure.checks.base import Check
from tenure.checks.calibration import Calibration
from tenure.checks.catalogue import CHECKS
from tenure.checks.columns.timeline import DAY
from tenure.checks.control_chart import ControlChart
from tenure.checks.drift import Drift
from tenure.checks.feed import Feed
from tenure.checks.quality import Quality
from tenure.drills.batches import Batches, Supply
from tenure.drills.drill import Driller
from tenure.drills.faults import FAULTS, Duplicates, FeedStops, OutcomeRate, OutcomeRelation, Shift
from tenure.drills.pool import Draw, in_baseline
from tenure.drills.rates import Rate, detection_rating, occurrence_rating, rate_of
from tenure.drills.series import Exercise
from tenure.drills.trials import Trial, Watch, alarms
from tenure.errors import Refused
from tenure.evaluation.pooling import Pool
from tenure.models.base import Declined, Model
from tenure.results import Result, Signal
from tenure.tables import load_tables, read_table
from tests.tenure.diagnostics.scored_cases import scored

ROLES = {"target": "y", "prediction": "p", "time": "at", "id": "id"}


def cases(start, weeks, seed, a_week=700):
    random, rows = np.random.default_rng(seed), weeks * a_week
    x = random.normal(size=rows)
    p = 1 / (1 + np.exp(1 - 1.5 * x))
    at = pd.Timestamp(start) + pd.to_timedelta(np.sort(random.integers(weeks * 7 * 86_400, size=rows)), unit="s")
    columns = {"x": x, "z": 50 + 8 * x + 4 * random.normal(size=rows), "kind": random.choice(list("abc"), rows)}
    return pd.DataFrame(
        {"id": [f"{seed}-{n}" for n in range(rows)], "at": at, **columns, "p": p, "y": random.random(rows) < p}
    )


def supply_of(production, reference=None, roles=ROLES, files=None, **options):
    baseline = Baseline.fit(cases("2024-01-01", 10, 0) if reference is None else reference, **roles)
    table, every = read_table(production, baseline.schema), np.ones(len(production), bool)
    sizes = files or [700] * (len(production) // 700)
    return Supply(baseline.reference, table, every, every, sizes, [7] * len(sizes), **{"every_days": 7} | options)


@pytest.fixture(scope="module")
def supply():
    return supply_of(cases("2024-04-01", 30, 1))


class MeanTest(Check):
    """A z test of the mean of x, whose power is known exactly."""

    key, title, purpose = "mean", "Mean", ""
    critical: float = 3

    def run(self, reference, window):
        values = window.table.numbers("x")
        return Result(verdict="fail" if values.mean() * np.sqrt(len(values)) > self.critical else "pass", summary="")


def test_the_detection_rate_and_the_smallest_fault_are_those_of_a_test_whose_power_is_known():
    untimed = {name: role for name, role in ROLES.items() if name != "time"} | {"ignore": ["at"]}
    supply = supply_of(cases("2024-04-01", 200, 1, 400), roles=untimed, files=[400] * 200)
    report = Driller(supply).run(Exercise(Shift(0.16, "x"), [Watch(MeanTest(), "batch")], trials=400))
    assert report.detection.low < stats.norm.sf(3 - 0.16 * 20) < report.detection.high < report.detection.low + 0.2
    # The power is 84% at 0.2 and 98% at 0.25.
    assert (report.smallest_size, report.batch_rows) == (0.25, 400)


def test_an_alarm_that_would_have_sounded_anyway_is_no_detection(supply):
    always = Watch(MeanTest(critical=-99), "week")
    report = Driller(supply).run(Exercise(Shift(1, "x"), [always], "week", trials=20))
    assert (report.detection.value, report.any_alarm, report.false_alarms.value, report.rating) == (0, 1, 1, 10)
    assert "already alarm" in report.advice and report.remedy.kind == "drift"


@pytest.mark.parametrize("worth", [3, 10, 100])
@pytest.mark.parametrize("power", [0.1, 0.5, 0.95])
def test_the_interval_covers_the_true_rate_though_every_trial_draws_on_the_same_few_rows(worth, power):
    random, truth = np.random.default_rng(0), stats.norm.ppf(power)
    luck = random.normal(size=1000) / np.sqrt(worth)
    hits = random.binomial(200, stats.norm.cdf((truth + luck) / np.sqrt(1 - 1 / worth)))
    rates = [rate_of(each, 200, worth) for each in hits]
    assert 0.93 <= np.mean([rate.low <= power <= rate.high for rate in rates]) <= 0.995


def test_with_endless_data_the_interval_is_wilsons():
    rate, expected = rate_of(37, 200), stats.binomtest(37, 200).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(expected)


def test_ratings_come_from_the_cautious_end_and_from_the_yearly_rate():
    lows = (0.98, 0.9, 0.89, 0.7, 0.6, 0.4, 0.3, 0.1, 0.05, 0.01)
    assert [detection_rating(Rate(value=1, low=low, high=1)) for low in lows] == list(range(1, 11))
    assert [occurrence_rating(*each) for each in ((12, 365), (1, 365), (0, 365), (0, 3650))] == [10, 6, 5, 2]


@pytest.mark.parametrize("key", FAULTS)
def test_a_large_fault_is_caught_by_the_check_that_it_names_first(supply, key):
    kind = FAULTS[key]
    column = {"new_level": "kind", "population_mix": "kind"}.get(key, "z")
    size = {"outcome_rate": 3, "outcome_relation": 0.9, "volume_drops": 0.7}.get(key, kind.usual_size)
    fault, watch = (
        kind(size, column * bool(kind.kinds), "x" * (key == "swapped_columns")),
        CHECKS[next(iter(kind.caught_by))],
    )
    series = Driller(supply).series(Exercise(fault, [Watch(watch(), "week")], trials=10))
    assert series.is_reliable() and series.false_alarms().value <= 0.1


def faulty_and_healthy(supply, fault):
    series = Driller(supply).series(Exercise(fault, [], "month"))
    draws = Trial(series.stage, series.injection, 0).batch(0), series.stage.draw(0, 0)
    return series.injection.table(draws[0]), series.stage.healthy.table(draws[1])


def odds(table):
    share = table.levels("y").counts()[1] / table.rows
    return share / (1 - share)


@pytest.mark.parametrize(
    ("fault", "measure", "expected"),
    [
        (("feed_stops", 3), lambda bad, good: (bad.span()[0] - good.span()[0]).total_seconds() / 86_400, 3),
        (("volume_drops", 0.4), lambda bad, good: 1 - bad.rows / good.rows, 0.4),
        (("values_missing", 0.3, "x"), lambda bad, good: np.isnan(bad.numbers("x")).mean(), 0.3),
        (("unit_change", 2.2, "z"), lambda bad, good: np.mean(bad.numbers("z") / good.numbers("z")), 2.2),
        (
            ("stuck_value", 0.3, "z", "0"),
            lambda bad, good: np.ptp(np.flatnonzero(bad.numbers("z") == 0)) / bad.rows,
            0.3,
        ),
        (("shift", -0.5, "z"), lambda bad, good: np.mean(bad.numbers("z") - good.numbers("z")) / np.hypot(8, 4), -0.5),
        (("duplicates", 0.3), lambda bad, good: bad.rows / bad.levels("id").distinct - 1, 0.3),
        (
            ("broken_correlation", 0.5, "z"),
            lambda bad, good: np.corrcoef(bad.numbers("x"), bad.numbers("z"))[0, 1],
            0.447,
        ),
        (("population_mix", 0.4, "kind", "b"), lambda bad, good: bad.levels("kind").counts()[1] / bad.rows, 0.6),
        (("outcome_relation", 0.9), lambda bad, good: odds(bad) / odds(good), 1),
    ],
)
def test_a_fault_has_the_size_that_was_asked_for(supply, fault, measure, expected):
    assert measure(*faulty_and_healthy(supply, FAULTS[fault[0]](*fault[1:]))) == pytest.approx(expected, rel=0.1)


def test_a_changed_outcome_rate_multiplies_each_cases_odds(supply):
    bad, _ = faulty_and_healthy(supply, OutcomeRate(2))
    p = bad.numbers("p")
    assert bad.levels("y").counts()[1] == pytest.approx((2 * p / (1 + p)).sum(), rel=0.05)


def test_a_batch_is_made_of_whole_real_days_on_their_own_weekdays_and_no_row_comes_twice():
    production = cases("2024-02-05", 10, 1)
    production = production[production["at"].dt.day_of_week < 5]
    supply = supply_of(production, roles=ROLES | {"zone": "America/New_York"})
    batches = Batches(supply, supply.clock("week"), False)
    for group in range(len(batches.onsets)):
        draw = batches.draw(group, group, 0)
        local = pd.to_datetime(draw.times, unit="us", utc=True).tz_convert("America/New_York")
        real = pd.to_datetime(batches.pool.columns["at"][draw.rows], utc=True).tz_convert("America/New_York")
        assert (local.day_of_week == real.day_of_week).all() and (local.time == real.time).all()
        assert len(set(draw.rows)) == len(draw) and len(set(real.date)) == 5 and np.ptp(draw.times) < 5 * DAY


def test_label_delay_and_the_schedule_decide_when_a_fault_is_caught_and_whether_in_time(supply):
    def run(period, within=None, **schedule):
        exercise = Exercise(OutcomeRate(5), [Watch(Calibration(), period)], within_days=within, trials=10)
        series = Driller(replace(supply, **schedule)).series(exercise)
        trials = [series.trial(number) for number in range(10)]
        return sum(bool(each.catches) for each in trials), np.median(series.days_to_detection(trials)[0])

    assert run("week") == (10, 7)
    assert run("week", every_days=31) == (10, 31)
    assert run("week", outcome_days=60) == (10, 67)
    assert run("week", within=30, outcome_days=60) == (0, 67)
    assert run("month", outcome_days=60) == (10, pytest.approx(90, abs=1))


def test_any_check_notices_a_feed_that_misses_a_delivery_but_only_the_feed_check_a_short_gap(supply):
    def caught(days, check):
        exercise = Exercise(FeedStops(days), [Watch(check, "week")])
        return [each.day for each in Driller(replace(supply, stale_days=8.75)).series(exercise).trial(0).catches]

    assert (caught(2, Quality()), caught(2, Feed()), caught(30, Quality())) == ([], [7], [8.75])


def test_a_control_chart_first_learns_its_limits_and_then_gains_from_a_fault_that_lasts(supply):
    chart = Watch(ControlChart(statistic="mean", column="x", chart="cusum"), "week")
    series = [
        Driller(supply).series(Exercise(Shift(0.1, "x"), [chart], within_days=days, trials=16)) for days in (7, 56)
    ]
    at_once, later = (sum(bool(each.trial(number).catches) for number in range(16)) for each in series)
    assert at_once <= 6 and later >= 13


def test_daily_and_weekly_checks_see_the_same_rows_and_each_is_credited_with_its_own_catches(supply):
    watches = [Watch(Quality(), "day"), Watch(Drift(), "week")]
    report = Driller(supply).run(Exercise(Duplicates(0.1), watches, trials=4))
    assert (report.period, report.median_days) == ("week", 7)
    assert [each.detection for each in report.checks] == [1, 0]


def test_rows_dated_only_by_month_are_drilled_month_by_month():
    def monthly(frame):
        return frame.assign(at=frame["at"].dt.to_period("M").dt.start_time)

    supply = supply_of(
        monthly(cases("2024-07-01", 61, 1, 200)), monthly(cases("2024-01-01", 26, 0, 200)), every_days=31
    )
    report = Driller(supply).run(Exercise(Duplicates(0.2), [Watch(Quality(), "month")], trials=20))
    # There are only 14 different months, however many trials are made of them.
    assert report.detection.value == 1 and report.detection.low < 0.8 and "whole real months" in report.notes[0]


def test_the_baselines_rows_are_recognised_without_being_confused_with_rows_that_are_merely_alike():
    reference = cases("2024-01-01", 2, 0)
    mixed = pd.concat([reference[:100], cases("2024-01-01", 2, 1)[:50].assign(id=reference["id"][:50])])
    baseline = Baseline.fit(reference, **ROLES)
    assert (
        in_baseline(read_table(mixed, baseline.schema), baseline.reference.table).tolist()
        == [True] * 100 + [False] * 50
    )

    coarse = Baseline.fit(reference[["kind", "y"]], target="y")
    assert not in_baseline(read_table(mixed[["kind", "y"]], coarse.schema), coarse.reference.table).any()
    assert in_baseline(coarse.reference.table, coarse.reference.table).all()


def test_too_little_data_is_said_plainly_and_the_same_inputs_give_the_same_report(supply):
    exercise = Exercise(Duplicates(0.02), [Watch(Quality(), "week")], trials=6)
    with pytest.raises(Refused, match=r"needs 3 batches’ worth of rows \(2,1\d\d\).* has 1,400"):
        Driller(supply_of(cases("2024-04-01", 2, 1))).run(exercise)
    assert Driller(supply).run(exercise) == Driller(supply).run(exercise)


class Doubling(Model):
    inputs = ("x",)

    def predict(self, rows):
        if rows["x"].isna().any():
            raise Declined("No gaps.")
        return 2 * rows["x"].to_numpy()


def test_the_harm_to_a_regression_is_its_loss_of_accuracy_or_its_refusal_to_score():
    def amounts(frame):
        return frame.assign(p=2 * frame["x"], y=2 * frame["x"] + (frame["z"] - 50 - 8 * frame["x"]) / 4)

    driller = Driller(supply_of(amounts(cases("2024-04-01", 8, 1)), amounts(cases("2024-01-01", 4, 0))), Doubling())
    shifted, emptied = (
        driller.run(Exercise(fault, [Watch(Quality(), "week")], trials=2)).harm
        for fault in (Shift(5, "x"), FAULTS["values_missing"](1, "x"))
    )
    rmse = shifted.losses[0]
    assert (rmse.before.value, rmse.after.value) == pytest.approx((1, np.hypot(1, 10)), rel=0.05)
    assert emptied.brief == "100% cannot be scored"


def test_before_any_batch_a_test_set_serves_and_the_size_must_be_known():
    roles = {"target": "y", "prediction": "p", "id": "id", "ignore": ["at"]}
    known = supply_of(cases("2024-04-01", 6, 1), roles=roles)
    nothing = np.ones(0, bool)
    supply = Supply(
        known.reference, load_tables([], known.reference.schema), nothing, nothing, [], [], [known.production]
    )
    exercise = Exercise(OutcomeRate(6), [Watch(Calibration(), "batch")], trials=5)
    with pytest.raises(Refused, match="size of one is unknown"):
        Driller(supply).run(exercise)
    report = Driller(replace(supply, stated_rows=300)).run(exercise)
    assert (report.batch_rows, report.detection.value) == (300, 1)


def injected(reference, production, fault, model=None, **roles):
    """The reference, and every production row without and with the fault."""
    supply = supply_of(production, reference, {"target": "y", "prediction": "p"} | roles)
    injection = Driller(supply, model).series(Exercise(fault, [])).injection
    rows = np.arange(injection.pool.rows)
    healthy = Draw.of(rows, rows)
    return supply.reference, injection.table(healthy), injection.table(replace(healthy, faulty=rows >= 0))


def harm_to(reference, production, fault, **roles):
    supply = supply_of(production, reference, {"target": "y", "prediction": "p"} | roles)
    harm = Driller(supply).run(Exercise(fault, [], trials=2)).harm
    return harm, {each.before.label: (each.before.value, each.after.value) for each in harm.losses}


@pytest.mark.parametrize("factor", [0.4, 2.5])
def test_a_changed_outcome_rate_multiplies_a_survival_models_hazards(factor):
    production = scored("survival", 40_000, 1)
    _, losses = harm_to(scored("survival"), production, OutcomeRate(factor), duration="years", horizon=1)
    truth = (1 - (1 - production.p) ** factor).mean() / production.p.mean()
    assert losses["Observed / expected"] == pytest.approx((1, truth), abs=0.04)


def test_a_lost_relation_takes_a_survival_models_concordance_to_a_half():
    rows = scored("survival", 10_000, 1)
    harm, losses = harm_to(scored("survival"), rows, OutcomeRelation(1), duration="years", horizon=1)
    assert losses["Harrell’s concordance"] == pytest.approx((0.8, 0.5), abs=0.02) and "concordance" in harm.brief


def test_faults_and_harm_follow_the_scale_and_direction_of_the_predictions():
    def safe_percent(frame):
        return frame.assign(p=100 * (1 - frame.p))

    old, new = scored(rows=2000), scored(rows=20_000, seed=1)
    _, losses = harm_to(safe_percent(old), safe_percent(new), OutcomeRate(3), higher_is_safer=True)
    assert losses["Observed / expected"][1] == pytest.approx(
        (3 * new.p / (1 + 2 * new.p)).sum() / new.p.sum(), abs=0.03
    )
    assert min(losses["AUC"]) > 0.8


def test_a_models_probabilities_are_carried_over_to_the_points_that_were_logged():
    class Risk(Model):
        inputs = ("x",)

        def predict(self, rows):
            return expit(1.5 * rows["x"].to_numpy() - 0.5)

    old, new = (scored(rows=5000, seed=seed).assign(p=lambda rows: 600 - 40 * rows.x) for seed in (0, 1))
    _, healthy, faulty = injected(old, new, Shift(0.5, "x"), Risk())
    assert np.median(faulty.numbers("p") - healthy.numbers("p")) == pytest.approx(-20, abs=1)


def test_a_lost_relation_keeps_the_outcome_rate_of_a_weighted_sample():
    def sampled(seed):
        rows = scored(rows=40_000, seed=seed)
        return rows[(rows.y == 1) | (rows.index % 4 == 0)].assign(w=lambda kept: 4 - 3 * kept.y)

    _, losses = harm_to(sampled(0), sampled(1), OutcomeRelation(1), weight="w")
    assert losses["Observed / expected"] == pytest.approx((1, 1), abs=0.04)
    assert losses["AUC"][1] == pytest.approx(0.5, abs=0.02)


class Patient(Check):
    """Says nothing until it has pooled five periods, and then fails if the mean of x is high."""

    key, title, purpose = "patient", "Patient", ""
    history, pools = 1, True

    def run(self, reference, window):
        assert window.step.days == 7
        values = window.table.numbers("x")
        pool = Pool.of({"x": np.array([len(values), values.sum()])}, window.step, window.earlier, 365)
        stretch = next((each for each in pool.stretches() if each.periods >= 5), None)
        verdict = "inconclusive"
        if stretch:
            verdict = "fail" if stretch.sums["x"][1] / stretch.sums["x"][0] > 0.3 else "pass"
        return Result(verdict=verdict, summary="", blocks=pool.carried({}, 5))


@pytest.mark.parametrize("period", ["week", "batch"])
def test_a_check_that_pools_begins_with_the_periods_that_it_would_have_on_its_schedule(supply, period):
    def days(size):
        series = Driller(supply).series(Exercise(Shift(size, "x"), [Watch(Patient(), period)], within_days=42))
        return [catch.day for catch in series.trial(0).catches]

    # A large shift shows through four healthy weeks, and a small one must outlast some of them.
    assert days(3) == [7] and days(0.5)[0] > 14 and days(0) == []


def test_an_inconclusive_result_is_no_catch():
    signal = Signal(check="patient", key="thin", verdict="inconclusive", message="")
    assert not alarms(Result(verdict="inconclusive", summary="", signals=[signal]))


@pytest.mark.parametrize("period", ["week", "month", "batch"])
def test_no_row_comes_twice_in_the_periods_that_a_check_may_pool(period):
    untimed = {"target": "y", "prediction": "p", "id": "id", "ignore": ["at"]}
    supply = supply_of(cases("2022-01-03", 104, 1, 50), roles=untimed if period == "batch" else ROLES, files=[50] * 104)
    batches = Batches(supply, supply.clock(period), False)
    for group in (0, 9, 19):
        rows = np.concatenate([batches.draw(group, 3, place).rows for place in range(-12, 6)])
        assert len(set(rows)) == len(rows) > 800


def test_pooling_thin_months_raises_no_false_alarms_in_a_drill():
    supply = supply_of(cases("2018-01-01", 260, 1, 25), files=[110] * 60, every_days=31)
    series = Driller(supply).series(Exercise(OutcomeRate(2), [Watch(Calibration(), "month")], trials=20))
    assert series.false_alarms().value == 0
