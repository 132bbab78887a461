"""Reading the name of a period as people write it, such as "Jan-Mar 2026". Nothing doubtful is guessed."""

import re
import unicodedata
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import Literal

MONTHS = {f"{date(2000, month, 1):{form}}".lower(): month for month in range(1, 13) for form in ("%B", "%b")}
MONTHS["sept"] = 9
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
# 29 February can be this many years apart.
LONGEST_GAP = 8


class Doubt(StrEnum):
    """Why a label gives no period. Each value follows the label in a sentence."""

    NO_PERIOD = "names no period that Tenure can read"
    DAY_OR_MONTH = "could have the day or the month first"
    DAY_OR_YEAR = "could end in a day or a year"
    BARE_NUMBER = "could be a month or a batch’s number"
    SEVERAL = "names more than one period"
    OPEN = "does not say exactly when the period begins and ends"
    FISCAL = "names a financial year, whose months Tenure does not know"
    NO_SUCH = "names a period that the calendar does not have"


@dataclass(frozen=True, order=True)
class Span:
    first_day: date
    last_day: date

    def overlaps(self, other: "Span") -> bool:
        return self.first_day <= other.last_day and other.first_day <= self.last_day

    @property
    def in_words(self) -> str:
        first, last = self.first_day, self.last_day
        if first == last:
            return f"{first.day} {first:%B %Y}"
        if (last - first).days == 6 and first.weekday() == 0:
            return f"Week of {first.day} {first:%B %Y}"
        start = f"{first:%B}" if first.year == last.year else f"{first:%B %Y}"
        if first.day != 1 or (last + timedelta(days=1)).day != 1:
            return f"{first.day} {start} to {last.day} {last:%B %Y}"
        months = 12 * (last.year - first.year) + last.month - first.month + 1
        if months not in MONTHS_IN.values() or (first.month - 1) % months:
            return f"{start} to {last:%B %Y}"
        names = {1: f"{first:%B} ", 3: f"Q{last.month // 3} ", 6: f"H{last.month // 6} ", 12: ""}
        return f"{names[months]}{first.year}"


@dataclass(frozen=True)
class Mention:
    """One day, week, month, quarter, half or year."""

    unit: Literal["day", "week", "month", "quarter", "half", "year"]
    year: int | None
    # Which of the year's units it is. For a day, its month.
    number: int = 1
    day: int = 1

    def span(self, year: int) -> Span:
        """Raises ValueError if that year has none."""
        if self.unit == "day":
            return Span(date(year, self.number, self.day), date(year, self.number, self.day))
        if self.unit == "week":
            return Span(date.fromisocalendar(year, self.number, 1), date.fromisocalendar(year, self.number, 7))
        last = self.number * MONTHS_IN[self.unit]
        return Span(date(year, last - MONTHS_IN[self.unit] + 1, 1), date(year, last, monthrange(year, last)[1]))


@dataclass(frozen=True)
class Label:
    first: Mention
    last: Mention
    # "Week of 5 January" names six days more than it mentions.
    days_before: int = 0
    days_after: int = 0

    @property
    def span(self) -> Span | None:
        """None without a year."""
        year = self.first.year or self.last.year
        return self._in(year) if year else None

    def spans_begun_by(self, day: date) -> Iterator[Span]:
        """What it may mean on that day, latest first."""
        if self.span:
            yield from [self.span] if self.span.first_day <= day else []
            return
        for year in range(day.year + 1, day.year - 2 * LONGEST_GAP, -1):
            with suppress(ValueError):
                if (span := self._in(year)).first_day <= day:
                    yield span

    def _in(self, year: int) -> Span:
        first, last = self.first.span(self.first.year or year), self.last.span(self.last.year or year)
        if last.last_day < first.first_day:
            # "November to February" runs over a new year.
            if self.last.year is None:
                last = self.last.span(year + 1)
            elif self.first.year is None:
                first = self.first.span(year - 1)
            else:
                raise ValueError("It ends before it begins.")
        return Span(first.first_day - timedelta(self.days_before), last.last_day + timedelta(self.days_after))


