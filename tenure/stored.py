"""JSON that Tenure saves and reads back, in a form that later releases can still open."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError, ValidationInfo, model_validator
from pydantic_core import to_json

from tenure.errors import Refused
from tenure.upgrades import FIRST_VERSION, State, Upgrade, upgraded, version_after

# The first version has no such key, so an unchanged shape stays readable by the releases before.
VERSION_KEY = "_version"
_READING = object()


class Stored(BaseModel):
    """Save it with `to_stored` and read it with `from_stored`. Each part inside it has a version of its own."""

    # Every change to the fields since the first release, oldest first. Only ever add to the end.
    upgrades: ClassVar[tuple[Upgrade, ...]] = ()

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any] | str | bytes) -> Self:
        """Refused if a newer release wrote it."""
        try:
            if isinstance(stored, str | bytes):
                return cls.model_validate_json(stored, context=_READING)
            return cls.model_validate(stored, context=_READING)
        except ValidationError as error:
            # pydantic wraps whatever a validator raises.
            for fault in error.errors():
                if isinstance(cause := fault.get("ctx", {}).get("error"), Refused):
                    raise cause from None
            raise

    def to_stored(self, exclude_defaults: bool = False) -> State:
        return _with_versions(self, self.model_dump(mode="json", exclude_defaults=exclude_defaults))

    def to_stored_json(self) -> bytes:
        return to_json(self.to_stored())

    @classmethod
    def upgraded(cls, stored: Mapping[str, Any]) -> State:
        """Its own fields under their present names, and not yet validated."""
        version = stored.get(VERSION_KEY, FIRST_VERSION)
        if type(version) is not int or version < FIRST_VERSION:
            raise Refused(f"{VERSION_KEY} must be a whole number from {FIRST_VERSION}.")
        return upgraded(without_version(stored), version, cls.upgrades)

    @model_validator(mode="before")
    @classmethod
    def _upgrade_if_stored(cls, given: Any, info: ValidationInfo) -> Any:
        return cls.upgraded(given) if info.context is _READING and isinstance(given, Mapping) else given


def without_version(stored: Mapping[str, Any]) -> State:
    return {name: value for name, value in stored.items() if name != VERSION_KEY}


def _with_versions(value: Any, dumped: Any) -> Any:
    match value:
        case Stored():
            version = {VERSION_KEY: version_after(value.upgrades)} if value.upgrades else {}
            return version | {name: _with_versions(getattr(value, name), part) for name, part in dumped.items()}
        case dict():
            return dict(zip(dumped, map(_with_versions, value.values(), dumped.values()), strict=True))
        case list() | tuple():
            return list(map(_with_versions, value, dumped))
    return dumped
