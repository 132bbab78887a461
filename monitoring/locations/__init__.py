"""The places that administrators allow data to be pulled from: see docs/features/sources.md. No Django here."""

from monitoring.locations.base import Location, Progress, Pulled, State
from monitoring.locations.loading import load_locations

__all__ = ["Location", "Progress", "Pulled", "State", "load_locations"]
