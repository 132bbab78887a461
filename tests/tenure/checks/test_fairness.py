import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pydantic import ValidationError
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from tenure import Baseline
from tenure.checks.fairness import Fairness
from tenure.commands.check import check as check_command
from tenure.stats.estimates import share
from tenure.stats.rate_ratio import p_value_below, rate_ratio
from tests.tenure.checks.applicants import ROLES, THRESHOLD, applicants, feed

RATIO = "adverse_impact_ratio"


def judged(reference, current, check=None, **roles):
    (result,) = Baseline.fit(reference, **ROLES | roles).check(current, checks=[check or Fairness()]).results
    assert not result.warnings
    return result


def by_month(current, reference=None, **roles):
    reference = feed([1], 5000, 0, start="2024-01-01") if reference is None else reference
    return Baseline.fit(reference, time="day", **ROLES | roles).check(current, "month", [Fairness()]).results


def true_ratio(rows, weights=None):
    weights = pd.Series(1, rows.index) if weights is None else weights
    rates = (weights * (rows.p < THRESHOLD)).groupby(rows.origin).sum() / weights.groupby(rows.origin).sum()
    return rates.min() / rates.max()


@pytest.fixture
def hmda(shared):
    return shared / "data/fairness/hmda_predictions.csv"


@pytest.mark.parametrize(("threshold", "ratio", "verdict"), [(0.2, 0.732, "warn"), (0.5, 0.897, "pass")])
def test_the_rule_is_applied_to_approvals_of_mortgages(hmda, threshold, ratio, verdict):
    roles = f"--target denied --prediction p --protected race --favourable below --threshold {threshold} --json"
    report = json.loads(CliRunner().invoke(check_command, [str(hmda), str(hmda), *roles.split()]).stdout)
    (result,) = (each for each in report["results"] if each["check"] == "fairness")
    assert (result["verdict"], round(report["metrics"][RATIO]["value"], 3)) == (verdict, ratio)
    assert [(each["columns"], each["group"]) for each in result["signals"]] == [(["race"], "Black")][
        : verdict == "warn"
    ]


@pytest.mark.parametrize("role", ["protected", "group"])
@pytest.mark.parametrize("decision", [{}, {"favourable": "below"}, {"favourable": "below", "threshold": 0.5}])
def test_tripled_odds_for_black_applicants_alarm_without_outcomes(hmda, role, decision):
    rows = pd.read_csv(hmda).drop(columns="denied")
    old, new = rows[::2], rows[1::2]
    baseline = Baseline.fit(old, prediction="p", **{role: ["race"]}, **decision)
    tripled = new.assign(p=new.p.mask(new.race == "Black", 3 * new.p / (1 + 2 * new.p)))
    sound, faulty = (
        {(*each.columns, each.group) for each in baseline.check(current).signals if each.verdict == "warn"}
        for current in (new, tripled)
    )
    assert not sound and ("race", "Black") in faulty and ("race", "White") not in faulty


@pytest.mark.parametrize(("own", "other"), [((40, 100), (70, 100)), ((12, 30), (900, 1000)), ((45, 50), (190, 200))])
def test_the_interval_and_the_test_agree_with_others(own, other):
    ratio = rate_ratio(share(*own), share(*other))
    assert (ratio.low, ratio.high) == pytest.approx(
        confint_proportions_2indep(*own, *other, method="score", compare="ratio"), abs=0.02
    )
    exact = stats.fisher_exact([[hits, rows - hits] for hits, rows in (own, other)], "less").pvalue
    assert exact / 5 < p_value_below(share(*own), share(*other), 1) < 5 * exact


@pytest.mark.parametrize(("rate", "ratio"), [(0.97, 1), (0.7, 0.85), (0.1, 0.9)])
def test_the_test_keeps_its_level_far_into_the_tail(rate, ratio):
    chances = np.outer(stats.binom.pmf(range(31), 30, rate * ratio), stats.binom.pmf(range(201), 200, rate))
    alarms = [[p_value_below(share(x, 30), share(y, 200), ratio) < 1e-4 for y in range(201)] for x in range(31)]
    assert chances[np.array(alarms)].sum() < 1e-4


