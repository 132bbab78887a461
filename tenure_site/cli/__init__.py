"""The `tenure` command. Django and Celery are imported only inside the commands that need them."""

from typing import Any

import click

from tenure.commands.check import check
from tenure.commands.diagnose import diagnose
from tenure.errors import Refused
from tenure_site import wiring

from . import keeping, people, processes, records, spreadsheets


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise Refusal(str(refusal)) from None


@click.group(
    cls=Commands,
    commands=[
        check,
        diagnose,
        *processes.COMMANDS,
        *records.COMMANDS,
        *people.COMMANDS,
        *keeping.COMMANDS,
        *wiring.commands(),
        *spreadsheets.COMMANDS,
    ],
)
@click.version_option(package_name="tenure")
def main() -> None:
    """Govern predictive models for their whole life."""
