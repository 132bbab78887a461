"""Settings, exactly as they were given. django-environ's own reader takes `$abc` for the name of another variable."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tenure.errors import Refused

Number = TypeVar("Number", bound=float)


def text(name: str, default: str = "") -> str:
    """From the file that NAME_FILE names, without the line break that ends it, or else from NAME."""
    path = os.environ.get(f"{name}_FILE")
    if not path:
        return os.environ.get(name, default)
    try:
        content = Path(path).read_bytes().decode()
    except OSError as error:
        raise Refused(f"Cannot read {path}, which {name}_FILE names: {error.strerror}.") from None
    except UnicodeError:
        raise Refused(f"{path}, which {name}_FILE names, must be text in UTF-8.") from None
    return content.removesuffix("\r\n" if content.endswith("\r\n") else "\n")


def required(name: str) -> str:
    if value := text(name):
        return value
    raise Refused(f"A setting is missing: {name}.")


def number(name: str, kind: Callable[[str], Number], default: Number) -> Number:
    given = text(name)
    try:
        return kind(given) if given else default
    except ValueError:
        raise Refused(f"{name} must be a number, such as {default:g}.") from None
