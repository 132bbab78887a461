import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tenure import Baseline
from tenure.checks.control_chart import ControlChart
from tenure.checks.drift import Drift
from tenure.checks.feed import Feed
from tenure.checks.quality import Quality


def cases(rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 10, rows)
    risk = 1 / (1 + np.exp(-(age - 60) / 8))
    return pd.DataFrame(
        {
            "age": age,
            "pressure": age + rng.normal(80, 8, rows),
            "income": rng.lognormal(10, 0.7, rows),
            "site": rng.choice(["north", "south", "east"], rows, p=[0.6, 0.3, 0.1]),
            "risk": risk,
            "event": (rng.random(rows) < risk).astype(int),
        }
    )


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(cases(5_000, 0), target="event", prediction="risk", group=["site"])


def drift(baseline, current, **parameters):
    (result,) = baseline.check(current, checks=[Drift(**parameters)]).results
    return result


def between(reference, current, **roles):
    return drift(Baseline.fit(pd.DataFrame(reference), **roles), pd.DataFrame(current))


def alarms(result):
    return {(signal.check, *signal.columns) for signal in result.signals}


def row(result, name):
    table = result.tables[0]
    return next(dict(zip(table.headers, cells, strict=True)) for cells in table.rows if cells[0] == name)


def test_healthy_batches_pass(baseline):
    assert {drift(baseline, cases(rows, rows)).verdict for rows in (100, 1_000, 20_000)} == {"pass"}


def test_a_change_that_is_certain_but_tiny_passes(baseline):
    current = cases(50_000, 1)
    assert drift(baseline, current.assign(income=current.income * 1.07)).verdict == "pass"


def test_a_shift_warns_and_says_how_far_and_that_harm_is_unknown(baseline):
    current = cases(500, 2).drop(columns="event")
    result = drift(baseline, current.assign(income=current.income * 1.5))
    assert (result.verdict, alarms(result)) == ("warn", {("drift", "income")})
    assert f"income has risen: its median is {np.sort(current.income * 1.5)[249]:,.0f}" in result.summary
    assert "harm unknown" in result.signals[0].message
    assert result.summary.lower().count("harm unknown") == 1 and not result.further_signals
    assert "harmless" not in result.model_dump_json()
    assert result.charts[0].title.startswith("income")


def test_the_reported_distances_are_scipys(baseline):
    current = cases(700, 3)
    figures = row(drift(baseline, current), "income")
    assert figures["KS"] == pytest.approx(stats.ks_2samp(cases(5_000, 0).income, current.income).statistic)
    assert figures["Wasserstein"] == pytest.approx(stats.wasserstein_distance(cases(5_000, 0).income, current.income))


def test_harm_is_reported_but_left_to_the_outcome_checks_to_fail(baseline):
    current = cases(2_000, 4)
    result = drift(baseline, current.assign(event=np.maximum(current.event, np.arange(2_000) % 3 == 0)))
    assert (result.verdict, alarms(result)) == ("warn", {("outcome_drift", "event")})
    assert result.summary.startswith("The model is doing worse on these rows. The outcome event is")
    assert "No input has drifted" in result.summary


def test_a_moved_mix_of_groups_is_named(baseline):
    current = cases(2_000, 5)
    assert (
        "The mix of groups has moved (site)"
        in drift(baseline, current[(current.site != "north") | (current.index < 400)]).summary
    )


def test_a_wider_spread_is_drift(baseline):
    current = cases(1_000, 6)
    result = drift(baseline, current.assign(income=np.exp(10 + 1.6 * (np.log(current.income) - 10))))
    assert alarms(result) == {("drift", "income")}
    assert "more spread out" in result.summary


def test_a_broken_correlation_names_both_columns(baseline):
    current = cases(300, 7)
    result = drift(baseline, current.assign(pressure=current.pressure.to_numpy()[::-1]))
    assert alarms(result) == {("correlation", "age", "pressure")}


def test_the_multivariate_test_sees_a_category_that_has_come_to_depend_on_a_number(baseline):
    current = cases(2_000, 8).sort_values("income")
    result = drift(baseline, current.assign(site=np.sort(current.site)))
    assert [(signal.check, set(signal.columns)) for signal in result.signals] == [("multivariate", {"income", "site"})]


def test_rows_that_are_odd_only_in_combination_are_outliers():
    rng = np.random.default_rng(9)
    reference, current = (rng.standard_normal((rows, 1)) + rng.normal(0, 0.2, (rows, 6)) for rows in (4_000, 2_000))
    current[:160, 0] *= -1
    result = between(*(pd.DataFrame(values, columns=list("abcdef")) for values in (reference, current)))
    assert alarms(result) == {("outliers", "a")}


