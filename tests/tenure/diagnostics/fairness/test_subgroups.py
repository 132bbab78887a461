import json

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from tenure.diagnostics.fairness.subgroups import Subgroups
from tenure.diagnostics.suite import diagnose
from tenure.evaluation.study import Study
from tenure.tables import propose_schema, read_table
from tests.support.called import rows_of
from tests.tenure.diagnostics.trusted_models import MODELS, judge, schema_of, simulate, yes_or_no

RATIO = "adverse_impact_ratio"


def test_compas_matches_the_published_figures(shared):
    expected = json.loads((shared / "data/fairness/expected.json").read_text())
    path = shared / "data/fairness/compas_two_year.csv"
    schema = propose_schema(path, target="two_year_recid", prediction="decile_score", group=["race"])
    result = Subgroups().evaluate(Study(read_table(path, schema), threshold=5))
    tables = {table.title: {row[0]: row[1:] for row in table.rows} for table in result.tables}
    figures = {(group, measure): value for _, group, _, measure, value, *_ in result.attachments[0].rows}
    for source in ("published", "computed"):
        for name, known in expected[source]["value"].items():
            group = "(all)" if name == "All" else name
            assert tables["Decisions by race"][group] == [known[cell] for cell in ("tn", "fp", "fn", "tp")]
            assert 100 * figures[group, "False positive rate"] == pytest.approx(known["fpr_pct"], abs=0.0051)
            assert 100 * figures[group, "False negative rate"] == pytest.approx(known["fnr_pct"], abs=0.0051)
            if source == "computed":
                assert figures[group, "Positive predictive value"] == pytest.approx(known["ppv"], abs=0.000051)
                assert figures[group, "AUC"] == pytest.approx(known["auc"], abs=0.000051)
    assert result.verdict == "warn"
    assert result.summary.startswith("Where race is “African-American”, the false positive rate is 44.8%")
    small = {name for name, row in tables["Summary by race"].items() if row[1] == "Too small to judge"}
    assert small == {"Asian", "Native American"}


@pytest.mark.parametrize("model", MODELS)
def test_a_sound_model_passes_and_its_worst_group_is_named(model):
    frame = simulate(model, 20_000 if model == "rare" else 3_000, 1)
    result = judge(Subgroups(), frame, threshold=0.3 if model in ("binary", "survival") else None)
    assert result.verdict == "pass"
    assert "where site is" in result.metrics["worst_group"].label


@pytest.mark.parametrize("model", ["binary", "scores", "multiclass", "labels", "regression", "survival"])
def test_a_site_where_the_model_has_no_skill_is_found(model):
    frame = simulate(model, 6_000, 1, lambda frame, signal: np.where(frame.site == "west", frame.x5, signal))
    result = judge(Subgroups(), frame)
    assert result.verdict == ("warn" if model in ("scores", "labels") else "fail")
    assert all(signal.message.startswith("Where site is “west”") for signal in result.signals)
    assert "west" in result.metrics["worst_group"].label


def test_a_group_that_is_seldom_favoured_warns_once_the_side_is_stated_unless_rates_are_meant_to_differ():
    frame = simulate("scores", 6_000, 1)
    frame = frame[(frame.site != "west") | (frame.p < 620) | (frame.index % 3 == 0)]
    rates = (frame.p >= 620).groupby(frame.site).mean()

    def judged(role, side, **limits):
        schema = schema_of(frame, site=role).changed(favourable=side)
        return Subgroups(most_gap=1, **limits).evaluate(Study(read_table(frame, schema), threshold=620))

    (signal,) = (result := judged("protected", "above")).signals
    assert (signal.key, signal.verdict, signal.columns, signal.group) == (RATIO, "warn", ["site"], "west")
    assert result.metrics[RATIO].value == signal.value == pytest.approx(rates.min() / rates.max())
    assert judged("protected", "above", least_selection_ratio=0).verdict == "pass"
    for role, verdict in (("protected", "inconclusive"), ("group", "pass")):
        unstated = judged(role, None)
        assert (unstated.verdict, [each.key for each in unstated.unchecked]) == (verdict, [RATIO])


@pytest.mark.parametrize(("threshold", "ratio", "named"), [(0.2, 0.732, ["Black"]), (0.5, 0.897, [])])
def test_the_rule_is_applied_to_approvals_of_mortgages(shared, threshold, ratio, named):
    roles = {"target": "denied", "prediction": "p", "protected": ["race"], "favourable": "below"}
    path = shared / "data/fairness/hmda_predictions.csv"
    (result,) = diagnose(path, diagnostics=[Subgroups()], threshold=threshold, **roles).results
    assert round(result.metrics[RATIO].value, 3) == ratio
    assert [each.group for each in result.signals if each.key == RATIO] == named


def test_points_where_higher_is_safer_and_weights_give_the_figures_of_the_whole_population():
    frame = simulate("binary", 20_000, 1)[["site", "p", "y"]]
    sample = frame[(frame.y == "yes") | (frame.index % 3 == 0)]
    sample = sample.assign(p=1000 - 1000 * sample.p, w=np.where(sample.y == "yes", 1.0, 3.0))

    def figures(rows, **roles):
        roles |= {"target": "y", "prediction": "p", "protected": ["site"]}
        (result,) = diagnose(rows, diagnostics=[Subgroups()], **roles).results
        return {row[3]: row[4] for row in result.attachments[0].rows if row[1] == "north"}

    plain = figures(frame, threshold=0.3, favourable="below")
    turned = figures(sample, threshold=700, favourable="above", weight="w")
    for label in ("AUC", "False negative rate", "Selection rate", "Favourable decisions", "Outcome rate"):
        assert turned[label] == pytest.approx(plain[label], abs=0.02)


