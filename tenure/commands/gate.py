"""`tenure gate`, for a deployment pipeline."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import click

# A version's clearance, by its model's key and its number.
Asking = Callable[[str, int], dict[str, Any]]


def gate_command(ask_locally: Asking | None = None) -> click.Command:
    """`ask_locally` reads the installation's own database, and is used where no token or address is given."""

    @click.command()
    @click.argument("key")
    @click.argument("version")
    @click.option("--url", help="Tenure’s address, if TENURE_URL does not give it. The token is TENURE_TOKEN.")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
    def gate(key: str, version: str, url: str | None, as_json: bool) -> None:
        """Exit with 0 only if this VERSION of the model with this KEY may be deployed, and otherwise say why."""
        from tenure.client import Client
        from tenure.client.clearance import Clearance

        digits = version.removeprefix("v")
        if not (digits.isascii() and digits.isdecimal() and len(digits) < 10):
            raise click.BadParameter("Give the version’s number, such as 2.", param_hint="VERSION")
        # A pipeline whose secret is missing has the variable, but empty.
        if ask_locally and not url and "TENURE_TOKEN" not in os.environ:
            answer = ask_locally(key, int(digits))
        else:
            with Client(url, patience=15, timeout=60) as client:
                answer = client.get(f"versions/{client.version(key, int(digits)).record['id']}/clearance")
        clearance = Clearance.of(answer)
        click.echo(json.dumps(answer) if as_json else repr(clearance))
        sys.exit(0 if clearance else 1)

    return gate
