"""Reading the administrator's file of locations."""

from pathlib import Path

from monitoring.locations.base import Location
from monitoring.locations.folder import Folder
from monitoring.locations.s3 import S3Prefix
from monitoring.locations.sql import Query
from monitoring.locations.warehouse import Warehouse
from tenure.errors import Refused
from tenure.settings_file import read_sections

KINDS: dict[str, type[Location]] = {"folder": Folder, "s3": S3Prefix, "sql": Query, "warehouse": Warehouse}


def load_locations(path: Path | str) -> dict[str, Location]:
    """Each location by its name, and none if there is no file."""
    locations = {}
    for name, settings in read_sections(path, Location.noun).items():
        if (kind := KINDS.get(str(settings.get("kind")))) is None:
            raise Refused(f"{Path(path).name}, [{name}]: kind must be one of {', '.join(KINDS)}.")
        locations[name] = kind.from_section(path, name, settings)
    return locations
