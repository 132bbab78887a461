"""Single dates, clock times and zone offsets, as people write them."""

import re
from datetime import date, timedelta

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number for number, month in enumerate(MONTH_NAMES.split(), 1) for spelling in (month, month[:3])
} | {"sept": 9}

WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
# Whether the first figure is the day or the month depends on the writer. With dots it is always the day.
EITHER_ORDER = re.compile(r"(\d\d?)([/-])(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})[-/m](?P<month>\d\d?)",
        r"(?P<year>\d{4})(?:(?P<month>\d\d)(?P<day>\d\d)?)?",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]+)\.?,?[-/ ]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?P<month>[a-z]+)\.?[- ](?P<year>\d{4})",
        r"(?P<month>[a-z]+)-(?P<year>\d\d)",
    )
]
# The year and its day, as mainframes write a date.
DAY_OF_YEAR = re.compile(r"(19[5-9]\d|20\d\d)-?(\d{3})", re.ASCII)
# Teradata and DB2 for i count years from 1900, so that 1260201 is 1 February 2026.
SINCE_1900 = re.compile(r"1(\d\d)(\d\d)(\d\d)", re.ASCII)
CLOCK = re.compile(r"(\d\d?)[:.](\d\d)(?:[:.](\d\d))? ?(?:([ap])\.?m\.?)?")
OFFSET = re.compile(r"(?:z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?")


def parse_date(text: str, day_first: bool) -> date | None:
    """`text` is in lower case. A month or a year alone means its first day."""
    text = WEEKDAY.sub("", text)
    if match := EITHER_ORDER.fullmatch(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return _date(match[4], month, day)
    for form in FORMS:
        if match := form.fullmatch(text):
            return _date(**match.groupdict())
    if match := DAY_OF_YEAR.fullmatch(text):
        found = date(int(match[1]), 1, 1) + timedelta(int(match[2]) - 1)
        return found if found.year == int(match[1]) else None
    if match := SINCE_1900.fullmatch(text):
        return _date(f"20{match[1]}", match[2], match[3])
    return None


def parse_year_first(text: str) -> date | None:
    """As 26/02/01 for 1 February 2026, which `parse_date` never assumes."""
    match = re.fullmatch(r"(\d\d)([/.-])(\d\d)\2(\d\d)", text, re.ASCII)
    return _date(match[1], match[3], match[4]) if match else None


def parse_clock(text: str) -> int | None:
    """Seconds since midnight. No text means midnight."""
    if not (match := CLOCK.fullmatch(text or "0:00")):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if match[4] == "p" else 0)
    seconds = 3600 * hour + 60 * minute + second
    return seconds if minute < 60 and second <= 60 and seconds <= 86_400 else None


def parse_offset(text: str) -> int | None:
    """Seconds ahead of UTC."""
    if not (match := OFFSET.fullmatch(text)):
        return None
    hours, minutes = int(match[2] or 0), int(match[3] or 0)
    return (-1 if match[1] == "-" else 1) * (3600 * hours + 60 * minutes) if hours <= 14 and minutes < 60 else None


def _date(year: str, month: str | None, day: str | None = None) -> date | None:
    # Two-digit years turn at 1969, as in POSIX.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return date(century + int(year), MONTHS.get(month or "jan") or int(month or ""), int(day or 1))
    except ValueError:
        return None
