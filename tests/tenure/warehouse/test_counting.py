"""What each engine counts and draws, against pandas and hashlib on the same rows."""

import hashlib
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from tenure.errors import Refused
from tenure.tables import propose_schema
from tenure.tables.census import CHANCE, DRAW
from tenure.warehouse import counting as counting_module
from tenure.warehouse.design import design, sample_size
from tenure.warehouse.extracting import countings
from tenure.warehouse.survey import survey
from tenure.warehouse.table import WarehouseTable
from tests.support.scores import ROLES, scores

SCHEMA = propose_schema(scores("2026-01-01", 3, 500, 0), **ROLES)
FIRST = date(2026, 3, 2)


@pytest.fixture
def frame():
    return scores("2026-03-02", 2, 6_000, 1, rate=-5.5)


@pytest.fixture
def extract(held, tmp_path):
    def draw(frame, schema=SCHEMA, **options):
        table = WarehouseTable(held(frame), schema, **options)
        (counting,) = countings(table, survey(table).days)
        counting.write_extract(counting.census, tmp_path / "extract.parquet")
        return counting.census, pq.read_table(tmp_path / "extract.parquet").to_pandas()

    return draw


def draw_of(case, seed=0):
    return int(hashlib.md5(f"{seed}:{case}".encode()).hexdigest()[:8], 16) / 16**8


def test_the_counts_are_those_of_every_row(extract, frame):
    frame.loc[:99, "income"] = np.nan
    frame.loc[100:102, "income"] = [np.inf, -np.inf, 9e12]
    frame.loc[200:209, "channel"] = [" web ", "", "\\N", None, *["it's \\ 100% {new}"] * 6]
    frame.loc[300:304, "case"] = ["twice", "twice", "twice", None, None]
    census, _ = extract(frame, bounds={"income": (10_000, 50_000)})
    day = frame[:6_000]
    finite = day["income"][np.isfinite(day["income"])]
    income = census[FIRST].columns["income"]
    assert (income.missing, income.invalid) == (100, 2)
    assert income.extremes == (pytest.approx(finite.min()), 9e12)
    assert (income.below, income.above) == ((finite <= 10_000).sum(), (finite > 50_000).sum())
    channel = census[FIRST].columns["channel"]
    assert channel.missing == 3
    assert channel.levels == day["channel"].str.strip().value_counts().drop(["", "\\N"]).to_dict()
    assert (census[FIRST].rows, census[FIRST].ids, census[FIRST].repeated_ids) == (6_000, 5_998, 2)
    assert census[FIRST].columns["case"].missing == 2
    assert census[date(2026, 3, 3)].columns["age"].extremes == (18, 79)


def test_a_row_is_drawn_by_the_hash_of_its_id_and_rare_ones_are_all_kept(extract, frame):
    odd = "it's \\ 100% {small}"
    frame["region"] = frame["region"].replace("isles", odd)
    census, drawn = extract(frame, seed=7)
    draws = frame["case"].map(lambda case: draw_of(case, 7))
    is_rare = (frame["bad"] == 1) | (frame["region"] == odd)
    assert set(frame["case"][is_rare | (draws < census[FIRST].chance)]) <= set(drawn["case"])
    assert drawn[DRAW.name].tolist() == [draw_of(case, 7) for case in drawn["case"]]
    assert (drawn[CHANCE.name][drawn["case"].isin(frame["case"][is_rare])] == 1).all()
    assert len(drawn) < 2_000
    assert (1 / drawn[CHANCE.name]).sum() == pytest.approx(len(frame), rel=0.1)


def test_outcomes_that_come_late_meet_the_cases_that_were_drawn_without_them(extract, frame):
    waiting = frame.assign(bad=pd.array([None] * len(frame), "Int64"))
    before, early = extract(waiting)
    after, late = extract(frame)
    assert set(early["case"]) < set(late["case"])
    assert not before[FIRST].outcomes
    assert after[FIRST].outcomes


