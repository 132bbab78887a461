"""Whatever a program may want to find in a result has a key, so that nothing reads a title or sentence back."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tenure import Baseline, diagnose
from tests.tenure.diagnostics.scored_cases import ROLES, TASKS, scored


def rows_of(task, seed, **fault):
    rows = scored(task, 1500, seed, **fault)
    when = pd.Timestamp("2025-01-01") + pd.to_timedelta(90 * seed + np.arange(len(rows)) * 90 // len(rows), unit="D")
    return rows.assign(when=when, site=np.where(rows.z > 0, "north", "south"), sex=np.where(rows.x > 0, "f", "m"))


def assert_keyed(results):
    assert any(result.signals for result in results)
    for result in results:
        assert result.verdict != "error", result.summary
        for parts in (result.tables, result.charts):
            keys = [part.key for part in parts]
            assert all(keys) and len(set(keys)) == len(keys), (result.check, keys)
        for key in (each.key for each in (*result.signals, *result.unchecked)):
            assert re.fullmatch(r"[a-z0-9_]+", key), (result.check, key)


@pytest.mark.parametrize("task", TASKS)
def test_checks_key_their_signals_tables_and_charts(task):
    roles = {"target": "y", "time": "when", "group": ["site"], "protected": ["sex"], **ROLES[task]}
    baseline, rows = Baseline.fit(rows_of(task, 0), **roles), rows_of(task, 1, strength=0.2, spread=2)
    assert_keyed(baseline.check(rows.assign(z=np.nan), "month").results)
    assert_keyed(baseline.check(rows.drop(columns="y")).results)


@pytest.mark.parametrize("task", TASKS)
def test_diagnostics_key_theirs(task):
    training, rows = rows_of(task, 0), rows_of(task, 1, strength=0.2, spread=2)
    more = (
        {"threshold": 0.3, "model": LogisticRegression().fit(training[["x", "z"]], training.y)}
        if task == "binary"
        else {}
    )
    roles = {"target": "y", "time": "when", "group": ["site"], "protected": ["sex"], **ROLES[task], **more}
    assert_keyed(diagnose(rows, training=training, **roles).results)
