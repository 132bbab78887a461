from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tenure.diagnostics.data_faults.dependence import Dependence
from tenure.diagnostics.data_faults.leakage import Leakage
from tenure.diagnostics.data_faults.reuse import Reuse
from tenure.diagnostics.data_faults.shared_rows import SharedRows
from tenure.diagnostics.data_faults.shortcuts import Shortcuts
from tenure.evaluation.study import Study
from tenure.tables import propose_schema, read_table
from tests.tenure.diagnostics.trusted_models import judge, predicted_and_observed, simulate, study_of, yes_or_no

TASKS = ("binary", "multiclass", "regression", "survival")
ECONOMY = ["emp.var.rate", "cons.price.idx", "cons.conf.idx", "euribor3m", "nr.employed"]


@pytest.mark.parametrize("model", TASKS)
@pytest.mark.parametrize("diagnostic", [SharedRows(), Leakage(), Shortcuts(), Dependence(), Reuse()])
def test_sound_data_passes_with_a_figure_and_a_chart(diagnostic, model):
    result = judge(diagnostic, simulate(model, 1_500, 1), split="test", training=simulate(model, 500, 2))
    assert result.verdict == "pass"
    assert result.metrics
    assert result.charts


def test_rows_copied_from_training_fail_and_are_listed_apart():
    training = simulate("binary", 1_000, 1)
    result = judge(SharedRows(), pd.concat([simulate("binary", 450, 2), training[:50]]), training=training)
    assert (result.verdict, result.metrics["shared_rows"].value) == ("fail", 0.1)
    assert result.attachments[0].about_cases
    assert [row[1] for row in result.attachments[0].rows] == list(range(451, 501))


def test_oversampling_before_the_split_fails():
    frame = simulate("binary", 1_000, 1).sample(3_000, replace=True, random_state=0)
    assert "copied before" in judge(SharedRows(), frame[:1_000], training=frame[1_000:]).summary


def test_rows_that_are_alike_by_coincidence_raise_no_alarm():
    frame = simulate("binary", 4_000, 1).round({f"x{n}": 0 for n in range(1, 6)})
    result = judge(SharedRows(), frame[:1_000], training=frame[1_000:])
    assert result.metrics["shared_rows"].value > 0.2
    assert (result.verdict, "may be chance" in result.summary) == ("inconclusive", True)


@pytest.mark.parametrize(("split", "verdict"), [("test", "fail"), ("production", "pass")])
def test_the_same_people_on_both_sides_fail_except_in_service(split, verdict):
    people = [f"p{n}" for n in range(300)]
    frame, training = (simulate("binary", 300, seed).assign(person=people) for seed in (1, 2))
    assert judge(SharedRows(), frame, training=training, split=split).verdict == verdict


def test_files_that_are_each_numbered_from_one_only_warn():
    frame, training = (simulate("binary", 300, seed).assign(id=range(300)) for seed in (1, 2))
    assert judge(SharedRows(), frame, training=training).verdict == "warn"


@pytest.mark.parametrize("model", TASKS[:3])
def test_a_column_that_gives_the_outcome_away_is_questioned(model):
    frame = simulate(model, 1_500, 1)
    outcome = frame.y if model == "regression" else frame.y.cat.codes
    result = judge(Leakage(), frame.assign(later=outcome + 0.1 * frame.x5))
    assert (result.verdict, [question.key for question in result.questions]) == ("warn", ["known:later"])


def test_a_column_filled_in_only_after_the_event_is_questioned():
    frame = simulate("survival", 1_500, 1)
    result = judge(Leakage(), frame.assign(later=frame.x5.where(frame.y == "yes")))
    assert result.signals[0].columns == ["later"]


def test_a_leak_cannot_hide_behind_its_own_copy():
    frame = simulate("binary", 4_000, 1).drop(columns="p")
    seconds = np.random.default_rng(0).normal(size=4_000) + 2 * (frame.y == "yes")
    result = judge(Leakage(), frame.assign(seconds=seconds, minutes=seconds / 60))
    assert {question.key for question in result.questions} == {"known:seconds", "known:minutes"}


def test_parts_that_add_up_to_the_outcome_are_questioned():
    frame = simulate("regression", 500, 1)
    result = judge(Leakage(), frame.assign(y=frame.x1 + frame.x2))
    assert [question.key for question in result.questions] == ["known:x1", "known:x2"]


@pytest.fixture
def bank(shared):
    return pd.read_csv(shared / "data/drift/bank_additional_full.csv")


