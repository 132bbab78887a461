"""Commands that read from, or act on, an installation's records."""

import shutil
import sys
from pathlib import Path

import click

from tenure.errors import Refused

from .startup import open_installation


@click.command()
@click.argument("key")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The PDF to write.")
def report(key: str, out: Path) -> None:
    """Issue the audit PDF of the model with this KEY."""
    if not out.parent.is_dir():
        raise Refused(f"Cannot write {out}: the folder {out.parent} does not exist.")
    open_installation()
    from audits.services import issue_dossier
    from registry.models import PredictiveModel
    from tenure_core import files
    from tenure_core.models import SYSTEM

    model = PredictiveModel.objects.filter(key=key).first()
    if model is None:
        raise Refused(f"No model has the key {key}.")
    dossier = issue_dossier(SYSTEM, model)
    try:
        shutil.copyfile(files.path(dossier.file), out)
    except OSError as error:
        raise Refused(f"Cannot write {out}: {error.strerror}.") from None
    click.echo(f"Wrote {out}.")


@click.command()
@click.option("--ledger", is_flag=True, required=True, help="Check the ledger, the records and the stored files.")
@click.option("--checkpoint", metavar="TEXT", help="One that you kept, from an audit PDF or an earlier run of this.")
def verify(ledger: bool, checkpoint: str | None) -> None:
    """Check that nothing on record has been altered."""
    open_installation()
    from tenure_core.ledger.verify import verify_ledger
    from tenure_core.models import Head

    head = Head.objects.get()
    if problems := verify_ledger(checkpoint):
        click.echo("\n".join(problems))
        sys.exit(1)
    click.echo(f"The ledger, records and files agree. Keep this checkpoint somewhere else:\n{head.checkpoint}")


COMMANDS = [report, verify]
