"""One model's predictions in each form that Tenure reads. Every diagnostic, and the guard, finds the same in all."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tenure import Guard, Refused, diagnose
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tests.tenure.diagnostics.scored_cases import ROLES, scored

INPUTS = ["x", "z", "u"]
THRESHOLD, BANDS = 0.3, (0.1, 0.3, 0.6)
QUICK = {"resamples": 10, "simulations": 2, "shuffles": 199}
AGREED = {"threshold": {"least_sensitivity": 0.4}, "importance": {"shuffles": 2}}


@dataclass(frozen=True)
class Form:
    written: object
    roles: dict = field(default_factory=dict)
    # The form whose findings it must repeat.
    plain: str = "probability"


FORMS = {
    "probability": Form(lambda p: p),
    "percentage": Form(lambda p: 100 * p),
    "probability of the other outcome": Form(lambda p: 1 - p, {"higher_is_safer": True}),
    "percentage of the other outcome": Form(lambda p: 100 - 100 * p, {"higher_is_safer": True}),
    "score": Form(lambda p: 600 + 40 * logit(p)),
    "points, stated": Form(lambda p: 600 - 40 * logit(p), {"higher_is_safer": True}, "score"),
    "points, settled by the reference": Form(lambda p: 600 - 40 * logit(p), plain="score"),
}
OTHER_FORMS = [name for name in FORMS if name not in ("probability", "score")]


def drawn(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=INPUTS)
    frame["y"] = random.binomial(1, expit(1.3 * frame.x - 0.8 * frame.z - 1.8))
    frame["u"] = frame.u.mask(random.random(rows) < 0.05)
    return frame.assign(site=random.choice(["north", "south"], rows), case=[f"{seed}-{n}" for n in range(rows)])


@cache
def model():
    training = drawn(3000, 0)
    steps = make_column_transformer((SimpleImputer(), INPUTS)), LogisticRegression()
    return make_pipeline(*steps).fit(training[INPUTS], training.y)


def cases(name, rows, seed, weighted=False):
    """Weighted, they keep one non-event in four."""
    frame, written = drawn(rows, seed), FORMS[name].written
    noisy = frame.assign(x=frame.x + np.random.default_rng(seed).normal(0, 0.1, rows)[::-1])
    for column, inputs in {"p": frame, "stressed": noisy}.items():
        frame[column] = written(model().predict_proba(inputs[INPUTS])[:, 1])
    frame["practice"] = 700 - 50 * frame.x
    if weighted:
        frame = frame[(frame.y == 1) | (frame.index % 4 == 0)].assign(w=lambda kept: 4.0 - 3 * kept.y)
    return frame


def roles_of(name, weighted=False):
    form = FORMS[name]
    roles = {"target": "y", "prediction": "p", "id": "case", "group": ["site"], "aside": ["stressed", "practice"]}
    return roles | form.roles | {"threshold": form.written(THRESHOLD)} | ({"weight": "w"} if weighted else {})


@cache
def findings(name, rows=4000, weighted=False):
    chosen = []
    for key, kind in DIAGNOSTICS.items():
        given = QUICK | {"current_practice": ["practice"]} | AGREED.get(key, {})
        chosen.append(kind(**{field: value for field, value in given.items() if field in kind.model_fields}))
    report = diagnose(
        cases(name, rows, 1, weighted),
        training=cases(name, 3000, 0, weighted),
        validation=cases(name, rows, 2, weighted),
        split="test",
        model=model(),
        bands=[FORMS[name].written(cut) for cut in BANDS],
        answers={"plausible:effects": "yes"},
        diagnostics=chosen,
        **roles_of(name, weighted),
    )
    return {result.check: result for result in report.results}


def test_a_sound_model_with_enough_cases_and_agreed_limits_passes_every_diagnostic():
    assert {key: result.verdict for key, result in findings("probability").items()} == dict.fromkeys(
        DIAGNOSTICS, "pass"
    )
    assert {result.verdict for result in findings("points, stated").values()} == {"pass"}


@pytest.mark.parametrize("key", DIAGNOSTICS)
@pytest.mark.parametrize("name", OTHER_FORMS)
def test_units_and_direction_change_no_finding(name, key):
    plain, found = findings(FORMS[name].plain).get(key), findings(name).get(key)
    if plain is None:
        assert (key, found) == ("calibration", None)
        return
    assert found.verdict == plain.verdict, found.summary
    assert found.metrics.keys() == plain.metrics.keys()
    for metric, figure in plain.metrics.items():
        # Bins of equal count are cut from the other end, so a case or two may change sides.
        assert (found.metrics[metric].value or 0) == pytest.approx(figure.value or 0, rel=0.02, abs=0.01), metric


@pytest.mark.parametrize("key", DIAGNOSTICS)
def test_a_weighted_sample_stands_for_its_population_or_the_result_says_that_it_does_not(key):
    whole, sample = findings("probability", 12_000)[key], findings("probability", 12_000, weighted=True)[key]
    assert sample.verdict in ("pass", "inconclusive"), sample.summary
    if "weights" in [each.key for each in sample.unchecked]:
        assert DIAGNOSTICS[key].needs == "refit" or key in ("shared_rows", "implementation")
        return
    for metric, figure in whole.metrics.items():
        own = sample.metrics.get(metric)
        # Regions are drawn afresh on each sample, so their shares are of other regions.
        if own and figure.low is not None and "reliable" not in metric:
            reach = max(own.high - own.low, figure.high - figure.low)
            assert own.value == pytest.approx(figure.value, abs=reach), metric


def test_every_signal_table_and_chart_has_a_key_of_its_own():
    for result in findings("score").values():
        assert all(signal.key for signal in result.signals), result.check
        for parts in (result.tables, result.charts):
            assert len({each.key for each in parts} - {""}) == len(parts), result.check


def test_thresholds_and_bands_are_told_in_the_models_own_units():
    result = findings("points, stated")["threshold"]
    tables = {table.key: table for table in result.tables}
    assert "633.892, alerting below it" in result.summary
    assert tables["confusion"].headers[1] == "Predicted below 633.892"
    assert [row[0] for row in tables["bands"].rows][::3] == ["687.889 or more", "below 583.781"]
    plain = {table.key: table for table in findings("score")["threshold"].tables}
    assert [row[1:] for row in tables["band_alerts"].rows] == [row[1:] for row in plain["band_alerts"].rows]
    assert "below the threshold" in findings("points, stated")["counterfactuals"].summary


def answers(name, rows=4000, weighted=False):
    guard = Guard.from_json(Guard.fit(cases(name, rows, 1, weighted), **roles_of(name, weighted)).to_json())
    return guard, guard.assess(cases(name, 2000, 3))


@pytest.mark.parametrize("name", OTHER_FORMS)
def test_a_saved_guard_answers_alike_in_every_form(name):
    (plain_guard, plain), (guard, found) = answers(FORMS[name].plain), answers(name)
    assert (found.use == plain.use).mean() > 0.995
    assert guard.trade().error == pytest.approx(plain_guard.trade().error, abs=0.003)
    for column in ("prediction", "low", "high"):
        assert (found[column] - plain[column]).abs().max() < 0.005
    assert found.error.mean() == pytest.approx(plain.error.mean(), abs=0.005)


def test_a_guard_fitted_on_a_weighted_sample_answers_for_the_population():
    (_, plain), (_, found) = answers("probability", 12_000), answers("probability", 12_000, weighted=True)
    assert (found.prediction - plain.prediction).abs().mean() < 0.015
    assert found.error.mean() == pytest.approx(plain.error.mean(), abs=0.015)


def test_weights_count_in_the_intervals_of_amounts():
    rows = scored("regression", 8000)
    is_large = (rows.y - rows.p).abs() > 1
    sample = rows[is_large | (rows.index % 4 == 0)].assign(w=4.0 - 3 * is_large)
    roles = {"target": "y", "prediction": "p", "weight": "w"}
    found = Guard.fit(sample, **roles).assess(rows).dropna(subset="low")
    assert rows.y[found.index].between(found.low, found.high).mean() == pytest.approx(0.9, abs=0.02)
    report = diagnose(sample, diagnostics=[DIAGNOSTICS["uncertainty"]()], **roles)
    assert report.metrics["interval_width"].value == pytest.approx(2 * 1.645, abs=0.15)


def test_a_guard_takes_percentages_of_several_classes():
    rows, columns = scored("multiclass"), ROLES["multiclass"]["class_probability"]
    percentages = rows.assign(**100 * rows[columns])
    plain, found = (Guard.fit(each, target="y", class_probability=columns).assess(each) for each in (rows, percentages))
    pd.testing.assert_frame_equal(found, plain)


def test_one_odd_prediction_leaves_a_guard_of_probabilities():
    rows = cases("probability", 2000, 1)
    rows.loc[5, "p"] = -1
    found = Guard.fit(rows, **roles_of("probability")).assess(rows)
    assert found.cause[5] == "invalid"


def test_a_guards_threshold_cannot_serve_two_scales():
    rows = cases("probability", 2000, 1).drop(columns="stressed")
    roles = {"target": "y", "prediction": ["p", "practice"], "id": "case"}
    assert Guard.fit(rows, **roles).assess(rows).use.mean() > 0.95
    with pytest.raises(Refused, match="One threshold"):
        Guard.fit(rows, threshold=THRESHOLD, **roles)


def test_a_challenger_has_a_scale_of_its_own():
    ours, theirs = cases("points, stated", 2000, 1), cases("probability", 2000, 1)
    chosen = [DIAGNOSTICS["baselines"](shuffles=199)]
    report = diagnose(ours, rivals={"file": theirs, "model": model()}, diagnostics=chosen, **roles_of("points, stated"))
    assert [report.metrics[key].value for key in ("rival_lead", "rival_2_lead")] == pytest.approx([0, 0], abs=1e-9)


def test_a_probability_that_runs_backwards_is_a_fault_and_not_a_direction():
    backwards = cases("probability of the other outcome", 2000, 1)
    report = diagnose(
        backwards,
        model=model(),
        diagnostics=[DIAGNOSTICS[key]() for key in ("baselines", "implementation")],
        **roles_of("probability"),
    )
    assert [result.verdict for result in report.results] == ["fail", "fail"]


def test_later_cases_cannot_settle_the_direction_afresh():
    name = "points, settled by the reference"
    chosen = [DIAGNOSTICS["baselines"](shuffles=199)]
    report = diagnose(
        cases("score", 2000, 1),
        validation=cases(name, 2000, 2),
        split="production",
        diagnostics=chosen,
        **roles_of(name),
    )
    assert report.verdict == "fail"
