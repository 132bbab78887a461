"""What checklists and frameworks share: each is a TOML file, Tenure's own or one that an administrator uploads.

Uploaded and not read from a folder, it is in the ledger and the backups, and the same for every worker.
"""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
from django.core.exceptions import ValidationError
from django.core.files import File

MOST_MB = 1
Name = Annotated[str, pydantic.Field(min_length=1, max_length=200)]
ID_PATTERN = r"^[a-z0-9][a-z0-9-]*$"


class Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


S = TypeVar("S", bound=Strict)


def read_shipped(shape: type[S], file: Path) -> S:
    return shape(**tomllib.loads(file.read_text("utf-8")))


def read_upload(file: File) -> dict[str, Any]:
    if file.size > MOST_MB * 1024**2:
        raise ValidationError({"file": f"The file may be at most {MOST_MB} MB."})
    try:
        return tomllib.loads(file.read().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValidationError({"file": "Save the file as UTF-8 text."}) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValidationError({"file": f"This is not TOML: {error}."}) from None


def checked(shape: type[S], content: Mapping[str, Any]) -> S:
    """Each fault is named by its place, counting from 1."""
    try:
        return shape.model_validate(content)
    except pydantic.ValidationError as error:
        raise ValidationError([_fault(each["loc"], each["msg"]) for each in error.errors()]) from None


def _fault(steps: Iterable[str | int], message: str) -> str:
    place = "".join(f" {step + 1}" if isinstance(step, int) else f", {step}" for step in steps).removeprefix(", ")
    cause = message.removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause


def refuse_repeats(noun: str, names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The {noun} “{repeated[0]}” appears twice.")
