"""`tenure verify FILE.pdf`: whether a dossier is intact, and who signed it."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tenure.commands.options import FILE
from tenure.errors import Refused
from tenure.formats import one_line

if TYPE_CHECKING:
    from tenure.sealing.extract import Extract
    from tenure.sealing.verifying import Verification

LARGEST_MB = 1024
trust_option = click.option(
    "--trust",
    metavar="CERT",
    type=FILE,
    multiple=True,
    help="The issuer's certificate, or its authority's, which you got by another way than the PDF. "
    "Only the first in a file counts.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


@click.command()
@click.argument("file", metavar="FILE.pdf", type=FILE)
@trust_option
@json_option
def verify(file: Path, trust: tuple[Path, ...], as_json: bool) -> None:
    """Check that a dossier is as it was signed. This needs no database and no network."""
    verify_file(file, trust, as_json)


def verify_file(file: Path, trust: tuple[Path, ...], as_json: bool) -> None:
    from tenure.sealing.keys import read_certificates
    from tenure.sealing.verifying import verify_dossier

    if file.stat().st_size > LARGEST_MB * 1024**2:
        raise Refused(f"{file} is larger than {LARGEST_MB:,} MB, which no dossier is.")
    chains = {path: read_certificates(path) for path in trust}
    # What follows a signer's certificate is its authorities', and they certify other signers too.
    found = verify_dossier(file.read_bytes(), [chain[0] for chain in chains.values()])
    for path, chain in chains.items():
        if len(chain) > 1 and not found.trusted:
            click.echo(f"Only the first certificate in {path} is trusted. Give any other its own --trust.", err=True)
    click.echo(_as_json(found) if as_json else "\n".join(map(one_line, _lines(found))))
    sys.exit(0 if found.intact and found.trusted is not False else 1)


def _lines(found: "Verification") -> list[str]:
    trusted = {
        True: "yes.",
        False: "NO.",
        None: "not checked. Anyone can sign a PDF, so give the issuer's certificate with --trust.",
    }
    lines = [
        "Intact: yes." if found.intact else f"Intact: NO. {' '.join(found.problems)}",
        f"Signed by a certificate you trust: {trusted[found.trusted]}",
    ]
    if found.signer:
        lines += ["", f"Signer, as it names itself: {found.signer}", f"Certificate SHA-256: {found.fingerprint}"]
    if found.signed_at:
        lines.append(f"Signed, by the signer's clock: {found.signed_at:%Y-%m-%d %H:%M %z}")
    if found.intact and found.extract:
        lines += [f"Dossier: {found.title}", *_extract_lines(found.extract)]
    return lines


def _extract_lines(extract: "Extract") -> Iterator[str]:
    shown = f"{len(extract.shown):,} ledger entries"
    if extract.is_whole_history:
        until = f"{extract.as_of:%Y-%m-%d %H:%M %z}" if extract.as_of else "the checkpoint"
        yield f"Whole history: yes, up to {until}, in {shown}. Only requests for dossiers are left out."
    elif extract.models:
        yield f"Whole history: no. An inventory holds some kinds of record, each of them whole, in {shown}."
    else:
        yield f"Whole history: not shown, since the dossier is older than that proof. Its {shown} are in the chain."
    if extract.attested_at:
        yield f"That none is missing from before {extract.attested_at:%Y-%m-%d} rests on the upgrade of that day."
    if extract.struck:
        yield f"Entries from which a signed strike took words: {extract.struck:,}"
    if extract.models and extract.withheld:
        yield f"Entries whose words are withheld, as a finding's earlier wording: {extract.withheld:,}"
    yield f"Ledger checkpoint: {extract.checkpoint}"


def _as_json(found: "Verification") -> str:
    return json.dumps(
        {
            "intact": found.intact,
            "trusted": found.trusted,
            "problems": found.problems,
            "signer": found.signer or None,
            "fingerprint": found.fingerprint or None,
            "signed_at": found.signed_at and found.signed_at.isoformat(),
            "title": found.title or None,
            "checkpoint": found.extract and found.extract.checkpoint,
            "whole_history": found.extract and found.extract.is_whole_history,
            "attested_at": found.extract and found.extract.attested_at and found.extract.attested_at.isoformat(),
            "struck_entries": found.extract and found.extract.struck,
            "withheld_entries": found.extract and found.extract.withheld,
        },
        indent=2,
    )
