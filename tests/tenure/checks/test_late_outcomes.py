"""What each check says that it reads, and what that saves a daily model whose outcomes come late."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tenure import Baseline
from tenure.checks.base import Check, Window
from tenure.checks.calibration import Calibration
from tenure.checks.catalogue import CHECKS
from tenure.checks.control_chart import ControlChart
from tenure.checks.drift import Drift
from tenure.checks.fairness import Fairness
from tenure.checks.feed import Feed
from tenure.checks.performance import Performance
from tenure.checks.quality import Quality
from tenure.results import Result
from tenure.tables import read_table

START = pd.Timestamp("2025-03-01")
DAYS = 16
DEFAULTS = [kind() for kind in CHECKS.values() if kind is not ControlChart]
OTHERS = [
    Drift(psi_limit=0.1),
    Drift(columns=["y"]),
    Quality(rules=["a < 3"]),
    ControlChart(statistic="rows"),
    ControlChart(statistic="mean", column="a"),
    ControlChart(statistic="share", column="y", level="1"),
    ControlChart(statistic="brier"),
]
every_check = pytest.mark.parametrize("check", DEFAULTS + OTHERS, ids=lambda check: check.key)


def day_of(number, rows, shift=0.0, bias=0.0):
    random = np.random.default_rng([5, number + 1000, rows])
    a, b = random.normal(size=(2, rows))
    p = expit(a + shift - 1)
    return pd.DataFrame(
        {
            "id": [f"{number}-{row}" for row in range(rows)],
            "when": START + pd.to_timedelta(number + np.sort(random.random(rows)), unit="D").round("s"),
            "a": a + shift,
            "b": b,
            "origin": random.choice(["north", "south"], rows),
            "p": p,
            "y": (random.random(rows) < expit(a + shift - 1 + bias)).astype(int),
        }
    )


@cache
def baseline(rows):
    reference = pd.concat(day_of(number, rows) for number in range(-60, 0))
    roles = {"id": "id", "time": "when", "prediction": "p", "target": "y", "protected": ["origin"]}
    return Baseline.fit(reference, threshold=0.5, favourable="below", **roles)


def windows_of(rows, days):
    """As they stand once all the days have come."""
    table = read_table(pd.concat(days), baseline(rows).schema)
    return [
        Window(part, period, table.span(), table.last_time_before(period.start), period.end)
        for period, part in table.by_period("day").items()
    ]


@cache
def troubled(rows):
    """The inputs move and come back, and later the outcomes do."""
    return windows_of(rows, [day_of(n, rows, 1.0 * (3 <= n < 6), 3.0 * (8 <= n < 11)) for n in range(DAYS)])


def judged(check, rows, windows):
    results = []
    for window in windows:
        results.append(check.evaluate(baseline(rows).reference, replace(window, earlier=list(results))))
    assert not [each.summary for each in results if each.verdict == "error"]
    return results


def lived(check, rows, windows, delay):
    """Each day brings its rows, and an earlier day's outcomes. A period is judged only if what it reads has changed."""
    digests, results, judgements = {}, {}, Counter()
    for today in range(len(windows) + delay):
        for number, window in enumerate(windows[: today + 1]):
            has_outcomes = number + delay <= today and "outcomes" in check.reads
            if check.needs_outcomes and not has_outcomes:
                continue
            earlier = [results[each] for each in range(max(0, number - check.history), number)]
            digest = (has_outcomes, [check.recall(each, has_outcomes).to_stored_json() for each in earlier])
            if digests.get(number) != digest:
                seen = window if has_outcomes else window.without_outcomes
                result = check.evaluate(baseline(rows).reference, replace(seen, earlier=earlier))
                results[number] = Result.from_stored(result.to_stored_json())
                digests[number] = digest
                judgements[number] += 1
    return list(results.values()), judgements


def test_every_check_in_the_catalogue_declares_what_it_reads():
    assert {type(check) for check in DEFAULTS + OTHERS} == set(CHECKS.values())
    for kind in CHECKS.values():
        assert kind.reads is not Check.reads
        assert not kind.history or kind.recall.__func__ is not Check.recall.__func__