def test_an_agreed_limit_on_psi_fails(baseline):
    current = cases(1_000, 10)
    assert drift(baseline, current.assign(income=current.income * 2), psi_limit=0.25).verdict == "fail"
    assert drift(baseline, cases(25, 11), psi_limit=0.25).verdict == "inconclusive"


def test_drift_says_that_it_cannot_fail_without_a_limit(baseline):
    assert (Drift().can_fail, Drift(psi_limit=0.25).can_fail) == (False, True)
    assert any("only warns" in note for note in drift(baseline, cases(100, 11)).notes)


def test_too_few_rows_are_insufficient(baseline):
    assert drift(baseline, cases(5, 12)).verdict == "insufficient"


def test_a_category_with_one_level_has_no_drift_and_finite_numbers():
    result = between({"kind": ["a"] * 300}, {"kind": ["a"] * 120})
    assert result.verdict == "pass"
    assert (row(result, "kind")["PSI"], row(result, "kind")["Jensen-Shannon"]) == (0, 0)


def test_an_empty_reference_column_is_not_assessable_and_the_others_are_scored():
    result = between({"blank": [np.nan] * 300, "x": np.arange(300) % 7}, {"blank": [1.5] * 70, "x": np.arange(70) % 7})
    assert row(result, "blank")["Reading"].startswith("Not assessable")
    assert (result.verdict, row(result, "x")["Reading"]) == ("pass", "Steady")


def test_an_empty_batch_column_is_wholly_missing_with_no_distance(baseline):
    figures = row(drift(baseline, cases(200, 13).assign(income=np.nan)), "income")
    assert (figures["Reading"], figures["PSI"], figures["KS"]) == ("100% missing", None, None)


def test_infinities_are_left_out_and_the_finite_values_scored(baseline):
    current = cases(400, 14)
    current.loc[:9, "income"] = [np.inf, -np.inf] * 5
    result = drift(baseline, current)
    assert row(result, "income")["KS"] == pytest.approx(
        stats.ks_2samp(cases(5_000, 0).income, current.income[10:]).statistic
    )
    assert json.dumps(result.model_dump(mode="json"), allow_nan=False)


@pytest.mark.parametrize(("before", "after"), [((99_999, 1), (100_000, 0)), ((10, 50), (5, 25))])
def test_level_counts_in_the_same_proportion_have_no_drift(before, after):
    result = between(*({"kind": np.repeat(["a", "b"], counts)} for counts in (before, after)))
    assert result.verdict == "pass"
    assert row(result, "kind")["PSI"] < 1e-4


def test_rare_postcodes_are_pooled_and_ids_and_text_are_left_out():
    def people(rows, seed):
        rng = np.random.default_rng(seed)
        weights = 1 / np.arange(1, 201)
        return {
            "case": [f"{seed}-{number}" for number in range(rows)],
            "postcode": [f"AB{code}" for code in rng.choice(200, rows, p=weights / weights.sum())],
            "remark": [f"Rang the customer about invoice {number}" for number in rng.integers(0, 10**9, rows)],
        }

    result = between(people(3_000, 1), people(500, 2), id="case")
    assert (result.verdict, [cells[0] for cells in result.tables[0].rows]) == ("pass", ["postcode"])
    assert "Rare levels are pooled in postcode." in result.notes
    assert [(each.key, each.columns) for each in result.unchecked] == [("ids", ["case"]), ("free_text", ["remark"])]


def test_levels_on_the_edge_of_being_pooled_raise_no_alarm():
    rng = np.random.default_rng(17)
    verdicts = [
        between(*({"ward": rng.integers(0, 30, rows)} for rows in (300, 3_000)), categorical=["ward"]).verdict
        for _ in range(30)
    ]
    assert verdicts.count("pass") >= 29


def test_a_declared_category_of_codes_is_compared_by_level():
    result = between({"grade": [0, 1, 2] * 200}, {"grade": [0, 2] * 100}, categorical=["grade"])
    assert row(result, "grade")["KS"] is None
    assert 'grade is "1" in 0% of rows' in result.summary


def test_two_hundred_moved_columns_give_a_result_of_bounded_size():
    rng = np.random.default_rng(15)
    names = [f"x{number}" for number in range(200)]
    result = between(*(pd.DataFrame(rng.normal(mean, 1, (150, 200)), columns=names) for mean in (0, 2)))
    assert (len(result.signals), len(result.tables[0].rows), len(result.charts)) == (200, 50, 4)
    assert len(result.summary) < 300


