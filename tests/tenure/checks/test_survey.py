"""Reading each column once, for all checks and periods, and in threads."""

import threading
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_limits

from tenure import Baseline
from tenure import baseline as checking
from tenure.checks import survey
from tenure.checks.columns.profiles import NumberProfile
from tenure.errors import Refused
from tenure.tables import stores
from tenure.tables.reading import Reader


def rows_of(first_day, days, seed):
    rng = np.random.default_rng(seed)
    size = 300 * days
    return pd.DataFrame(
        {
            "id": rng.permutation(size),
            "at": pd.Timestamp(first_day) + pd.to_timedelta(np.sort(rng.integers(0, days * 86_400, size)), "s"),
            "x": rng.normal(size=size),
            "z": rng.lognormal(size=size),
            "site": rng.choice(list("abcd"), size),
        }
    )


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(rows_of("2025-01-01", 10, 0), id="id", time="at")


@pytest.fixture(scope="module")
def faulty():
    rows = rows_of("2025-02-01", 5, 1)
    rows.loc[100:220, "x"] = 0.5
    rows.loc[900:, "z"] *= 1_000
    rows.loc[1_000::3, "site"] = None
    return rows[rows["at"].dt.day != 3].sample(frac=1, random_state=0)


def unsurveyed(monkeypatch, baseline, rows, period):
    with monkeypatch.context() as patch:
        patch.setattr(checking, "surveyed", lambda reference, table, windows, checks: windows)
        return baseline.check(rows, period).results


@pytest.mark.parametrize("period", [None, "day"])
@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize(("threads", "most_held"), [(1, 100), (3, 100), (1, 6), (3, 1)])
def test_results_are_those_of_each_check_alone(monkeypatch, baseline, faulty, period, in_order, threads, most_held):
    faulty = faulty.sort_index() if in_order else faulty
    expected = unsurveyed(monkeypatch, baseline, faulty, period)
    monkeypatch.setattr(survey, "_threads", lambda rows, periods: threads)
    monkeypatch.setattr(survey, "MOST_HELD", most_held)
    assert baseline.check(faulty, period).results == expected
    assert {"stalled", "missing"} <= {signal.key for result in expected for signal in result.signals}


def test_a_sound_column_is_decoded_once_for_all_days(monkeypatch, baseline):
    rows = rows_of("2025-02-01", 5, 2)
    baseline.check(rows, "day")
    monkeypatch.setattr(stores, "KEPT_TABLE_BYTES", 0)
    reads, decode = Counter(), Reader.decode
    monkeypatch.setattr(Reader, "decode", lambda reader, column: reads.update([column.name]) or decode(reader, column))
    baseline.check(rows, "day")
    assert (reads["z"], reads["site"]) == (1, 1)


def test_a_column_that_cannot_be_read_is_an_error_of_each_check(monkeypatch, baseline, faulty):
    decode = Reader.decode

    def damaged(reader, column):
        if column.name == "z" and reader.raw.rows == len(faulty):
            raise Refused("The file is damaged.")
        return decode(reader, column)

    monkeypatch.setattr(Reader, "decode", damaged)
    assert [result.verdict for result in baseline.check(faulty).results] == ["error"] * 3


def test_a_warning_is_listed_in_the_result(monkeypatch, baseline, faulty):
    measure = NumberProfile.__init__

    def overflowing(*given, **named):
        np.exp(np.array([1e4]))
        measure(*given, **named)

    monkeypatch.setattr(NumberProfile, "__init__", overflowing)
    monkeypatch.setattr(survey, "_threads", lambda rows, periods: 2)
    assert baseline.check(faulty).results[0].warnings == ["overflow encountered in exp"]


@pytest.mark.parametrize(
    ("allowed", "cores", "least_rows", "is_threaded"),
    [(4, 4, 1_000, True), (1, 4, 1_000, False), (4, 1, 1_000, False), (4, 4, 2_000, False)],
)
def test_threads_need_cores_and_rows(monkeypatch, baseline, faulty, allowed, cores, least_rows, is_threaded):
    used, measure = set(), NumberProfile.__init__
    monkeypatch.setattr(
        NumberProfile, "__init__", lambda *given, **named: used.add(threading.get_ident()) or measure(*given, **named)
    )
    monkeypatch.setattr(pa, "cpu_count", lambda: allowed)
    monkeypatch.setattr("joblib.cpu_count", lambda: cores)
    monkeypatch.setattr(survey, "LEAST_ROWS_FOR_THREADS", least_rows)
    baseline.check(faulty)
    assert (threading.get_ident() not in used) == is_threaded


def test_the_threads_of_linear_algebra_change_no_digit():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"p": rng.uniform(size=22_000)})
    rows["y"] = rng.binomial(1, rows["p"])
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            results.append(Baseline.fit(rows[:2_000], target="y", prediction="p").check(rows[2_000:]).results)
    assert results[0] == results[1]
