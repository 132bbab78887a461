"""Commands about people and their access."""

import click

from tenure.errors import Refused

from .startup import open_installation


@click.command()
@click.argument("username")
def token(username: str) -> None:
    """Print a new API token, valid for a year."""
    open_installation()
    from tenure_core.models import SYSTEM, User
    from tenure_core.services import issue_token

    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise Refused(f"No active person has the username {username}.")
    click.echo(issue_token(SYSTEM, user))


COMMANDS = [token]