YEAR = r"(?P<year>(?:19|20)\d\d)"
THEN_YEAR = rf"(?:(?:,? of |, ?|[-/. ]?){YEAR}| ?'(?P<short_year>\d\d))"
THEN_ANY_YEAR = rf"(?:{THEN_YEAR}|[-/ ](?P<bare_year>\d\d))"
MONTH = rf"(?P<name>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\.?"
NTH = r"(?:st|nd|rd|th)"
DAY = rf"(?P<day>\d\d?){NTH}?"
DAYS = rf"{DAY} ?(?:-|to) ?(?P<last_day>\d\d?){NTH}?"
WEEK = r"(?:week|wk|cw|w)[-. ]?(?P<week>\d\d?)"
QUARTER = r"(?:quarter |qtr ?|q)(?P<quarter>\d)"
# Where several begin at one place, the first here is taken.
FORMS = [
    re.compile(rf"(?<![a-z\d]){form}(?![a-z\d])")
    for form in (
        rf"{YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[t ]\d\d:?\d\d[\d:.]*z?)?",
        rf"{YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?:[-t ]?\d{{6}}z?)?",
        rf"(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.](?:{YEAR}|\d\d)",
        rf"{YEAR}[-/ ]?{WEEK}",
        rf"{YEAR}[-/ ]?{QUARTER}",
        rf"{YEAR}[-/ ]?h(?P<half>\d)",
        rf"{YEAR}[-/ ]?{MONTH}(?:[-/ ]{DAY})?",
        rf"{YEAR}(?:[-/.]|[- ]?m)(?P<month>\d\d?)",
        rf"{YEAR}(?P<month>0[1-9]|1[0-2])",
        rf"^{YEAR} (?P<month>\d\d?)$",
        rf"^(?P<month>\d\d?) {YEAR}$",
        rf"(?P<month>\d\d?)[-/.]{YEAR}",
        rf"(?:month |m(?=\d\d))(?P<month>\d\d?){THEN_YEAR}?",
        rf"{WEEK}{THEN_YEAR}?",
        rf"{QUARTER}{THEN_ANY_YEAR}?",
        rf"(?P<quarter>\d)q{THEN_ANY_YEAR}?",
        rf"h(?P<half>[12]){THEN_ANY_YEAR}?",
        rf"(?P<quarter>{'|'.join(ORDINALS)}) quarter{THEN_YEAR}?",
        rf"(?P<half>first|second|1st|2nd) half{THEN_YEAR}?",
        rf"{DAY}[-/]{MONTH}[-/](?P<bare_year>\d\d)",
        rf"{DAYS} ?{MONTH}{THEN_YEAR}?",
        rf"{DAY}(?: of |\. |[-/. ]?){MONTH}{THEN_YEAR}?",
        rf"{MONTH}{THEN_YEAR}",
        rf"{MONTH} {DAYS}{THEN_YEAR}?",
        rf"{MONTH}[-/ ]?{DAY}{THEN_YEAR}",
        rf"{MONTH}[-/ ]?(?P<day_or_year>[2-9]\d)",
        rf"{MONTH}[-/ ]?{DAY}",
        MONTH,
        YEAR,
    )
]
# Numbers and words that only look like a period.
ASIDES = re.compile(
    r"(?:\b(?:part|version|v|rev|revision|no|take|try)\.?|#) ?\d{1,3}\b(?![-/.]\d)"
    r"|\b[\d,]+ (?:rows|cases|records)\b"
    r"|\bmay (?=be|have|not|contain|need|include|change|lack)"
)
FISCAL = re.compile(r"\b(?:fy(?![a-z])|fiscal|(?:financial|tax) year)")
OPEN = re.compile(r"\b(?:since|after|before|onwards?|ytd|to date|last year|next|to|until|till|through|thru)\b")
RANGE = re.compile(r" ?(?:-+|/|\.\.+|(?:up )?to|until|till|through|thru) ?")
LIST = re.compile(r" ?(?:,|,? and|&|\+|) ?")
WEEK_FROM = re.compile(r"\b(?:week (?:of|beginning|commencing|starting)|w/c) $")
WEEK_UNTIL = re.compile(r"\b(?:week (?:ending|ended|to)|w/e) $")
# Beside any other word, such as a season or a misspelt month, a year is not the whole period.
BESIDE_A_YEAR = {"year", "calendar", "full", "all", "of", "for", "the", "data", "corrected", "revised", "final"}


@lru_cache(maxsize=8192)
def read_label(text: str) -> Label | Doubt:
    plain = unicodedata.normalize("NFKC", text).lower()
    plain = re.sub("[\u2010-\u2015\u2212]", "-", plain).replace("’", "'")
    plain = re.sub(r"(?<=\d)_(?=\d)", "-", plain).replace("_", " ")
    plain = " ".join(ASIDES.sub(" ", " ".join(plain.split())).split())
    found = list(_matches(plain))
    if not found:
        return Doubt.BARE_NUMBER if re.fullmatch(r"0?[1-9]|1[0-2]", plain) else Doubt.NO_PERIOD
    if FISCAL.search(plain):
        return Doubt.FISCAL
    try:
        label = _label_of(plain, found)
        if isinstance(label, Label) and label.span is None and not any(label.spans_begun_by(date(2020, 1, 1))):
            return Doubt.NO_SUCH
    except ValueError:
        return Doubt.NO_SUCH
    return label


