"""`tenure send`, for a job that has a file and no Python of its own."""

import json
import sys
from pathlib import Path

import click

from tenure.commands.options import TABLE
from tenure.formats import counted, one_line


@click.command()
@click.argument("version", metavar="KEY[/NUMBER]")
@click.argument("file", type=TABLE)
@click.option("--kind", type=click.Choice(["batch", "outcomes", "trusted"]), default="batch", help="What FILE holds.")
@click.option("--covers", metavar="PERIOD", help="Of a batch or outcomes with no time column, such as “March 2026”.")
@click.option("--replaces", metavar="BATCH", help="The id or file name of the batch whose place it takes.")
@click.option("--no-wait", is_flag=True, help="End once the file is stored.")
@click.option("--timeout", type=click.FloatRange(0), default=600, metavar="SECONDS", help="How long to wait.")
@click.option("--url", help="Tenure’s address, if TENURE_URL does not give it. The token is TENURE_TOKEN.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def send(
    version: str,
    file: Path,
    kind: str,
    covers: str | None,
    replaces: str | None,
    no_wait: bool,
    timeout: float,
    url: str | None,
    as_json: bool,
) -> None:
    """Send FILE to a version on a Tenure server, and print what its checks make of it.

    Exits with 0 for pass, inconclusive, warn or waiting, 1 for any other verdict, and 2 for refused input.
    """
    from tenure.client import Client

    with Client(url) as client:
        serving = client.version(version)
        stored = serving.send(file, kind, covers=covers, replaces=replaces)
        if not as_json:
            click.echo(one_line(f"{stored['name']} is file {stored['id']}, with {counted(stored['rows'], 'row')}."))
            if place := stored.get("place"):
                click.echo(one_line(f"{'Period' if place['first_day'] else 'Date'}: {place['when']}. {place['why']}"))
        try:
            results = None if no_wait else serving.wait(timeout)
        except TimeoutError as error:
            raise click.ClickException(f"The file is stored. {error}") from None
        stored = client.get(f"datasets/{stored['id']}")
    if as_json:
        click.echo(json.dumps({"dataset": stored} | (results.to_dict() if results else {})))
    elif results:
        if (tally := stored.get("tally")) and tally["in_words"]:
            click.echo(f"Its cases: {tally['in_words']}.")
        click.echo(repr(results))
    elif kind != "batch":
        click.echo("Whether its ids match any case is not known yet.")
    sys.exit(0 if results is None or results.ok or results.verdict == "waiting" else 1)