@pytest.mark.parametrize(("dropped", "asked"), [([], 1), (ECONOMY, 1), (["duration"], 0)])
def test_in_the_bank_data_duration_alone_is_dominant(bank, dropped, asked):
    frame = bank.drop(columns=dropped)
    result = Leakage().evaluate(Study(read_table(frame, propose_schema(frame, target="y"))))
    assert result.verdict == ("warn" if asked else "pass")
    assert [(question.key, question.choices) for question in result.questions] == [
        ("known:duration", ["yes", "no"])
    ] * asked
    assert ("duration is a dominant column" in result.summary) == bool(asked)


def test_the_recorded_answer_settles_a_dominant_column(bank):
    frame = bank[::10]
    study = Study(read_table(frame, propose_schema(frame, target="y")))
    no, yes = (Leakage().evaluate(replace(study, answers={"known:duration": answer})) for answer in ("no", "yes"))
    assert (no.verdict, no.signals[0].columns, yes.verdict) == ("fail", ["duration"], "pass")
    assert "recorded that duration is known" in yes.notes[-1]
    assert no.questions == yes.questions


def test_an_input_recorded_as_unknown_fails_however_weak_it_is():
    assert judge(Leakage(), simulate("binary", 500, 1), answers={"known:x5": "no"}).verdict == "fail"


@pytest.mark.parametrize("model", TASKS)
def test_a_model_that_knows_little_but_the_site_warns_until_that_is_intended(model):
    frame = simulate(model, 3_000, 1)
    signal = (1.5 - frame.site.cat.codes + 0.2 * frame.x1).to_numpy()
    frame = frame.assign(**predicted_and_observed(model, signal, signal, np.random.default_rng(0)))
    result = judge(Shortcuts(), frame)
    assert (result.verdict, result.questions[0].key) == ("warn", "intended:site")
    assert judge(Shortcuts(), frame, answers={"intended:site": "yes"}).verdict == "pass"


def test_a_model_that_knows_only_the_hour_warns():
    frame = simulate("binary", 3_000, 1).assign(at=pd.date_range("2024-01-01", periods=3_000, freq="h"))
    risks = expit(np.where(frame["at"].dt.hour < 6, 1, -2) + 0.1 * frame.x1)
    frame = frame.assign(p=risks, y=yes_or_no(np.random.default_rng(0).random(3_000) < risks))
    result = judge(Shortcuts(), frame)
    (question,) = result.questions
    assert "same hour of the day" in result.summary
    assert question.text == "Is the model meant to rely on the hour of the day, taken from “at”?"
    assert judge(Shortcuts(), frame, answers={question.key: "yes"}).verdict == "pass"


@pytest.mark.parametrize("model", TASKS)
def test_several_rows_a_person_warn_until_the_person_is_declared(model):
    frame = simulate(model, 2_000, 1, repeats=4).sample(frac=1, random_state=0)
    result = judge(Dependence(), frame, roles={"person": "ignore"})
    assert ["person"] in [signal.columns for signal in result.signals]
    assert result.metrics["design_effect"].value == pytest.approx(4, abs=0.3)
    assert judge(Dependence(), frame.sort_index()).verdict == "pass"


def test_errors_that_wander_over_time_warn():
    frame = simulate("regression", 1_000, 1, lambda frame, signal: signal + np.sin(frame.index / 15))
    frame = frame.assign(at=pd.date_range("2024-01-01", periods=1_000, freq="h")).sample(frac=1, random_state=0)
    assert judge(Dependence(), frame).signals[0].columns == ["at"]


@pytest.mark.parametrize("model", TASKS)
@pytest.mark.parametrize("order", ["y", "x1"])
def test_a_sorted_file_is_not_dependent(model, order):
    """In order of outcome, it leaves nothing to test."""
    result = judge(Dependence(), simulate(model, 2_000, 1).sort_values(order))
    assert result.verdict == ("inconclusive" if order == "y" else "pass")


def test_a_test_set_used_again_and_again_warns_but_validation_data_is_there_for_that():
    frame = simulate("binary", 500, 1)
    few, many = (judge(Reuse(), frame, split="test", earlier_uses=uses) for uses in (1, 20))
    assert (few.verdict, many.verdict) == ("pass", "warn")
    assert 0 < few.metrics["optimism"].value < many.metrics["optimism"].value
    assert judge(Reuse(), frame, earlier_uses=20).verdict == "inconclusive"
    assert Reuse().not_run_because(study_of(frame))


def test_neighbours_that_lean_towards_one_class_warn():
    shocks = np.random.default_rng(0).normal(size=300)
    frame = simulate("multiclass", 3_000, 1, lambda frame, signal: signal + shocks[frame.index // 10])
    assert "in the file err together" in judge(Dependence(), frame).summary
