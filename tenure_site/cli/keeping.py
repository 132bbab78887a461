"""Commands that keep an installation safe: backups and keys."""

import os
import sys
from pathlib import Path

import click

from tenure.commands.options import FILE
from tenure.errors import Refused
from tenure.formats import counted
from tenure_site import environment
from tenure_site.home import create_home, home, require_home

from .startup import load_django, open_installation, outages_refused, say_if_held, upgrade_database

NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=NEW_FILE)
@click.argument("keys", type=NEW_FILE, required=False)
def backup(file: Path, keys: Path | None) -> None:
    """Copy the whole installation into FILE, while it runs.

    With TENURE_BACKUP_PASSPHRASE set, FILE is encrypted and holds the keys. Otherwise the keys and credentials go into
    KEYS, or FILE.keys, to be kept apart.
    """
    if os.environ.get("TENURE_BACKUP_PASSPHRASE_FILE") and not environment.text("TENURE_BACKUP_PASSPHRASE"):
        raise Refused("TENURE_BACKUP_PASSPHRASE_FILE names an empty file. Fill it, or unset that for no encryption.")
    open_installation()
    from tenure_core.accounts.trail import record
    from tenure_core.backups.taking import take_backup
    from tenure_core.models import SYSTEM

    with outages_refused():
        taken = take_backup(file, keys)
    click.echo(f"Wrote {file}, with {counted(taken.file_count, 'stored file')}. Its checkpoint:\n{taken.checkpoint}")
    if taken.keys_file:
        click.echo(
            f"Its keys and credentials are in {taken.keys_file}. Keep that file apart from the backup.\n"
            "Neither is encrypted, and the backup holds row data. Set TENURE_BACKUP_PASSPHRASE for one encrypted file.",
            err=True,
        )
    record(SYSTEM, "export", "A backup")
    _end_with(taken.problems)


@click.command()
@click.argument("file", type=FILE)
@click.argument("keys", type=FILE, required=False)
@click.option("--take-over-files", is_flag=True, help="Use the original’s file store, and shut the original out of it.")
def restore(file: Path, keys: Path | None, take_over_files: bool) -> None:
    """Check a backup, and fill an empty installation from it. The database may be of the other kind.

    KEYS is the second file of a backup that is not encrypted, and is looked for at FILE.keys. Without it, new keys are
    made.
    """
    create_home(with_key=False)
    load_django()
    from tenure_core.backups import restoring
    from tenure_core.backups.reading import verified
    from tenure_core.ledger.verify import verify_ledger

    try:
        with verified(file, keys) as opened, outages_refused():
            configured = restoring.restore(opened, take_over_files)
    except OSError as error:
        raise Refused(f"The restore did not finish, and can be run again: {error.strerror or error}.") from None
    upgrade_database(check_keys=False)
    manifest = opened.manifest
    click.echo(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC into {home()}.")
    for note in configured.notes:
        click.echo(note)
    if configured.replaced or opened.missing:
        click.echo("If you still have the keys file or the old keys, you can restore afresh with them instead.")
    if tasks := restoring.make_up_for_losses(opened, configured):
        click.echo("\n- ".join(["To be set up again:", *tasks]))
    say_if_held()
    _end_with(verify_ledger(manifest.checkpoint))
    click.echo(
        f"The ledger, records and files agree. Compare this with a checkpoint that you kept:\n{manifest.checkpoint}"
    )


@click.command()
def resume() -> None:
    """Let a restored copy send mail and pull data, once it has replaced the original."""
    open_installation()
    from tenure_core.operations.hold import resume_outward_work

    click.echo("Mail, webhooks and pulls go on from now." if resume_outward_work() else "Nothing was held back.")


@click.command("accept-keys")
def accept_keys() -> None:
    """Make this process's keys the installation's, and make any that is lost. Then restart every process."""
    require_home()
    load_django()
    from tenure_core.operations import agreement, upgrades

    with outages_refused():
        # An upgrade is refused until the keys agree, so this must not wait for one.
        if upgrades.needs_upgrade() and not agreement.has_started():
            upgrades.require_up_to_date()
        for note in agreement.replace_lost_keys():
            click.echo(note)
        changed = agreement.accept_keys()
    click.echo(
        f"Accepted the new {' and '.join(changed)}. Restart every process." if changed else "No key has changed."
    )


def _end_with(problems: list[str]) -> None:
    if problems:
        click.echo("\n".join(problems), err=True)
        sys.exit(1)


COMMANDS = [backup, restore, resume, accept_keys]
