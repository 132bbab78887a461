"""The places that administrators allow data to be pulled from. docs/sources.md describes them. No Django here."""

from monitoring.locations.base import Location, Pulled, State
from monitoring.locations.loading import load_locations

__all__ = ["Location", "Pulled", "State", "load_locations"]