def weeks(levels, first=0, rows=150):
    """One level for each week from the start of 2023."""
    rng = np.random.default_rng([first, len(levels)])
    days = 7 * (first + np.repeat(np.arange(len(levels)), rows)) + rng.integers(0, 7, rows * len(levels))
    values = np.repeat(levels, rows) + rng.standard_normal(len(days))
    return pd.DataFrame({"day": pd.Timestamp("2023-01-02") + pd.to_timedelta(days, unit="D"), "x": values})


def weekly(reference, current, **parameters):
    return Baseline.fit(reference, time="day").check(current, period="week", checks=[Drift(**parameters)]).results


def test_weeks_that_differ_as_the_references_did_pass_unless_a_limit_was_agreed():
    reference, current = weeks(np.random.default_rng(16).normal(0, 0.4, 40)), weeks([0.7, -0.7, 3], first=40)
    assert [result.verdict for result in weekly(reference, current)] == ["pass", "pass", "warn"]
    assert [result.verdict for result in weekly(reference, current, psi_limit=0.2)] == ["fail"] * 3


def test_broken_weeks_in_the_reference_do_not_hide_a_shift():
    levels = np.zeros(40)
    levels[[5, 17, 30]] = 5
    assert weekly(weeks(levels), weeks([1], first=40))[0].verdict == "warn"


def test_a_seasonal_level_passes_in_its_season_only():
    reference = weeks(1.5 * np.sin(2 * np.pi * np.arange(52) / 52))
    (in_season,), (out_of_season,) = (weekly(reference, weeks([1.5], first=first)) for first in (65, 91))
    assert (in_season.verdict, out_of_season.verdict) == ("pass", "warn")
    assert "as is usual at this time of year" in in_season.summary
    assert "does not look seasonal" in out_of_season.summary


def test_lasting_drift_says_since_when():
    results = weekly(weeks(np.zeros(12)), weeks([0, 1, 1, 1], first=12))
    assert "drifting since the week of 3 April 2023" in results[-1].signals[0].message
    assert "may be seasonal" in results[1].summary


def test_a_change_too_small_for_one_week_alarms_in_its_third():
    reference = weeks(np.tile([0.3, -0.3, 0, 0.15, -0.15], 8), rows=600)
    results = weekly(reference, weeks([0.6] * 3, first=40, rows=600))
    assert [result.verdict for result in results] == ["pass", "pass", "warn"]
    assert "drifting since the week of 9 October 2023" in results[-1].summary


def test_drift_that_came_and_went_a_year_ago_looks_seasonal():
    results = weekly(weeks(np.zeros(12)), weeks([2] * 3 + [0] * 49 + [2], first=26, rows=40))
    assert "may be seasonal" in results[0].summary
    assert "It looks seasonal in x" in results[-1].summary


def test_a_new_shape_names_the_band_that_changed_most():
    rng = np.random.default_rng(18)
    flat = rng.integers(1, 11, 5_000)
    result = between({"x": flat}, {"x": np.where(rng.random(5_000) < 0.2, 5, flat[::-1])})
    assert re.match(r'x has changed shape: 2[789][.\d]*% of rows are in the band "5", against (9|10)', result.summary)


def test_a_shift_is_never_called_a_change_of_shape():
    reference = weeks(np.tile([0.8, -0.8], 20), rows=600)
    results = weekly(reference, weeks(np.arange(0, 6, 0.25), first=40, rows=600))
    messages = [signal.message for result in results for signal in result.signals]
    assert messages and all(message.startswith("x has risen") for message in messages)


SEASONS = 1.5 * np.sin(2 * np.pi * np.arange(52) / 52)


def test_a_low_season_that_has_risen_to_the_years_average_is_found_and_told_against_that_season():
    reference, current = weeks(SEASONS), weeks([0], first=91)
    (result,) = weekly(reference, current)
    told = re.match(r"x has risen: its median is \S+, against (\S+) at this time of year", result.summary)
    assert float(told[1]) == pytest.approx(-1.5, abs=0.2)
    assert result.charts[0].series[0].name == "Reference, at this time of year"


def test_the_same_holds_for_the_share_of_a_level():
    reference, usual, risen = (
        rows.assign(x=np.where(rows.x > 0, "yes", "no"))
        for rows in (weeks(SEASONS / 2), weeks([-0.75], first=91), weeks([0], first=91))
    )
    assert weekly(reference, usual)[0].verdict == "pass"
    assert re.match(r'x is "yes" in .* at this time of year', weekly(reference, risen)[0].summary)


