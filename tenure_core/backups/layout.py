"""What a backup holds. Every later release must be able to read this."""

from collections.abc import Iterable
from datetime import datetime

from django.db import models
from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel

from tenure_core.operations.upgrades import Step

FORMAT = 1
MANIFEST = "manifest.json"
TABLES, FILES, HOME = "tables/", "files/", "home/"
# Keys and the administrator's lists. Those that settings place elsewhere are the administrator's to keep.
HOME_FILES = ("secret-key", "*.pem", "*.toml")
# Django fills these by itself, and people can sign in again.
LEFT_OUT = ("admin", "auth", "contenttypes", "sessions")


class Manifest(BaseModel):
    format: int
    made_at: datetime
    checkpoint: str
    # The tables have the shape that these migrations gave them.
    migrations: list[Step]
    # The SHA-256 of every other member.
    members: dict[str, str] = {}


def tables_after(steps: Iterable[Step]) -> dict[str, type[models.Model]]:
    """By member name. These are bare models, without the rule that only services write."""
    state = MigrationLoader(None).project_state(list(steps))
    return {
        f"{TABLES}{model._meta.label_lower}.jsonl": model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.app_label not in LEFT_OUT and not model._meta.proxy
    }
