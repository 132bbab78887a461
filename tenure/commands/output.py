"""The files that commands write, and how they end."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tenure.errors import Refused

if TYPE_CHECKING:
    from tenure.results import Result, Verdict


def exit_with(verdict: "Verdict") -> None:
    from tenure.formats import ACCEPTABLE

    click.get_current_context().exit(0 if verdict in ACCEPTABLE else 1)


def vet_destination(destination: Path, inputs: list[Path]) -> None:
    if not destination.parent.is_dir():
        raise Refused(f"Cannot write {destination}: the folder {destination.parent} does not exist.")
    if destination.exists() and any(destination.samefile(path) for path in inputs):
        raise Refused(f"Cannot write {destination}: it is one of the files to be read.")


def write_pdf(
    path: Path,
    title: str,
    results: "list[Result]",
    facts: dict[str, str],
    *notes: list[str],
    verdict: "Verdict | None" = None,
) -> None:
    from tenure.pdf import results_pdf

    # matplotlib would otherwise leave folders of its own in the user's home.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("MPLCONFIGDIR", scratch)
        try:
            document = results_pdf(title, results, facts, *notes, verdict=verdict)
        finally:
            if os.environ["MPLCONFIGDIR"] == scratch:
                del os.environ["MPLCONFIGDIR"]
    try:
        path.write_bytes(document)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error
