"""Looks for a name with none of the code that strikes it."""

import html
import json
import re

from django.apps import apps
from django.db import models

# Either part of the stored installation's patient, in any case. Neither is an ordinary word or hexadecimal.
NAME = re.compile(r"zelda|quill", re.IGNORECASE)


def holds_the_name(content):
    text = content.decode("latin-1") if isinstance(content, bytes) else content
    return bool(NAME.search(html.unescape(text)))


def tables_with_the_name():
    rows = {model._meta.label: list(models.QuerySet(model).values()) for model in apps.get_models()}
    return sorted(label for label, values in rows.items() if holds_the_name(json.dumps(values, default=str)))
