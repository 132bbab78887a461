"""Gaps, heavy censoring and numbers of an awkward size neither raise an alarm nor earn a pass."""

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.calibration import Calibration
from tenure.checks.drift import Drift
from tenure.checks.fairness import Fairness
from tenure.checks.performance import Performance
from tenure.stats.censoring import risk_by
from tests.tenure.diagnostics.scored_cases import scored

BOTH = [Calibration(), Performance()]
SURVIVAL = {"prediction": "p", "duration": "years", "horizon": 1}
FAIR = {"prediction": "p", "protected": ["g"], "favourable": "below", "threshold": 0.6}


def dated(rows, days=180, start="2026-01-01"):
    return rows.assign(when=pd.Timestamp(start) + pd.to_timedelta(np.arange(len(rows)) * days // len(rows), unit="D"))


def judged(old, new, period="month", checks=BOTH, **roles):
    baseline = Baseline.fit(dated(old, start="2025-01-01"), target="y", time="when", **(roles or {"prediction": "p"}))
    results = baseline.check(new, period, checks).results
    assert not any(each.verdict == "error" or each.warnings for each in results)
    return results


def followed(rows, seed, mean_follow_up):
    random = np.random.default_rng(seed)
    hazard = 0.3 * np.exp(random.standard_normal(rows))
    event, lost = random.exponential(1 / hazard), random.exponential(mean_follow_up, rows)
    return pd.DataFrame({"p": -np.expm1(-hazard), "years": np.minimum(event, lost), "y": (event < lost).astype(int)})


def test_heavy_censoring_does_not_fail_a_sound_model():
    """One case in fifty would be followed to the horizon."""
    old = followed(1000, 0, 0.25)
    feeds = (dated(followed(1800, seed, 0.25)) for seed in range(1, 11))
    assert not any(each.verdict == "fail" for new in feeds for each in judged(old, new, "month", BOTH[:1], **SURVIVAL))
    new = dated(followed(18_000, 1, 0.25))
    assert judged(old, new.assign(p=new.p / 2), "month", BOTH[:1], **SURVIVAL)[-1].verdict == "fail"


def test_the_interval_of_a_risk_holds_when_few_are_followed_to_the_horizon():
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        event, lost = random.exponential(2, 60), random.exponential(0.3, 60)
        if risk := risk_by(1, np.minimum(event, lost), event < lost):
            held.append(risk.low <= -np.expm1(-0.5) <= risk.high)
    assert np.mean(held) > 0.93


def test_pooling_does_not_carry_follow_up_on_to_the_horizon():
    new = followed(3000, 1, 3)
    new = dated(new.assign(y=new.y.where(new.years < 0.9, 0), years=new.years.clip(upper=0.9)))
    results = judged(followed(3000, 0, 3), new, **SURVIVAL)
    assert "pass" not in {each.verdict for each in results}
    assert results[-2].summary == "No case was followed as far as the horizon."


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_the_weights_changes_nothing(unit):
    old, new = (scored("binary", rows, rows).assign(w=lambda rows: 1.0 + (rows.z > 0)) for rows in (3000, 400))
    plain, scaled = (
        judged(old.assign(w=old.w * by), dated(new.assign(w=new.w * by)), prediction="p", weight="w")
        for by in (1, unit)
    )
    assert any(each.pooled for each in plain)
    assert [each.summary for each in scaled] == [each.summary for each in plain]


def test_a_case_that_holds_nearly_all_the_weight_is_no_evidence():
    old, new = scored("binary", 3000).assign(w=1.0), dated(scored("binary", 900, 1).assign(w=1.0), 59)
    new.loc[new.p.where((new.y == 1) & (new.when.dt.month == 2)).idxmin(), "w"] = 1e6
    for result in judged(old, new, prediction="p", weight="w")[-2:]:
        assert result.verdict == "insufficient"
        assert result.summary.startswith("A few cases hold nearly all the weight")


@pytest.mark.parametrize("factor", [1, 0.4])
def test_a_large_offset_changes_no_verdict(factor):
    old, new = scored("regression", 3000), dated(scored("regression", 200, 1))
    new["p"] = new.p.mean() + factor * (new.p - new.p.mean())
    near, far = (judged(*(rows.assign(p=rows.p + by, y=rows.y + by) for rows in (old, new))) for by in (1e3, 1e9))
    assert [each.verdict for each in far] == [each.verdict for each in near]
    assert far[-2].verdict == ("pass" if factor == 1 else "fail")


def test_a_healthy_past_does_not_make_up_for_predictions_that_have_gone_missing():
    new = dated(scored("binary", 900, 1), 90)
    new["p"] = new.p.where((new.index < 750) | (new.index % 3 == 0))
    for result in judged(scored("binary", 3000), new, "day")[-20:]:
        assert result.verdict == "insufficient"
        assert "have both an outcome and a usable prediction" in result.summary


def test_a_stretch_with_a_gap_is_as_long_as_the_calendar_says():
    new = pd.concat([dated(scored("binary", 600, 1), 28), dated(scored("binary", 20, 2), 20, "2026-09-01")])
    result = judged(scored("binary", 3000), new)[-1]
    assert "the 9 months from January 2026" in result.summary
    assert result.pooled.periods == 2


def test_one_prediction_for_every_case_is_no_worse_than_guessing():
    old, new = (scored("binary", rows, rows).assign(p=0.23) for rows in (3000, 900))
    assert {each.verdict for each in judged(old, dated(new), checks=BOTH[1:])} == {"warn"}


def test_always_naming_the_commonest_class_does_not_pass_while_the_others_are_rare():
    old = pd.DataFrame({"y": ["a"] * 1960 + ["b", "c"] * 20}).assign(p=lambda rows: rows.y)
    new = pd.DataFrame({"y": ["a"] * 294 + ["b", "c"] * 3, "p": "a"})
    (result,) = judged(old, dated(new), None, BOTH[1:])
    assert result.verdict == "inconclusive"
    assert [each.key for each in result.unchecked] == ["guessing"]


def grouped(rows, seed):
    return scored("binary", rows, seed).assign(g=lambda rows: np.array(list("abcabcab"))[rows.index % 8])


def test_fairness_does_not_pass_on_older_rows_once_the_group_has_gone_missing():
    new = dated(grouped(3000, 1))
    results = judged(grouped(3000, 0), new.assign(g=new.g.where(new.when.dt.month < 5)), "month", [Fairness()], **FAIR)
    assert [each.verdict for each in results[-3:]] == ["pass", "inconclusive", "inconclusive"]
    assert "In 100% of cases, g is missing or too rare to follow, against 0% in the reference." in results[-1].summary


def test_fairness_does_not_pass_beside_a_new_group_that_no_day_has_ten_of():
    new = dated(grouped(1200, 1), 60)
    new.loc[new.index % 4 == 0, ["g", "p"]] = "newcomers", 0.9
    results = judged(grouped(3000, 0), new, "day", [Fairness()], **FAIR)
    assert {each.verdict for each in results} == {"inconclusive"}
    assert "newcomers" not in results[-1].model_dump_json()


def test_groups_with_no_favourable_decision_are_not_called_too_small():
    (result,) = judged(grouped(3000, 0), dated(grouped(900, 1).assign(p=0.9)), None, [Fairness()], **FAIR)
    assert "for want of favourable decisions" in result.summary


def test_a_subgroup_whose_rows_cannot_be_scored_is_listed_as_unchecked():
    new = dated(grouped(3000, 1))
    new.loc[new.index % 10 == 0, ["g", "p"]] = "d", np.nan
    for result in judged(grouped(3000, 0), new, None, [*BOTH, Fairness()], **FAIR):
        assert ("unscored_subgroups", ["g"]) in [(each.key, each.columns) for each in result.unchecked]


def test_drift_does_not_pass_a_column_that_has_gone_blank_unless_it_nearly_always_was():
    old, new = scored("binary", 3000), dated(scored("binary", 900, 1).assign(z=np.nan))
    (result,) = judged(old, new, None, [Drift()])
    assert result.verdict == "inconclusive"
    assert result.summary.startswith("No value of z is usable, so drift there is not ruled out.")
    (result,) = judged(old.assign(z=old.z.where(old.index % 100 == 0)), new, None, [Drift()])
    assert result.verdict == "pass"


def claims(rows, seed, rate):
    """Most are 0, and the prediction is their true mean."""
    random = np.random.default_rng(seed)
    expected = rate * np.exp(0.6 * random.standard_normal(rows))
    counts = random.poisson(expected)
    return pd.DataFrame({"p": 1000 * expected, "y": (counts > 0) * random.gamma(np.maximum(counts, 1), 1000)})


@pytest.mark.parametrize("rate", [0.01, 0.05])
def test_amounts_that_are_mostly_zero_do_not_fail_a_sound_model(rate):
    old = claims(5000, 0, rate)
    years = [judged(old, dated(claims(1500, seed, rate), 365)) for seed in range(1, 11)]
    assert sum(any(each.verdict in ("fail", "warn") for each in year) for year in years) <= 1


def test_amounts_that_are_mostly_zero_still_pass_or_fail_given_enough_of_them():
    old, new = claims(20_000, 0, 0.05), dated(claims(20_000, 1, 0.05))
    assert [each.verdict for each in judged(old, new)[-2:]] == ["pass", "pass"]
    shuffled = new.assign(p=new.p.sample(frac=1, random_state=0).to_numpy())
    assert judged(old, shuffled, None)[-1].verdict == "warn"
    assert judged(old, new.assign(y=0.0), None)[0].verdict == "fail"
    assert judged(old, new.assign(p=new.p**2 / 80), None)[0].verdict == "fail"
