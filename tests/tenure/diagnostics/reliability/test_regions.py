import numpy as np
import pytest

from tenure.diagnostics.reliability.regions import Regions
from tenure.evaluation.sample import sample_of
from tests.tenure.diagnostics.trusted_models import MODELS, judge, simulate, study_of, yes_or_no


@pytest.mark.parametrize("model", MODELS)
def test_a_sound_model_passes(model):
    result = judge(Regions(), simulate(model, 3_000, 1))
    assert result.verdict == "pass"
    assert result.charts


@pytest.mark.parametrize("model", ["binary", "scores", "multiclass", "labels", "regression", "survival"])
def test_a_region_where_the_model_is_the_wrong_way_round_is_named(model):
    frame = simulate(model, 6_000, 1, lambda frame, signal: np.where(frame.x5 > 1, -2 * signal, signal))
    result = judge(Regions(), frame)
    assert result.verdict == "warn"
    assert "x5 is above" in result.summary
    assert "x5" in result.signals[0].columns


def test_a_level_and_a_missing_input_mark_out_a_region():
    frame = simulate("regression", 4_000, 1)
    frame.loc[::3, "x5"] = np.nan
    frame.loc[frame.x5.isna() & (frame.site == "north"), "y"] += 40
    summary = judge(Regions(), frame).summary
    assert "x5 is missing" in summary
    assert 'site is "north"' in summary


def test_the_versions_own_bands_are_the_regions_of_its_output_with_their_true_error_rates():
    frame = simulate("binary", 40_000, 1)
    table = judge(Regions(), frame, threshold=0.5, bands=(0.1, 0.4, 0.6)).tables[0]
    low, _, middle, _ = table.rows
    assert (low[0], low[-1], middle[-1]) == ("Where the prediction is below 0.1", "Reliable", "Unreliable")
    assert float(low[1][:-1]) == pytest.approx(100 * (frame.p < 0.1).mean(), abs=1)
    assert float(low[3][:-1]) == pytest.approx(100 * frame.p[frame.p < 0.1].mean(), abs=1)


def test_an_agreed_limit_on_the_error_warns_even_where_the_model_expects_that_error():
    frame = simulate("binary", 4_000, 1)
    assert "agreed limit is 25%" in judge(Regions(most_error=0.25), frame, threshold=0.5).summary
    assert judge(Regions(most_error=0.6), frame, threshold=0.5).verdict == "pass"


def test_a_fault_in_the_finding_half_alone_is_not_confirmed():
    frame = simulate("regression", 4_000, 1)
    frame.loc[(sample_of(study_of(frame)).shuffled(0) < 0.5) & (frame.x5 > 1), "y"] += 40
    result = judge(Regions(), frame)
    assert result.verdict == "pass"
    assert {row[-1] for row in result.tables[0].rows if "x5 is above" in row[0]} == {"Not confirmed"}


def test_a_region_that_is_no_better_than_a_coin_is_never_called_reliable():
    """The model is calibrated, but so weak that one and a half times its error rate is over 50%."""
    frame = simulate("binary", 8_000, 1)
    risks = np.where(frame.x5 > -0.8, 0.5, 0.1)
    frame = frame.assign(p=risks, y=yes_or_no(np.random.default_rng(0).random(len(frame)) < risks))
    tables = judge(Regions(), frame, threshold=0.5).tables
    standings = [(float(row[3].rstrip("%")), row[-1]) for table in tables for row in table.rows]
    assert {standing for error, standing in standings if error > 48} == {"Unreliable"}


def test_a_region_has_one_standing_in_every_table():
    frame = simulate("regression", 4_000, 1)
    frame["y"] += 25 * (frame.x5 > 1) * np.sign(frame.y - frame.p)
    # So strict a rate confirms no excess, while the region's error is still plainly high.
    tables = judge(Regions(false_alarm_rate=1e-300, depth=1), frame).tables
    standings = [row[-1] for table in tables for row in table.rows if "x5 is above" in row[0]]
    assert standings == ["Unreliable"] * 2