def test_a_second_year_with_the_same_seasons_hardly_ever_alarms():
    sway = np.random.default_rng(19).normal(0, 0.2, (2, 52))
    results = weekly(weeks(SEASONS + sway[0]), weeks(SEASONS + sway[1], first=52))
    assert sum(result.verdict != "pass" for result in results) <= 1


def test_a_seasonal_change_is_the_largest_psi_and_is_not_called_steady():
    reference, summer = (
        rows.assign(z=np.random.default_rng(20).normal(size=len(rows))) for rows in (weeks(SEASONS), weeks([1.5], 65))
    )
    (result,) = weekly(reference, summer)
    assert row(result, "x")["PSI"] > 0.5
    assert result.metrics["largest_psi"].value == row(result, "x")["PSI"]
    assert (result.verdict, row(result, "x")["Reading"]) == ("pass", "Large change, usual for the season")
    assert result.summary.startswith("No alarm in 2 columns. x (PSI 1.5) has changed as is usual")


@pytest.mark.parametrize(
    "part", [lambda day: day.month, lambda day: day.strftime("%b"), lambda day: day.year - 2023], ids=list("nwy")
)
def test_a_column_that_restates_the_date_is_left_out_unless_it_is_asked_for(part):
    reference, current = (rows.assign(part=part(rows.day.dt)) for rows in (weeks(np.zeros(12)), weeks([0], first=75)))
    (result,) = weekly(reference, current)
    assert (result.verdict, row(result, "part")["Reading"]) == ("pass", "Only restates the date")
    assert row(weekly(reference, current, columns=["part"])[0], "part")["PSI"] > 1


def test_a_month_that_no_longer_matches_the_date_is_drift():
    reference, current = weeks(np.zeros(12)), weeks([0], first=12)
    (result,) = weekly(reference.assign(month=reference.day.dt.month), current.assign(month=12))
    assert alarms(result) == {("drift", "month")}


def test_one_warm_holiday_is_no_change_of_correlation():
    def with_holidays(rows, warmth):
        holiday = (rows.day.dt.day == 29).astype(int)
        return rows.assign(holiday=holiday, x=rows.x + warmth * holiday)

    reference, current = with_holidays(weeks(np.zeros(17)), -1), with_holidays(weeks(np.zeros(4), first=18), 2)
    assert drift(Baseline.fit(reference, time="day"), current).verdict == "pass"
    assert alarms(between(reference, current)) == {("correlation", "x", "holiday")}


def test_a_column_named_for_its_role_is_not_named_twice():
    result = between({"prediction": [0.1, 0.2] * 100}, {"prediction": [0.2, 0.3] * 100}, prediction="prediction")
    assert result.summary.startswith("The prediction has risen")


@pytest.mark.parametrize("dated", [lambda day: day, lambda day: day.dt.to_period("M").dt.start_time], ids=list("dm"))
def test_eleven_months_show_the_seasons_but_do_not_cover_the_twelfth(dated):
    rows = weeks(np.concatenate([-1.5 * np.cos(2 * np.pi * np.arange(48) / 52), [4] * 4, [0] * 4]))
    rows = rows.assign(day=dated(rows.day))
    # Every third day, so that the first and last weeks have their middles well inside the eleven months.
    reference = rows[(rows.day < "2023-12-01") & ((rows.day.dt.day_of_year % 3 == 0) | (rows.day.dt.day == 1))]
    december, january = (
        Baseline.fit(reference, time="day").check(rows[rows.day >= "2023-12"], "month", [Drift()]).results
    )
    assert "the reference does not cover this time of year" in december.summary
    assert "at this time of year in the reference" in january.signals[0].message
    assert "does not look seasonal" in january.summary


def test_missing_values_are_a_bin_in_drift_and_on_the_control_chart():
    def gappy(share, first):
        rows = weeks(np.zeros(12), first, rows=2_000)
        return rows.assign(x=rows.x.mask(np.arange(len(rows)) % 20 < 20 * share))

    baseline, current = Baseline.fit(gappy(0.05, 0), time="day"), gappy(0.3, 12)[:2_000]
    result, charted = baseline.check(current, "week", [Drift(), ControlChart(statistic="psi", column="x")]).results
    by_hand = 0.25 * np.log(0.3 / 0.05) + 0.25 * np.log(0.95 / 0.7)
    assert result.metrics["largest_psi"].value == pytest.approx(by_hand, abs=0.015)
    assert next(iter(charted.metrics.values())).value == pytest.approx(result.metrics["largest_psi"].value)
    assert (result.signals[0].key, row(result, "x")["Reading"]) == ("missing", "Drifted")
    assert "x is missing in 30% of rows, against 5%" in result.summary
    assert result.charts[0].series[1].x[-1] == "(missing)"


