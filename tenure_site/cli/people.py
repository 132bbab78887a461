"""Commands about people and their access."""

import click

from tenure.errors import Refused

from .startup import open_installation


@click.command()
@click.argument("username")
@click.option("--name", default="From the command line", help="Where it will be used.")
@click.option("--days", default=365, show_default=True, help="How long it lasts. A year is the most.")
@click.option("--model", default="", metavar="KEY", help="Limit it to this model.")
@click.option("--sends-only", is_flag=True, help="Limit it to sending data and reading the verdicts.")
@click.option("--list", "lists", is_flag=True, help="List the person's tokens instead.")
@click.option("--revoke", type=click.IntRange(1, 2**62), metavar="ID", help="Revoke one of them instead.")
def token(username: str, name: str, days: int, model: str, sends_only: bool, lists: bool, revoke: int | None) -> None:
    """Print a new API token. It has the person's roles, but cannot sign."""
    open_installation()
    from django.core.exceptions import ValidationError

    from tenure_core.models import SYSTEM, User
    from tenure_core.services import issue_token, revoke_token

    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise Refused(f"No active person has the username {username}.")
    if revoke:
        if not (found := user.tokens.filter(pk=revoke).first()):
            raise Refused(f"{username} has no token with the id {revoke}. See --list.")
        click.echo(f"Revoked “{revoke_token(SYSTEM, found)}”.")
    elif lists:
        click.echo("id\tname\tstate\texpires\tlast used\tlimited to")
        for each in user.tokens.all():
            used = each.last_used_at.date() if each.last_used_at else "never"
            click.echo(f"{each.pk}\t{each}\t{each.state}\t{each.expires_at.date()}\t{used}\t{each.limits}")
    else:
        try:
            click.echo(issue_token(SYSTEM, user, name, days, model, sends_only))
        except ValidationError as error:
            raise Refused(" ".join(error.messages)) from None


COMMANDS = [token]
