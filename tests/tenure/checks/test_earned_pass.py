"""A pass needs evidence, and evidence adds up over thin periods."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.special import expit

from tenure import Baseline, diagnose
from tenure.checks.base import Window
from tenure.checks.calibration import Calibration
from tenure.checks.performance import Performance
from tenure.results import Pooled, Result, overall
from tenure.schema import ScaleKind, Task
from tenure.tables import read_table
from tests.tenure.checks import thin_feeds
from tests.tenure.checks.simulated_models import judge, reference_of, simulate
from tests.tenure.diagnostics.scored_cases import ROLES, scored

BOTH = [Calibration(), Performance()]
CLASS_COLUMNS = ROLES["multiclass"]["class_probability"]
TWO_WAY_FORMS = {
    "probability": (lambda rows: rows, {}),
    "percentage": (lambda rows: rows.assign(p=100 * rows.p), {}),
    "score": (lambda rows: rows.assign(p=600 - 50 * rows.x), {}),
    "decision": (lambda rows: rows.assign(p=(rows.p > 0.4).astype(int)), {}),
    "stated to be safer": (lambda rows: rows.assign(p=1 - rows.p), {"higher_is_safer": True}),
    "bands": (lambda rows: rows.assign(p=pd.cut(rows.p, 3, labels=["low", "medium", "high"]).astype(str)), {}),
    "weighted": (lambda rows: rows.assign(w=1 + (rows.z > 0)), {"weight": "w"}),
    "with subjects": (lambda rows: rows.assign(who=rows.index // 4), {"subject": "who"}),
}
KINDS = {
    **{(task, form): made for task in ("binary", "survival") for form, made in TWO_WAY_FORMS.items()},
    ("regression", "amount"): (lambda rows: rows, {}),
    ("regression", "weak"): (lambda rows: rows.assign(y=rows.y + 10 * rows.z), {}),
    ("multiclass", "probability"): (lambda rows: rows, {}),
    ("multiclass", "percentage"): (lambda rows: rows.assign(**100 * rows[CLASS_COLUMNS]), {}),
    ("multiclass", "score"): (lambda rows: rows.assign(**np.log(rows[CLASS_COLUMNS])), {}),
    ("multiclass", "decision"): (
        lambda rows: rows.assign(p=rows[CLASS_COLUMNS].idxmax(axis=1).str[-1]).drop(columns=CLASS_COLUMNS),
        {"class_probability": [], "prediction": "p"},
    ),
}


def shuffled(rows, seed=0):
    columns = [name for name in rows if name in ("p", *CLASS_COLUMNS)]
    return rows.assign(**rows[columns].sample(frac=1, random_state=seed).reset_index(drop=True))


def by_check(report):
    return {result.check: result for result in report.results}


def test_no_kind_of_model_is_left_out():
    assert {task for task, _ in KINDS} == set(get_args(Task))
    for task in ("binary", "survival", "multiclass"):
        assert set(get_args(ScaleKind)) <= {form for each, form in KINDS if each == task}


@pytest.mark.parametrize(("task", "form"), KINDS)
def test_a_sound_model_passes_and_with_shuffled_predictions_never_does(task, form):
    shaped, stated = KINDS[task, form]
    old, new = (shaped(scored(task, 6000, seed)) for seed in (0, 1))
    roles = {"target": "y", **ROLES[task], **stated}
    baseline = Baseline.fit(old, **roles)
    checks = [check for check in BOTH if not check.unsuited(baseline.schema)]
    assert by_check(baseline.check(new, checks=checks))["performance"].verdict == "pass"
    for seed in range(3):
        assert by_check(baseline.check(shuffled(new, seed), checks=checks))["performance"].verdict != "pass"
    assert baseline.check(shuffled(new)).verdict == ("warn" if form == "weak" else "fail")
    assert Baseline.fit(shuffled(old), **roles).check(shuffled(new)).verdict != "pass"


def test_a_margin_is_a_parameter_and_lies_beyond_its_limit():
    reference, rows = reference_of(simulate("binary", 10_000, 0)[["p", "y"]]), simulate("binary", 500, 2)[["p", "y"]]
    assert [judge(check, reference, rows).verdict for check in BOTH] == ["pass", "pass"]
    strict = [Calibration(ratio_limit=1.1, serious_ratio=1.11), Performance(most_drop=0.001, serious_drop=0.002)]
    assert [judge(check, reference, rows).verdict for check in strict] == ["inconclusive", "inconclusive"]
    with pytest.raises(ValidationError, match="must lie beyond its limit"):
        Performance(serious_drop=0.05)


def test_an_agreed_limit_that_cannot_be_judged_is_no_pass():
    reference, rows = reference_of(simulate("scores", 5000, 0)), simulate("scores", 5000, 1)
    result = judge(Performance(most_brier=0.2), reference, rows)
    assert (result.verdict, result.unchecked[0].key, result.periods_needed) == ("inconclusive", "brier", None)


@pytest.mark.parametrize(("check", "fault"), [(Performance(), "auc"), (Calibration(), "observed_expected")])
def test_what_would_have_shown_does_about_four_times_in_five(check, fault):
    reference = reference_of(simulate("binary", 20_000, 0)[["p", "y"]])
    passed = judge(check, reference, simulate("binary", 600, 2)[["p", "y"]])
    size, failed = passed.detectable[fault], []
    assert passed.verdict == "pass" and passed.summary.endswith("would have shown.")
    for seed in range(60):
        if fault == "auc":
            rows = simulate("binary", 600, [3, seed], noise=size / (passed.metrics["auc"].guides["Reference"] - 0.5))
        else:
            rows = simulate("binary", 600, [3, seed]).assign(p=lambda rows: rows.p / (1 + size))
        failed.append(judge(check, reference, rows[["p", "y"]]).verdict == "fail")
    assert 0.6 <= np.mean(failed) <= 0.97


def monthly(faults, check, kind="probabilities", seed=0, unit="month"):
    baseline, feed = thin_feeds.baseline_and_feed(kind, faults, seed)
    return baseline.check(feed, unit, [check])


def test_thin_months_are_inconclusive_until_together_they_pass():
    results = monthly(["sound"] * 8, Calibration()).results
    first, place = results[0], [each.verdict for each in results].index("pass")
    last = results[place]
    assert (first.verdict, first.pooled) == ("inconclusive", None)
    assert f"About {first.periods_needed} more month" in first.summary
    assert overall(results[place + 1 - last.pooled.periods : place + 1]) == "pass"
    assert last.pooled.since == thin_feeds.MONTHS[place + 1 - last.pooled.periods].date()
    assert f"the {last.pooled.periods} months from {last.pooled.since:%B %Y}" in last.summary


def test_the_pooled_figure_is_that_of_the_periods_named_and_the_periods_own_is_kept():
    baseline, feed = thin_feeds.baseline_and_feed("probabilities", ["understated"] * 6, 0)
    last = baseline.check(feed, "month", [Calibration()]).results[-1]
    used, june = (feed[feed.when >= pd.Timestamp(day)] for day in (last.pooled.since, last.period))
    ratio = last.metrics["observed_expected"]
    assert (ratio.value, ratio.pooled.value) == pytest.approx(
        [rows.y.sum() / rows.p.sum() for rows in (june, used)], 1e-5
    )
    signal = last.signals[0]
    assert (last.verdict, signal.key, signal.value, signal.limit) == (
        "fail",
        "observed_expected",
        ratio.pooled.value,
        1.25,
    )


def batches(check, reference, frames):
    """Each from the last result as it was stored, and from no earlier rows."""
    results = []
    for frame in frames:
        earlier = [Result.from_stored(each.to_stored_json()) for each in results[-check.history :]]
        results.append(check.evaluate(reference, Window(read_table(frame, reference.schema), earlier=earlier)))
    return results


def test_a_long_healthy_past_hides_no_fault_and_a_mended_one_is_soon_forgotten():
    reference = reference_of(simulate("rare", 20_000, 0)[["p", "y"]])
    levels = [0] * 20 + [0.8] * 5 + [0] * 6
    frames = [simulate("rare", 700, [1, number], level=level)[["p", "y"]] for number, level in enumerate(levels)]
    verdicts = [each.verdict for each in batches(Calibration(), reference, frames)]
    assert "fail" not in verdicts[:20] and "pass" not in verdicts[21:25]
    assert verdicts[23:25] == ["fail", "fail"]
    assert "fail" not in verdicts[28:] and verdicts[-1] == "pass"


def test_a_thin_subgroup_is_pooled_too_and_its_name_is_not_stored():
    reference = reference_of(simulate("binary", 10_000, 0).drop(columns="band"))
    frames = [simulate("binary", 200, [1, n], level=1.2, site="west").drop(columns="band") for n in range(14)]
    last = batches(Calibration(), reference, frames)[-1]
    assert (last.verdict, last.signals[0].columns, last.signals[0].group) == ("fail", ["site"], "west")
    assert "west" not in "".join(key for block in last.blocks for key in block.sums)


def test_thick_periods_are_judged_alone_and_hand_on_only_themselves():
    reference = reference_of(simulate("binary", 10_000, 0)[["p", "y"]])
    frames = [simulate("binary", 8000, [1, n], noise=0.6 * (n == 1))[["p", "y"]] for n in range(3)]
    for check in BOTH:
        results = batches(check, reference, frames)
        assert [(each.verdict, each.pooled, len(each.blocks)) for each in results] == [
            (verdict, None, 1) for verdict in ("pass", "fail", "pass")
        ]


def test_a_period_that_lacks_most_outcomes_is_not_pooled_and_loses_no_evidence():
    reference = reference_of(simulate("binary", 10_000, 0)[["p", "y"]])
    frames = [simulate("binary", 100, [1, n])[["p", "y"]] for n in range(6)]
    frames[3].loc[frames[3].y == "no", "y"] = None
    results = batches(Calibration(), reference, frames)
    assert results[3].verdict == "insufficient"
    assert sum(block.sums.get("rows", [0])[0] for block in results[-1].blocks) == 500


def test_pooling_can_be_switched_off_and_a_new_threshold_starts_afresh():
    assert {each.pooled for each in monthly(["sound"] * 5, Calibration(most_pooled_months=0)).results} == {None}
    reference = reference_of(simulate("binary", 10_000, 0)[["p", "y"]])
    frames = [simulate("binary", 30, [1, n])[["p", "y"]] for n in range(4)]
    earlier = batches(Performance(threshold=0.2), reference, frames[:3])
    window = Window(read_table(frames[3], reference.schema), earlier=earlier)
    assert Performance(threshold=0.2, most_drop=0.1).evaluate(reference, window).pooled.periods >= 3
    assert Performance(threshold=0.3).evaluate(reference, window).verdict == "insufficient"


@pytest.mark.parametrize("kind", thin_feeds.ROLES)
def test_a_pass_never_stands_beside_an_interval_beyond_its_limit(kind):
    baseline, feed = thin_feeds.baseline_and_feed(kind, ["sound"] * 4 + ["understated", "random"], 1)
    passes = [each for each in baseline.check(feed, "week", BOTH).results if each.verdict == "pass"]
    assert passes
    for figure in (each for result in passes for own in result.metrics.values() for each in (own, own.judged)):
        if figure.low is not None and figure.guides:
            guides = figure.guides
            is_upper = guides.get("Limit", 0) > guides.get("Reference", -np.inf)
            lower = guides.get("Lower limit", -np.inf if is_upper else guides["Limit"])
            upper = guides.get("Upper limit", guides.get("Limit") if is_upper else np.inf)
            assert figure.high >= lower and figure.low <= upper


def test_weights_undo_a_sample_of_the_non_events():
    rows = simulate("binary", 40_000, 0)[["p", "y"]].assign(w=lambda rows: np.where(rows.y == "yes", 1.0, 10.0))
    sample = rows[(rows.y == "yes") | (rows.index % 10 == 0)]
    results = by_check(
        Baseline.fit(sample, target="y", prediction="p", weight="w").check(rows.drop(columns="w"), checks=BOTH)
    )
    assert results["performance"].verdict == "pass"
    reference, covered = Baseline.fit(sample, target="y", prediction="p", weight="w").reference, []
    for seed in range(100):
        rows = simulate("binary", 3000, [1, seed])[["p", "y"]].assign(
            w=lambda rows: np.where(rows.y == "yes", 1.0, 10.0)
        )
        figures = judge(Calibration(), reference, rows[(rows.y == "yes") | (rows.index % 10 == 0)]).metrics
        covered.append(
            [figures[key].low <= 1 <= figures[key].high for key in ("observed_expected", "calibration_slope")]
        )
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("stray", [-1, 999, 45.3])
def test_one_odd_cell_switches_nothing_off(stray):
    x = np.random.default_rng(0).normal(-1, 1, 300)
    rows = pd.DataFrame({"p": expit(x) / 2, "y": np.random.default_rng(1).binomial(1, expit(x))})
    rows.loc[4, "p"] = stray
    result = by_check(Baseline.fit(rows, target="y", prediction="p").check(rows))["calibration"]
    assert result.verdict == "fail" and "It is row 5 of these." in result.notes[0]


@pytest.fixture
def loans(shared):
    old, new = (pd.read_csv(shared / f"data/credit/loans_{name}.csv") for name in ("reference", "current"))

    def judged(column, changed=lambda values: values, period=None):
        columns = ["booked", "default", column]
        baseline = Baseline.fit(old[columns], target="default", prediction=column, time="booked")
        return baseline.check(new[columns].assign(**{column: changed(new[column].to_numpy())}), period, BOTH).results

    return judged


def test_a_scorecard_is_read_the_right_way_round(loans):
    calibration, performance = loans("points")
    assert (calibration.verdict, performance.verdict) == ("pass", "pass")
    assert performance.metrics["gini"].value == pytest.approx(0.48997, abs=1e-5)
    assert 2 * performance.metrics["auc"].guides["Reference"] - 1 == pytest.approx(0.415992, abs=1e-5)
    assert any("a higher points makes the outcome less likely" in note for note in performance.notes)
    assert loans("points", np.random.default_rng(0).permutation)[1].verdict == "fail"
    assert [each.verdict for each in loans("pd", lambda values: 1 - values)] == ["fail", "fail"]


@pytest.mark.parametrize("seed", range(10))
def test_shuffled_default_probabilities_never_pass_and_fail_within_three_months(loans, seed):
    results = loans("pd", np.random.default_rng(seed).permutation, "month")
    assert "pass" not in [each.verdict for each in results if each.check == "performance"]
    assert "fail" in [each.verdict for each in results[:6]]


def test_understated_default_probabilities_fail_once_the_months_are_pooled(loans):
    verdicts = [
        each.verdict for each in loans("pd", lambda values: values / 1.6, "month") if each.check == "calibration"
    ]
    assert "pass" not in verdicts and verdicts[-3:] == ["fail"] * 3


def test_shuffled_survival_risks_fail(shared):
    rows = pd.read_csv(shared / "data/survival/flchain_predictions.csv")
    old, new = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    baseline = Baseline.fit(old, target="death", prediction="risk", duration="years", horizon=5)
    assert baseline.check(new, checks=BOTH).verdict == "pass"
    report = baseline.check(new.assign(risk=np.random.default_rng(0).permutation(new.risk)))
    concordance = report.metrics["concordance"]
    assert (concordance.guides["Reference"], concordance.value) == pytest.approx((0.8, 0.5), abs=0.03)
    assert by_check(report)["performance"].verdict == "fail"


@pytest.mark.parametrize("name", ["half", "half_one_sentinel", "half_percent"])
def test_a_model_that_predicts_half_the_rate_fails_however_it_is_written(shared, name):
    path, roles = shared / f"data/awkward/{name}.csv", {"target": "y", "prediction": "p"}
    assert by_check(Baseline.fit(path, **roles).check(path))["calibration"].verdict == "fail"
    assert by_check(diagnose(path, **roles))["calibration"].verdict == "fail"


def test_sampled_non_events_are_calibrated_with_their_weights(shared):
    path, roles = shared / "data/awkward/weighted.csv", {"target": "y", "prediction": "p", "weight": "sample_weight"}
    for report in (Baseline.fit(path, **roles).check(path), diagnose(path, **roles)):
        assert by_check(report)["calibration"].metrics["observed_expected"].value == pytest.approx(1, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("kind", thin_feeds.ROLES)
def test_thin_months_find_a_random_model_and_leave_a_sound_one_alone(kind):
    # A score has no calibration slope to give it away, so only its AUC does, which takes longer.
    months = ["sound"] * 6 + ["random"] * (6 if kind == "points" else 4)
    feeds = [thin_feeds.verdicts(kind, months, seed) for seed in range(15)]
    assert sum(each.fails[:6].any() for each in feeds) <= 2
    assert np.mean([each.passes[3:6] for each in feeds]) >= 0.6
    assert sum(each.fails[6:].any() for each in feeds) >= 13


def test_skewed_amounts_in_thin_weeks_do_not_fail_for_lack_of_a_large_outcome():
    feeds = [thin_feeds.verdicts("amounts", ["sound"] * 6, seed, "week") for seed in range(6)]
    assert not any(each.fails.any() for each in feeds)


def test_a_small_reference_needs_surer_evidence_for_a_pass():
    known = simulate("binary", 90, 0)[["p", "y"]]
    rows = pd.concat([known] * 2)
    small, large = reference_of(known), reference_of(pd.concat([known] * 50))
    assert [judge(Performance(), each, rows).verdict for each in (small, large)] == ["inconclusive", "pass"]


def test_an_inconclusive_result_names_the_figure_that_holds_it_back():
    reference, rows = reference_of(simulate("binary", 10_000, 0)[["p", "y"]]), simulate("binary", 500, 2)[["p", "y"]]
    result = judge(Performance(threshold=0.7), reference, rows)
    assert result.verdict == "inconclusive" and ", but the positive predictive value is" in result.summary


def test_a_pass_settles_only_the_earlier_periods_that_it_pooled():
    def track(last):
        verdicts = [("inconclusive", 1), ("inconclusive", 2), ("inconclusive", 3), ("pass", last)]
        return [Result(verdict=verdict, summary="", pooled=Pooled(periods=count)) for verdict, count in verdicts]

    assert [overall(track(periods)) for periods in (2, 4)] == ["inconclusive", "pass"]