def test_the_side_is_never_assumed_and_decides_who_is_named():
    rows = applicants(6000, 1, ratio=0.6)
    below, above = (judged(rows, rows, favourable=side) for side in ("below", "above"))
    (signal,) = below.signals
    assert (signal.key, signal.group, signal.limit) == (RATIO, "c", 0.8)
    assert signal.low < signal.value == pytest.approx(true_ratio(rows)) and signal.high < 0.8
    assert {each.group for each in above.signals} == {"a", "b"}


@pytest.mark.parametrize(("unstated", "named"), [("favourable", "which side"), ("threshold", "no decision threshold")])
def test_what_is_missing_is_said_and_earns_no_pass(unstated, named):
    result = judged(applicants(3000, 0), applicants(3000, 1), **{unstated: None})
    assert (result.verdict, result.metrics[RATIO].value) == ("inconclusive", None)
    assert named in result.summary and [(each.key, each.columns) for each in result.unchecked] == [(RATIO, ["origin"])]
    without_rule = judged(applicants(3000, 0), applicants(3000, 1), Fairness(least_ratio=0), **{unstated: None})
    assert without_rule.verdict == "pass"


def test_the_checks_own_threshold_comes_before_the_models_and_it_fails_only_if_told_to():
    rows = applicants(6000, 1, ratio=0.6)
    assert judged(rows, rows, Fairness(threshold=0.95)).verdict == "pass"
    assert judged(rows, rows, Fairness(verdict="fail")).verdict == "fail"


@pytest.mark.parametrize(
    ("written", "check", "side"),
    [
        (lambda good: good.astype(int), Fairness(), "above"),
        (lambda good: (~good).astype(float), Fairness(), "below"),
        (lambda good: np.where(good, "approve", "refer"), Fairness(favourable_classes=["approve"]), None),
    ],
)
def test_decisions_need_no_threshold(written, check, side):
    rows = applicants(6000, 1, ratio=0.6)
    decided = rows.assign(p=written(rows.p < THRESHOLD))
    result = judged(decided, decided, check, threshold=None, favourable=side)
    assert (result.verdict, result.metrics[RATIO].value) == ("warn", pytest.approx(true_ratio(rows)))


def test_points_where_higher_is_safer_give_the_same_ratio():
    rows = applicants(6000, 1, ratio=0.6)
    points = rows.assign(p=1000 * (1 - rows.p))
    result = judged(points, points, threshold=1000 * (1 - THRESHOLD), favourable="above", higher_is_safer=True)
    assert result.metrics[RATIO].value == pytest.approx(true_ratio(rows))


def test_weights_undo_a_sample_that_kept_few_of_one_groups_approvals():
    rows = applicants(12_000, 1)
    thinned = (rows.origin == "c") & (rows.p < THRESHOLD)
    sample = rows.assign(w=np.where(thinned, 4.0, 1))[~thinned | (rows.index % 4 == 0)]
    assert judged(sample, sample, ignore=["w"]).verdict == "warn"
    weighted = judged(sample, sample, weight="w")
    assert (weighted.verdict, weighted.metrics[RATIO].value) == ("pass", pytest.approx(true_ratio(sample, sample.w)))


def test_the_same_people_month_after_month_are_not_more_evidence():
    people = pd.DataFrame({"origin": ["a"] * 40 + ["c"] * 40, "p": [0.1] * 30 + [0.9] * 10 + [0.1] * 21 + [0.9] * 19})
    months = pd.date_range("2025-01-01", periods=12, freq="MS")
    current = pd.concat(people.assign(day=day, person=[f"p{n}" for n in range(80)]) for day in months)
    reference = feed([1], 5000, 0, start="2024-01-01").assign(person=lambda rows: [f"r{n}" for n in rows.index])
    strangers, known = (
        by_month(current, reference, **role) for role in ({"ignore": ["person"]}, {"subject": "person"})
    )
    assert RATIO in [each.key for each in strangers[-1].signals] and known[-1].verdict == "inconclusive"


