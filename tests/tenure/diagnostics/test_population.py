import numpy as np
import pandas as pd
import pytest

from tenure.diagnostics.population import Population
from tests.tenure.diagnostics.scored_cases import TASKS, judged, report_of, scored, width


def against(new, task="binary", old=None):
    old = scored(task, rows=2000, seed=1) if old is None else old
    return judged(Population(), new, task, validation=old, split="external")


@pytest.mark.parametrize("task", TASKS)
def test_another_sample_of_the_same_population_passes(task):
    result = against(scored(task), task)
    assert result.verdict == "pass"
    assert result.metrics["population_loss"].low < result.metrics["population_loss"].high


@pytest.mark.parametrize("task", TASKS)
def test_a_changed_relation_fails_and_no_column_is_blamed(task):
    result = against(scored(task, rows=2000, strength=0.3), task)
    assert (result.verdict, result.signals[0].columns) == ("fail", [])
    assert "no recorded column differs" in result.summary


@pytest.mark.parametrize("task", ["binary", "multiclass", "survival"])
def test_a_narrower_case_mix_is_blamed_and_a_harmless_shift_is_not(task):
    new = scored(task, rows=2000, spread=0.5)
    result = against(new.assign(z=new.z + 1), task)
    assert (result.verdict, result.signals[0].columns) == ("fail", ["x"])
    assert result.metrics["population_left"].low < 0 < result.metrics["population_left"].high


def test_a_kind_of_case_that_the_model_serves_badly_is_blamed():
    def mixed(share, seed):
        usual = scored("regression", rows=2000, seed=seed)
        night = usual.index < share * 2000
        return usual.assign(shift=np.where(night, "night", "day"), y=usual.y + 3 * night)

    result = against(mixed(0.5, 0), "regression", mixed(0.05, 1))
    assert result.signals[0].columns == ["shift"]
    assert "from 5% to 50%" in result.tables[1].rows[0][1] or "from 95% to 50%" in result.tables[1].rows[0][1]


def test_a_column_recorded_in_another_way_is_named_though_nothing_overlaps():
    new = scored(rows=2000, strength=0.3)
    assert "hardly overlap in z" in against(new.assign(z=new.z + 100)).summary


def test_a_shift_that_does_no_harm_passes_and_is_listed():
    new = scored(rows=2000)
    result = against(new.assign(z=new.z + 1))
    assert (result.verdict, [row[0] for row in result.tables[1].rows]) == ("pass", ["z"])


def test_repeating_each_subjects_row_does_not_make_a_loss_more_certain():
    old, new = (scored(rows=300, seed=seed).assign(who=range(300)) for seed in (0, 1))
    repeated = judged(Population(), pd.concat([new] * 9), validation=pd.concat([old] * 9), subject="who")
    once = against(new, old=old).metrics["population_loss"]
    assert width(repeated.metrics["population_loss"]) == pytest.approx(width(once), rel=0.02)


def test_it_is_not_run_without_validation_data():
    assert "validation data" in report_of(Population(), scored()).not_run[Population.title]
