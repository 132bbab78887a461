"""`tenure diagnose`: run the diagnostic suite on a file."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tenure.commands.options import FILE, TABLE, output_options, role_facts, role_options
from tenure.commands.output import exit_with, vet_destination, write_pdf
from tenure.errors import Refused
from tenure.roles import in_words

if TYPE_CHECKING:
    from tenure.diagnostics.base import Diagnostic
    from tenure.diagnostics.suite import SuiteReport
    from tenure.models.endpoint import Endpoint


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    if any("=" not in text for text in given):
        raise click.BadParameter(f"write it as {option.metavar}.")
    # A question's key may hold a column's name, and so any character. A parameter's value may too.
    parts = (text.rpartition("=") if option.name == "answers" else text.partition("=") for text in given)
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _list_diagnostics(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from tenure.commands.diagnostic_choices import described

        click.echo(described())
        context.exit()


@click.command()
@click.argument("data", type=TABLE)
@role_options
@output_options
@click.option("--model", type=FILE, help="A skops or ONNX file.")
@click.option("--endpoint", metavar="NAME", help="A scoring endpoint to call in place of a model file.")
@click.option("--endpoints", type=FILE, help="The TOML file that lists it.")
@click.option("--band", "bands", type=float, metavar="P", multiple=True, help="Where a risk band starts. Repeatable.")
@click.option(
    "--split",
    type=click.Choice(["training", "validation", "test", "external", "production"]),
    default="validation",
    show_default=True,
    help="What the rows of DATA are.",
)
@click.option("--training", type=TABLE, help="The rows that the model was fitted on.")
@click.option("--validation", type=TABLE, help="The rows that it was validated on, where DATA holds others.")
@click.option(
    "--rival", "rivals", type=TABLE, multiple=True, help="A challenger's model file or scored cases. Repeatable."
)
@click.option("--earlier-uses", type=click.IntRange(0), default=0, help="How many models were judged on DATA before.")
@click.option("--only", metavar="KEY", multiple=True, help="Run just this diagnostic. Repeatable.")
@click.option("--skip", metavar="KEY", multiple=True, help="Leave this diagnostic out. Repeatable.")
@click.option(
    "--set",
    "parameters",
    metavar="KEY.PARAMETER=VALUE",
    multiple=True,
    callback=_pairs,
    help="Set a parameter. Repeat it for each line of a list.",
)
@click.option(
    "--answer", "answers", metavar="QUESTION=ANSWER", multiple=True, callback=_pairs, help="Answer one. Repeatable."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For whatever is drawn at random.")
@click.option(
    "--attachments",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="Save downloadable tables in this folder. Some show single cases.",
)
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_diagnostics,
    help="Show the diagnostics and their parameters, then exit.",
)
def diagnose(
    data: Path,
    rivals: tuple[Path, ...],
    endpoint: str | None,
    endpoints: Path | None,
    only: tuple[str, ...],
    skip: tuple[str, ...],
    parameters: list[tuple[str, str]],
    answers: list[tuple[str, str]],
    attachments: Path | None,
    as_json: bool,
    pdf: Path | None,
    **options: Any,
) -> None:
    """Judge a model on the rows of DATA, as a validator would.

    Exits with 0 for pass, inconclusive or warn, 1 for fail, insufficient or error, and 2 for refused input.
    """
    if bool(endpoint) != bool(endpoints) or (endpoint and options["model"]):
        raise click.UsageError("Give either --model, or both --endpoint and --endpoints.")
    inputs = [data, *rivals, *(value for value in (endpoints, *options.values()) if isinstance(value, Path))]
    for destination in filter(None, (pdf, attachments)):
        vet_destination(destination, inputs)

    from tenure.commands.diagnostic_choices import chosen_diagnostics
    from tenure.commands.diagnostic_report import print_report
    from tenure.diagnostics import suite
    from tenure.diagnostics.presenting import not_run_notes, with_questions

    names = [path.name for path in rivals]
    served: dict[str, Any] = {"model": _listed_endpoint(endpoint, endpoints)} if endpoint and endpoints else {}
    report = suite.diagnose(
        data,
        rivals={path.name if names.count(path.name) == 1 else str(path): path for path in rivals},
        answers=dict(answers),
        diagnostics=chosen_diagnostics(only, skip, parameters),
        on_start=_show_start if sys.stderr.isatty() else None,
        **options | served,
    )
    omitted = not_run_notes(report.not_run)
    if attachments:
        _save_attachments(report, attachments, inputs)
    if pdf:
        facts = {"Data": f"{data.name}, {report.rows:,} rows ({options['split']})"}
        facts |= _facts(
            options, {"Endpoint": endpoint, "Challengers": names, "Only": only, "Skipped": skip}, parameters, answers
        )
        write_pdf(
            pdf,
            f"Diagnostics of {data.name}",
            with_questions(report.results, dict(answers)),
            facts,
            report.notes,
            omitted,
        )
    if as_json:
        click.echo(json.dumps(report.to_dict(), indent=2, allow_nan=False))
    else:
        print_report(report, [*report.notes, *omitted], dict(answers))
    exit_with(report.verdict)


def _listed_endpoint(name: str, listing: Path) -> "Endpoint":
    from tenure.models.endpoint import load_endpoints

    endpoints = load_endpoints(listing)
    if name not in endpoints:
        raise Refused(f"{listing.name} lists no endpoint called {name}. It has {', '.join(endpoints) or 'none'}.")
    return endpoints[name]


def _show_start(diagnostic: "Diagnostic") -> None:
    click.echo(f"Running: {diagnostic.name}", err=True)


def _facts(
    options: dict[str, Any], lists: dict[str, Any], parameters: list[tuple[str, str]], answers: list[tuple[str, str]]
) -> dict[str, str]:
    facts = role_facts(options)
    own = "model training validation bands earlier_uses seed"
    given = {name.replace("_", " ").capitalize(): options[name] for name in own.split()} | lists
    given["Parameters"], given["Answers"] = ([" = ".join(pair) for pair in pairs] for pairs in (parameters, answers))
    for label, value in given.items():
        parts = value if isinstance(value, list | tuple) else [] if value is None else [value]
        if parts:
            facts[label] = ", ".join(map(_written, parts))
    return facts


def _written(value: object) -> str:
    return value.name if isinstance(value, Path) else in_words(value)


def _save_attachments(report: "SuiteReport", folder: Path, inputs: list[Path]) -> None:
    from tenure.diagnostics.attachments import attachment_csv, attachment_filename

    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        for result in report.results:
            for attachment in result.attachments:
                path = folder / attachment_filename(result.check, attachment)
                vet_destination(path, inputs)
                path.write_bytes(attachment_csv(attachment))
    except OSError as error:
        raise Refused(f"Cannot write to {folder}: {error.strerror}.") from error