def test_a_move_of_everyone_is_left_to_drift_and_a_group_that_stays_behind_is_named():
    groups = dict.fromkeys("abcde", 0.2)
    old, moved = applicants(5000, 0, groups=groups), applicants(5000, 1, shift=0.7, groups=groups)
    behind = moved.assign(p=moved.p.mask(moved.origin == "d", old.p))
    assert judged(old, moved, Fairness(least_ratio=0)).verdict == "pass"
    assert [(each.key, each.group) for each in judged(old, behind, Fairness(least_ratio=0)).signals] == [
        ("group_shift", "d")
    ]


def test_a_gap_that_swings_in_the_reference_too_is_ordinary():
    def swinging(start, seed):
        return feed(np.random.default_rng(seed).uniform(0.6, 1.3, 24), 3000, seed, start=start)

    current, roles = swinging("2025-01-01", 1), {"threshold": None}
    assert "warn" in {each.verdict for each in by_month(current, **roles)}
    assert "warn" not in {each.verdict for each in by_month(current, swinging("2023-01-01", 0), **roles)}


def test_thin_months_add_up_to_a_pass_that_says_what_it_would_have_caught():
    results = by_month(feed([1] * 8, 80, 1))
    last = results[-1]
    assert (results[0].verdict, last.verdict, last.pooled.periods) == ("inconclusive", "pass", 3)
    assert last.summary.startswith("Over the 3 months from June 2025") and last.summary.endswith("would have shown.")
    assert last.metrics[RATIO].pooled.value == pytest.approx(true_ratio(feed([1] * 8, 80, 1).reset_index()[-240:]))
    assert not any("origin" in key for block in last.blocks for key in block.sums)


def test_a_healthy_past_does_not_hide_a_fault_and_the_check_recovers_when_it_ends():
    months = [1] * 18 + [0.55] * 5 + [1] * 4
    verdicts = np.array([[each.verdict for each in by_month(feed(months, 250, seed))] for seed in range(10)])
    warned = (verdicts == "warn").mean(axis=0)
    assert not warned[:18].any() and warned[20:23].min() >= 0.9 and warned[25:].max() <= 0.1
    assert (verdicts[:, -1] == "pass").mean() >= 0.7


def test_the_ratio_that_a_pass_names_alarms_about_four_times_in_five():
    baseline = Baseline.fit(applicants(5000, 0), **ROLES)

    def result(seed, ratio):
        return baseline.check(applicants(1000, seed, ratio), checks=[Fairness(most_shift=5)]).results[0]

    ratio = 1 - result(1, 1).detectable[RATIO]
    assert 0.65 < np.mean([result(seed, ratio).verdict == "warn" for seed in range(2, 102)]) < 0.95


def test_a_group_that_the_reference_lacks_is_held_to_the_rule_and_a_rare_one_is_never_named():
    rows = applicants(4000, 1, ratio=0.5).replace({"origin": {"c": "newcomers"}})
    rows.loc[:8, "origin"] = "Little Hamlet"
    result = judged(applicants(4000, 0), rows)
    assert [each.group for each in result.signals] == ["newcomers"]
    assert "Hamlet" not in result.model_dump_json() and "rare_subgroup" in [each.key for each in result.unchecked]


def test_a_small_lucky_group_does_not_set_the_standard():
    rows = applicants(4000, 1)
    rows.loc[:29, ["origin", "p"]] = [["few", 0.01 if place < 25 else 0.9] for place in range(30)]
    assert judged(rows, rows).metrics[RATIO].value == pytest.approx(true_ratio(rows[30:]))


def test_awkward_rows_never_crash_it_or_pass():
    rows = applicants(600, 0)
    awkward = [rows[:1], rows.assign(p=np.nan), rows.assign(p=0.99), rows.assign(origin="a"), rows.assign(origin=None)]
    for shape in awkward:
        for old, new in [(rows, shape), (shape, shape)]:
            assert judged(old, new).verdict in ("inconclusive", "insufficient", "warn")
        assert judged(shape, rows).verdict != "error"
    assert "no origin column" in judged(rows, rows.drop(columns="origin")).summary


def test_wrong_settings_are_explained():
    rows = applicants(600, 0)
    assert "Mark p as protected" in judged(rows, rows, Fairness(columns=["p"])).summary
    assert "predicts classes" in judged(rows, rows, Fairness(favourable_classes=["yes"])).summary
    with pytest.raises(ValidationError, match="must be below"):
        Fairness(serious_ratio=0.8)
