import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from tenure.diagnostics import refit
from tenure.diagnostics.refit.fit_warnings import key_of, printable
from tests.tenure.diagnostics.refit.pipelines import simulate, trained_on


def with_twin(frame, of="x0", noise=0.03):
    return frame.assign(**{f"{of}_twin": frame[of] + np.random.default_rng(1).normal(0, noise, len(frame))})


def test_one_feature_that_gives_the_outcome_away_warns_until_it_is_known_in_time():
    frame = simulate(300)
    study = trained_on(frame.assign(x3=frame["x3"] + 6.0 * (frame["y"] == "yes")), GaussianNB())
    result = refit.SinglePredictors().evaluate(study)
    assert (result.verdict, result.signals[0].columns) == ("warn", ["x3"])
    assert refit.SinglePredictors().evaluate(replace(study, answers={"known:x3": "yes"})).verdict == "pass"


def test_a_model_that_one_of_its_features_beats_warns():
    frame = simulate(400, weights=(2, 0, 0))
    result = refit.SinglePredictors().evaluate(trained_on(frame.assign(x1=100 * frame["x1"]), KNeighborsClassifier()))
    assert result.verdict == "warn"
    assert result.metrics["gain_over_single"].high < 0


def test_single_predictors_explain_what_theory_says():
    study = trained_on(simulate(3000, task="regression", weights=(1.2, 0)))
    scores = {row[0]: float(row[1]) for row in refit.SinglePredictors().evaluate(study).tables[0].rows}
    assert scores == pytest.approx({"x0": 0.5, "x1": 0}, abs=0.03)


def test_a_model_that_is_short_of_data_warns():
    result = refit.LearningCurve().evaluate(trained_on(simulate(150, task="regression", weights=[0.3] * 40)))
    assert result.verdict == "warn"
    assert result.metrics["last_doubling"].low > 0.05


def test_predictions_that_depend_on_the_sample_warn():
    result = refit.Stability().evaluate(trained_on(simulate(300), DecisionTreeClassifier(), threshold=0.5))
    assert result.verdict == "warn"
    assert result.metrics["luck"].low > 0.5
    assert result.metrics["decisions_changed"].low > 0.2


def test_swapping_between_interchangeable_features_warns_and_does_not_fail():
    frame = with_twin(simulate(400, task="regression"), noise=0.005)
    result = refit.Stability().evaluate(trained_on(frame, LinearRegression()))
    assert (result.verdict, result.signals[0].columns) == ("warn", ["x0", "x0_twin"])
    assert result.metrics["luck"].high < 0.05


def test_interchangeable_features_that_predict_nothing_pass():
    frame = with_twin(simulate(400, task="regression"), "x3", noise=0.005)
    assert refit.Stability().evaluate(trained_on(frame, LinearRegression())).verdict == "pass"


def test_features_chosen_by_accident_warn():
    frame = simulate(200, task="regression", weights=[3] + [0] * 150)
    result = refit.Stability().evaluate(trained_on(frame, make_pipeline(SelectKBest(correlations, k=8), Ridge())))
    assert result.verdict == "warn"
    assert "x0" not in result.signals[0].columns
    assert result.metrics["selection_stability"].high < 0.4


def correlations(inputs, outcomes):
    return np.abs(np.corrcoef(inputs.T, outcomes)[-1, :-1])


def test_a_parameters_interval_agrees_with_least_squares_theory():
    study = trained_on(simulate(400, task="regression"), LinearRegression())
    points = refit.Stability(resamples=60).evaluate(study).charts[1].series[0]
    assert np.mean(np.subtract(points.high, points.low)) == pytest.approx(2 * 1.96 * 12 / np.sqrt(400), rel=0.15)


def test_a_rare_level_is_neither_refused_nor_quoted():
    frame = simulate(200, task="regression").assign(ward=["Secret"] + ["east", "west"] * 99 + ["east"])
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough"), Ridge())
    result = refit.Stability(resamples=10).evaluate(trained_on(frame, pipeline))
    assert result.verdict == "pass"
    assert "ward_east" in result.model_dump_json()
    assert "Secret" not in result.model_dump_json()


@pytest.mark.parametrize("column", ["x0", "y"])
def test_rows_in_the_wrong_unit_are_found_and_listed_only_in_the_attachment(column):
    frame = simulate(400, task="regression").assign(id=[f"case{number}" for number in range(400)])
    frame.loc[[7, 70, 170], column] *= 100
    result = refit.Influence().evaluate(trained_on(frame))
    assert result.verdict == "warn"
    assert result.attachments[0].about_cases
    assert {(8, "case7"), (71, "case70"), (171, "case170")} <= {tuple(row[:2]) for row in result.attachments[0].rows}
    assert "case7" not in result.model_dump_json()


def with_gaps(frame, chances):
    return frame.assign(x0=frame["x0"].mask(np.random.default_rng(2).random(len(frame)) < chances))


