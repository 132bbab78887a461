"""Commands that issue dossiers, and verify them and the ledger."""

import json
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from tenure.commands.options import FILE
from tenure.commands.verify import json_option, trust_option, verify_file
from tenure.errors import Refused

from .startup import open_installation


@click.command()
@click.argument("key", required=False)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The PDF to write.")
@click.option("--as-of", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="As at the end of that day.")
@click.option(
    "--framework", metavar="NAME", default="", help="eu-ai-act, sr-26-2, ss1-23, e-23, nist-ai-rmf or your own."
)
@click.option("--audit", metavar="CHECKLIST", help="Only the newest audit against this checklist, or that of this id.")
@click.option("--safety-case", is_flag=True, help="A clinical safety case around the model's hazard log.")
@click.option("--inventory", is_flag=True, help="The whole inventory, in place of KEY.")
def report(
    key: str | None,
    out: Path,
    as_of: datetime | None,
    framework: str,
    audit: str | None,
    safety_case: bool,
    inventory: bool,
) -> None:
    """Issue the signed dossier of the model with this KEY."""
    if inventory == bool(key):
        raise click.UsageError("Give either a model's KEY or --inventory.")
    if inventory + safety_case + bool(audit) > 1:
        raise click.UsageError("Give only one of --audit, --safety-case and --inventory.")
    if not out.parent.is_dir():
        raise Refused(f"Cannot write {out}: the folder {out.parent} does not exist.")
    open_installation()
    from django.core.exceptions import PermissionDenied, ValidationError

    from audits.dossier.services import issue_dossier
    from registry.models import PredictiveModel
    from tenure_core import files
    from tenure_core.accounts import trail
    from tenure_core.models import SYSTEM

    model = PredictiveModel.objects.filter(key=key).first()
    day = as_of and as_of.date()
    if key and model is None:
        raise Refused(f"No model has the key {key}.")
    scope = "inventory" if inventory else "safety_case" if safety_case else ""
    try:
        chosen = audit and _audit_named(audit, model, day)
        dossier = issue_dossier(SYSTEM, model, scope=scope, audit=chosen, as_of=day, framework=framework)
        shutil.copyfile(files.path(dossier.file), out)
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    except PermissionDenied:
        raise Refused("The inventory is empty.") from None
    except OSError as error:
        raise Refused(f"Cannot write {out}: {error.strerror}.") from None
    trail.record(SYSTEM, "export", str(dossier))
    click.echo(f"Wrote {out}.")


def _audit_named(name: str, model: Any, day: Any) -> Any:
    from audits.models import Audit

    audits = Audit.objects.filter(version__model=model)
    if name.isdecimal() and len(name) < 10:
        named = audits.filter(pk=name)
    else:
        named = audits.filter(checklist_id=name, abandoned=False, **{"created_at__date__lte": day} if day else {})
    if found := named.first():
        return found
    known = ", ".join(f"{each.pk} ({each.checklist_id})" for each in audits) or "none"
    raise Refused(f"The model has no such audit{' by then' if day else ''}. Its audits: {known}.")


@click.command()
@click.option("--dossier", type=click.IntRange(1, 2**62), metavar="ID", help="The one that signed this dossier.")
def certificate(dossier: int | None) -> None:
    """Print the certificate that signs dossiers, without its authorities', for `tenure verify --trust`."""
    open_installation()
    from audits.dossier import seal
    from audits.models import Dossier
    from tenure.sealing.keys import fingerprint_of, pem_of

    issued = Dossier.objects.filter(pk=dossier).first() if dossier else None
    if dossier and issued is None:
        raise Refused(f"No dossier has the id {dossier}.")
    found = seal.certificate_of(issued) if issued else seal.certificate()
    click.echo(pem_of(found).decode(), nl=False)
    click.echo(f"SHA-256: {fingerprint_of(found)}", err=True)


@click.command()
@click.argument("file", metavar="[FILE.pdf]", type=FILE, required=False)
@trust_option
@click.option("--ledger", is_flag=True, help="Check the ledger, the records and the stored files, in place of a PDF.")
@click.option("--checkpoint", metavar="TEXT", help="One that you kept, from a dossier, a mail or an earlier run.")
@json_option
def verify(file: Path | None, trust: tuple[Path, ...], ledger: bool, checkpoint: str | None, as_json: bool) -> None:
    """Check a dossier, which needs no database and no network, or this installation's ledger."""
    if ledger == bool(file):
        raise click.UsageError("Give either a PDF or --ledger.")
    if (trust and ledger) or (checkpoint is not None and file):
        raise click.UsageError("--trust goes with a PDF, and --checkpoint with --ledger.")
    if file:
        verify_file(file, trust, as_json)
    else:
        _verify_ledger(checkpoint, as_json)


def _verify_ledger(checkpoint: str | None, as_json: bool) -> None:
    open_installation()
    from tenure_core.ledger.verify import strikes_since, verify_ledger
    from tenure_core.models import Head

    head = Head.objects.get().checkpoint
    problems = verify_ledger(checkpoint)
    strikes = [] if problems else strikes_since(checkpoint)
    if as_json:
        answer = {"problems": problems, "strikes": strikes, "checkpoint": None if problems else head}
        click.echo(json.dumps(answer, indent=2))
    else:
        agreed = f"The ledger, records and files agree. Keep this checkpoint somewhere else:\n{head}"
        click.echo("\n".join(problems or [*strikes, agreed]))
    sys.exit(1 if problems else 0)


COMMANDS = [report, certificate, verify]
