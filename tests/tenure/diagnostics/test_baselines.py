import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tenure.diagnostics.baselines import Baselines
from tests.tenure.diagnostics.scored_cases import ROLES, TASKS, judged, scored

QUICK = Baselines(shuffles=199)


def blurred(rows, task):
    """The same cases, half of them with another case's predictions."""
    columns = ROLES[task].get("class_probability", ["p"])
    worse = rows.copy()
    worse.loc[::2, columns] = rows.loc[1::2, columns].to_numpy()
    return worse


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_beats_every_shuffle(task):
    result = judged(QUICK, scored(task), task)
    assert (result.verdict, result.metrics["permutation_p"].value) == ("pass", 1 / 200)
    assert result.metrics["gain_over_null"].low > 0


@pytest.mark.parametrize("task", TASKS)
def test_a_model_with_no_signal_fails(task):
    # One in twenty beats the shuffles by luck.
    verdicts = [judged(QUICK, scored(task, strength=0, seed=seed), task).verdict for seed in range(10)]
    assert verdicts.count("fail") >= 8


def test_too_few_cases_to_tell_is_not_a_failure():
    rows = pd.DataFrame({"p": np.arange(24) / 24, "y": [0, 1] * 12})
    assert judged(QUICK, rows).verdict == "insufficient"


def test_many_rows_of_a_few_subjects_are_not_taken_for_evidence():
    people = pd.DataFrame({"p": np.arange(12) / 12, "y": [0, 0, 1, 0, 1, 0, 1, 0, 1, 1, 0, 1], "who": range(12)})
    rows = pd.concat([people] * 40)
    assert judged(QUICK, rows).metrics["permutation_p"].value < 0.01
    assert judged(QUICK, rows, subject="who").metrics["permutation_p"].value > 0.05


def test_a_regression_on_the_wrong_scale_loses_to_the_average():
    rows = scored("regression")
    assert "the average would be more accurate" in judged(QUICK, rows.assign(p=rows.p * 4), "regression").summary


def test_a_regression_that_ranks_well_but_errs_as_much_as_the_average_does_not_pass():
    rows = scored("regression")
    shift = np.sqrt(1.02 * rows.y.var() - (rows.y - rows.p).var())
    result = judged(QUICK, rows.assign(p=rows.p + (rows.y - rows.p).mean() + shift), "regression")
    assert result.verdict == "warn" and "the average would do as well" in result.summary


def test_an_implausibly_good_result_warns_until_someone_answers():
    rows = scored()
    leaked = rows.assign(p=0.9 * rows.y + rows.p / 10)
    verdicts = [judged(QUICK, leaked, answers={"plausible": answer}).verdict for answer in ("", "yes", "no")]
    assert verdicts == ["warn", "pass", "fail"]
    assert judged(QUICK, leaked).questions[0].key == "plausible"


def test_the_paired_delong_test_agrees_with_r(shared):
    known = json.loads((shared / "data/calibration/expected.json").read_text())["asah"]["paired_delong_s100b_vs_wfns"]
    result = judged(Baselines(current_practice=["wfns"]), shared / "data/calibration/asah.csv", prediction="s100b")
    assert {key: result.metrics[f"rival_{key}"].value for key in "zp"} == pytest.approx(known["value"])
    assert result.verdict == "warn"


@pytest.mark.parametrize("task", TASKS)
def test_a_challenger_version_is_matched_by_id_whatever_its_order(task):
    good = scored(task).assign(case=lambda rows: rows.index)
    poor = blurred(good, task)
    ahead = judged(QUICK, good, task, id="case", rivals={"version 1": poor[::-1][:500]})
    behind = judged(QUICK, poor, task, id="case", rivals={"version 1": good[::-1][:500]})
    assert (ahead.verdict, behind.verdict, behind.tables[0].rows[0][2]) == ("pass", "fail", 500)
    assert ahead.metrics["rival_lead"].value == pytest.approx(-behind.metrics["rival_lead"].value)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_challenger_whose_ids_name_other_cases_is_not_compared(task):
    ours = scored(task).assign(case=lambda rows: rows.index)
    others = ours[::-1].assign(case=ours.case.to_numpy())
    result = judged(QUICK, ours, task, id="case", rivals={"version 1": others})
    assert "rival_lead" not in result.metrics and "do not name the same cases" in result.model_dump_json()


def test_a_challenger_that_can_be_called_is_scored_on_the_same_cases():
    rows = scored()
    challenger = LogisticRegression().fit(rows[["x"]], rows.y)
    assert "worse than old" in judged(QUICK, blurred(rows, "binary"), rivals={"old": challenger}).summary


def test_current_practice_that_runs_the_other_way_is_no_straw_man():
    rows = scored()
    rows = blurred(rows, "binary").assign(points=700 - 50 * rows.x)
    result = judged(Baselines(current_practice=["points"], shuffles=199), rows, aside=["points"])
    assert (result.verdict, result.signals[0].columns) == ("fail", ["points"])


def test_current_practice_may_be_decisions_or_classes():
    practice = Baselines(current_practice=["doctor"], shuffles=199)
    rows = scored()
    assert "ahead of doctor" in judged(practice, rows.assign(doctor=np.where(rows.z > 0, "admit", "home"))).summary
    rows = scored("multiclass")
    assert judged(practice, rows.assign(doctor=rows.y), "multiclass").verdict == "fail"


def test_a_comparison_that_cannot_be_made_is_not_passed_over():
    assert "no such column" in judged(Baselines(current_practice=["absent"]), scored()).summary
    assert "matched by id" in judged(QUICK, scored(), rivals={"old": scored(seed=1)}).summary
