from typing import Any

from django.core.management import BaseCommand, CommandError

from tenure_core.services import setup_link


class Command(BaseCommand):
    help = "Print the one-time link that creates the first administrator."

    def handle(self, *args: Any, **options: Any) -> str:
        if link := setup_link():
            return link
        raise CommandError("There is an administrator already, who can add others under People.", returncode=2)
