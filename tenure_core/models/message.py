from typing import Any

from django.db import models


class Message(models.Model):
    """Something with a `title` and a `body` that Tenure tells people. Read them through `tenure_core.quoting`."""

    title: Any
    body: Any
    # The parts of the title or body, where that quotes a record. Its own column is then empty.
    quoting = models.JSONField(default=dict)

    class Meta:
        abstract = True
