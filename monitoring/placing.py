"""Where a batch whose rows have no times stands among the others."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from .models import Dataset


class Place(NamedTuple):
    starts_at: datetime
    # The days until an outcome is known count from here.
    ends_at: datetime
    label: str
    # Whether its sender named the period, so that batches with the same span hold cases of the same period.
    is_stated: bool


def places(batches: Sequence[Dataset]) -> dict[int, Place]:
    """By id, for one version's batches that are not withdrawn. It reads no rows."""
    return {each.pk: Place(each.created_at, each.created_at, each.covers or each.name, False) for each in batches}
