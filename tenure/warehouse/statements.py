"""The SQL that counts and samples a table. SQLGlot writes it in each dialect, and quotes every name and value."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
from sqlglot import exp

from tenure.periods import Period
from tenure.tables.levels import DATABASE_NULLS
from tenure.warehouse.design import Design, Stratum
from tenure.warehouse.engines import DIALECTS, Engine

# Every time zone's midnight falls on a quarter of an hour.
QUARTER_SECONDS = 900
# So many hex digits of a row's hash say where it falls between 0 and 1.
HASH_DIGITS = 8
# It sorts after any hash.
CERTAIN = "g"


def cell(header: str) -> exp.Column:
    return exp.column(header, table="source", quoted=True)


def rows_of(engine: Engine) -> exp.Select:
    """The administrator's query is passed on as it was written. A comment may end it."""
    query = exp.Var(this=f"{engine.query.strip().rstrip(';')}\n")
    return exp.select().from_(exp.Subquery(this=query, alias=exp.TableAlias(this=exp.to_identifier("source", True))))


def run(engine: Engine, statement: exp.Select) -> pa.Table:
    return engine.run(statement.sql(DIALECTS[engine.kind]))


def named(*values: exp.Expr) -> list[exp.Expr]:
    """Answers are read by position, since engines differ in what they do to a name."""
    return [exp.alias_(value, f"c{place}") for place, value in enumerate(values)]


def count(value: exp.Expr | None = None) -> exp.Count:
    return exp.Count(this=value or exp.Star())


def count_if(condition: exp.Expr) -> exp.Count:
    return count(exp.case().when(condition, exp.convert(1)))


def is_given(header: str) -> exp.Expr:
    return cell(header).is_(exp.null()).not_()


def as_text(header: str) -> exp.Expr:
    return exp.cast(cell(header), "text")


def filled(header: str, kind: pa.DataType) -> exp.Expr:
    """The cell, or null where a file's reader would find it blank."""
    if pa.types.is_integer(kind):
        return cell(header)
    is_blank = exp.Trim(this=as_text(header)).isin("", *DATABASE_NULLS)
    return exp.case().when(is_blank.not_(), cell(header))


def total(header: str) -> exp.Expr:
    """Of whole thousandths, so that it does not depend on the order of adding. It passes over NaN and infinities."""
    value = exp.cast(cell(header), "double")
    return exp.Sum(this=exp.case().when(exp.Abs(this=value) < _double(1e15), exp.Round(this=value * 1000)))


def number_counts(header: str, kind: pa.DataType, bounds: tuple[float, float]) -> list[exp.Expr]:
    """The finite numbers, the infinite ones, those below and above the bounds, the lowest and the highest."""
    value = exp.cast(cell(header), "double")
    low, high = map(_double, bounds)
    if pa.types.is_integer(kind):
        finite: exp.Expr = value
        infinite: exp.Expr = exp.convert(0)
    else:
        # Engines put NaN above every number, or compare it with none. Either way it is not among these.
        finite = exp.case().when(exp.Abs(this=value) <= _double(sys.float_info.max), value)
        infinite = count_if(exp.Abs(this=value).eq(_double(math.inf)))
    ends = [exp.Min(this=finite.copy()), exp.Max(this=finite.copy())]
    return [count(finite.copy()), infinite, count_if(finite <= low), count_if(finite > high), *ends]


def _double(value: float) -> exp.Expr:
    return exp.cast(exp.Literal.string("Infinity" if value == math.inf else repr(value)), "double")


@dataclass(frozen=True)
class Calendar:
    """Days on the model's calendar. They are given as moments, because engines disagree about time zones."""

    header: str
    zone: str
    # Whether the column holds moments, and not readings of the zone's clocks.
    is_absolute: bool

    def moment(self, moment: datetime) -> exp.Expr:
        if self.is_absolute:
            return exp.cast(exp.Literal.string(str(moment.astimezone(UTC))), "timestamptz")
        reading = moment.astimezone(ZoneInfo(self.zone)).replace(tzinfo=None)
        return exp.cast(exp.Literal.string(str(reading)), "timestampntz")

    def between(self, start: datetime | None, end: datetime | None) -> exp.Expr:
        after = [cell(self.header) >= self.moment(start)] if start else []
        before = [cell(self.header) < self.moment(end)] if end else []
        return exp.and_(*after, *before) if start or end else exp.true()

    def slot(self, engine: Engine) -> exp.Expr:
        """A value that `day_of` turns into a row's day."""
        if not self.is_absolute:
            return exp.cast(cell(self.header), "date")
        seconds = exp.UnixSeconds if engine.kind == "bigquery" else exp.TimeToUnix
        return exp.Floor(this=seconds(this=cell(self.header)) / QUARTER_SECONDS)

    def day_of(self, slot: date | float) -> date:
        if isinstance(slot, date):
            return slot
        return datetime.fromtimestamp(int(slot) * QUARTER_SECONDS, ZoneInfo(self.zone)).date()

    def on(self, days: Sequence[date]) -> exp.Expr:
        """As plain ranges of the column, so that an engine can pass over its other partitions."""
        ranges: list[list[datetime]] = []
        for period in (Period(day, "day", self.zone) for day in days):
            if ranges and ranges[-1][1] == period.start:
                ranges[-1][1] = period.end
            else:
                ranges.append([period.start, period.end])
        return exp.or_(*(self.between(start, end) for start, end in ranges))

    def by_day(self, values: Mapping[date, exp.Expr]) -> exp.Expr:
        """The value of each row's day, found by halving. The days are in order, and the row is on one of them."""
        days = list(values)
        if len(days) == 1:
            return values[days[0]]
        half = len(days) // 2
        earlier = self.by_day({day: values[day] for day in days[:half]})
        later = self.by_day({day: values[day] for day in days[half:]})
        is_earlier = self.between(None, Period(days[half], "day", self.zone).start)
        return exp.case().when(is_earlier, earlier, copy=False).else_(later, copy=False)


def threshold(chance: float) -> str:
    """The hashes that sort before it have this chance, rounded up."""
    steps = math.ceil(chance * 16**HASH_DIGITS)
    return CERTAIN if steps >= 16**HASH_DIGITS else f"{steps:0{HASH_DIGITS}x}"


def position(digits: str) -> float:
    """Of a hash or a threshold, between 0 and 1."""
    return 1.0 if digits == CERTAIN else int(digits[:HASH_DIGITS], 16) / 16**HASH_DIGITS


def threshold_of_row(design: Design, headers: Mapping[str, str]) -> exp.Expr:
    chosen = exp.case()
    for stratum, chance in design.raised:
        chosen.when(_is_in(stratum, headers), exp.convert(threshold(chance)), copy=False)
    usual = exp.convert(threshold(design.chance))
    return chosen.else_(usual, copy=False) if design.raised else usual


def _is_in(stratum: Stratum, headers: Mapping[str, str]) -> exp.Expr:
    name, value = stratum
    if value is None:
        return is_given(headers[name])
    return cell(headers[name]).eq(_double(value) if isinstance(value, float) else exp.convert(value))


def joined(headers: Sequence[str]) -> exp.Expr:
    """These cells as one text, in which a missing one is empty."""
    text: exp.Expr = exp.convert("")
    for header in headers:
        part = exp.Coalesce(this=as_text(header), expressions=[exp.convert("")])
        text = exp.DPipe(this=exp.DPipe(this=text, expression=exp.convert("|")), expression=part)
    return text


def hashed(key: exp.Expr, seed: int) -> exp.Expr:
    return exp.MD5(this=exp.DPipe(this=exp.convert(f"{seed}:"), expression=key))