def _matches(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while found := [match for form in FORMS if (match := form.search(text, position))]:
        first = min(found, key=re.Match.start)
        position = first.end()
        yield first


def _label_of(text: str, found: list[re.Match[str]]) -> Label | Doubt:
    by_match = [_mentions(match) for match in found]
    mentions = [mention for each in by_match for mention in each]
    if doubt := _doubt_in(found, mentions):
        return doubt
    before, after = text[: found[0].start()], text[found[-1].end() :]
    is_lone_day = [each.unit for each in mentions] == ["day"]
    if is_lone_day and WEEK_UNTIL.search(before):
        return Label(mentions[0], mentions[0], days_before=6)
    if OPEN.search(f"{before} {after}"):
        return Doubt.OPEN
    if is_lone_day and WEEK_FROM.search(before):
        return Label(mentions[0], mentions[0], days_after=6)
    years = [each for each in mentions if each.unit == "year"]
    if years == mentions and not BESIDE_A_YEAR.issuperset(re.findall(r"\w+", f"{before} {after}")):
        return Doubt.NO_PERIOD
    # A mistyped year must not be taken for none.
    if not any(each.year for each in mentions) and re.search(r"\d{3}", f"{before} {after}"):
        return Doubt.NO_SUCH
    if years and years != mentions:
        # "March loans 2026"
        mentions = [each for each in mentions if each.unit != "year"]
        if len(years) > 1 or any(each.year for each in mentions):
            return Doubt.SEVERAL
        mentions[-1] = replace(mentions[-1], year=years[0].year)
        found = [match for match, each in zip(found, by_match, strict=True) if each != years]
    joins = [text[one.end() : other.start()] for one, other in pairwise(found)]
    is_range = len(mentions) == 2 and all(map(RANGE.fullmatch, joins))
    is_list = all(LIST.fullmatch(join) or RANGE.fullmatch(join) for join in joins)
    return Label(mentions[0], mentions[-1]) if is_range or (is_list and _are_consecutive(mentions)) else Doubt.SEVERAL


def _doubt_in(found: list[re.Match[str]], mentions: list[Mention]) -> Doubt | None:
    parts = [match.groupdict() for match in found]
    dates = [(int(each["either"]), int(each["other"]), each["year"]) for each in parts if "either" in each]
    if not all(year for _, _, year in dates):
        return Doubt.DAY_OR_YEAR
    if any(either != other and max(either, other) <= 12 for either, other, _ in dates):
        return Doubt.DAY_OR_MONTH
    # A spreadsheet writes January 2026 as "Jan-26". Beside a certain day, it is a day too.
    doubtful = sum("day_or_year" in each for each in parts)
    if doubtful and sum(each.unit == "day" for each in mentions) == doubtful:
        return Doubt.DAY_OR_YEAR
    return None


def _mentions(match: re.Match[str]) -> list[Mention]:
    parts = {
        name: MONTHS.get(text) or ORDINALS.get(text) or int(text) for name, text in match.groupdict().items() if text
    }
    short_year = parts.get("short_year", parts.get("bare_year"))
    year = parts.get("year") if short_year is None else 2000 + short_year
    if "either" in parts:
        month, day = sorted((parts["either"], parts["other"]))
        return [Mention("day", year, month, day)]
    if "week" in parts:
        return [Mention("week", year, parts["week"])]
    if "quarter" in parts:
        return [Mention("quarter", year, parts["quarter"])]
    if "half" in parts:
        return [Mention("half", year, parts["half"])]
    if (number := parts.get("name", parts.get("month"))) is None:
        return [Mention("year", year)]
    days = [parts[name] for name in ("day", "day_or_year", "last_day") if name in parts]
    if days != sorted(days):
        raise ValueError("It ends before it begins.")
    return [Mention("day", year, number, day) for day in days] or [Mention("month", year, number)]


def _are_consecutive(mentions: list[Mention]) -> bool:
    def touch(one: Mention, other: Mention) -> bool:
        year = one.year or other.year or 2020
        ends = {one.span(each).last_day for each in ([one.year] if one.year else [year, year - 1])}
        starts = {other.span(each).first_day for each in ([other.year] if other.year else [year, year + 1])}
        return any(end + timedelta(days=1) in starts for end in ends)

    return all(touch(one, other) for one, other in pairwise(mentions))
