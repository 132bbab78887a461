"""What an engine has counted in all the rows of a day. An extract carries it beside its sample."""

import hashlib
import json
from collections.abc import Mapping
from datetime import date

from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from tenure.errors import Refused
from tenure.results import Part
from tenure.schema import Column, Kind

CENSUS_KEY = b"tenure.census"
# Where a row's seeded hash falls between 0 and 1. The row is in the sample because that is below its chance.
DRAW = Column(name="tenure.draw", kind="number", role="aside")
CHANCE = Column(name="tenure.chance", kind="number", role="aside")


class ColumnCount(Part):
    kind: Kind
    missing: NonNegativeInt
    invalid: NonNegativeInt = 0
    # The lowest and the highest finite number.
    extremes: tuple[float, float] | None = None
    # The range that was asked about, and the numbers on each side of it.
    bounds: tuple[float, float] | None = None
    below: NonNegativeInt = 0
    above: NonNegativeInt = 0
    levels: dict[str, PositiveInt] = {}


class DayCount(Part):
    rows: PositiveInt
    # A digest of how many rows have each outcome, which tells when outcomes have come.
    outcomes: str = Field(max_length=64)
    # Rows that have an id, and how many of those repeat another's.
    ids: NonNegativeInt
    repeated_ids: NonNegativeInt
    # The least chance that any row had of being drawn.
    chance: float = Field(gt=0, le=1)
    # Without those that the engine could not count, such as numbers that it holds as text.
    columns: dict[str, ColumnCount]

    @property
    def digest(self) -> str:
        """Of what depends on the rows alone, and not on the reference or the size of the sample."""
        columns = {name: count.model_dump(exclude={"bounds", "below", "above"}) for name, count in self.columns.items()}
        counts = json.dumps([self.rows, self.outcomes, self.ids, self.repeated_ids, columns], sort_keys=True)
        return hashlib.sha256(counts.encode()).hexdigest()[:16]


Census = Mapping[date, DayCount]
_STORED = TypeAdapter(dict[date, DayCount])


def census_metadata(census: Census) -> dict[bytes, str]:
    """For a Parquet file's footer."""
    return {CENSUS_KEY: _STORED.dump_json(dict(sorted(census.items()))).decode()} if census else {}


def census_in(metadata: Mapping[bytes, bytes] | None, name: str) -> Census:
    try:
        return _STORED.validate_json((metadata or {}).get(CENSUS_KEY, b"{}"))
    except ValidationError:
        raise Refused(f"{name} holds counts that cannot be read. Draw it from the warehouse again.") from None
