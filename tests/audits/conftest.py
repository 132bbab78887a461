import html
import json
import re
from types import SimpleNamespace

import pytest

from audits.dossier import drawing
from audits.dossier import services as dossier_services


@pytest.fixture
def composed():
    """Gives a dossier's page before it is typeset, which is slow, and its attachments."""

    def compose(actor, model=None, **options):
        dossier = dossier_services.request_dossier(actor, model, **options)
        made = drawing.compose(dossier, set(dossier.names.values_list("pk", flat=True)), "")
        evidence, extract = (each.content for each in made.attachments)
        body = re.sub(r"<style>.*?</style>|<[^>]+>", " ", made.html, flags=re.S)
        records = json.loads(evidence)
        crosswalks = records["crosswalks"]
        return SimpleNamespace(
            html=made.html,
            text=" ".join(html.unescape(body).split()),
            evidence=records,
            extract=extract,
            concerns=" ".join(each["text"] for each in records["concerns"]),
            standings={clause["id"]: clause["standing"] for each in crosswalks for clause in each["clauses"]},
            everything=made.html + evidence.decode() + extract.decode(),
        )

    return compose
