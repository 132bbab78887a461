"""Cells as moments in UTC. A time with no zone is read in the model's zone, never the host's."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenure.formats import quoted
from tenure.tables import limits
from tenure.tables.dates import parse_clock, parse_date, parse_offset, parse_year_first
from tenure.tables.levels import Levels, is_text, read_levels
from tenure.tables.numbers import is_missing
from tenure.tables.raw import BadCell

NAT = np.datetime64("NaT", "us")
PARTS = (
    r"(?s)^(?P<date>.*?)(?:(?:t|,? +|[_:-]| at )(?P<clock>\d\d?:\d\d(?::\d\d)?|\d\d?\.\d\d\.\d\d)"
    r"(?:[.,](?P<fraction>\d{1,12}))?(?P<half> ?[ap]\.?m\.?)? ?(?P<offset>(?:z|utc|gmt)?(?:[-+][\d:]{1,5})?)"
    r" ?\[?(?P<region>[a-z]+(?:/[-a-z_]+)+|utc)?\]?)?$"
)
DIGITS_OF_DAY = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
DIGITS_OF_HOUR = rf"^({DIGITS_OF_DAY})([01]\d|2[0-3])$"
# Spellings that are put into the usual order and punctuation before they are taken apart.
REWRITINGS = {
    # 20260201093000, as HL7 and ISO 8601's basic format have it, perhaps with milliseconds.
    rf"^({DIGITS_OF_DAY})[-t _]?(\d\d)(\d\d)(\d\d)(\d{{3}})$": r"\1 \2:\3:\4.\5",
    rf"^({DIGITS_OF_DAY})[-t _]?(\d\d)(\d\d)(\d\d)(\D.*)?$": r"\1 \2:\3:\4\5",
    rf"^({DIGITS_OF_DAY})[-t _]?(\d\d)(\d\d)([^\d.].*)?$": r"\1 \2:\3\4",
    # SQL Server sets milliseconds off with a colon.
    r"( \d\d?:\d\d:\d\d):(\d{3})": r"\1.\2",
    # Sun Feb 1 09:30:00 2026, from PostgreSQL, Java and C.
    r"^(.*[a-z] \d\d?|.*\d [a-z]+) (\d\d?:[\d:.]+(?: \S+)?) (\d{4})( \S+)?$": r"\1 \3 \2\4",
}
# Unix time in seconds, milliseconds, microseconds and nanoseconds, told apart by the number of digits.
EPOCH_MICROSECONDS = {r"^\d{9,10}(\.\d+)?$": 1e6, r"^\d{13}$": 1e3, r"^\d{16}$": 1.0, r"^\d{19}$": 1e-3}
STRAY_YEARS = 10
STRAY_SHARE = 0.1
YEAR = np.timedelta64(366, "D")
RECENT_YEARS = 10


class Times(NamedTuple):
    values: np.ndarray
    # The rows whose text is no time. Their value is NaT.
    unreadable: np.ndarray = np.empty(0, np.intp)
    # The order of day and month that the column itself shows, and a row that shows it.
    day_first: bool | None = None
    settling_row: int = 0
    # Why they were probably meant in another way, if they are when cases were scored.
    doubt: BadCell | None = None


class OpenDayOrder(BadCell):
    """Only the user can say whether the day or the month comes first."""


def read_times(cells: pa.ChunkedArray, zone: str, day_first: bool | None) -> Times:
    """`day_first` applies where no row settles the order."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        stated = getattr(cells.type, "tz", None)
        moments = cells.cast(pa.timestamp("us", stated), safe=False).to_numpy()
        return Times(moments if stated else _in_utc(moments, zone))
    if is_text(cells.type) and (moments := _iso_times(cells.cast(pa.string()), zone)) is not None:
        return Times(moments)
    return _written_times(read_levels(cells), zone, day_first)


def are_times(text: pa.Array) -> np.ndarray:
    """Whether each begins with a date that can be read, in either order of day and month."""
    dates = Levels.of(pc.extract_regex(_tidied(text), PARTS).field("date"))
    readable = [bool(parse_date(label, True) or parse_date(label, False)) for label in dates.labels]
    return dates.spread(np.array(readable, bool), False)


