"""`tenure check`: compare two files."""

import json
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tenure.errors import Refused

if TYPE_CHECKING:
    from tenure.periods import Unit
    from tenure.results import Result

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.now(UTC) if text == "now" else datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2026-03-02T14:30, or as now.") from None


@click.command()
@click.argument("reference", type=FILE)
@click.argument("current", type=FILE)
@click.option("--target", metavar="COLUMN", help="The outcome.")
@click.option("--prediction", metavar="COLUMN", help="The model's output.")
@click.option("--positive", metavar="LABEL", help="The outcome whose probability the prediction is.")
@click.option("--time", metavar="COLUMN", help="When each case happened.")
@click.option("--id", metavar="COLUMN", help="What identifies a case.")
@click.option("--group", metavar="COLUMN", multiple=True, help="Subgroups to judge apart. Repeatable.")
@click.option("--categorical", metavar="COLUMN", multiple=True, help="Read it as a category. Repeatable.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave it out. Repeatable.")
@click.option("--subject", metavar="COLUMN", help="Whose row it is, where one person has several.")
@click.option("--duration", metavar="COLUMN", help="A survival model's follow-up time. Needs --horizon.")
@click.option("--horizon", type=float, metavar="TIME", help="The time by which a survival model predicts the event.")
@click.option("--class-probability", metavar="COLUMN", multiple=True, help="One for each class. Repeatable.")
@click.option("--aside", metavar="COLUMN", multiple=True, help="Keep it for diagnostics, but as no input. Repeatable.")
@click.option("--band-order", metavar="NAME", multiple=True, help="Named bands, lowest risk first. Repeatable.")
@click.option("--zone", default="UTC", show_default=True, metavar="NAME", help="The zone of times that give none.")
@click.option("--day-first/--month-first", default=None, help="How to read 01/09/2018 where no row settles it.")
@click.option("--period", type=click.Choice(["day", "week", "month"]), help="Judge each period apart. Needs --time.")
@click.option("--trusted", type=FILE, help="Verified values for some cases, matched by --id.")
@click.option("--received", metavar="TIME", callback=_moment, help="When CURRENT arrived, or now. Judges timeliness.")
@click.option("--checks", "checks_file", type=FILE, help="A TOML file of the checks to run and their limits.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
@click.option("--pdf", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write a report here.")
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

    Exits with 0 for pass or warn, 1 for fail, insufficient or error, and 2 for refused input.
    """
    if period and not roles["time"]:
        raise click.UsageError("--period needs --time, the column that says when each case happened.")
    if pdf:
        _vet_destination(pdf, inputs=[path for path in (reference, current, trusted, checks_file) if path])

    from tenure import Baseline
    from tenure.commands.checks_file import read_checks
    from tenure.commands.terminal import print_results

    plan = read_checks(checks_file) if checks_file else None
    baseline = Baseline.fit(reference, **roles)
    checks = plan.checks_for(baseline.reference, current) if plan else None
    report = baseline.check(current, period=period, checks=checks, trusted=trusted, received=received)

    if pdf:
        facts = {"Reference": reference.name, "Checked": f"{current.name}, {report.rows:,} rows"}
        facts |= _settings(roles, period, trusted, checks_file) | _further_facts(roles, received)
        _write_pdf(pdf, f"Check of {current.name}", report.results, facts, report.notes)
    if as_json:
        click.echo(json.dumps(report.to_dict(), indent=2, allow_nan=False))
    else:
        print_results(report.verdict, report.rows, report.results, report.notes)
    click.get_current_context().exit(0 if report.verdict in ("pass", "warn") else 1)


def _vet_destination(pdf: Path, inputs: list[Path]) -> None:
    if not pdf.parent.is_dir():
        raise Refused(f"Cannot write {pdf}: the folder {pdf.parent} does not exist.")
    if pdf.exists() and any(pdf.samefile(path) for path in inputs):
        raise Refused(f"Cannot write {pdf}: it is one of the files to be read.")


def _settings(roles: dict[str, Any], period: str | None, trusted: Path | None, checks: Path | None) -> dict[str, str]:
    settings = {
        "Outcome": roles["target"],
        "Positive outcome": roles["positive"],
        "Prediction": roles["prediction"],
        "Time": roles["time"] and f"{roles['time']} ({roles['zone']})" + (f", by {period}" if period else ""),
        "Case id": roles["id"],
        "Groups": ", ".join(roles["group"]),
        "Read as categories": ", ".join(roles["categorical"]),
        "Left out": ", ".join(roles["ignore"]),
        "Trusted sample": trusted and trusted.name,
        "Checks and limits": checks.name if checks else "Tenure's defaults",
    }
    return {name: value for name, value in settings.items() if value}


def _further_facts(roles: dict[str, Any], received: datetime | None) -> dict[str, str]:
    facts = {
        "Subject": roles["subject"],
        "Follow-up time": roles["duration"] and f"{roles['duration']}, to a horizon of {roles['horizon']:g}",
        "Class probabilities": ", ".join(roles["class_probability"]),
        "Set aside": ", ".join(roles["aside"]),
        "Order of bands": ", ".join(roles["band_order"]),
        "Received": received and received.isoformat(" ", "minutes"),
    }
    return {name: value for name, value in facts.items() if value}


def _write_pdf(path: Path, title: str, results: "list[Result]", facts: dict[str, str], *notes: list[str]) -> None:
    from tenure.pdf import results_pdf

    # matplotlib would otherwise leave folders of its own in the user's home.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("MPLCONFIGDIR", scratch)
        try:
            document = results_pdf(title, results, facts, *notes)
        finally:
            if os.environ["MPLCONFIGDIR"] == scratch:
                del os.environ["MPLCONFIGDIR"]
    try:
        path.write_bytes(document)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error
