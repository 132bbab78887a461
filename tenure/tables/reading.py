"""Typing a file's cells by a schema."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from tenure.errors import Refused
from tenure.formats import quoted, quoted_list
from tenure.schema import Column, DecimalMark, Schema
from tenure.tables.bands import read_bands
from tenure.tables.census import DRAW
from tenure.tables.durations import SECONDS_IN, Spans, read_spans
from tenure.tables.formats import Source, open_source
from tenure.tables.levels import Levels, plain_label, read_levels
from tenure.tables.numbers import Notation, Spellings, read_numbers, shown_mark
from tenure.tables.outcomes import NOT_YET_KNOWN, read_outcomes, same_class
from tenure.tables.raw import BadCell, Raw, Wanted
from tenure.tables.stores import Decoded, Shelf, Sliced, Values, all_missing
from tenure.tables.table import Table
from tenure.tables.times import check_plausible, read_times

EXACTING_ROLES = ("time", "target", "prediction", "duration", "class_probability", "weight")
MOST_LIMITS = 1_000


def read_table(
    source: Source, schema: Schema, name: str | None = None, strict: bool = False, required: Iterable[str] = ()
) -> Table:
    """Read rows as the schema says, or raise Refused.

    Parameters
    ----------
    source : DataFrame or path
        The rows.
    schema : Schema
        From `propose_schema`, which has an example.
    name : str, optional
        The file's name as its user knows it.
    strict : bool, default=False
        Refuse an unreadable input, as a reference needs, and do not keep it as invalid.
    required : iterable of str, default=()
        The columns that must be there.

    Returns
    -------
    Table
    """
    numbers = [column.name for column in schema.columns if _needs_no_text(column, schema)]
    raw = open_source(source, name, Wanted([column.name for column in schema.columns], numbers))
    reader = Reader(raw, schema, strict)
    reader.require(required)
    return typed_table(reader)


def typed_table(reader: "Reader") -> Table:
    raw = reader.raw
    schema = reader.schema
    if DRAW.name in raw.headers and DRAW not in schema.columns:
        raise Refused(f"{raw.name} is an uneven sample from a warehouse, which can be used only as a batch to check.")
    # An event means nothing without the time over which it was looked for.
    if (duration := schema.named("duration")) and schema.named("target") in reader.headers:
        reader.require([duration])
    store = Decoded(raw.rows, reader.headers.keys(), reader.decode, Shelf())
    # Columns that came as numbers are as quick to fetch again as to keep.
    numeric = {name for name, header in reader.headers.items() if header in raw.numeric}
    for column in reader.columns:
        keep = raw.parsed and column.name not in numeric
        if keep or reader.may_refuse(column):
            store.decode(column, keep=keep or column.kind == "number")
    if raw.parsed and not numeric:
        store.forget_source()
    sliced = Sliced(store, numeric, reader.decode_stretch) if raw.stretch and numeric else store
    used = set(reader.headers.values())
    return Table(schema, sliced, [header for header in raw.headers if header not in used], reader.reporting_limits)


def _needs_no_text(column: Column, schema: Schema) -> bool:
    """Whether plain numbers mean just themselves in this column, and no refusal would quote one."""
    if column.role == "prediction" and (schema.band_order or schema.predicts_labels):
        return False
    return column.kind == "number" and column.role != "weight"


@dataclass(frozen=True)
class Reader:
    raw: Raw
    schema: Schema
    strict: bool = False
    # Filled in as columns are decoded: see `Table.reporting_limits`.
    reporting_limits: dict[str, list[float]] = field(default_factory=dict)

    @cached_property
    def headers(self) -> dict[str, str]:
        """The file's header for each of the schema's columns that it has."""
        return self.raw.matching(column.name for column in self.schema.columns)

    @property
    def columns(self) -> list[Column]:
        return [column for column in self.schema.columns if column.name in self.headers]

    @property
    def written_numbers(self) -> list[pa.Array]:
        """The first rows of the number columns that a locale may have written."""
        headers = [self.headers[column.name] for column in self.columns if column.kind == "number"]
        return [self.raw.opening[header] for header in headers if header in self.raw.opening]

    @cached_property
    def shown_mark(self) -> DecimalMark | None:
        return shown_mark(self.written_numbers)

    def notation(self, column: Column) -> Notation:
        notation = Notation(self.schema.decimal, allows_affixes=not self.schema.literal_cells)
        header = self.headers[column.name]
        if header in self.raw.numeric or header not in self.raw.opening:
            return notation
        mark = self.shown_mark or self.schema.decimal
        # A comma-separated file is unlikely to come from where the reference's decimal comma did.
        if mark is None or (self.shown_mark is None and self.raw.delimiter == ","):
            return replace(notation, mark=mark, trusts_point=self.raw.delimiter != ";")
        return replace(notation, mark=mark, trusts_point=mark == ".")

    def require(self, names: Iterable[str]) -> None:
        found = f"Its columns are {quoted_list(self.raw.headers)}."
        if not self.headers:
            wanted = quoted_list([column.name for column in self.schema.columns])
            raise Refused(f"{self.raw.name} has none of this model's columns, which are {wanted}. {found}")
        if absent := [name for name in names if name not in self.headers]:
            raise Refused(f"{self.raw.name} has no column named {quoted_list(absent)}. {found}")

    def cells(self, column: Column) -> pa.ChunkedArray:
        return self.raw.cells(self.headers[column.name])

    def may_refuse(self, column: Column) -> bool:
        if column.role == "ignore":
            return False
        if column.role == "weight":
            return True
        if column.role == "prediction" and (self.schema.band_order or self.schema.predicts_labels):
            return True
        if column.kind == "number":
            return self.headers[column.name] not in self.raw.numeric
        return column.kind == "time" or column.role in EXACTING_ROLES

    def decode(self, column: Column) -> Values:
        cells = self.cells(column)
        try:
            if column.kind == "number":
                return self._numbers(column, cells)
            return self._times(column, cells) if column.kind == "time" else self._levels(column, cells)
        except BadCell as fault:
            if column.role == "ignore":
                return all_missing(column, self.raw.rows)
            raise self.raw.refusal(self.headers[column.name], fault) from None
        except pa.ArrowCapacityError:
            raise Refused(
                f"{self.raw.name}, column {column.name}: it holds over 2 GB of text. Split the file."
            ) from None

    def decode_stretch(self, column: Column, start: int, stop: int) -> Values:
        """Of a column that came as plain numbers, which are never refused."""
        assert self.raw.stretch
        return self._numbers(column, self.raw.stretch(self.headers[column.name], start, stop))

    def _is_exacting(self, column: Column) -> bool:
        return column.role in EXACTING_ROLES or (self.strict and column.role != "ignore")

    def _numbers(self, column: Column, cells: pa.ChunkedArray) -> np.ndarray:
        if column.role == "prediction" and self.schema.band_order:
            return read_bands(read_levels(cells), self.schema.band_order)
        if column.role == "prediction" and self.schema.predicts_labels:
            return self._decisions(read_outcomes(read_levels(cells), self.schema))
        if column.role == "duration" and (spans := self.spans(column)):
            return self._in_unit(spans)
        notation = self.notation(column)
        values, unreadable, at_limit = read_numbers(cells, notation)
        if len(at_limit):
            self.reporting_limits[column.name] = np.unique(values[at_limit])[:MOST_LIMITS].tolist()
        if len(unreadable) and self._is_exacting(column):
            if column.role == "prediction" and self.classes_predicted(column):
                return self._decisions(read_outcomes(read_levels(cells), self.schema))
            fix = "Correct it or leave it empty."
            if notation.allows_affixes and Spellings(pa.array([str(cells[unreadable[0]])])).currencies.distinct:
                fix = "Give every amount in one currency."
            if column.role not in EXACTING_ROLES:
                fix += " If the column holds labels, mark it as a category."
            raise BadCell(unreadable[0], f"{quoted(cells[unreadable[0]].as_py())} is not a number. {fix}")
        if column.role == "weight" and (unusable := (values < 0) | np.isinf(values)).any():
            row = int(np.argmax(unusable))
            raise BadCell(row, f"{quoted(cells[row].as_py())} cannot be a sampling weight, which is 0 or more.")
        return values

    def classes_predicted(self, column: Column) -> dict[str, str]:
        """The class of each value, if a binary model's predictions are nothing but the outcome's own classes."""
        levels, classes = read_levels(self.cells(column)), self.schema.classes
        if self.schema.positive is None or levels.distinct > 4 * len(classes) + len(NOT_YET_KNOWN):
            return {}
        known = [label for label in levels.labels if label.casefold() not in NOT_YET_KNOWN]
        named = {label: found for label in known if (found := same_class(label, classes))}
        return named if len(named) == len(known) else {}

    def _decisions(self, predicted: Levels) -> np.ndarray:
        """A binary model that gives only its predicted class is read as predicting 1 or 0."""
        positive = plain_label(self.schema.positive)
        return predicted.spread(np.array([label == positive for label in predicted.labels], float), np.nan)

    def spans(self, column: Column) -> Spans | None:
        """None if the follow-up times are plain numbers."""
        cells = self.cells(column)
        if self.headers[column.name] in self.raw.spans:
            return Spans(read_numbers(cells, Notation()).values)
        return read_spans(cells)

    def _in_unit(self, spans: Spans) -> np.ndarray:
        if self.schema.duration_unit is None:
            raise BadCell(
                np.argmax(~np.isnan(spans.seconds)),
                f"this is a length of time, but the horizon of {self.schema.horizon:.10g} has no unit. State the unit "
                "of the horizon, or write the follow-up times as plain numbers in that unit.",
            )
        return spans.seconds / SECONDS_IN[self.schema.duration_unit]

    def _times(self, column: Column, cells: pa.ChunkedArray) -> np.ndarray:
        times = read_times(cells, self.schema.zone, self.schema.day_first)
        if len(times.unreadable) and self._is_exacting(column):
            row = times.unreadable[0]
            raise BadCell(
                row, f"{quoted(cells[row].as_py())} is not a time. Write it as 2026-03-02 or 2026-03-02 14:30."
            )
        if column.role != "time":
            return times.values
        if times.doubt:
            raise times.doubt
        if (empty := np.isnat(times.values)).any():
            raise BadCell(np.argmax(empty), "the time is missing. Every row needs one, to be placed in a period.")
        # A feed that has changed its order would have its dates up to the 12th misread without a sign.
        if {times.day_first, self.schema.day_first} == {True, False}:
            first, usual = ("day", "month") if times.day_first else ("month", "day")
            raise BadCell(
                times.settling_row,
                f"{quoted(cells[times.settling_row].as_py())} has the {first} first, but this model's dates have the "
                f"{usual} first. Write the dates in that order, or as year-month-day.",
            )
        check_plausible(times.values, self.schema.zone)
        return times.values

    def _levels(self, column: Column, cells: pa.ChunkedArray) -> Levels:
        levels = read_levels(cells, self.schema.literal_cells)
        if column.role in ("target", "prediction"):
            levels = read_outcomes(levels, self.schema)
        return levels.sorted() if column.kind == "category" else levels
