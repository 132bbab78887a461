"""The `tenure` command. Django and Celery are imported only inside the commands that need them."""

import click

from tenure.commands.check import check
from tenure.commands.diagnose import diagnose
from tenure.commands.main import Commands
from tenure.commands.send import send

from . import exporting, gate, importing, keeping, people, processes, records


@click.group(
    cls=Commands,
    commands=[
        check,
        diagnose,
        send,
        *processes.COMMANDS,
        *records.COMMANDS,
        *people.COMMANDS,
        *keeping.COMMANDS,
        *gate.COMMANDS,
        *importing.COMMANDS,
        *exporting.COMMANDS,
    ],
)
@click.version_option(package_name="tenure")
def main() -> None:
    """Govern predictive models for their whole life."""
