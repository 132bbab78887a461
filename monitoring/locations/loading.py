"""Reading the administrator's file of locations."""

import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from monitoring.locations.base import Location
from monitoring.locations.folder import Folder
from monitoring.locations.s3 import S3Prefix
from monitoring.locations.sql import Query
from tenure.errors import Refused

KINDS: dict[str, type[Location]] = {"folder": Folder, "s3": S3Prefix, "sql": Query}


def load_locations(path: Path | str) -> dict[str, Location]:
    """Each location by its name, and none if there is no file. A refusal never quotes a setting's value."""
    path = Path(path)
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise Refused(f"{path.name} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise Refused(f"{path.name} must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{path.name} is not valid TOML: {error}.") from None
    return {name: _location(f"{path.name}, [{name}]", name, settings) for name, settings in sections.items()}


def _location(where: str, name: str, settings: object) -> Location:
    if not isinstance(settings, dict):
        raise Refused(f"{where}: each source is a section, with its name in square brackets and its settings below.")
    if (kind := KINDS.get(str(settings.get("kind")))) is None:
        raise Refused(f"{where}: kind must be one of {', '.join(KINDS)}.")
    try:
        return kind.model_validate(settings | {"name": name})
    except ValidationError as error:
        faults = {fault["loc"][0]: _plainly(fault) for fault in reversed(error.errors())}
        raise Refused(f"{where}: {' '.join(reversed(faults.values()))}") from None


def _plainly(fault: ErrorDetails) -> str:
    setting, *within = fault["loc"]
    if within and setting != "models":
        return f'{setting} must be text, or {{ env = "NAME" }} to take it from the environment.'
    if fault["type"] == "missing":
        return f"{setting} is missing."
    if fault["type"] == "extra_forbidden":
        return f"{setting} is not a setting of this kind of source."
    if setting == "models":
        return 'models must list the keys of the models that may use this source, as in ["flight-delay"].'
    return f"{setting}: {fault['msg'].removeprefix('Value error, ')}."
