from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.base import Window
from tenure.checks.quality import Quality
from tenure.tables import read_table
from tests.tenure.checks.test_drift import weeks


def loans(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "loan": [f"{seed}-{number}" for number in range(rows)],
            "age": rng.integers(18, 80, rows).astype(float),
            "income": rng.lognormal(10, 0.6, rows),
            "weight": rng.normal(75, 8, rows),
            "region": rng.choice(["north", "south", "east"], rows),
            "defaulted": rng.integers(0, 2, rows),
        }
    )


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(loans(3_000, 0), id="loan", target="defaulted")


def inspect(baseline, current, trusted=None, **parameters):
    (result,) = baseline.check(current, checks=[Quality(**parameters)], trusted=trusted).results
    return result


def faults(result):
    return [(signal.check, signal.verdict, *signal.columns) for signal in result.signals]


def spoiled(column, value, rows):
    current = loans(500, 1)
    current[column] = current[column].astype(object if isinstance(value, str) else current[column].dtype)
    current.loc[: rows - 1, column] = value
    return current


def test_sound_rows_pass_with_or_without_outcomes(baseline):
    current = loans(5_000, 2)
    partly = current.assign(defaulted=current.defaulted.where(current.index < 100))
    assert {
        inspect(baseline, rows).verdict for rows in (current, current[:3], partly, current.drop(columns="defaulted"))
    } == {"pass"}


@pytest.mark.parametrize(
    ("column", "value", "rows", "fault", "words"),
    [
        ("income", np.nan, 155, ("missing", "fail"), "income is missing in 31% of rows"),
        ("income", np.nan, 20, ("missing", "warn"), "missing in 4% of rows"),
        ("income", np.nan, 500, ("missing", "fail"), "missing in 100% of rows"),
        ("income", np.inf, 1, ("invalid", "warn"), "in 1 row (0.2%)"),
        ("income", "unknown", 100, ("invalid", "fail"), "not a number in 100 rows"),
        ("age", 999, 1, ("absurd", "fail"), "1 absurd value"),
        ("age", 95, 25, ("range", "warn"), "above anything in the reference in 25 rows"),
        ("income", -1, 25, ("range", "warn"), "below anything in the reference"),
        ("age", 41.37, 25, ("type", "warn"), "fractions"),
        ("weight", 0, 150, ("default_value", "fail"), "exactly 0 in 150 rows"),
        ("weight", 75, 500, ("stuck", "fail"), "stuck at 75"),
        ("region", "north", 500, ("stuck", "fail"), 'stuck at "north"'),
        ("region", "west", 50, ("new_level", "warn"), '"west" in 50 rows (10%)'),
        ("region", "N", 300, ("new_level", "fail"), '"N" in 300 rows'),
        ("loan", "same", 40, ("duplicate_id", "fail"), "39 rows"),
    ],
)
def test_each_fault_gives_one_signal_that_names_it(baseline, column, value, rows, fault, words):
    result = inspect(baseline, spoiled(column, value, rows))
    assert faults(result) == [(*fault, column)]
    assert words in result.summary


@pytest.mark.parametrize(
    ("column", "factor", "words"),
    [("income", 1000, "times larger"), ("income", 0.01, "times smaller"), ("weight", 2.2046, "2.2 times larger")],
)
def test_a_change_of_unit_fails(baseline, column, factor, words):
    current = loans(200, 3)
    result = inspect(baseline, current.assign(**{column: current[column] * factor}))
    assert faults(result) == [("unit", "fail", column)]
    assert words in result.summary


def test_a_value_or_level_that_few_rows_share_is_never_quoted(baseline):
    current = spoiled("region", "Mrs Secret", 9)
    current.loc[0, "weight"] = 987_654
    report = baseline.check(current)
    assert {signal.check for signal in report.signals} >= {"new_level", "absurd"}
    text = "".join(result.model_dump_json() for result in report.results)
    assert not any(secret in text for secret in ("Secret", "987,654", "987654"))


def test_a_heavy_tail_is_not_absurd_in_a_large_batch():
    rng = np.random.default_rng(4)
    reference, current = (pd.DataFrame({"a": rng.pareto(1.5, n), "b": rng.standard_t(2, n)}) for n in (2_000, 200_000))
    assert inspect(Baseline.fit(reference), current).verdict == "pass"


