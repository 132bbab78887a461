"""`tenure check`: compare two files."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tenure.commands.options import FILE, TABLE, output_options, role_facts, role_options
from tenure.commands.output import exit_with, vet_destination, write_pdf

if TYPE_CHECKING:
    from tenure.periods import Unit


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.now(UTC) if text == "now" else datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2026-03-02T14:30, or as now.") from None


@click.command()
@click.argument("reference", type=TABLE)
@click.argument("current", type=TABLE)
@role_options
@click.option(
    "--period", type=click.Choice(["day", "week", "month", "quarter"]), help="Judge each period apart. Needs --time."
)
@click.option("--trusted", type=TABLE, help="Verified values for some cases, matched by --id.")
@click.option("--received", metavar="TIME", callback=_moment, help="When CURRENT arrived, or now. Judges timeliness.")
@click.option("--checks", "checks_file", type=FILE, help="A TOML file of the checks to run and their limits.")
@output_options
def check(
    reference: Path,
    current: Path,
    period: "Unit | None",
    trusted: Path | None,
    received: datetime | None,
    checks_file: Path | None,
    as_json: bool,
    pdf: Path | None,
    **roles: Any,
) -> None:
    """Check the rows of CURRENT against those of REFERENCE.

    Exits with 0 for pass, inconclusive or warn, 1 for fail, insufficient or error, and 2 for refused input.
    """
    if period and not roles["time"]:
        raise click.UsageError("--period needs --time, the column that says when each case happened.")
    if pdf:
        vet_destination(pdf, inputs=[path for path in (reference, current, trusted, checks_file) if path])

    from tenure import Baseline
    from tenure.commands.checks_file import read_checks
    from tenure.commands.terminal import print_results

    plan = read_checks(checks_file) if checks_file else None
    baseline = Baseline.fit(reference, **roles)
    if plan:
        plan.require_suited(baseline.schema)
    checks, with_defaults = (plan.named, plan.with_defaults) if plan else ([], True)
    report = baseline.check(current, period, checks, trusted, received, with_defaults)
    if pdf:
        how = {
            "Period": period and period.capitalize(),
            "Trusted sample": trusted and trusted.name,
            "Received": received and received.isoformat(" ", "minutes"),
            "Checks and limits": checks_file.name if checks_file else "Tenure's defaults",
        }
        facts = {"Reference": reference.name, "Checked": f"{current.name}, {report.rows:,} rows"} | role_facts(roles)
        facts |= {name: value for name, value in how.items() if value}
        write_pdf(pdf, f"Check of {current.name}", report.results, facts, report.notes, verdict=report.verdict)
    if as_json:
        click.echo(json.dumps(report.to_dict(), indent=2, allow_nan=False))
    else:
        print_results(report.verdict, report.rows, report.results, report.notes)
    exit_with(report.verdict)
