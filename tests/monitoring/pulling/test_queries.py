"""A query's rows, through the job that stores them."""

import pandas as pd
import pytest
from django.core.exceptions import ValidationError

from monitoring.locations import sql, watermark
from monitoring.models import Dataset, Source, Taking
from monitoring.pulling import taking
from monitoring.services import datasets, sources
from tenure_core.jobs.runner import run_due_work
from tests.support.places import FIRST, JANUARY, LAYOUTS, REST, attach, changed, held, ids, pull, remove, sizes, stored


@pytest.fixture
def short_window(monkeypatch):
    monkeypatch.setattr(watermark, "WINDOW_ROWS", 10)
    monkeypatch.setattr(watermark, "LEAST_BLOCK_ROWS", 50)


def test_ids_1_2_5_and_then_3_4_6_are_each_taken_once(version, warehouse):
    attach(version)
    for rows, numbers in ((FIRST[:3], [1, 2, 5]), (FIRST[3:6], [3, 4, 6])):
        warehouse.append(rows, numbers)
        pull()
        pull()
    assert held(version) == ids(FIRST[:6])


@pytest.mark.parametrize("layout", ["ids and times", "neither"])
def test_rows_far_behind_are_taken_once_and_bring_no_removed_or_edited_row(
    cast, version, warehouse, short_window, layout
):
    rows = JANUARY.drop(columns=LAYOUTS[layout])
    attach(version, without=LAYOUTS[layout])
    for start in (0, 100, 200, 300):
        warehouse.append(rows[start : start + 100], range(2 * start, 2 * start + 200, 2))
        pull()
    for dataset, how in zip(list(stored(version)), ("withdrawn", "erased", "purged"), strict=False):
        remove(cast, dataset, how)
    warehouse.run("update scored set risk = 0.5 where n = 602")
    warehouse.append(rows[400:408], range(1, 800, 100))
    pull()
    pull()
    assert sum(sizes(version)) == 108


def test_a_query_that_is_read_afresh_brings_nothing_back(cast, version, warehouse):
    attach(version)
    for part in (FIRST, REST[:100]):
        warehouse.append(part)
        pull()
    remove(cast, stored(version)[0], "erased")
    warehouse.append(REST[100:])
    warehouse.publish(watermark="applied")
    pull()
    assert held(version) == ids(REST)


def test_an_erased_row_stays_out_when_its_watermark_is_renewed(cast, version, warehouse):
    attach(version)
    warehouse.append(FIRST)
    pull()
    remove(cast, stored(version).get(), "erased")
    warehouse.run("update scored set n = n + 1000 where n < 5")
    pull()
    assert sizes(version) == []


def test_equal_rows_with_equal_watermarks_are_as_many_cases(version, warehouse):
    attach(version, without=LAYOUTS["neither"])
    for _ in range(3):
        warehouse.append(FIRST[:1].drop(columns=LAYOUTS["neither"]), [1])
        pull()
    assert sizes(version) == [1, 1, 1]


@pytest.mark.parametrize("place_in_table", [5, 398])
def test_a_row_dated_years_ahead_fails_no_pull_and_is_taken_once_corrected(
    version, warehouse, short_window, place_in_table
):
    warehouse.publish(key="loan_id")
    attach(version)
    warehouse.append(changed(FIRST, [place_in_table], applied=pd.Timestamp("2205-01-01")))
    pull()
    warehouse.append(REST)
    pull()
    assert sizes(version) == [399, 200] and "over a year ahead" in Source.objects.get().refused["drop"]
    warehouse.run(f"update scored set applied = '2025-01-02 00:00:00' where n = {place_in_table}")
    pull()
    assert (held(version), Source.objects.get().refused) == (ids(JANUARY), {})


def test_a_crash_while_saving_loses_and_doubles_nothing(version, place, monkeypatch, clock):
    attach(version)
    place.append(FIRST)
    save = taking.PendingTaking.save

    def save_and_crash(*given):
        save(*given)
        raise RuntimeError

    with monkeypatch.context() as patch:
        patch.setattr(taking.PendingTaking, "save", save_and_crash)
        run_due_work()
    assert sizes(version) == []
    place.append(REST)
    clock(minutes=5)
    pull()
    assert held(version) == ids(JANUARY)


def released_position(rows, floor):
    """What 0.1.0 stored after these rows, whose digests it kept from the floor up."""
    window = watermark.OverlapWindow(position := watermark.Position("n"), None)
    for row in rows:
        window.is_new(row[-1], [sql._text(cell) for cell in row])
    window.close(None)
    return {"column": "n", "type": "int", "floor": str(floor), "taken": position.taken.hex()}


@pytest.mark.parametrize("highest", [5, 10**9])
def test_a_position_of_the_first_release_goes_on_and_finds_what_it_missed(cast, version, warehouse, highest):
    attach(version)
    for rows, numbers in ((FIRST[10:20], range(-10, 0)), (FIRST[:3], [1, 2, highest])):
        warehouse.append(rows, numbers)
        pull()
    datasets.erase_dataset(cast.admin, stored(version)[0], "Personal data")
    Taking.objects.all().delete()
    with warehouse.engine.connect() as connection:
        last = connection.exec_driver_sql(f"select * from scored where n = {highest}").all()
    Source.objects.update(position=released_position(last, highest))

    warehouse.append(REST[:3], [3, 4, 6])
    pull()
    warehouse.append(REST[3:4], [7])
    pull()
    assert held(version) == ids(FIRST[:3], REST[:4])
    assert Source.objects.get().position["blocks"] == []


def test_a_window_digest_is_what_the_first_release_stored():
    assert released_position([("a", 0.5, 7)], 7) == {
        "column": "n",
        "type": "int",
        "floor": "7",
        "taken": "a72a0fd323a447ee",
    }


def test_what_a_source_holds_cannot_change_under_its_files(cast, version, warehouse):
    attach(version)
    warehouse.append(FIRST)
    pull()
    source = Source.objects.get()
    with pytest.raises(ValidationError, match="Withdraw them first"):
        sources.change_source(cast.owner, source, {"holds": "outcomes"})
    remove(cast, Dataset.objects.get(kind="batch"), "withdrawn")
    sources.change_source(cast.owner, source, {"holds": "outcomes"})
    pull()
    assert sizes(version, "outcomes") == [400]
