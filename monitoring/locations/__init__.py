"""The places that administrators allow data to be pulled from: see docs/features/sources.md. No Django here."""

from monitoring.locations.base import Bookmark, Copied, Location, Pulled, State
from monitoring.locations.loading import load_locations
from monitoring.locations.warehouse import Warehouse

__all__ = ["Bookmark", "Copied", "Location", "Pulled", "State", "Warehouse", "load_locations"]
