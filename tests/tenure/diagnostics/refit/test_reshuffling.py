from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from tenure.diagnostics.refit import Reshuffling
from tenure.evaluation.study import Study
from tenure.models.estimator import Estimator
from tenure.tables import read_table
from tests.tenure.diagnostics.refit.pipelines import fitted, held_out, scored, simulate, study_of, trained_on
from tests.tenure.diagnostics.trusted_models import schema_of

TEST = Reshuffling(folds=2)
USED = "cases_used_in_development"


def answering(study, answer):
    return TEST.evaluate(replace(study, answers={USED: answer}))


def chosen_on_all_rows(frame, count):
    chooser = SelectKBest(k=count).fit(frame.drop(columns="y"), frame["y"])
    return list(chooser.get_feature_names_out())


def test_a_pipeline_that_finds_no_signal_fails():
    result = TEST.evaluate(trained_on(simulate(800, weights=(0, 0, 0)), GaussianNB()))
    assert result.verdict == "fail"
    assert result.metrics["p_value"].value > 0.05


def test_too_few_cases_to_rule_out_a_signal_are_insufficient():
    assert TEST.evaluate(trained_on(simulate(60, 1, weights=(0.2, 0)), GaussianNB())).verdict == "insufficient"


def test_predictions_made_in_sample_fail_unless_they_are_declared_as_training_data():
    frame = simulate(300)
    model = fitted(DecisionTreeClassifier(min_samples_leaf=3), frame)
    study = study_of(scored(model, frame), model)
    result = TEST.evaluate(study)
    assert result.verdict == "fail"
    assert "a fit to these same cases" in result.summary
    assert result.metrics["optimism"].low > 0.1
    assert TEST.evaluate(replace(study, split="training")).verdict == "warn"


def test_a_claim_from_features_chosen_before_cross_validation_is_not_reproduced():
    frame = simulate(100, weights=[0] * 150)
    best = frame[chosen_on_all_rows(frame, 12)]
    claimed = cross_val_predict(GaussianNB(), best, frame["y"], method="predict_proba")[:, 1]
    study = study_of(frame.assign(p=claimed), fitted(make_pipeline(SelectKBest(k=12), GaussianNB()), frame))
    result = TEST.evaluate(study)
    assert result.verdict == "fail"
    assert "honest refits reach only" in result.summary


def test_a_model_that_saw_more_than_its_training_data_warns_and_asks():
    frame = simulate(600)
    model = fitted(DecisionTreeClassifier(), frame)
    study = study_of(scored(model, frame[300:]), model, training=frame[:300])
    result = TEST.evaluate(study)
    assert (result.verdict, [question.key for question in result.questions]) == ("warn", [USED])
    assert [answering(study, answer).verdict for answer in ("yes", "no")] == ["fail", "warn"]


def test_features_chosen_outside_the_pipeline_score_above_chance_on_reshuffled_labels():
    frame = simulate(100, weights=[0] * 150)
    study = study_of(frame, fitted(GaussianNB(), frame, chosen_on_all_rows(frame, 6)))
    result = TEST.evaluate(study)
    assert result.verdict == "warn"
    assert result.metrics["chosen_on_all_rows"].low > 0.65
    assert abs(result.metrics["reshuffled"].value - 0.5) < 0.05
    assert [answering(study, answer).verdict for answer in ("yes", "no")] == ["fail", "pass"]


def test_rejected_features_are_noticed_when_they_are_set_aside():
    frame = simulate(100, weights=[0] * 150)
    chosen = chosen_on_all_rows(frame, 6)
    schema = schema_of(frame, **{name: "aside" for name in frame if name not in (*chosen, "y")})
    study = Study(read_table(frame, schema), model=Estimator(fitted(GaussianNB(), frame, chosen), schema))
    assert TEST.evaluate(study).metrics["chosen_on_all_rows"].low > 0.65


def test_choosing_features_that_are_truly_strong_passes():
    frame = simulate(300, weights=[1.5, 1.5] + [0] * 20)
    assert TEST.evaluate(study_of(frame, fitted(GaussianNB(), frame, ["x0", "x1"]))).verdict == "pass"


def test_copying_rows_before_the_split_scores_above_chance_on_reshuffled_labels():
    copied = pd.concat([simulate(200)] * 2).sample(frac=1, random_state=0)
    result = TEST.evaluate(held_out(copied, DecisionTreeClassifier()))
    assert result.verdict == "fail"
    assert result.metrics["own_split"].low > 0.7
    assert abs(result.metrics["reshuffled"].value - 0.5) < 0.05


def test_a_split_by_row_of_subjects_with_many_rows_is_exposed():
    visits = pd.concat([simulate(150).assign(person=[f"p{number}" for number in range(150)])] * 3)
    visits["x3"] += np.random.default_rng(0).normal(0, 0.01, 450)
    result = TEST.evaluate(held_out(visits.sample(frac=1, random_state=0), DecisionTreeClassifier()))
    assert result.verdict == "fail"
    assert "share subjects" in result.summary


class NeverLearns(ClassifierMixin, BaseEstimator):
    def fit(self, inputs, outcomes):
        self.classes_, self.feature_names_in_ = np.unique(outcomes), inputs.columns
        return self

    def predict_proba(self, inputs):
        risk = 1 / (1 + np.exp(-inputs["x0"]))
        return np.column_stack([1 - risk, risk])


def test_a_step_that_keeps_what_it_knew_is_noticed():
    result = TEST.evaluate(trained_on(simulate(300), NeverLearns()))
    assert result.verdict == "warn"
    assert "some step is not refitted" in result.summary


def test_a_model_trained_on_far_more_rows_than_are_given_is_not_called_optimistic():
    frame = simulate(10_150, weights=[0.4] * 25)
    model = fitted(GaussianNB(), frame[150:])
    result = TEST.evaluate(study_of(scored(model, frame[:150]), model))
    assert result.metrics["optimism"].value > 0.05
    assert result.verdict == "pass"