def check_plausible(times: np.ndarray, zone: str) -> None:
    """Refuse stand-ins such as 1900-01-01 and slips such as 2062 for 2026, which would open years of empty periods."""
    bounds = np.array([f"{limits.FIRST_YEAR}-01-01", f"{limits.LAST_YEAR + 1}-01-01"], "datetime64[us]")
    earliest, after = _in_utc(bounds, zone)
    if (outside := (times < earliest) | (times >= after)).any():
        raise BadCell(
            np.argmax(outside),
            f"the time is not between {limits.FIRST_YEAR} and {limits.LAST_YEAR}. Give the row its real time.",
        )
    gap = np.timedelta64(365 * STRAY_YEARS, "D")
    if times.max() - times.min() <= gap:
        return
    days = np.unique(times.astype("datetime64[D]"))
    for resumed in days[1:][np.diff(days) > gap]:
        later = times >= resumed
        stray = later if later.mean() < 0.5 else ~later
        if stray.mean() <= STRAY_SHARE:
            raise BadCell(
                np.argmax(stray),
                f"the time is more than {STRAY_YEARS} years from the other rows. Correct it, or remove the row.",
            )


def _iso_times(cells: pa.ChunkedArray, zone: str) -> np.ndarray | None:
    """The quick way, for a column that is all ISO 8601, either with offsets or without."""
    for stated in (None, "UTC"):
        try:
            moments = cells.cast(pa.timestamp("us", stated)).to_numpy()
        except pa.ArrowInvalid:
            continue
        return moments if stated else _in_utc(moments, zone)
    return None


def _written_times(levels: Levels, zone: str, day_first: bool | None) -> Times:
    # Even where every time differs there are few distinct dates and clock readings, so each is parsed once.
    text = _tidied(levels.dictionary)
    parts = pc.extract_regex(text, PARTS)
    epoch = _epoch_times(text)
    dates = Levels.of(pc.if_else(np.isnat(epoch), parts.field("date"), None))
    by_row = Levels(levels.spread(dates.codes, -1), dates.dictionary)
    days, shown, settling_row = _days(by_row, day_first)

    clock = _seconds(pc.binary_join_element_wise(parts.field("clock"), parts.field("half"), ""), parse_clock)
    fraction = pc.utf8_slice_codeunits(pc.utf8_rpad(parts.field("fraction"), 6, "0"), 0, 6).cast(pa.int64())
    local = dates.spread(days, NAT) + clock + fraction.to_numpy().astype("timedelta64[us]")
    stated = pc.not_equal(parts.field("offset"), "").to_numpy(zero_copy_only=False)
    in_region = _in_regions(local, Levels.of(parts.field("region")), zone)
    moments = np.where(stated, local - _seconds(parts.field("offset"), parse_offset), in_region)
    moments = np.where(np.isnat(epoch), moments, epoch)
    unreadable = np.isnat(moments) & ~is_missing(text)
    doubt = _counted_from_1960(levels, epoch) or _year_comes_first(by_row, days)
    return Times(
        levels.spread(moments, NAT), np.flatnonzero(levels.spread(unreadable, False)), shown, settling_row, doubt
    )


def _counted_from_1960(levels: Levels, epoch: np.ndarray) -> BadCell | None:
    """Read as Unix time, such counts all lie ten years late."""
    if not len(epoch) or not (epoch > _now() + YEAR).all():
        return None
    row = np.argmax(levels.codes >= 0)
    return BadCell(
        row,
        f"{quoted(levels.labels[levels.codes[row]])} is in {epoch[levels.codes[row]].astype('datetime64[Y]')} as Unix "
        "time, so it may count from 1960, as SAS and Stata do. Export it with a format, as 2026-03-02 14:30.",
    )


