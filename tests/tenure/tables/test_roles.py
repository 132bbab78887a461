import numpy as np
import pandas as pd
import pytest

from tenure.baseline import Baseline
from tenure.checks.catalogue import proposed_checks
from tenure.errors import Refused
from tenure.evaluation.study import Study, cases_of
from tenure.tables import load_tables, propose_schema, read_table, settle_schema
from tests.tenure.diagnostics.scored_cases import ROLES, scored

SURVIVAL = {"target": "y", **ROLES["survival"]}


def with_extras(task, seed=0):
    rows = scored(task, seed=seed)
    return rows.assign(who=rows.index // 3, challenger=rows.z, case=rows.index + 1000 * seed)


def roles_for(task):
    return {"target": "y", "subject": "who", "aside": ["challenger"], "id": "case", **ROLES[task]}


@pytest.mark.parametrize("task", ["survival", "multiclass"])
def test_a_saved_table_keeps_the_columns_of_every_role(task, tmp_path):
    rows = with_extras(task)
    schema = settle_schema(rows, propose_schema(rows, **roles_for(task)))
    table = read_table(rows, schema)
    table.save(tmp_path / "rows.parquet")
    loaded = load_tables([tmp_path / "rows.parquet"], schema)
    before, after = cases_of(Study(table)), cases_of(Study(loaded))
    assert (schema.task, len(after), after.subjects.max()) == (task, 600, 199)
    np.testing.assert_equal(vars(after), vars(before))
    np.testing.assert_equal(loaded.numbers("challenger"), rows.challenger.to_numpy())


def test_a_late_event_brings_its_own_follow_up_time():
    batch = pd.DataFrame({"case": list("abc"), "p": 0.5, "y": [0, 1, 0], "years": [1.0, 2, 3]})
    late = pd.DataFrame({"case": list("aac"), "y": [0, 1, None], "years": [4.0, 5, 6]})
    schema = propose_schema(batch, id="case", **SURVIVAL)
    cases = cases_of(Study(read_table(batch, schema).with_outcomes(read_table(late, schema))))
    assert (cases.outcomes.tolist(), cases.durations.tolist()) == ([1, 1, 0], [5, 2, 3])


def test_events_without_their_follow_up_time_are_refused_but_unlabelled_rows_are_not():
    rows = scored("survival")
    schema = propose_schema(rows, **SURVIVAL)
    assert read_table(rows.drop(columns=["y", "years"]), schema).rows == 600
    with pytest.raises(Refused, match="years"):
        read_table(rows.drop(columns="years"), schema)


@pytest.mark.parametrize(
    ("task", "roles", "cause"),
    [
        ("survival", {"duration": "years"}, "give the horizon"),
        ("survival", {"horizon": 1}, "Mark the follow-up time"),
        ("survival", {"duration": "years", "horizon": 0}, "greater than 0"),
        ("multiclass", {"duration": "x", "horizon": 1}, "the event or its absence"),
        ("multiclass", {"class_probability": ["p_a", "p_b"]}, "3 classes, but 2 columns"),
        ("binary", {"class_probability": ["p", "x"]}, "three or more classes"),
    ],
)
def test_half_a_description_is_refused(task, roles, cause):
    with pytest.raises(Refused, match=cause):
        propose_schema(scored(task), target="y", **roles)


def test_bands_with_no_evident_order_ask_for_one_and_then_refuse_a_stranger():
    rows = pd.DataFrame({"y": [0, 1, 1, 0], "p": ["watch", "act", "", "clear"]})
    with pytest.raises(Refused, match="give their order"):
        propose_schema(rows, target="y", prediction="p")
    schema = propose_schema(rows, target="y", prediction="p", band_order=["clear", "watch", "act"])
    np.testing.assert_equal(read_table(rows, schema).numbers("p"), [2, 3, np.nan, 1])
    with pytest.raises(Refused, match="not one of this model's bands"):
        read_table(rows.assign(p="panic"), schema)


@pytest.mark.parametrize("task", ["binary", "multiclass", "survival"])
def test_monitoring_passes_sound_rows_that_have_these_roles(task):
    report = Baseline.fit(with_extras(task), **roles_for(task)).check(with_extras(task, seed=1))
    assert (report.verdict, report.signals) == ("pass", [])


def test_monitoring_judges_the_outcomes_of_a_survival_model():
    schema = propose_schema(scored("survival"), **SURVIVAL)
    assert [check.key for check in proposed_checks(schema) if check.needs_outcomes] == ["calibration", "performance"]
