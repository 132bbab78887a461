import numpy as np
import pytest
from scipy.special import expit

from tenure.diagnostics.explanation.counterfactuals import Counterfactuals
from tenure.diagnostics.what_if import counterfactuals, predict_case
from tenure.errors import Refused
from tests.support.called import TASKS, Formula, cases, study_of, truth

# Its signal is 0.75, and the threshold is at 0.
CASE = {"a": "0.5", "b": 1.0, "idle": 0.0, "region": "north"}


def study(task="binary", **known):
    return study_of(cases(task), Formula(truth, task), **{"threshold": 0 if task == "regression" else 0.5} | known)


def test_a_typed_case_is_scored_or_refused():
    assert predict_case(study(), CASE) == pytest.approx(expit(0.75))
    assert predict_case(study(), CASE | {"a": "", "region": None}) == pytest.approx(expit(-1))
    assert list(predict_case(study("multiclass"), CASE)) == ["high", "low", "mid"]
    for wrong in (CASE | {"a": "1,5"}, CASE | {"a": "inf"}, CASE | {"region": "nort"}, {"a": 1}):
        with pytest.raises(Refused):
            predict_case(study(), wrong)


@pytest.mark.parametrize("task", ["binary", "regression", "survival"])
def test_the_changes_are_the_smallest_that_the_formula_allows(task):
    ways = counterfactuals(study(task), CASE)
    assert [list(way.changes) for way in ways] == [["a"], ["b"], ["region"]]
    assert ways[0].changes["a"] == pytest.approx((0.5, 0), abs=0.02)
    assert ways[1].changes["b"] == pytest.approx((1, 1.75), abs=0.02)
    for way in ways:
        changed = CASE | {name: new for name, (_, new) in way.changes.items()}
        assert way.prediction == pytest.approx(predict_case(study(task), changed))
        assert way.prediction < study(task).threshold


def test_frozen_and_bounded_inputs_are_respected():
    bounds = {"a": (0.205, None), "b": (None, 1.5)}
    (way,) = counterfactuals(study(), CASE, frozen=["region"], bounds=bounds)
    assert set(way.changes) == {"a", "b"} and way.changes["a"][1] >= 0.205 and way.changes["b"][1] <= 1.5
    assert counterfactuals(study(), CASE, frozen=["region", "b"], bounds=bounds) == []
    assert counterfactuals(study(), CASE, frozen=list(CASE)) == []
    with pytest.raises(Refused, match="regoin"):
        counterfactuals(study(), CASE, frozen=["regoin"])


def test_inputs_that_go_together_are_changed_together():
    data = cases().assign(b=lambda data: data.a + 0.05 * data.b)
    model = Formula(lambda rows: rows.a + rows.b, inputs=["a", "b"])
    (way,) = counterfactuals(study_of(data, model, threshold=0.5), {"a": 1, "b": 1})
    assert abs(way.changes["a"][1] - way.changes["b"][1]) < 0.5


def test_a_multiclass_case_reaches_the_class_asked_for():
    ways = counterfactuals(study("multiclass", threshold=None), CASE, goal="high")
    assert ways and all(max(way.prediction, key=way.prediction.get) == "high" for way in ways)
    with pytest.raises(Refused, match="already"):
        counterfactuals(study("multiclass"), CASE, goal="mid")


def test_no_threshold_is_assumed():
    with pytest.raises(Refused, match="threshold"):
        counterfactuals(study(threshold=None), CASE)
    assert "threshold" in Counterfactuals().not_run_because(study(threshold=None))


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_offers_recourse_in_few_calls(task):
    sound = study(task)
    found = Counterfactuals(cases=10, bounds=["a: -3 to 3"]).run(sound)
    assert found.verdict == "pass" and found.attachments[0].about_cases
    assert sound.model.calls < 20


def test_decisions_that_rest_on_a_group_leave_no_recourse():
    data = cases()
    model = Formula(lambda rows: 0.3 * rows.a + np.where(rows.region == "north", 3, -3))
    biased = study_of(data, model, {"group": ["region"]}, threshold=0.5)
    found = Counterfactuals().run(biased)
    assert (found.verdict, found.metrics["recourse"].value, found.metrics["group_flips"].value) == ("warn", 0, 1)
    assert Counterfactuals(most_group_flips=0.1).run(biased).verdict == "fail"