def test_a_day_costs_the_default_checks_nine_judgements_with_fairness():
    checks = [check for kind in CHECKS.values() for check in kind.proposed(baseline(40).schema)]
    assert Fairness() in checks
    assert sum((not check.needs_outcomes) + ("outcomes" in check.reads) for check in checks) == 9


@every_check
@pytest.mark.parametrize("rows", [40, 400])
def test_late_outcomes_cost_one_judgement_and_end_as_if_they_had_come_at_once(check, rows):
    results, judgements = lived(check, rows, troubled(rows), delay=5)
    assert set(judgements.values()) == {(not check.needs_outcomes) + ("outcomes" in check.reads)}
    assert results == judged(check, rows, troubled(rows))


@every_check
def test_a_check_needs_no_more_than_it_declares(check):
    """Given everything, `run` itself comes to the same result."""
    reference, results = baseline(40).reference, judged(check, 40, troubled(40))
    for number, (window, result) in enumerate(zip(troubled(40), results, strict=True)):
        whole = check.run(reference, replace(window, earlier=results[max(0, number - check.history) : number]))
        assert check.guarded(lambda whole=whole: whole, Result, result.rows_read, result.period) == result


@every_check
def test_what_is_recalled_can_be_recalled_again(check):
    result = judged(check, 40, troubled(40)[:10])[-1]
    for with_outcomes in (True, False):
        part = check.recall(result, with_outcomes)
        assert check.recall(check.recall(result, True), with_outcomes) == part
        assert check.recall(part, with_outcomes) == part


def test_a_check_is_not_given_what_it_does_not_declare():
    seen = []

    class Prying(Fairness):
        def run(self, reference, window):
            seen.append(window)
            return super().run(reference, window)

    windows = [replace(window, trusted=window.table) for window in troubled(40)[:3]]
    judged(Prying(), 40, windows)
    window = seen[-1]
    assert not window.table.has("y")
    assert [window.feed_span, window.previous_time, window.received_at, window.trusted] == [None] * 4
    assert [each.summary for each in window.earlier] == [""]


@pytest.mark.parametrize("check", [Calibration(), Performance(), Drift()], ids=lambda check: check.key)
@pytest.mark.parametrize("lost", [range(5, 6), range(3, 7)])
def test_evidence_is_pooled_across_days_that_never_get_outcomes(check, lost):
    days = [day_of(number, 12) for number in range(9)]
    absent = [each.without_outcomes if n in lost else each for n, each in enumerate(windows_of(12, days))]
    blank = windows_of(12, [day.assign(y=np.nan) if n in lost else day for n, day in enumerate(days)])
    last, expected = (judged(check, 12, windows)[-1] for windows in (absent, blank))
    assert last.pooled.since < absent[lost[0]].period.first_day
    assert last.model_copy(update={"blocks": []}) == expected.model_copy(update={"blocks": []})


def test_quality_still_reads_outcomes_for_a_rule_or_a_trusted_sample():
    rows = day_of(0, 400)
    (window,) = windows_of(400, [rows])
    assert judged(Quality(rules=['y = "0"']), 400, [window])[0].verdict == "fail"
    trusted = read_table(rows[["id"]].assign(y=1 - rows.y), baseline(400).schema)
    (result,) = judged(Quality(), 400, [replace(window, trusted=trusted)])
    assert [(each.key, each.columns) for each in result.signals] == [("accuracy", ["y"])]


@pytest.mark.parametrize("check", [Feed(), ControlChart(statistic="rows")], ids=lambda check: check.key)
@pytest.mark.parametrize("rows", [4, 40, 400])
def test_the_next_batch_changes_no_result_of_a_sound_feed(check, rows):
    windows = windows_of(rows, [day_of(number, rows) for number in range(DAYS)])
    newest = [replace(each, feed_span=(each.feed_span[0], each.table.span()[1])) for each in windows]
    assert judged(check, rows, newest) == judged(check, rows, windows)


def test_the_next_batch_shows_that_a_day_ended_in_a_gap():
    first, second = day_of(0, 400), day_of(1, 400)
    window = windows_of(400, [first[first.when < START + timedelta(hours=8)], second])[0]
    assert judged(Feed(), 400, [replace(window, feed_span=window.table.span())])[0].verdict == "pass"
    assert judged(Feed(), 400, [window])[0].signals[0].key == "gap"
