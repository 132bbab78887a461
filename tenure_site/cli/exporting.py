"""Commands that write records to a spreadsheet."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tenure.errors import Refused
from tenure.formats import counted, one_line

from .startup import open_installation
from .versions import model_option, version_named

if TYPE_CHECKING:
    from tenure_core.exports import Export

out_option = click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="FILE.csv or FILE.xlsx."
)


@click.group()
def export() -> None:
    """Write records to a CSV file or workbook."""


@export.command("models")
@out_option
@click.option("--as-of", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="As at the end of that day.")
def export_inventory(out: Path, as_of: datetime | None) -> None:
    """Export the inventory, without void registrations."""
    open_installation()
    from registry.exports import export_models
    from registry.history.as_of import PastInventory
    from registry.inventory.queries import with_status
    from registry.models import PredictiveModel
    from tenure_core import clock
    from tenure_core.models import SYSTEM

    if as_of and as_of.date() > clock.today():
        raise click.BadParameter("That day is still to come.", param_hint="--as-of")
    models = with_status(PredictiveModel.objects.filter(voided_at=None))
    _write(PastInventory(SYSTEM, as_of.date()).export() if as_of else export_models(SYSTEM, models), out, "model")


@export.command("findings")
@out_option
def export_all_findings(out: Path) -> None:
    """Export findings, open and closed, except those of void registrations."""
    open_installation()
    from registry.exports import export_findings
    from registry.models import Finding

    _write(export_findings(Finding.objects.filter(version__model__voided_at=None)), out, "finding")


@export.command("fmea")
@model_option
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="FILE.csv, .xlsx or .pdf.")
@click.option("--revision", type=click.IntRange(1, 10**9), help="The newest, when absent.")
def export_fmea(name: str, out: Path, revision: int | None) -> None:
    """Export a version's worksheet with its control plan."""
    open_installation()
    from fmea.exporting.files import file_of
    from fmea.models import Worksheet

    version = version_named(name)
    revisions = Worksheet.objects.filter(version=version)
    if (worksheet := (revisions.filter(number=revision) if revision else revisions).first()) is None:
        raise Refused(f"{one_line(str(version))} has no {'such revision' if revision else 'FMEA'}.")
    _save(lambda kind: file_of(worksheet, kind), out, counted(worksheet.rows().count(), "row"))


def _write(records: "Export", out: Path, noun: str) -> None:
    _save(records.as_bytes, out, counted(len(records.rows), noun))


def _save(content_as: Callable[[str], bytes], out: Path, what: str) -> None:
    from tenure_core.accounts.trail import record
    from tenure_core.models import SYSTEM

    content = content_as(out.suffix.lower().removeprefix("."))
    try:
        out.write_bytes(content)
    except OSError as error:
        raise Refused(f"Cannot write {out}: {error.strerror}.") from None
    record(SYSTEM, "export", out.name)
    click.echo(f"Wrote {what} to {out}.")


COMMANDS = [export]
