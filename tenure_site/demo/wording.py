"""What the demo's people wrote. It is kept in TOML files, and marked as an example wherever it shows."""

import tomllib
from pathlib import Path
from typing import Any


def texts(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def example(text: str) -> str:
    return f"Example: {text}"


def examples(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: example(value) if name in names else value for name, value in values.items()}