@pytest.mark.parametrize("kept_as", ["moments", "clock readings", "dates"])
def test_days_begin_at_the_models_midnight(extract, kept_as):
    zone = "Australia/Lord_Howe"
    frame = scores("2026-04-03", 4, 400, 2)
    local = frame["at"].dt.tz_localize("UTC").dt.tz_convert(zone)
    frame["at"] = {"moments": local, "clock readings": local.dt.tz_localize(None), "dates": local.dt.date}[kept_as]
    census, _ = extract(frame, SCHEMA.changed(zone=zone))
    assert {day: count.rows for day, count in census.items()} == local.dt.date.value_counts().to_dict()


def test_only_the_rows_of_a_span_and_of_this_version_are_counted(extract, frame):
    frame["challenger"] = np.where(frame.index % 3 == 0, 0.5, np.nan)
    frame.loc[frame.index % 6 == 0, "risk"] = np.nan
    start = datetime(2026, 3, 2, 12, tzinfo=UTC)
    end = datetime(2026, 3, 3, 6, tzinfo=UTC)
    census, drawn = extract(frame, starts_at=start, ends_at=end, others_predictions=["challenger"])
    inside = frame["at"].dt.tz_localize(UTC).between(start, end, inclusive="left")
    assert sum(count.rows for count in census.values()) == (inside & (frame.index % 6 != 0)).sum()
    assert drawn["challenger"].isna().all()


def test_a_stuck_id_still_gives_a_sample(extract, frame):
    census, drawn = extract(frame.assign(case="0"))
    assert census[FIRST].repeated_ids == 5_999
    assert (1 / drawn[CHANCE.name]).sum() == pytest.approx(len(frame), rel=0.1)


def test_what_the_engine_cannot_count_is_left_to_the_sample(extract, frame, monkeypatch):
    monkeypatch.setattr(counting_module, "MOST_LEVELS", 3)
    frame.loc[0, "channel"] = "post"
    census, drawn = extract(frame.assign(income=frame["income"].astype(str)).rename(columns=str.upper))
    assert census[FIRST].columns.keys() == {"case", "at", "age", "region", "risk"}
    assert "channel" in census[date(2026, 3, 3)].columns
    assert "income" in drawn


def test_rows_without_a_time_are_counted_apart(held, frame):
    frame.loc[:2, "at"] = [pd.NaT, pd.NaT, pd.Timestamp("1900-01-01")]
    found = survey(WarehouseTable(held(frame), SCHEMA))
    assert (found.unplaced, found.days[FIRST].rows) == (3, 5_997)


def test_a_time_that_is_held_as_text_is_refused(held, frame):
    with pytest.raises(Refused, match="column at: the engine must hold it as a timestamp or a date"):
        survey(WarehouseTable(held(frame[:10].astype({"at": str})), SCHEMA))


@pytest.mark.parametrize("rows", [10, 50_000, 274_000, 30_000_000])
@pytest.mark.parametrize("small_groups", [0, 5, 90])
def test_the_expected_sample_stays_within_its_size(rows, small_groups):
    size = sample_size(rows)
    outcomes = {("bad", 1): max(rows // 2_000, 1), ("bad", 0): rows - max(rows // 2_000, 1)}
    groups = {("region", place): max(rows // 1_000, 1) for place in range(small_groups)}
    found = design(rows, size, outcomes, groups)
    sizes = outcomes | groups
    assert found.chance * rows + sum((chance - found.chance) * sizes[each] for each, chance in found.raised) <= size
    assert rows < 50_000 or size <= 0.02 * rows


def test_blank_ids_are_missing_and_not_repeats_of_one_another(extract, frame):
    frame.loc[:49, "case"] = ["", " "] * 25
    census, _ = extract(frame)
    assert (census[FIRST].ids, census[FIRST].repeated_ids, census[FIRST].columns["case"].missing) == (5_950, 0, 50)


def test_amounts_that_take_the_place_of_a_stand_in_are_noticed(held, frame):
    amounts = frame.assign(risk=frame["income"], bad=frame["income"].mask(frame.index == 0, np.inf))
    schema = propose_schema(amounts[1:], **ROLES)
    awaited, paid, shuffled = (
        survey(WarehouseTable(held(each), schema)).days[FIRST].outcomes_digest
        for each in (amounts.assign(bad=0.0), amounts, amounts[::-1])
    )
    assert awaited != paid == shuffled