def test_a_pass_says_what_it_would_have_caught_and_few_cases_earn_none():
    ample, few = (judge(Subgroups(), simulate("binary", rows, 1)) for rows in (6_000, 500))
    assert (ample.verdict, few.verdict) == ("pass", "inconclusive")
    assert ample.summary.endswith("in the AUC would have shown.") and ample.detectable["worst_group"] > 0.1
    for parts in (ample.tables, ample.charts):
        assert all(each.key for each in parts) and len({each.key for each in parts}) == len(parts)


def test_labels_that_are_biased_pass_on_error_rates_but_not_against_the_expected_population():
    frame = simulate("binary", 10_000, 1)
    stated = Subgroups(expected_population=["site = west: share 10%, rate 28%", "site = north: share 0.4"])
    assert judge(stated, frame).verdict == "pass"
    # Half of one site's outcomes go unrecorded, and the model has learned as much.
    west = frame.site == "west"
    biased = frame.assign(p=frame.p.mask(west, frame.p / 2), y=yes_or_no((frame.y == "yes") & (~west | (frame.x5 > 0))))
    assert judge(Subgroups(), biased).verdict == "pass"
    assert "labels may be biased" in judge(stated, biased).summary


def test_an_expected_group_that_is_absent_warns():
    result = judge(Subgroups(expected_population=["site = isles: share 5%"]), simulate("binary", 1_000, 1))
    assert "the share of cases is 0%" in result.summary


@pytest.mark.parametrize(("model", "figure"), [("regression", "mean 30"), ("multiclass", "rate of a 70%")])
def test_other_models_state_their_expected_outcome_in_their_own_way(model, figure):
    result = judge(Subgroups(expected_population=[f"site = north: {figure}"]), simulate(model, 1_000, 1))
    assert "labels may be biased" in result.summary


@pytest.mark.parametrize("line", ["site: share 5%", "site = a: share 120%", "site = a: share five", ""])
def test_a_line_that_cannot_be_read_is_refused(line):
    with pytest.raises(ValidationError):
        Subgroups(expected_population=[line])


def test_a_group_of_fewer_than_ten_is_never_named():
    frame = simulate("binary", 1_000, 1).astype({"site": str})
    frame.loc[:8, "site"] = "Little Hamlet"
    result = judge(Subgroups(), frame, threshold=0.3)
    assert "Hamlet" not in result.model_dump_json() + str(result.attachments)
    assert result.tables[0].rows[-1][:2] == ["(1 smaller group)", 9]


def test_a_site_that_fails_is_told_whom_it_misses_and_which_inputs_it_records_differently():
    frame = simulate("binary", 6_000, 1, lambda frame, signal: signal + 2 * (frame.site == "west"))
    west = frame.site == "west"
    frame = frame.assign(x4=frame.x4.mask(west, 0), x5=frame.x5.mask(west & (frame.x5 > 0)), x3=frame.x3.clip(0))
    frame["x2"] = frame.x2.mask(frame.index % 3 == 0)
    result = judge(Subgroups(), frame, threshold=0.5)
    ill = frame[west & (frame.y == "yes")]
    missed, inputs = f"{(ill.p < 0.5).sum()} of {len(ill)}", f"x5 is missing in {frame.x5[west].isna().mean():.1%}"
    assert result.summary.startswith("Where site is “west”")
    assert f"misses {missed} cases" in result.summary and f"x4 is 0 in every case and {inputs}" in result.summary
    sites = rows_of(result.tables[0])
    assert sites["west"]["Verdict"] == "Fail" and sites["west"]["Missed, of those with the outcome"].startswith(missed)
    assert sites["west"]["Why"].startswith("Predictions do not match outcomes")
    assert all(bool(row["Why"]) == (row["Verdict"] in ("Warn", "Fail")) for row in sites.values())
    assert [name for name, row in sites.items() if row["Inputs recorded differently"]] == ["west"]
    assert sites["west"]["Inputs recorded differently"] == f"x4 is 0 in every case; {inputs} of cases"


def test_an_agreed_sensitivity_holds_for_every_group():
    frame = simulate("scores", 6_000, 1)
    frame["p"] -= 40 * (frame.site == "west")
    caught = (frame.p >= 600)[frame.y == "yes"].groupby(frame.site).mean()
    assert caught["west"] < 0.55 and caught.drop("west").min() > 0.7
    result = judge(Subgroups(least_sensitivity=0.7, most_gap=1, least_selection_ratio=0), frame, threshold=600)
    assert (result.verdict, len(result.signals)) == ("fail", 1)
    assert rows_of(result.tables[0])["west"]["Why"] == "Misses more than was agreed"
    assert result.summary.startswith(f"Where site is “west”, sensitivity is {caught['west']:.1%}")
    assert judge(Subgroups(least_sensitivity=0.7), frame).verdict == "insufficient"
    assert "No least sensitivity is agreed" in judge(Subgroups(), frame, threshold=600).notes[-1]


@pytest.mark.parametrize("model", ["binary", "multiclass"])
def test_a_fault_of_the_whole_model_is_not_laid_at_one_groups_door(model):
    result = judge(Subgroups(), simulate(model, 6_000, 1, lambda frame, signal: signal / 2))
    assert result.verdict == "fail" and "All cases together have the same fault" in result.summary


def test_a_group_that_crosses_a_limit_by_luck_where_all_cases_lie_just_within_it_only_warns():
    def site(name, events):
        return pd.DataFrame({"site": name, "p": 0.1, "y": yes_or_no(np.arange(10_000) < events)})

    by_luck, truly = (pd.concat([site("north", 1270), site("south", events)]) for events in (1190, 1000))
    assert [judge(Subgroups(), frame).verdict for frame in (by_luck, truly)] == ["warn", "fail"]