def test_outcomes_that_are_not_known_yet_are_no_bin(baseline):
    current = cases(2_000, 21)
    assert row(drift(baseline, current.assign(event=current.event[:500])), "event")["Reading"] == "Steady"


def test_a_small_batch_is_inconclusive_and_says_what_would_settle_it(baseline):
    result = drift(baseline, cases(25, 22))
    assert (result.verdict, result.periods_needed) == ("inconclusive", 3)
    assert "25 rows cannot rule out a large shift" in result.summary and "3 more batches" in result.summary


def test_a_small_reference_is_inconclusive_however_many_rows_come():
    rng = np.random.default_rng(23)
    result = between(*({name: rng.standard_normal(rows) for name in "abcdefghij"} for rows in (20, 5_000)))
    assert (result.verdict, result.periods_needed) == ("inconclusive", None)


def test_a_mostly_blank_column_is_unchecked_and_holds_up_no_other():
    reference, current = (cases(rows, rows) for rows in (20_000, 800))
    result = between(*(rows.assign(income=rows.income[::100]) for rows in (reference, current)))
    assert (result.verdict, [(each.key, each.columns) for each in result.unchecked]) == (
        "pass",
        [("few_values", ["income"])],
    )


@pytest.mark.parametrize("rows", [120, 2_000])
def test_the_shift_that_a_pass_claims_is_found_about_four_times_in_five(rows):
    rng = np.random.default_rng(25)
    baseline = Baseline.fit(pd.DataFrame({"x": rng.standard_normal(50_000)}))
    shift = drift(baseline, pd.DataFrame({"x": rng.standard_normal(rows)})).detectable["largest_shift"]
    found = [drift(baseline, pd.DataFrame({"x": rng.normal(shift, 1, rows)})).verdict == "warn" for _ in range(150)]
    assert 0.7 <= np.mean(found) <= 0.93


def test_a_protected_column_is_watched_like_a_group():
    current = cases(2_000, 5)
    fitted = Baseline.fit(cases(5_000, 0), protected=["site"])
    result = drift(fitted, current[(current.site != "north") | (current.index < 400)])
    assert (alarms(result), row(result, "site")["Role"]) == ({("drift", "site")}, "Protected")


def sampled(rows, one_in):
    """Every event, and one in so many of the other cases."""
    kept = rows[(rows.event == 1) | (rows.index % one_in == 0)]
    return kept.assign(w=np.where(kept.event == 1, 1, one_in))


def test_sampling_weights_undo_a_change_of_sampling_and_hide_no_real_move():
    reference, current = sampled(cases(20_000, 26), 2), sampled(cases(10_000, 27), 8)
    roles = {"target": "event", "prediction": "risk"}
    assert ("drift", "age") in alarms(between(reference.drop(columns="w"), current, **roles))
    result = between(reference, current, weight="w", **roles)
    assert (result.verdict, "w" in [cells[0] for cells in result.tables[0].rows]) == ("pass", False)
    assert result.metrics["largest_psi"].value < 0.02
    moved = between(reference, current.assign(income=current.income * 1.5), weight="w", **roles)
    assert alarms(moved) == {("drift", "income")}


def test_rows_without_their_weights_say_so():
    result = between(sampled(cases(20_000, 26), 4), cases(2_000, 28), weight="w", target="event")
    assert (result.verdict, result.unchecked[-1].reason) == ("pass", "No weights were used for these rows.")


def test_one_odd_cell_does_not_make_a_month_drift():
    reference, current = (r.assign(month=r.day.dt.month) for r in (weeks(np.zeros(12)), weeks([0], first=30)))
    reference.loc[0, "month"] = 99
    assert row(weekly(reference, current)[0], "month")["Reading"] == "Only restates the date"


@pytest.mark.parametrize("kind", [Drift, Quality, Feed])
def test_a_stored_false_alarm_rate_becomes_a_years(kind):
    rates = [kind.from_stored({"false_alarm_rate": rate}).false_alarm_rate for rate in (0.005, 0.2)]
    assert rates == [0.06, 1]


def test_a_psi_above_the_agreed_limit_never_passes(baseline):
    result = drift(baseline, cases(150, 29), psi_limit=0.02)
    assert result.metrics["largest_psi"].value > 0.02
    assert (result.verdict, "above the limit of 0.02" in result.summary) == ("inconclusive", True)
