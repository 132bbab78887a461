import numpy as np
import pandas as pd
import pytest

from tenure.diagnostics.reliability.uncertainty import Uncertainty
from tenure.stats.conformal import ClassSets, Intervals
from tests.support.called import rows_of
from tests.tenure.diagnostics.trusted_models import MODELS, judge, predicted_and_observed, simulate, study_of


def draws(model):
    for seed in range(200):
        random = np.random.default_rng(seed)
        signal = random.normal(size=1_000)
        yield predicted_and_observed(model, signal, signal, random)


@pytest.mark.parametrize("model", ["regression", "skewed"])
def test_over_200_simulations_90_per_cent_intervals_cover_88_to_92(model):
    covered = []
    for draw in draws(model):
        low, high = Intervals.fit(draw["y"][:500], draw["p"][:500], 0.9).apply(draw["p"][500:])
        covered.append((low <= draw["y"][500:]) & (draw["y"][500:] <= high))
    assert 0.88 <= np.mean(covered) <= 0.92


def test_over_200_simulations_class_sets_cover_at_least_88_without_holding_everything():
    covered, sizes = [], []
    for draw in draws("multiclass"):
        given, outcomes = np.column_stack([draw["p_a"], draw["p_b"], draw["p_c"]]), draw["y"].codes
        sets = ClassSets.fit(outcomes[:500], given[:500], 0.9).apply(given[500:])
        covered.append(sets[np.arange(500), outcomes[500:]])
        sizes.append(sets.sum(axis=1))
    assert np.mean(covered) >= 0.88
    assert np.mean(sizes) < 2.5


@pytest.mark.parametrize("model", MODELS)
def test_a_sound_model_is_covered_and_has_credible_intervals(model):
    result = judge(Uncertainty(), simulate(model, 4_000, 1))
    assert result.verdict == "pass"
    assert result.metrics["coverage"].value > 0.87
    assert result.tables[1].headers[-1] == "95% credible interval"
    assert result.tables[1].rows


@pytest.mark.parametrize("model", ["binary", "multiclass", "regression", "survival"])
def test_coverage_set_on_validation_data_is_found_not_to_hold_on_worse_test_data(model):
    frame = simulate(model, 2_000, 1, lambda frame, signal: -signal)
    result = judge(Uncertainty(), frame, split="test", validation=simulate(model, 2_000, 2))
    assert (result.verdict, len(result.signals)) == ("warn", 1)


def test_errors_that_grow_with_time_break_the_coverage():
    frame = simulate("regression", 2_000, 1, lambda frame, signal: signal + frame.x5 * (frame.index > 1_000))
    frame["at"] = pd.date_range("2024-01-01", periods=2_000, freq="h")
    assert judge(Uncertainty(), frame.sample(frac=1, random_state=0)).verdict == "warn"


def test_a_noisy_site_is_not_covered():
    frame = simulate("regression", 4_000, 1, lambda frame, signal: signal + 2 * frame.x5 * (frame.site == "west"))
    assert judge(Uncertainty(), frame).summary.startswith("Where site is “west”")


def test_sets_hold_a_rare_outcome_too_and_warn_if_they_are_set_not_to():
    frame = simulate("rare", 8_000, 1)
    usual, smaller = (judge(diagnostic, frame) for diagnostic in (Uncertainty(), Uncertainty(each_class=False)))
    covered = rows_of(usual.tables[0])["Where the outcome is “yes”"]["Covered"]
    assert usual.verdict == "pass" and float(covered.rstrip("%")) > 80
    assert smaller.verdict == "warn" and smaller.summary.startswith("Where the outcome is “yes”")


@pytest.mark.parametrize(("noise", "verdict"), [(2, "pass"), (15, "warn")])
def test_members_that_disagree_widely_warn_and_single_cases_stay_in_the_attachment(noise, verdict):
    frame, random = simulate("regression", 2_000, 1), np.random.default_rng(0)
    frame = frame.assign(**{f"member_{n}": frame.p + noise * random.normal(size=2_000) for n in range(5)})
    result = judge(Uncertainty(), frame)
    assert result.verdict == verdict
    assert result.metrics["member_spread"].value == pytest.approx(noise, rel=0.05)
    assert [attachment.about_cases for attachment in result.attachments] == [False, True]


def test_members_may_vote_for_classes():
    frame = simulate("labels", 1_000, 1)
    frame = frame.assign(first=frame.p, second=frame.p.where(frame.index % 10 > 0, "b"))
    result = judge(Uncertainty(members=["first", "second"]), frame, roles={"first": "aside", "second": "aside"})
    assert result.metrics["members_split"].value == pytest.approx((frame["first"] != frame.second).mean())


def test_an_unknown_member_is_named():
    result = Uncertainty(members=["x1", "gone"]).evaluate(study_of(simulate("binary", 200, 1)))
    assert result.verdict == "error"
    assert "gone" in result.summary
