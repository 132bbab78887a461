"""Drift that takes more than one period to judge: lasting moves, and thin periods."""

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.drift import Drift
from tenure_site.demo import flights
from tests.tenure.checks.test_drift import alarms, row, weekly, weeks

# Nine weeks that climb, as in spring, so that their own variation would excuse almost anything.
SPRING = np.linspace(-1.5, 1.5, 9)


def verdicts(results):
    return [result.verdict for result in results]


def test_a_level_past_every_week_of_the_reference_warns_once_it_lasts():
    first, second, back = weekly(weeks(SPRING, rows=600), weeks([2.3, 2.3, 1], first=9, rows=600))
    assert verdicts([first, second, back]) == ["inconclusive", "warn", "pass"]
    assert "has moved beyond the reference's own weeks" in first.summary and first.periods_needed == 1
    assert "since the week of 6 March 2023; beyond every ordinary week of the reference" in second.summary
    assert row(back, "x")["Reading"] == "Large change, within ordinary variation"
    assert "No drift" not in back.summary


def test_single_weeks_past_the_reference_on_opposite_sides_do_not_warn():
    assert "warn" not in verdicts(weekly(weeks(SPRING, rows=600), weeks([2.3, -2.3, 2.3], first=9, rows=600)))


def test_a_batch_of_several_such_weeks_has_lasted_already():
    baseline = Baseline.fit(weeks(SPRING, rows=600), time="day")
    assert baseline.check(weeks([2.3] * 3, first=9), checks=[Drift()]).verdict == "warn"


def test_a_spread_past_every_week_warns_once_it_lasts():
    def scaled(scales, first):
        rows = weeks(np.zeros(len(scales)), first, rows=600)
        return rows.assign(x=rows.x * np.repeat(scales, 600))

    results = weekly(scaled(np.linspace(0.4, 1.6, 9), 0), scaled([2.8, 2.8], 9))
    assert [signal.key for signal in results[1].signals] == ["spread"]


def test_a_share_past_every_week_warns_once_it_lasts():
    reference, current = (
        rows.assign(x=np.where(rows.x > 0, "yes", "no"))
        for rows in (weeks(np.linspace(-1.5, 0.3, 9), rows=600), weeks([1, 1], first=9, rows=600))
    )
    results = weekly(reference, current)
    assert results[0].verdict == "inconclusive"
    assert [signal.key for signal in results[1].signals] == ["share"]


def test_the_demos_summer_is_described_and_warns():
    trained = flights.flight_delay()
    baseline = Baseline.fit(trained.reference, time="departure", id="flight_id", target="late", prediction="risk")
    results = baseline.check(trained.later[trained.later.departure < "2013-07"], "week", [Drift()]).results
    assert results[1].metrics["largest_psi"].value == pytest.approx(3.3, abs=0.05)
    for result in results:
        assert result.metrics["largest_psi"].value == row(result, "temp")["PSI"]
        assert "No drift" not in result.summary
    assert results[0].verdict == "inconclusive"
    assert all(("drift", "temp") in alarms(result) for result in results[1:])


def days(levels, first=0, rows=5):
    rng = np.random.default_rng([first, len(levels)])
    sizes = np.broadcast_to(rows, len(levels))
    day = first + np.repeat(np.arange(len(levels)), sizes)
    values = np.repeat(levels, sizes) + rng.standard_normal(len(day))
    other = rng.choice(["a", "b", "c"], len(day))
    return pd.DataFrame({"day": pd.Timestamp("2023-01-02") + pd.to_timedelta(day, unit="D"), "x": values, "z": other})


@pytest.fixture(scope="module")
def daily():
    baseline = Baseline.fit(days(np.zeros(300), rows=10), time="day")
    return lambda levels, rows=5: baseline.check(days(levels, 300, rows), "day", [Drift()]).results


def test_thin_days_add_up_to_a_pass_that_names_them(daily):
    results = daily(np.zeros(40))
    assert verdicts(results[:4]) == ["insufficient"] * 3 + ["inconclusive"]
    assert f"About {results[3].periods_needed} more days" in results[3].summary
    assert set(verdicts(results[3 + results[3].periods_needed :])) == {"pass"}
    last = results[-1]
    assert (last.period - last.pooled.since).days + 1 == last.pooled.periods == row(last, "x")["Periods pooled"]
    assert f"over the {last.pooled.periods} days from {last.pooled.since.day} " in last.summary
    assert (last.metrics["largest_psi"].value, last.rows_used) == (None, 5)
    assert last.metrics["largest_psi"].judged.value == max(row(last, name)["PSI"] for name in "xz")


def test_a_long_healthy_past_neither_dilutes_a_move_nor_is_kept(daily):
    results = daily(np.concatenate([np.zeros(200), np.full(6, 1.5)]))
    assert "warn" not in verdicts(results[:200])
    assert alarms(results[-1]) == {("drift", "x")}
    assert "standard deviations from its level in the reference" in results[-1].summary
    assert row(results[-1], "x")["Periods pooled"] <= 10
    assert sum(block.periods for block in results[-1].blocks) < 60
    assert len(results[-1].to_stored_json()) < 8_000


def test_pooled_drift_recovers_soon_after_the_move_ends(daily):
    results = daily(np.concatenate([np.full(30, 1.5), np.zeros(30)]))
    assert set(verdicts(results[5:30])) == {"warn"}
    assert set(verdicts(results[33:])) == {"inconclusive", "pass"}
    assert any(result.summary.startswith("An earlier move has ended") for result in results[30:34])
    assert results[-1].verdict == "pass"


def test_thick_periods_carry_nothing_unless_the_feed_has_thin_ones_too(daily):
    assert not any(result.blocks or result.pooled for result in daily(np.zeros(3), rows=400))
    results = daily(np.zeros(14), rows=np.tile([400] * 5 + [4, 4], 2))
    assert verdicts(results[7:]) == ["pass"] * 7
    assert [result.pooled and result.pooled.periods for result in results[-3:]] == [None, 2, 3]


def test_the_same_few_subjects_every_day_do_not_add_up():
    def panel(first, count, seed):
        rows = days(np.zeros(count), first, rows=8)
        own = np.random.default_rng(seed).normal(0, 3, 8)
        return rows.assign(x=rows.x + np.tile(own, count), person=[f"{seed}-{n}" for n in range(8)] * count)

    reference = pd.concat([panel(0, 60, seed) for seed in range(40)])
    results = Baseline.fit(reference, time="day", subject="person").check(panel(60, 40, 99), "day", [Drift()]).results
    assert set(verdicts(results[3:])) == {"inconclusive"}


def test_the_shift_that_a_pass_claims_among_restless_weeks_is_found_within_two():
    rng = np.random.default_rng(0)
    reference = weeks(rng.normal(0, 0.3, 12), rows=600)
    baseline = Baseline.fit(reference, time="day")
    (result,) = weekly(reference, weeks([0], first=12, rows=600))
    assert result.summary.endswith("would have shown within 2 weeks.")
    shift = result.detectable["largest_shift"] * reference.x.std()
    shifted = (weeks(rng.normal(shift, 0.3, 2), first, rows=600) for first in range(12, 62))
    assert np.mean([baseline.check(rows, "week", [Drift()]).verdict == "warn" for rows in shifted]) >= 0.75


def test_one_week_far_past_every_week_of_the_reference_warns_at_once():
    assert verdicts(weekly(weeks(SPRING, rows=600), weeks([3.2], first=9, rows=600))) == ["warn"]
