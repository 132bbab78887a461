"""Commands that read records from a spreadsheet."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tenure.formats import one_line

from .startup import create_or_upgrade_installation
from .versions import model_option, version_named

if TYPE_CHECKING:
    from tenure_core.importing.importer import Importer, P

SHEET_OPTIONS = (
    click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    click.option("--map", multiple=True, metavar="FIELD=HEADER", help="Which column fills a field."),
    click.option("--value", multiple=True, metavar="FIELD:TEXT=MEANING", help="What a cell’s text stands for."),
    click.option("--leave-out", multiple=True, metavar="HEADER", help="A column to ignore."),
    click.option("--first", type=click.Choice(["day", "month"]), help="In dates, if none shows the order."),
    click.option("--dry-run", is_flag=True, help="Show what would happen, and save nothing."),
)


def sheet_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(SHEET_OPTIONS):
        command = option(command)
    return command


@click.group("import")
def import_() -> None:
    """Read records from a CSV file or workbook."""


@import_.command("models")
@sheet_options
@click.option("--leave-out-extra", is_flag=True, help="Make no custom fields of the columns that fill no field.")
@click.option("--owner", default="", metavar="USERNAME", help="For rows with no owner or an unknown one.")
@click.option("--team", default="", metavar="NAME", help="For rows with no team or an unknown one.")
@click.option("--add-teams", is_flag=True, help="Add the teams that Tenure does not have.")
@click.option(
    "--same-name",
    type=click.Choice(["add", "update"]),
    help="For a row without a key that is named like a registered model.",
)
def import_inventory(file: Path, dry_run: bool, **options: Any) -> None:
    """Import an inventory, all of it or none. Repeating it changes nothing."""
    create_or_upgrade_installation()
    from registry.importing.services import inventory_importer
    from tenure_core.models import SYSTEM
    from tenure_core.services import is_set_up

    importer = inventory_importer(SYSTEM)
    plan = _preview(importer, file, dry_run, options)
    if dry_run:
        return
    importer.carry_out(plan)
    click.echo(plan.summary)
    if not is_set_up():
        click.echo("Run `tenure serve` and follow its link. The account that it creates will own these models.")


@import_.command("fmea")
@sheet_options
@model_option
@click.option("--leave-out-ratings", is_flag=True, help="For a file with other scales. The rows come unrated.")
@click.option("--five-by-five", is_flag=True, help="Rate by the 5 × 5 matrix, as a hazard log.")
@click.option("--ratings-as-written", is_flag=True, help="Vouch for ratings that look like another scale.")
def import_fmea(file: Path, name: str, dry_run: bool, **options: Any) -> None:
    """Import an FMEA or hazard log into a version's draft, all of it or none. Repeating it changes nothing."""
    create_or_upgrade_installation()
    from fmea.importing.services import worksheet_importer
    from tenure_core.models import SYSTEM

    version = version_named(name)
    importer = worksheet_importer(SYSTEM, version)
    plan = _preview(importer, file, dry_run, options)
    if not dry_run:
        worksheet = importer.carry_out(plan)
        click.echo(f"{worksheet} of {one_line(str(version))}: {plan.summary}")


def _preview(importer: "Importer[P]", file: Path, dry_run: bool, options: dict[str, Any]) -> "P":
    """Shows it, and refuses one that has a problem."""
    from tenure_core.uploads import Upload

    preview = importer.plan_typed(Upload(file, file.name), **options)
    lines = [
        f"{name} is read from the column “{header}”."
        for name, header in preview.columns.fields.items()
        if header != name
    ]
    lines += [
        f"{each.topic} “{each.text}” is read as {each.answer}."
        for each in preview.questions
        if each.answer not in ("", each.text)
    ]
    for row in (each for each in preview.outcomes if not each.problems):
        if dry_run or row.notes or row.action == "change":
            said = [f"{row.place.capitalize()}, {row.action}: {row.label}", *row.details, *row.notes]
            lines.append(" | ".join(said))
    for line in (*lines, *preview.notes):
        click.echo(one_line(line))
    preview.refuse_if_faulty()
    if dry_run:
        click.echo(f"Nothing is saved. Without --dry-run: {preview.summary}")
    return preview


COMMANDS = [import_]