def _year_comes_first(dates: Levels, days: np.ndarray) -> BadCell | None:
    """With the year last, the days of one month would each lie in another year."""
    other = np.array([parse_year_first(label) for label in dates.labels], "datetime64[us]")
    is_recent = (other > _now() - RECENT_YEARS * YEAR) & (other < _now() + YEAR)
    if len(other) < 2 or not is_recent.all() or np.ptp(other) >= np.ptp(days):
        return None
    row = np.argmax(dates.codes >= 0)
    return BadCell(
        row,
        f"{quoted(dates.labels[dates.codes[row]])} and the other dates may have the year first, as Teradata writes "
        "them. Write the year with four digits.",
    )


def _now() -> np.datetime64:
    return np.datetime64(datetime.now(UTC).date(), "us")


def _tidied(written: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(pc.utf8_lower(written), r"[\s\x{a0}\x{202f}]+", " ")
    # Any one of these could be Unix time in the 2030s, but hardly all of them.
    if pc.all(pc.or_(pc.match_substring_regex(text, DIGITS_OF_HOUR), pa.array(is_missing(text)))).as_py():
        return pc.replace_substring_regex(text, DIGITS_OF_HOUR, r"\1 \2:00")
    for spelling, usual in REWRITINGS.items():
        if pc.any(pc.match_substring_regex(text, spelling)).as_py():
            text = pc.replace_substring_regex(text, spelling, usual)
    return text


def _in_regions(local: np.ndarray, regions: Levels, zone: str) -> np.ndarray:
    """Each in the zone that it names, such as europe/london, or else in the model's."""
    moments = np.full(len(local), NAT)
    for code, region in enumerate(regions.labels):
        if name := _zones().get(region) if region else zone:
            rows = regions.codes == code
            moments[rows] = _in_utc(local[rows], name)
    return moments


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _days(dates: Levels, day_first: bool | None) -> tuple[np.ndarray, bool | None, int]:
    """Each distinct date's midnight, the order that the column shows, and a row that shows it."""
    read = {
        order: np.array([parse_date(label, order) for label in dates.labels], "datetime64[us]")
        for order in (True, False)
    }
    only = {order: dates.spread(~np.isnat(read[order]) & np.isnat(read[not order]), False) for order in read}
    if only[True].any() or only[False].any():
        shown = bool(only[True].sum() >= only[False].sum())
        if only[not shown].any():
            row, example = np.argmax(only[not shown]), np.argmax(only[shown])
            raise BadCell(
                row,
                f"{quoted(dates.labels[dates.codes[row]])} has day and month in the other order from "
                f"{quoted(dates.labels[dates.codes[example]])}. Write every date as year-month-day.",
            )
        return read[shown], shown, int(np.argmax(only[shown]))
    differs = dates.spread(~np.isnat(read[True]) & (read[True] != read[False]), False)
    if day_first is None and differs.any():
        row = np.argmax(differs)
        raise OpenDayOrder(
            row,
            f"{quoted(dates.labels[dates.codes[row]])} could have the day or the month first, and no row settles it. "
            "Say which comes first, or write the dates as year-month-day.",
        )
    return read[bool(day_first)], None, 0


def _seconds(text: pa.Array, parse: Callable[[str], int | None]) -> np.ndarray:
    levels = Levels.of(text)
    return levels.spread(np.array([parse(label) for label in levels.labels], "timedelta64[s]"), "NaT")


def _epoch_times(text: pa.Array) -> np.ndarray:
    moments = np.full(len(text), NAT)
    for pattern, scale in EPOCH_MICROSECONDS.items():
        fits = pc.match_substring_regex(text, pattern)
        counts = text.filter(fits).cast(pa.float64()).to_numpy()
        moments[fits.to_numpy(zero_copy_only=False)] = np.rint(counts * scale).astype(np.int64).view("datetime64[us]")
    return moments


def _in_utc(local: np.ndarray, zone: str) -> np.ndarray:
    """An hour that occurs twice is read as the first, and one that was skipped as the moment the clocks moved."""
    if zone == "UTC":
        return local
    moments = pc.assume_timezone(pa.array(local), zone, ambiguous="earliest", nonexistent="latest")
    return moments.to_numpy(zero_copy_only=False)
