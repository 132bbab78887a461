"""A TOML file in which an administrator lists named places, and the models that may use each."""

import os
import tomllib
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from tenure.errors import Refused


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)


class FromEnvironment(Settings):
    env: str


Secret = SecretStr | FromEnvironment


class Listed(Settings):
    """Anyone who may see a model may read a refusal, so it never holds an address, a path or a credential."""

    # What messages call it, such as "source".
    noun: ClassVar[str]

    name: str
    description: str = ""
    # The keys of the models that may use it.
    models: list[str] = Field(min_length=1)

    @classmethod
    def from_section(cls, path: Path | str, name: str, settings: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(settings | {"name": name})
        except ValidationError as error:
            faults = {fault["loc"][0]: cls._plainly(fault) for fault in reversed(error.errors())}
            raise Refused(f"{Path(path).name}, [{name}]: {' '.join(reversed(faults.values()))}") from None

    def refusal(self, cause: str) -> Refused:
        return Refused(f"The {self.noun} {self.name} {cause}")

    def reveal(self, secret: Secret) -> str:
        if isinstance(secret, SecretStr):
            value, fault = secret.get_secret_value(), "has an empty credential"
        else:
            value, fault = os.environ.get(secret.env, ""), "needs an environment variable that is not set on the worker"
        if not value:
            raise self.refusal(f"{fault}. Tell an administrator.")
        return value

    @classmethod
    def _plainly(cls, fault: ErrorDetails) -> str:
        setting = str(fault["loc"][0])
        if setting not in cls.model_fields:
            return f"{setting} is not a setting of this kind of {cls.noun}."
        if len(fault["loc"]) > 1 and cls.model_fields[setting].annotation in (Secret, Secret | None):
            return f'{setting} must be text, or {{ env = "NAME" }} to take it from the environment.'
        if fault["type"] == "missing":
            return f"{setting} is missing."
        if setting == "models":
            return f'models must list the keys of the models that may use this {cls.noun}, as in ["flight-delay"].'
        return f"{setting}: {fault['msg'].removeprefix('Value error, ')}."


def read_sections(path: Path | str, noun: str) -> dict[str, dict[str, Any]]:
    """Each section by its name, and none if there is no file. A refusal never quotes a setting's value."""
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
    for name, settings in sections.items():
        if not isinstance(settings, dict):
            shape = "a section, with its name in square brackets and its settings below"
            raise Refused(f"{path.name}, [{name}]: each {noun} is {shape}.")
    return sections
