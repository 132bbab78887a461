import sqlite3
from contextlib import closing

import pytest
from django.core.exceptions import ValidationError

from monitoring.models import Dataset, Source
from monitoring.services import sources
from registry.inventory import services as inventory
from tenure_core.notices import inbox
from tests.support.portfolio import loans, start_monitoring, verdicts, work_on_data


@pytest.fixture
def folder(tmp_path, settings, home):
    (tmp_path / "drop").mkdir()
    settings.TENURE_SOURCES.write_text(
        f'[drop]\nkind = "folder"\npath = "{tmp_path / "drop"}"\nmodels = ["loan-default"]\n'
    )
    return tmp_path / "drop"


def batches():
    return sorted(Dataset.objects.filter(kind="batch").values_list("name", flat=True))


def pull(clock):
    clock(hours=2)
    work_on_data()


def test_files_dropped_in_a_folder_are_pulled_once_and_judged(cast, version, folder, clock):
    [check] = start_monitoring(version, "calibration")
    sources.add_source(cast.owner, version, "drop", {})
    for month in ("2025-01", "2025-02"):
        loans(month).to_csv(folder / f"{month}.csv", index=False)
        pull(clock)
        pull(clock)

    assert batches() == ["2025-01.csv", "2025-02.csv"]
    assert list(verdicts(check)) == ["January 2025", "February 2025"]


def test_a_file_that_is_still_being_written_is_left_for_later(cast, version, folder):
    start_monitoring(version)
    sources.add_source(cast.owner, version, "drop", {})
    loans("2025-01").to_csv(folder / "growing.csv", index=False)
    work_on_data()
    assert batches() == [] and Source.objects.get().pulled_at


def test_a_bad_file_stops_no_other_and_is_read_once_mended(cast, version, folder, clock, browse):
    start_monitoring(version)
    sources.add_source(cast.owner, version, "drop", {})
    loans("2025-01").assign(applied="private words").to_csv(folder / "a.csv", index=False)
    loans("2025-02").to_csv(folder / "b.csv", index=False)
    pull(clock)
    pull(clock)

    assert batches() == ["b.csv"]
    assert "private words" not in inbox(cast.owner).get().body
    assert "private words" in browse(cast.owner).get(version.url("monitoring:data")).text
    assert "private words" not in browse(cast.viewer).get(version.url("monitoring:data")).text

    loans("2025-01").to_csv(folder / "a.csv", index=False)
    pull(clock)
    assert batches() == ["a.csv", "b.csv"] and Source.objects.get().refused == {}


def test_a_location_is_open_only_to_the_models_that_the_administrator_lists(cast, version, folder, clock, settings):
    other = inventory.register_model(cast.outsider, {"name": "Other"}).leading
    start_monitoring(other)
    with pytest.raises(ValidationError, match="has not opened"):
        sources.add_source(cast.outsider, other, "drop", {})

    start_monitoring(version)
    sources.add_source(cast.owner, version, "drop", {})
    settings.TENURE_SOURCES.write_text("")
    loans("2025-01").to_csv(folder / "a.csv", index=False)
    pull(clock)
    pull(clock)
    assert batches() == []
    assert "no longer open" in inbox(cast.owner).get().body


def test_a_querys_rows_are_not_lost_when_one_of_them_is_refused(cast, version, tmp_path, settings, clock):
    database = tmp_path / "warehouse.sqlite3"
    settings.TENURE_SOURCES.write_text(
        f'[warehouse]\nkind = "sql"\nurl = "sqlite:///{database}"\nquery = "SELECT * FROM scored"\n'
        'watermark = "number"\nmodels = ["loan-default"]\n'
    )
    start_monitoring(version)
    sources.add_source(cast.owner, version, "warehouse", {})
    with closing(sqlite3.connect(database, isolation_level=None)) as warehouse:
        loans("2025-01").to_sql("scored", warehouse, index_label="number")
        warehouse.execute("UPDATE scored SET applied = 'soon' WHERE number = 5")
        pull(clock)
        assert batches() == []
        warehouse.execute("UPDATE scored SET applied = '2025-01-02 00:00:00' WHERE number = 5")
    pull(clock)
    pull(clock)
    assert Dataset.objects.get(kind="batch").rows == 400
