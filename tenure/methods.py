"""What checks and diagnostics have in common."""

import logging
import traceback
import warnings
from abc import ABC
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Any, ClassVar, TypeVar

from pydantic import ConfigDict

from tenure.errors import Refused
from tenure.plugins import require_attributes
from tenure.results import Result, Signal
from tenure.stored import Stored, without_version
from tenure.upgrades import State

logger = logging.getLogger(__name__)
R = TypeVar("R", bound=Result)
# What a form can ask for, in JSON Schema's words, and the names that it has fields of its own for.
PARAMETER_TYPES = {"boolean", "integer", "number", "string", "array", "null"}
FORM_FIELDS = {"enabled", "period", "reason", "revision"}


class Method(Stored, ABC):
    """A subclass's fields are its parameters. Forms and the API are built from their types, titles and bounds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    key: ClassVar[str]
    title: ClassVar[str]
    purpose: ClassVar[str]
    # Raise it whenever the same input could give another result.
    method_version: ClassVar[int] = 1

    @property
    def name(self) -> str:
        """The title, made particular where one model may have several of the kind."""
        return self.title

    @property
    def can_fail(self) -> bool:
        """False where, with these parameters, the worst that it can find is a warn."""
        return True

    @classmethod
    def labelled(cls, parameters: Mapping[str, Any]) -> list[tuple[str, str]]:
        """The parameters that are set, as people read them. Stored ones go through `upgraded` first."""
        titles = {name: field.title for name, field in cls.model_fields.items()}
        written = {name: _written(parameters.get(name)) for name in [*titles, *parameters]}
        return [(titles.get(name) or name, text) for name, text in written.items() if text]

    def guarded(self, run: Callable[[], R], shape: type[R], rows: int, period: date | None = None) -> R:
        """Run it and complete its result. A crash becomes an `error`, so that it stops nothing else."""
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            result = self._attempt(run, shape)
        signals = result.signals
        if result.verdict != "pass" and not signals:
            signals = [Signal(check=self.key, key=result.verdict, verdict=result.verdict, message=result.summary)]
        return result.model_copy(
            update={
                "check": self.key,
                "title": self.name,
                "period": period,
                "rows_read": rows,
                "periods_used": max(result.periods_used, result.pooled.periods if result.pooled else 1),
                "signals": [signal.model_copy(update={"period": period}) for signal in signals],
                "warnings": sorted({*result.warnings, *(str(warning.message) for warning in raised)}),
            }
        )

    def _attempt(self, run: Callable[[], R], shape: type[R]) -> R:
        try:
            return run()
        except Refused as refusal:
            return shape(verdict="error", summary=str(refusal))
        except Exception as error:
            # An exception's own text may quote a cell, so only its type and place are passed on.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s crashed with %s at\n%s", self.key, type(error).__name__, place)
            return shape(verdict="error", summary=f"{self.name} stopped with {type(error).__name__}. See the log.")


class Discontinued(Method):
    """Stands in for a kind of check or diagnostic that is no longer installed, so that its records still show."""

    model_config = ConfigDict(extra="allow")

    key: ClassVar[str] = "discontinued"
    title: ClassVar[str] = "Discontinued"
    purpose: ClassVar[str] = (
        "Tenure no longer has this method, so it cannot run: a release dropped it, or its plugin is not in use. "
        "Its results stay."
    )

    @property
    def can_fail(self) -> bool:
        return False

    @classmethod
    def upgraded(cls, stored: Mapping[str, Any]) -> State:
        return without_version(stored)


def vet_method(kind: type[Method], reserved: Collection[str]) -> None:
    """Refuse a plugin's class if its form could not be drawn, or if its key means something else."""
    require_attributes(kind, "purpose")
    if kind.key in reserved:
        raise Refused(f"The key {kind.key} is reserved.")
    described = kind.model_json_schema(by_alias=False)["properties"]
    for name, field in kind.model_fields.items():
        if name in FORM_FIELDS:
            raise Refused(f"No parameter may be called {name}.")
        if field.is_required() or not field.title or field.alias:
            raise Refused(f"Its parameter {name} needs a default and a title, and may have no alias.")
        if any(shape.get("type") not in PARAMETER_TYPES for shape in described[name].get("anyOf", [described[name]])):
            raise Refused(f"No form can ask for its parameter {name}.")
    # A validator of its own may refuse the defaults.
    kind()


def _written(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "Yes" if value else "No"
        case float():
            return f"{value:.10g}"
        case list() | tuple():
            return "; ".join(map(_written, value))
        case dict():
            return "; ".join(f"{name}: {_written(each)}" for name, each in value.items())
    return str(value)
