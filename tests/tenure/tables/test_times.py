import time
from datetime import UTC, date, datetime

import pandas as pd
import pytest

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables import propose_schema, read_table


@pytest.fixture
def times(cells):
    def read(*written, role="time", **settings):
        schema = Schema(columns=(Column(name="at", kind="time", role=role),), **settings)
        return cells(read_table(pd.DataFrame({"at": written}), schema))["at"]

    return read


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        *((text, "2009-03-01") for text in ("2009-03", "2009/3", "03/2009", "March 2009", "Mar-09", "200903", 200903)),
        *((text, "2026-03-02") for text in ("2026-03-02", "2026/3/2", 20260302, "2.3.2026", "02.03.26", "02MAR2026")),
        *((text, "2026-03-02") for text in ("2-Mar-26", "Monday, 2nd March 2026", "Mar 2, 2026", "2026-03-01 24:00")),
        (2026, "2026-01-01"),
        ("2026-03-02T14:30", "2026-03-02 14:30:00"),
        ("3/13/2026 12:05\u202fAM", "2026-03-13 00:05:00"),
        ("13/3/26, 2:05:09 pm", "2026-03-13 14:05:09"),
        ("2026-03-02 14:30:00.123456789", "2026-03-02 14:30:00.123456"),
        ("2026-03-02T14:30:00Z", "2026-03-02 14:30:00"),
        ("2026-03-02 14:30:00 UTC", "2026-03-02 14:30:00"),
        ("Mon, 02 Mar 2026 14:30:00 -0530", "2026-03-02 20:00:00"),
        *((count, "2026-03-02") for count in (1772409600, 1772409600_000, 1772409600_000_000_000)),
    ],
)
def test_a_time_is_read_as_people_write_it(written, moment, times):
    assert times(written) == [moment]


@pytest.mark.parametrize(
    "written",
    [
        *("01FEB2026:09:30:00", "01FEB26:09:30:00.000", "01Feb2026:9:30"),
        *("01-FEB-26 09.30.00.000000 AM", "01-FEB-2026 10.30.00,000000000 AM +01:00", "01.02.26 09:30:00,000000"),
        *("01-FEB-26 04.30.00.000000 AM AMERICA/NEW_YORK", "2026-02-01 18:30:00.000 Asia/Tokyo"),
        *("Feb  1 2026  9:30AM", "Feb  1 2026  9:30:00:000AM", "01 Feb 2026 09:30:00:000", "20260201 09:30:00"),
        *("2026-02-01 10:30:00.0000000 +01:00", "2026-02-01-09.30.00.000000000000", "2026-02-01 09:30:00.000000+00"),
        *("Sun Feb 01 09:30:00 2026", "Sun Feb  1 09:30:00 UTC 2026", "Sun 01 Feb 09:30:00 2026 UTC"),
        *("01/Feb/2026:10:30:00 +0100", "2026-02-01T10:30+01:00[Europe/Paris]", "2026-02-01T09:30Z[UTC]"),
        *(202602010930, 20260201093000, 20260201093000.0, 20260201093000000, "20260201103000+0100", "20260201_0930"),
        *("20260201T093000Z", "20260201093000.000", "202602011030+0100", 1769938200, 1769938200_000.0),
    ],
)
def test_a_time_is_read_as_databases_write_it(written, times):
    assert times(written) == ["2026-02-01 09:30:00"]


def test_digits_alone_are_a_date_where_they_can_be(times):
    assert times(2026032, 1260201, "2026-032") == ["2026-02-01"] * 3
    assert times(2026020109, 2026020123) == ["2026-02-01 09:00:00", "2026-02-01 23:00:00"]
    assert times(2026020109, 2026020199, role="input") == ["2034-03-15 07:21:49", "2034-03-15 07:23:19"]
    assert times(2026366, "2026-02-01 09:30 Nowhere/Land", 20260201256000, role="input") == [None] * 3


