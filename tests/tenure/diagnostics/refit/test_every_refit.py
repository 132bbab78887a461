from dataclasses import replace

import numpy as np
import pytest

from tenure.diagnostics import catalogue, refit
from tenure.evaluation.study import Cancelled, Study
from tenure.models.estimator import Estimator
from tenure.schema import Column, Schema
from tenure.tables import read_table
from tests.tenure.diagnostics.refit.pipelines import held_out, simulate, trained_on

KINDS = [kind for kind in catalogue.DIAGNOSTICS.values() if kind.needs == "refit"]
# Missing values have tests of their own, since this data has none.
DIAGNOSTICS = [kind(folds=2) for kind in KINDS if kind is not refit.MissingValues]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_sound_model_passes_with_a_chart_and_an_interval(task):
    study = held_out(simulate(600, task=task, weights=(1.2, -0.9, 0)), give_training=task != "binary")
    for diagnostic in DIAGNOSTICS:
        result = diagnostic.evaluate(study)
        assert (result.verdict, result.warnings, result.questions) == ("pass", [], []), result.summary
        assert result.charts[0].series
        assert any(metric.low is not None for metric in result.metrics.values())
        assert ("no training data was given" in result.notes[0]) == (task == "binary")


def test_a_result_does_not_depend_on_what_ran_before_and_shared_fits_are_made_once(monkeypatch):
    frame = simulate(200, task="regression")
    alone, study = refit.SinglePredictors().evaluate(trained_on(frame)), trained_on(frame)
    refit.Equivalence().evaluate(study)
    monkeypatch.setattr(Estimator, "refit", None)
    assert refit.SinglePredictors().evaluate(study) == alone
    assert alone.metrics["refits"].value == 15


def test_another_seed_gives_other_folds():
    study = trained_on(simulate(200, task="regression", weights=(1,)))
    first, second = (refit.SinglePredictors().evaluate(replace(study, seed=seed)) for seed in (0, 1))
    assert first.metrics["all_features"] != second.metrics["all_features"]


def test_rows_without_an_outcome_and_rows_beyond_the_bound_are_accounted_for():
    frame = simulate(1000, task="regression")
    frame.loc[:9, "y"] = np.nan
    result = refit.FitWarnings(most_rows=300).evaluate(trained_on(frame))
    assert result.rows_read == 1000
    assert result.rows_used == pytest.approx(300, abs=2)
    assert "10 rows with no outcome" in result.notes[1]
    assert "of 990" in result.notes[2]


@pytest.mark.parametrize("frame", [simulate(40), simulate(150, base=-5), simulate(100).assign(person=["a", "b"] * 50)])
def test_too_few_rows_events_or_subjects_are_insufficient(frame):
    study = trained_on(frame)
    assert {diagnostic.evaluate(study).verdict for diagnostic in DIAGNOSTICS} == {"insufficient"}


def test_intervals_widen_when_rows_belong_to_few_subjects():
    frame = simulate(100, task="regression", weights=(1,)).assign(person=[f"p{number}" for number in range(100)])
    frame = frame.loc[frame.index.repeat(9)]
    frame["x0"] += np.random.default_rng(0).normal(0, 0.01, 900)
    by_subject, by_row = (
        refit.SinglePredictors().evaluate(trained_on(data)).metrics["all_features"]
        for data in (frame, frame.drop(columns="person"))
    )
    assert (by_subject.high - by_subject.low) / (by_row.high - by_row.low) == pytest.approx(3, rel=0.15)


def test_every_one_can_be_cancelled():
    def cancel(share):
        raise Cancelled

    study = trained_on(simulate(100), progress=cancel)
    for diagnostic in DIAGNOSTICS:
        with pytest.raises(Cancelled):
            diagnostic.evaluate(study)


def test_a_survival_model_is_told_why_it_is_not_refitted():
    columns = (Column(name="x0", kind="number", role="duration"), Column(name="y", kind="category", role="target"))
    table = read_table(simulate(100), Schema(columns=columns, positive="yes", horizon=1))
    assert all("censored" in kind().unsuited(Study(table)) for kind in KINDS)