def test_a_harmful_filling_of_gaps_warns():
    pipeline = make_pipeline(SimpleImputer(strategy="constant", fill_value=-999), Ridge())
    result = refit.MissingValues().evaluate(trained_on(with_gaps(simulate(400, task="regression"), 0.15), pipeline))
    assert result.verdict == "warn"
    assert "costs performance" in result.summary


def test_leaning_on_which_values_are_missing_warns():
    frame = simulate(400)
    frame = with_gaps(frame, np.where(frame["y"] == "yes", 0.7, 0.05))
    study = trained_on(frame, make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression()))
    result = refit.MissingValues().evaluate(study)
    assert result.verdict == "warn"
    assert "how the data was recorded" in result.summary


def test_gaps_at_random_pass_and_no_gaps_is_not_run():
    frame, pipeline = simulate(400, task="regression"), make_pipeline(SimpleImputer(), Ridge())
    assert refit.MissingValues().evaluate(trained_on(with_gaps(frame, 0.3), pipeline)).verdict == "pass"
    assert "No input has gaps" in refit.MissingValues().not_run_because(trained_on(frame))


def test_a_penalty_that_learns_nothing_fails_to_recover_a_signal():
    result = refit.Recovery().evaluate(trained_on(simulate(300, task="regression"), Lasso(alpha=100)))
    assert result.verdict == "fail"
    assert result.metrics["recovered"].high < 0.05


def test_a_feature_that_drowns_the_others_recovers_too_little():
    frame = simulate(400, weights=[1] * 6)
    result = refit.Recovery().evaluate(trained_on(frame.assign(x0=30 * frame["x0"]), KNeighborsClassifier()))
    assert result.verdict == "warn"


def test_inputs_left_out_by_design_are_not_expected_to_carry_a_signal():
    pipeline = make_pipeline(make_column_transformer(("passthrough", [0])), Ridge())
    result = refit.Recovery(simulations=2).evaluate(trained_on(simulate(200, task="regression"), pipeline))
    assert result.metrics["recovered"].low > 0.9


def sets_in(result):
    return {frozenset(row[1].split(", ")) for row in result.tables[0].rows}


def test_every_combination_of_stand_ins_is_found():
    frame = with_twin(with_twin(simulate(400, task="regression", weights=(1.2, 1, 0))), "x1")
    result = refit.Equivalence(folds=2).evaluate(trained_on(frame))
    assert result.verdict == "warn"
    assert sets_in(result) == {frozenset({one, other}) for one in ("x0", "x0_twin") for other in ("x1", "x1_twin")}


def test_a_total_can_stand_in_for_its_parts():
    frame = simulate(400, task="regression", weights=(1, 1, 0))
    result = refit.Equivalence(folds=2).evaluate(trained_on(frame.assign(total=frame["x0"] + frame["x1"])))
    assert sets_in(result) == {frozenset({"total"}), frozenset({"x0", "x1"})}


def test_a_search_that_is_cut_short_says_so():
    study = trained_on(simulate(300, task="regression", weights=(1, 1, 1, 1, 0, 0)))
    result = refit.Equivalence(folds=2, most_refits=10, most_features=5).evaluate(study)
    assert sum("cut the search short" in note for note in result.notes) == 1
    assert "other_sets" in [each.key for each in result.unchecked]


def test_a_warning_while_fitting_warns_until_it_is_explained():
    study = trained_on(simulate(200), LogisticRegression(max_iter=1))
    result = refit.FitWarnings().evaluate(study)
    (question,) = result.questions
    assert (result.verdict, question.choices) == ("warn", [])
    assert "ConvergenceWarning" in result.summary

    other = trained_on(simulate(300, seed=1), LogisticRegression(max_iter=2))
    assert refit.FitWarnings().evaluate(replace(other, answers={question.key: " "})).verdict == "warn"
    explained = refit.FitWarnings().evaluate(replace(other, answers={question.key: "Stopped early on purpose."}))
    assert explained.verdict == "pass"
    assert explained.tables[0].rows[0][2] == "Yes" and "on purpose" not in explained.model_dump_json()


def indiscreet(inputs):
    warnings.warn(f"Odd ward {inputs['ward'].iloc[0]} at {inputs['x0'].iloc[0]}", stacklevel=1)
    return inputs[["x0"]]


def test_a_warning_that_quotes_data_is_one_kind_and_shows_none_of_it():
    frame = simulate(100).assign(ward=[f"Secret {letter}{other}" for letter in "abcdefghij" for other in "abcdefghij"])
    result = refit.FitWarnings().evaluate(
        trained_on(frame, make_pipeline(FunctionTransformer(indiscreet), GaussianNB()))
    )
    assert [row[:2] for row in result.tables[0].rows] == [["UserWarning: Odd ward … at ….", 4]]


def test_kinds_of_warning_differ_by_their_words_and_not_their_values():
    messages = ["UserWarning: Features [1 2] are constant", "UserWarning: Features [3] are constant", "Bins 'x' small"]
    keys = [key_of(printable(message, [])) for message in messages]
    assert keys == ["warning:UserWarning:features-are-constant"] * 2 + ["warning:Warning:bins-small"]