def test_a_lost_column_fails_and_a_new_name_is_suggested(baseline):
    result = inspect(baseline, loans(100, 5).rename(columns={"income": "salary"}))
    assert faults(result) == [("lost_column", "fail", "income")]
    assert "salary" in result.summary


def test_rows_sent_twice_fail_even_under_new_ids(baseline):
    current = loans(400, 6)
    again = current[:100].assign(loan=current.loan[:100] + "b")
    assert faults(inspect(baseline, pd.concat([current, again]))) == [("duplicate_rows", "fail")]


def test_rows_that_agree_by_chance_in_a_large_batch_are_not_duplicates():
    rng = np.random.default_rng(7)
    reference, current = (pd.DataFrame(rng.integers(0, 15, (n, 5)), columns=list("abcde")) for n in (500, 100_000))
    assert current.duplicated().mean() > 0.05
    assert inspect(Baseline.fit(reference), current).verdict == "pass"


def test_values_are_compared_with_a_trusted_sample_by_id(baseline):
    current = loans(500, 8)
    trusted = current[["loan", "income", "region"]].sample(100, random_state=0)
    assert inspect(baseline, current, trusted).metrics["wrong_share"].value == 0
    trusted.iloc[:12, 1] *= 1.2
    result = inspect(baseline, current, trusted)
    assert faults(result) == [("accuracy", "fail", "income")]
    assert "12 of 100 cases" in result.summary


def test_a_dimension_that_cannot_be_judged_says_so(baseline):
    verdicts = {cells[0]: cells[2] for cells in inspect(baseline, loans(50, 9)).tables[0].rows}
    assert (verdicts["Validity"], verdicts["Timeliness"], verdicts["Accuracy"]) == ("Pass", "Not judged", "Not judged")


def test_late_rows_fail_only_where_a_limit_is_set():
    rows = loans(100, 10).assign(at=pd.date_range("2024-01-01", periods=100, freq="h"))
    fitted = Baseline.fit(rows, time="at", id="loan")
    window = Window(read_table(rows, fitted.schema), received_at=datetime(2024, 1, 7, 3, tzinfo=UTC))
    assert Quality().evaluate(fitted.reference, window).verdict == "pass"
    assert Quality(max_lag_hours=49).evaluate(fitted.reference, window).verdict == "pass"
    assert "48 hours old on arrival" in Quality(max_lag_hours=24).evaluate(fitted.reference, window).summary


PEOPLE = pd.DataFrame(
    {
        "a": [0.1, 2, np.nan, 4],
        "b.c": [0.2, 1, 1, 0],
        "the sum": [0.3, 3, 1, 5],
        "smoker": ["no", "yes", "no", None],
        "start": pd.to_datetime(["2024-01-01"] * 4),
        "end": pd.to_datetime(["2024-01-02", "2023-12-31", "2024-03-01", None]),
    }
)


@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        ("a + b.c = `the sum`", 1),
        ("a between 1 and 3", 2),
        ("0 < a <= 2", 1),
        ("a - 2 * b.c > -0.1", 1),
        ('IF smoker = "no" THEN b.c = 0', 2),
        ("smoker in ('no', 'never')", 1),
        ("smoker not in ('no')", 2),
        ("a is not missing", 1),
        ("a > 9 or b.c > 0.5", 2),
        ("not (a > 1 and b.c > 0.5)", 1),
        ("start <= end and end - start < 30", 2),
        ("a / b.c >= 0", 0),
    ],
)
def test_a_rule_counts_the_rows_that_break_it(rule, broken):
    signals = inspect(Baseline.fit(PEOPLE, categorical=["smoker"]), PEOPLE, rules=[rule]).signals
    assert [f"broken in {broken} row" in signal.message for signal in signals] == [True] * bool(broken)


