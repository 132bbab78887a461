from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.withheld import InForce, Withheld
from tests.tenure.guard.worlds import fit, patients

ROLES = {"target": "y", "prediction": "p", "group": ["ward"]}


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(patients(5000), **ROLES)


def judged(baseline, cases, check=None):
    return baseline.check(cases, checks=[check or Withheld()]).results[0]


def without_lactate(share, rows=2000, ward=None):
    cases = patients(rows, seed=1)
    lost = (np.random.default_rng(0).random(rows) < share) & (ward is None or cases.ward == ward)
    return cases.assign(lactate=cases.lactate.mask(lost))


def test_unchanged_cases_do_not_alarm(baseline):
    assert {judged(baseline, patients(rows, seed)).verdict for rows in (100, 3000) for seed in range(1, 40)} == {"pass"}


@pytest.mark.parametrize(("share", "verdict"), [(0.06, "warn"), (0.3, "fail")])
def test_a_rise_is_counted_by_reason(baseline, share, verdict):
    cases = without_lactate(share)
    result = judged(baseline, cases)
    assert (result.verdict, len(result.signals)) == (verdict, 1)
    assert "“No score: lactate has not been measured”" in result.summary
    assert result.metrics["withheld_missing"].value == cases.lactate.isna().mean()
    assert result.tables[0].rows[0][1] == cases.lactate.isna().sum()


def test_a_subgroup_that_loses_its_scores_fails_although_the_whole_only_warns(baseline):
    result = judged(baseline, without_lactate(0.2, ward="south"))
    assert [(signal.verdict, signal.columns) for signal in result.signals] == [("fail", ["ward"]), ("warn", [])]
    assert result.summary.startswith("Where ward is “south”, the guard withholds")


def test_an_agreed_limit_holds_whatever_the_reference_has(baseline):
    strict = InForce(fit(patients(5000)).adjusted(required=["pulse"]), "A strict guard.")
    assert judged(baseline, patients(seed=1), Withheld().under(strict)).verdict == "pass"
    assert judged(baseline, patients(seed=1), Withheld(most_share=0.1).under(strict)).verdict == "fail"


def test_few_rows_are_inconclusive_and_a_small_subgroup_is_not_named(baseline):
    assert judged(baseline, patients(12, seed=1)).verdict == "inconclusive"
    cases = patients(seed=1)
    cases.loc[:8, "ward"] = "private room"
    assert "private room" not in judged(baseline, cases).model_dump_json()


def test_cases_during_a_suspension_are_counted_but_raise_no_alarm():
    def timed(cases, start):
        return cases.assign(at=pd.date_range(start, periods=len(cases), freq="h"))

    baseline = Baseline.fit(timed(patients(), "2025-01-01"), time="at", **ROLES)
    spans = [
        (datetime(2025, 6, 2, tzinfo=UTC), datetime(2025, 6, 3, tzinfo=UTC)),
        (datetime(2025, 6, 10, tzinfo=UTC), None),
    ]
    check = Withheld().under(InForce(fit(patients()), "The guard.", spans))
    result = judged(baseline, timed(patients(240, seed=1), "2025-06-01"), check)
    assert (result.verdict, result.metrics["withheld_suspended"].value) == ("pass", 0.2)


@pytest.mark.parametrize(("lost", "verdict"), [(0, "pass"), (0.25, "fail")])
def test_days_of_a_few_rows_add_up(lost, verdict):
    baseline = Baseline.fit(patients(5000).assign(at=pd.Timestamp("2025-01-01")), time="at", **ROLES)
    cases = without_lactate(lost, 120).assign(at=pd.date_range("2025-06-01", periods=40).repeat(3))
    results = baseline.check(cases, "day", [Withheld()]).results
    assert (results[0].verdict, results[-1].verdict) == ("inconclusive", verdict) and results[-1].pooled
    assert [signal.key for signal in results[-1].signals] == ["withheld_share"][: verdict == "fail"]


def test_the_rise_that_a_pass_names_alarms_at_least_about_four_times_in_five(baseline):
    rise = judged(baseline, patients(300, seed=1)).detectable["withheld_share"]

    def alarms(seed, share):
        cases = patients(300, seed)
        lost = np.random.default_rng([seed, 1]).random(300) < share
        return judged(baseline, cases.assign(lactate=cases.lactate.mask(lost))).verdict in ("warn", "fail")

    at_it, at_half = (np.mean([alarms(seed, share) for seed in range(2, 62)]) for share in (rise, rise / 2))
    assert at_half < 0.5 and at_it > 0.65
