"""The places that administrators allow data to be pulled from: see docs/features/sources.md. No Django here."""

from monitoring.locations.base import Bookmark, Location, Pulled, State
from monitoring.locations.loading import load_locations

__all__ = ["Bookmark", "Location", "Pulled", "State", "load_locations"]