@pytest.mark.parametrize("per_second", [1, 1000])
def test_a_count_from_1960_is_not_taken_for_unix_time(times, per_second):
    count = (datetime.now(UTC).date() - date(1960, 1, 1)).days * 86_400 * per_second
    with pytest.raises(Refused, match=r"row 1, column at: .*SAS"):
        times(count, count - 86_400 * per_second)


def test_a_two_digit_year_that_may_come_first_is_not_taken_for_the_day(times):
    year = f"{datetime.now(UTC):%y}"
    with pytest.raises(Refused, match="year first"):
        times(f"{year}/01/01", f"{year}/01/02 09:30:00")
    assert times("26/02/25", "27/02/25") == ["2025-02-26", "2025-02-27"]
    assert times("13/01/24", "01/01/25") == ["2024-01-13", "2025-01-01"]


def test_times_with_no_zone_are_in_the_models_zone_and_never_the_hosts(times, monkeypatch):
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "Asia/Tokyo")
            time.tzset()
            assert times("2026-07-01 12:00") == ["2026-07-01 12:00:00"]
            for written in ("2026-07-01 12:00", "1 July 2026 12:00", pd.Timestamp("2026-07-01 12:00")):
                assert times(written, zone="America/New_York") == ["2026-07-01 16:00:00"]
    finally:
        time.tzset()


def test_a_stated_offset_wins_row_by_row(times):
    read = times("2026-07-01 12:00+02:00", "2026-07-01 12:00", zone="America/New_York")
    assert read == ["2026-07-01 10:00:00", "2026-07-01 16:00:00"]


def test_the_hours_when_clocks_change_are_read(times):
    read = times("2026-03-29 01:30", "2026-10-25 01:30", zone="Europe/London")
    assert read == ["2026-03-29 01:00:00", "2026-10-25 00:30:00"]


def test_one_row_settles_the_day_order_for_the_whole_column(times):
    assert times("01/09/2018", "13/09/2018") == ["2018-09-01", "2018-09-13"]
    assert times("01/09/2018", "09/13/2018") == ["2018-01-09", "2018-09-13"]
    assert times("01/01/2018") == ["2018-01-01"]


def test_an_open_day_order_is_asked_once_and_remembered(saved, cells):
    path = saved("at\n01/09/2018\n")
    with pytest.raises(Refused, match=r'line 2, column at: "01/09/2018" could have the day or the month first'):
        propose_schema(path, time="at")
    assert cells(read_table(path, propose_schema(path, time="at", day_first=False))) == {"at": ["2018-01-09"]}
    settled = propose_schema(saved("at\n13/09/2018\n", "reference.csv"), time="at")
    assert cells(read_table(path, settled)) == {"at": ["2018-09-01"]}


def test_a_feed_that_changes_its_day_order_is_refused(times):
    with pytest.raises(Refused, match=r"row 2.*has the month first, but this model's dates have the day first"):
        times("09/01/2018", "09/13/2018", day_first=True)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("09/13/2026", "in the other order"),
        *(
            (text, "is not a time")
            for text in ("soon", "2026-02-30", "2026-03-02 25:00", "2026-03-02 10:00 EST", "46083")
        ),
        *((text, "the time is missing") for text in ("", "NA", None)),
        *((text, "not between 1950 and 2099") for text in ("1900-01-01", "9999-12-31", "0001-01-01")),
        *((text, "more than 10 years from the other rows") for text in ("1970-01-01", "2062-03-02")),
    ],
)
@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_a_row_that_cannot_be_placed_in_time_is_refused(written, cause, zone, times):
    with pytest.raises(Refused, match=f"row 21, column at: .*{cause}"):
        times(*["13/03/2026"] * 20, written, zone=zone)


def test_other_dates_may_be_old_missing_or_unreadable(times):
    assert times("1921-05-04", "", "soon", role="input") == ["1921-05-04", None, None]


def test_an_ignored_column_is_never_a_reason_to_refuse(times):
    assert times("01/09/2018", role="ignore") == [None]
