"""Models whose accuracy has a level of its own in each week."""

import numpy as np
import pytest

from tenure import Baseline
from tenure.checks.drift import Drift
from tenure.checks.performance import Performance
from tenure.overview import by_check
from tests.tenure.checks.simulated_models import fitted, weeks

UNEVEN = np.tile([0.0, 0.3, 0.15, 0.45, 0.1, 0.25, 0.05, 0.35], 3)


def weekly(baseline, rows, check=None):
    return baseline.check(rows, "week", [check or Performance()]).results


def verdicts(baseline, rows, check=None):
    return [result.verdict for result in weekly(baseline, rows, check)]


@pytest.fixture(scope="module")
def uneven():
    return fitted("binary", UNEVEN)


@pytest.mark.parametrize("model", ["binary", "multiclass", "regression"])
def test_a_week_as_bad_as_the_references_worst_is_no_alarm_and_no_pass(model):
    baseline, week = fitted(model, UNEVEN), weeks(model, [0.55], first=30)
    (result,) = weekly(baseline, week)
    assert result.verdict == "inconclusive"
    assert "The reference's own periods vary as much" in result.summary
    (strict,) = weekly(baseline, week, Performance(most_swing=1))
    assert strict.verdict == "fail"


def test_the_same_week_fails_where_the_references_weeks_are_alike():
    assert verdicts(fitted("binary", [0.2] * 24), weeks("binary", [0.55], first=30)) == ["fail"]


def test_an_agreed_limit_is_never_widened(uneven):
    (result,) = weekly(uneven, weeks("binary", [0.55], first=30), Performance(least_auc=0.7))
    assert result.verdict == "fail" and "below the agreed limit" in result.summary


def test_a_loss_that_one_week_could_have_fails_in_its_third(uneven):
    results = weekly(uneven, weeks("binary", [0.65, 0.65, 0.65, 0.2, 0.65], first=30, rows=5_000))
    assert [result.verdict for result in results] == ["inconclusive", "inconclusive", "fail", "pass", "inconclusive"]
    assert "3 periods running" in results[2].summary


def test_a_collapse_fails_however_wild_the_reference():
    baseline, week = fitted("binary", [0, 0.9] * 3), weeks("binary", [0.3], first=30, slope=-0.6)
    (strict,), (lenient,) = (weekly(baseline, week, check) for check in (Performance(), Performance(most_swing=100)))
    assert (strict.verdict, strict.signals[0].key) == ("fail", "auc")
    assert (lenient.verdict, lenient.signals[0].key) == ("fail", "guessing")


def test_a_site_that_collapses_alone_is_still_found(uneven):
    (result,) = weekly(uneven, weeks("binary", [0], first=30, site="east", slope=-1))
    assert result.verdict == "fail" and "Where site is “east”" in result.summary


def test_an_ordinary_swing_is_not_called_harmless():
    baseline = Baseline.fit(weeks("scores", UNEVEN).assign(x=0.0), target="y", prediction="p", time="day")
    (result,) = weekly(baseline, weeks("scores", [0.55], first=30).assign(x=1.0), Drift())
    assert "Harm is not ruled out: performance is down" in result.summary
    assert "harm unknown" not in result.signals[0].message


def test_a_trend_follows_the_measure_that_failed_and_draws_its_limits():
    results = weekly(fitted("binary", [0] * 4), weeks("binary", [0, 0], first=4), Performance(most_brier=0.05))
    (track,) = by_check(results)
    trend = track.trend([result.period for result in results])
    assert [series.name for series in trend.series] == ["Brier score", "Reference", "Limit", "Agreed limit", "Fail"]