@pytest.mark.parametrize(
    "rule",
    [
        "print('hello')",
        "a >",
        "a + 1",
        "height > 0",
        "smoker > 1",
        "a; a",
        "1 < 2",
        "a > 0 a",
        "(" * 140 + "a" + ")" * 140,
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_with_its_cause(rule):
    assert "cannot be used: " in Quality(rules=[rule]).unsuited(Baseline.fit(PEOPLE).schema)


def test_copies_at_the_references_own_share_pass_in_a_small_batch():
    def with_copies(rows, seed, share):
        frame = loans(rows, seed).drop(columns="loan")
        return pd.concat([frame, frame[: int(share * rows)]])

    baseline = Baseline.fit(with_copies(5_000, 0, 0.08))
    usual, doubled = (baseline.check(with_copies(300, 1, share), checks=[Quality()]) for share in (0.09, 1))
    assert (usual.verdict, [(s.check, s.verdict) for s in doubled.signals]) == ("pass", [("duplicate_rows", "fail")])


def with_remarks(rows, seed):
    numbers = np.random.default_rng(seed).integers(0, 10**9, rows)
    return loans(rows, seed).assign(remark=[f"Rang the customer about invoice {number}" for number in numbers])


@pytest.mark.parametrize("odd", [0, 1])
def test_free_text_that_becomes_one_sentence_fails_as_stuck(odd):
    fitted, current = Baseline.fit(with_remarks(3_000, 0), id="loan"), with_remarks(300, 1)
    assert (fitted.schema.column("remark").kind, inspect(fitted, current).verdict) == ("text", "pass")
    current.loc[odd:, "remark"] = "Sorry, something went wrong with this request."
    result = inspect(fitted, current)
    assert faults(result) == [("stuck", "fail", "remark")]
    assert 'remark is stuck at "Sorry, something went wrong' in result.summary


@pytest.mark.parametrize(("column", "value", "odd"), [("weight", 75, 90), ("region", "north", "south")])
def test_one_odd_cell_does_not_hide_a_stuck_column(baseline, column, value, odd):
    current = spoiled(column, value, 500)
    current.loc[250, column] = odd
    result = inspect(baseline, current)
    assert faults(result) == [("stuck", "fail", column)]
    assert "499 of 500 rows" in result.summary


@pytest.mark.parametrize(
    ("column", "odd", "value", "fault"),
    [
        ("age", 41.5, 41.37, ("type", "warn")),
        ("age", 9_999, 95, ("range", "warn")),
        ("age", 9_999, 999, ("absurd", "fail")),
        ("income", -1, -1, ("range", "warn")),
    ],
)
def test_one_odd_cell_in_the_reference_switches_no_test_off(column, odd, value, fault):
    reference = loans(3_000, 0)
    reference.loc[7, column] = odd
    fitted = Baseline.fit(reference, id="loan", target="defaulted")
    assert faults(inspect(fitted, spoiled(column, value, 25))) == [(*fault, column)]
    assert inspect(fitted, spoiled(column, odd, 1)).verdict == "pass"


def test_a_signal_keeps_its_numbers(baseline):
    (signal,) = inspect(baseline, spoiled("income", np.nan, 155)).signals
    assert (signal.key, signal.value, signal.reference, signal.limit) == ("missing", 0.31, 0, 0.2)
    assert signal.low < 0.31 < signal.high


def test_the_blanks_that_a_pass_claims_are_found_about_four_times_in_five(baseline):
    rng, current = np.random.default_rng(11), loans(200, 12)
    result = inspect(baseline, current)
    assert [each.key for each in result.unchecked] == ["timeliness", "accuracy"]
    masks = rng.random((100, 200)) < result.detectable["missing_share"]
    found = [inspect(baseline, current.assign(age=current.age.mask(mask))).verdict != "pass" for mask in masks]
    assert 0.68 <= np.mean(found) <= 0.92


def test_a_few_restless_weeks_excuse_no_share_far_beyond_them():
    def gappy(shares, first):
        rows = weeks(np.zeros(len(shares)), first, rows=1_000)
        return rows.assign(x=rows.x.mask(rows.index % 1_000 < 1_000 * np.repeat(shares, 1_000)))

    fitted = Baseline.fit(gappy([0, 0.01, 0.03, 0, 0.02, 0, 0.04, 0.01], 0), time="day")
    assert [inspect(fitted, gappy([share], 8)).verdict for share in (0.06, 0.3)] == ["pass", "fail"]
