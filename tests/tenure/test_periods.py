from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.columns.timeline import first_days
from tenure.drills.days import Clock
from tenure.periods import Period, periods_between


def test_quarters_agree_with_pandas() -> None:
    days = pd.date_range("1969-01-01", "1973-01-01")
    numbers = days.to_numpy().astype("datetime64[D]").astype(int)
    starts = first_days(numbers, "quarter")
    for day, number, start in zip(days, numbers.tolist(), starts.tolist(), strict=True):
        expected = day.to_period("Q")
        period = Period.holding(day.to_pydatetime().replace(tzinfo=UTC), "quarter", "UTC")
        assert period.first_day == expected.start_time.date() == np.datetime64(start, "D").item()
        assert period.following.first_day == (expected + 1).start_time.date()
        edges = [np.datetime64(edge, "D").item() for edge in Clock.of("quarter").stretch(number, 2)]
        assert edges == [(expected + ahead).start_time.date() for ahead in (2, 3)]


def test_quarters_are_named_in_the_zone_of_the_model() -> None:
    first, last = datetime(2026, 9, 30, 13, tzinfo=UTC), datetime(2027, 1, 5, tzinfo=UTC)

    assert [each.label for each in periods_between(first, last, "quarter", "UTC")] == ["Q3 2026", "Q4 2026", "Q1 2027"]
    assert Period.holding(first, "quarter", "Pacific/Auckland").label == "Q4 2026"


@pytest.mark.parametrize("stamps", ["D", "MS", "QE"])
def test_a_sound_feed_is_judged_by_quarter_however_its_times_are_rounded(stamps: str) -> None:
    random = np.random.default_rng(0)
    days = pd.date_range("2018-01-01", "2024-12-31", freq=stamps)
    at = days.repeat(random.poisson(20_000 / len(days), len(days)))
    rows = pd.DataFrame({"at": at, "x": random.normal(size=len(at))})
    is_recent = rows["at"] >= "2024"

    report = Baseline.fit(rows[~is_recent], time="at").check(rows[is_recent], period="quarter")

    assert sorted({str(result.period) for result in report.results}) == [str(date(2024, m, 1)) for m in (1, 4, 7, 10)]
    assert report.verdict == "pass", report.signals
