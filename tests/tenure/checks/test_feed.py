import re

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.feed import Feed


def office(first, days, daily, seed=0):
    """Rows from nine to five on weekdays, with day 0 a Monday."""
    rng = np.random.default_rng([first, seed])
    open_days = [day for day in range(first, first + days) if day % 7 < 5]
    day = np.repeat(open_days, rng.poisson(daily, len(open_days)))
    seconds = np.sort(day * 86_400 + rng.integers(9 * 3_600, 17 * 3_600, len(day)))
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s")
    return pd.DataFrame({"at": at, "x": rng.normal(size=len(day)).round(1), "y": rng.normal(size=len(day))})


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(office(0, 56, 200), time="at")


def alarms(baseline, current, period):
    report = baseline.check(current, period=period, checks=[Feed()])
    return [(signal.check, signal.verdict, str(signal.period)[5:], signal.message) for signal in report.signals]


def on(rows, day):
    return rows["at"].dt.strftime("%m-%d") == day


@pytest.mark.parametrize("period", [None, "day", "week", "month"])
def test_nights_weekends_and_the_edges_of_the_feed_are_no_gaps(baseline, period):
    assert alarms(baseline, office(56, 21, 200)[120:-120], period) == []


def test_a_pause_in_office_hours_is_a_gap_though_shorter_than_a_night(baseline):
    current = office(56, 14, 200)
    ((check, verdict, period, message),) = alarms(
        baseline, current[~(on(current, "03-06") & current["at"].dt.hour.between(10, 14))], "week"
    )
    assert (check, verdict, period) == ("gap", "fail", "03-04")
    assert "a gap of 5 hours" in message


def test_an_empty_working_day_fails_once(baseline):
    current = office(56, 7, 200)
    assert [alarm[:3] for alarm in alarms(baseline, current[~on(current, "02-28")], "day")] == [
        ("gap", "fail", "02-28")
    ]


def test_a_long_outage_never_becomes_usual(baseline):
    current = pd.concat([office(56, 7, 200), office(126, 7, 200)])
    assert len(alarms(baseline, current, "week")) == 9


def test_a_missing_day_shows_where_times_are_only_dates():
    reference, current = (
        rows.assign(at=rows["at"].dt.floor("D")) for rows in (office(0, 56, 200), office(56, 14, 200))
    )
    ((_, verdict, _, message),) = alarms(Baseline.fit(reference, time="at"), current[~on(current, "03-05")], "week")
    assert verdict == "fail"
    assert message.startswith("There is a gap on 5 March 2024: no rows")


@pytest.mark.parametrize(("daily", "words"), [(600, "spiked"), (70, "dipped")])
def test_a_spike_or_dip_warns(baseline, daily, words):
    current = pd.concat([office(56, 9, 200), office(65, 1, daily), office(66, 4, 200)])
    ((check, verdict, _, message),) = alarms(baseline, current, "day")
    assert (check, verdict) == ("volume", "warn")
    assert f"{words} on 6 March 2024" in message


def test_where_the_reference_is_a_sample_volume_is_learned_from_the_feed():
    sample = Baseline.fit(office(0, 56, 12), time="at")
    current = pd.concat([office(56, 28, 400), office(84, 7, 130), office(91, 7, 400)])
    assert [alarm[:3] for alarm in alarms(sample, current, "week")] == [("volume", "warn", "03-25")]


def test_a_thin_feed_may_have_empty_days():
    assert alarms(Baseline.fit(office(0, 140, 1.5), time="at"), office(140, 42, 1.5), "day") == []


def test_a_column_that_stalls_partway_is_named_with_its_start(baseline):
    current = office(56, 7, 200)
    current.loc[current["at"] >= "2024-02-29", "x"] = 0.7
    ((check, verdict, _, message),) = alarms(baseline, current.sample(frac=1, random_state=0), "week")
    assert (check, verdict) == ("stalled", "fail")
    assert message.startswith("x stalled at 0.7")
    assert "on 29 February 2024 to" in message


def test_a_rate_that_is_set_daily_has_not_stalled_though_the_reference_is_thin():
    reference, current = (
        rows.assign(x=np.sin(rows["at"].dt.day_of_year)) for rows in (office(0, 140, 3), office(140, 7, 300))
    )
    assert alarms(Baseline.fit(reference, time="at"), current, "day") == []


def test_office_hours_follow_the_models_zone_when_the_clocks_change():
    baseline = Baseline.fit(office(0, 56, 200), time="at", zone="America/New_York")
    assert alarms(baseline, office(63, 14, 200), "day") == []


def test_the_fall_and_the_pause_that_a_pass_claims_are_found(baseline):
    (result,) = baseline.check(office(56, 7, 200), "week", [Feed()]).results
    hours = int(re.search(r"a pause of (\d+) hours would have shown", result.summary)[1])
    kept = 1 - result.detectable["rows"] / result.metrics["usual_rows"].value
    falls = [alarms(baseline, office(56, 7, 200 * kept, seed), "week") for seed in range(40)]
    assert np.mean([bool(found) for found in falls]) >= 0.8
    assert alarms(baseline, office(56, 7, 200 * (kept + 0.2)), "week") == []
    current = office(56, 7, 200)
    starts = current["at"][100:800:20]
    paused = [current[~current["at"].between(start, start + pd.Timedelta(hours=hours + 0.5))] for start in starts]
    assert np.mean([bool(alarms(baseline, rows, "week")) for rows in paused]) >= 0.7


def test_a_feed_too_thin_for_a_fall_to_show_says_so():
    result = Baseline.fit(office(0, 140, 1.5), time="at").check(office(140, 7, 1.5), "week", [Feed()]).results[0]
    assert (result.detectable, result.unchecked[0].key) == ({}, "volume")


def test_one_odd_date_does_not_turn_a_monthly_feed_into_a_daily_one():
    def months(first, count):
        at = np.repeat(pd.date_range(first, periods=count, freq="MS"), 100)
        return pd.DataFrame({"at": at, "x": np.random.default_rng(count).normal(size=len(at))})

    reference = months("2022-01", 24)
    reference.loc[5, "at"] = pd.Timestamp("2022-01-17")
    current = months("2024-01", 4)
    found = alarms(Baseline.fit(reference, time="at"), current[current["at"] != "2024-03-01"], "month")
    assert [alarm[:3] for alarm in found] == [("gap", "fail", "03-01")]
