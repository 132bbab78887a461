"""What a backup holds. Every later release must be able to read this.

Rows are JSON, in the shape that their migrations gave them, so that either database can load them.
"""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from django.db import models
from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel

from tenure_core.operations.upgrades import Step

FORMAT = 2
MANIFEST = "manifest.json"
KEYS_MANIFEST = "keys.json"
TABLES = "tables/"
FILES = "files/"
HOME = "home/"
OUTBOX = f"{TABLES}tenure_core.outbox.jsonl"
FINGERPRINTS = f"{TABLES}tenure_core.fingerprint.jsonl"
# Django fills these by itself, and people can sign in again.
LEFT_OUT = ("admin", "auth", "contenttypes", "sessions")


class ArchiveContents(BaseModel):
    format: int
    made_at: datetime
    # The SHA-256 of every other member.
    members: dict[str, str] = {}


class Manifest(ArchiveContents):
    checkpoint: str
    # The tables have the shape that these migrations gave them.
    migrations: list[Step]
    # The members of the keys file. Their hashes would let a weak password in a list be guessed.
    kept_apart: list[str] = []


class KeysManifest(ArchiveContents):
    # By these it fits every backup that was taken under the same keys.
    fingerprints: dict[str, str]


def keys_file_beside(backup: Path) -> Path:
    return backup.with_name(f"{backup.name}.keys")


def tables_after(steps: Iterable[Step]) -> dict[str, type[models.Model]]:
    """By member name. These are bare models, without the rule that only services write."""
    state = MigrationLoader(None).project_state(list(steps))
    return {
        f"{TABLES}{model._meta.label_lower}.jsonl": model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.app_label not in LEFT_OUT and not model._meta.proxy
    }
