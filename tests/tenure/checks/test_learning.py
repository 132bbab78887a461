"""What is learned from a reference, when it is kept for other processes."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.base import Reference, Window
from tenure.checks.catalogue import proposed_checks
from tenure.checks.fairness import Fairness
from tenure.checks.withheld import InForce, Withheld
from tenure.guard import Guard
from tenure.guard.fitting import fit_spec
from tenure.tables import Table, read_table
from tests.tenure.checks import thin_feeds
from tests.tenure.checks.test_late_outcomes import DEFAULTS, OTHERS, baseline, day_of, troubled


class Kept(dict):
    load = dict.get
    save = dict.__setitem__


def afresh(reference, keeper=None):
    return Reference(reference.table, reference.seed, reference.threshold, keeper)


def assert_same_cold_and_warm(reference, checks, windows):
    """Each warm judgement is in a process of its own, after all those before it."""
    kept = Kept()
    for check in checks:
        results = []
        for window in windows:
            seen = replace(window, earlier=list(results))
            results.append(check.evaluate(afresh(reference), seen))
            assert results[-1].verdict != "error"
            assert check.evaluate(afresh(reference, kept), seen) == results[-1]
    assert kept


def test_results_are_the_same_cold_and_warm():
    checks = [*DEFAULTS, *OTHERS[:4], Fairness(threshold=0.3), Fairness(threshold=0.3000001)]
    assert_same_cold_and_warm(baseline(400).reference, checks, troubled(400)[2:11:2])


@pytest.mark.parametrize("kind", thin_feeds.ROLES)
def test_results_are_the_same_cold_and_warm_for_each_kind_of_model(kind):
    fitted, feed = thin_feeds.baseline_and_feed(kind, ["sound", "random", "understated"], 0)
    windows = [Window(rows, period) for period, rows in read_table(feed, fitted.schema).by_period("month").items()]
    assert_same_cold_and_warm(fitted.reference, proposed_checks(fitted.schema), windows)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_later_process_reads_no_column_of_the_reference_and_learns_nothing_again(monkeypatch, weighted):
    rows = pd.concat(day_of(number, 100) for number in range(-30, 1))
    rows["w"] = np.random.default_rng(0).uniform(1, 3, len(rows))
    roles = {"id": "id", "time": "when", "prediction": "p", "target": "y", "protected": ["origin"]}
    fitted = Baseline.fit(rows[:-100], **roles, **({"weight": "w"} if weighted else {}))
    window, kept = Window(read_table(rows[-100:], fitted.schema)), Kept()
    checks = proposed_checks(fitted.schema)
    first = afresh(fitted.reference, kept)
    results = [check.evaluate(first, window) for check in checks]

    read, values = set(), Table.values

    def watched(table, name):
        if table is fitted.reference.table:
            read.add(name)
        return values(table, name)

    monkeypatch.setattr(Table, "values", watched)
    kept.save = lambda name, content: pytest.fail("It was learned again.")
    second = afresh(fitted.reference, kept)
    assert [check.evaluate(second, replace(window, _learned={})) for check in checks] == results
    assert read <= {"w"}


def test_what_a_guard_does_to_the_reference_is_kept_for_that_guard_alone():
    reference, window, kept = baseline(40).reference, troubled(40)[0], Kept()
    guard = Guard(fit_spec(reference.table))

    def judged(guard, keeper):
        return Withheld().under(InForce(guard, "")).evaluate(afresh(reference, keeper), window)

    first = judged(guard, kept)
    names = set(kept)
    assert judged(Guard.from_json(guard.to_json()), kept) == first
    assert set(kept) == names
    guard.suspend()
    assert judged(guard, kept) == judged(guard, None) != first


def test_a_warning_from_learning_reaches_each_who_asks():
    kept = Kept()
    for _ in range(2):
        reference = afresh(baseline(40).reference, kept)
        for _ in range(2):
            with pytest.warns(RuntimeWarning, match="thin"):
                reference.learn("doubtful", lambda: warnings.warn("thin", stacklevel=1))
        reference.keep()


def test_what_only_this_process_can_name_or_hold_is_not_kept():
    kept = Kept()
    reference = afresh(baseline(40).reference, kept)
    reference.learn(("by identity", object()), lambda: 1)
    reference.learn("alive", lambda: lambda: 1)
    reference.learn("strided", lambda: np.arange(9.0)[::2])
    reference.keep()
    assert not kept
