from typing import Any

import click
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from tenure_core.models import SYSTEM, User
from tenure_core.services import administer, set_password


class Command(BaseCommand):
    help = "Set someone's password, for when no administrator can sign in. It ends their single sign-on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username=options["username"]).first()
        if user is None:
            raise CommandError("Nobody has that username.", returncode=2)
        password = click.prompt("New password", hide_input=True, confirmation_prompt=True)
        try:
            with transaction.atomic():
                administer(SYSTEM, user, {"single_sign_on": False})
                set_password(SYSTEM, user, password)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages), returncode=2) from None
