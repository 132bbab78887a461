import numpy as np
import pytest

from tenure.diagnostics.explanation.importance import Importance
from tests.support.called import TASKS, Formula, cases, rows_of, study_of, truth


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_passes_and_an_input_that_misleads_is_found(task):
    data = cases(task)
    assert Importance().run(study_of(data, Formula(truth, task))).verdict == "inconclusive"
    sound = Importance().run(study_of(data, Formula(truth, task), answers={"plausible:effects": "yes"}))
    assert sound.verdict == "pass" and sound.charts[0].series[0].x == ["a", "b", "region", "idle"]
    assert sound.charts[0].series[0].y[-1] == 0
    miscoded = Importance().run(study_of(data, Formula(lambda rows: truth(rows) + 2 * rows.b, task)))
    assert miscoded.verdict == "warn" and miscoded.signals[0].columns == ["b"]


def test_importance_and_effect_are_those_of_the_formula():
    found = Importance().run(study_of(cases("regression", 2000), Formula(truth, "regression")))
    top = found.metrics["top_importance"]
    assert top.low < np.sqrt(1 + 2 * 1.5**2) - 1 < top.high
    curve = found.charts[1].series[0]
    assert np.polyfit(curve.x, curve.y, 1)[0] == pytest.approx(1.5)
    assert all(low < y < high for low, y, high in zip(curve.low, curve.y, curve.high, strict=True))
    review = rows_of(found.tables[0])
    assert "rises" in review["a"]["Effect"] and "falls" in review["b"]["Effect"]
    assert review["region"]["Effect"].endswith("at north.")
    assert found.metrics["unstable_inputs"].value == 0


def test_unstable_and_overlapping_inputs_are_flagged():
    data = cases().assign(twin=lambda data: data.a)
    model = Formula(lambda rows: rows.a * rows.b + np.sin(6 * rows.idle), inputs=["a", "b", "idle", "twin"])
    review = rows_of(Importance().run(study_of(data, model)).tables[0])
    assert "jagged" in review["idle"]["Effect"] and "may be nil" in review["idle"]["Effect"]
    assert "move the other way" in review["a"]["Effect"] and "tied to twin" in review["a"]["Effect"]


def test_an_experts_expectations_and_answer_count():
    study = study_of(cases(), Formula(truth))
    found = Importance(expected=["a: up", "b: down"]).run(study)
    assert found.verdict == "pass"
    assert Importance(expected=["b: up"]).run(study).verdict == "fail"
    assert Importance().run(study_of(cases(), Formula(truth), answers={found.questions[0].key: "no"})).verdict == "fail"


def test_work_is_bounded_and_a_rare_level_is_not_named():
    data = cases(rows=3000)
    data.loc[:3, "region"] = "Ann's street"
    found = Importance(most_columns=3, most_rows=500).run(study_of(data, Formula(truth)))
    assert list(rows_of(found.tables[0])) == ["a", "b", "region"]
    assert found.rows_used < 550 and "Ann" not in found.model_dump_json()
