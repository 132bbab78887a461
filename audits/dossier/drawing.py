"""From the ledger to a signed PDF."""

import io
from collections import defaultdict
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.utils.text import capfirst

from audits.frameworks import frameworks
from audits.models import Audit, Dossier, LedgerCheck
from diagnostics.reports import provenance
from fmea.exporting.pdf import section_html
from registry import facts
from registry.models import PredictiveModel
from tenure.diagnostics.presenting import not_run_notes
from tenure.memory import give_back_memory
from tenure.pdf.render import Attachment, render_html, typeset
from tenure.sealing.extract import EVIDENCE_NAME, EXTRACT_NAME
from tenure.sealing.keys import fingerprint_of
from tenure_core import clock
from tenure_core.dates import show_day, show_time
from tenure_core.ledger.history import struck_note_with_parts
from tenure_core.models import Entry, Installation, User

from .contents import messages_sent
from .cover import logo_uri
from .crosswalk import STATUSES
from .layout import LEAD_WIDTH, DossierSection, cut_to, on_one_page, where_they_differ
from .register import audit_outcomes, inventory_outline, present_health
from .scopes import DossierOutline, audit_outline, model_outline
from .seal import signing_identity
from .sources import DossierSource, in_passing

TEMPLATES = Path(__file__).parent / "templates"
EVIDENCE_FORMAT = "tenure-evidence/1"
HELPERS = {
    "facts": facts,
    "provenance": provenance,
    "not_run_notes": not_run_notes,
    "worksheet_html": section_html,
    "struck_note": struck_note_with_parts,
    "show_time": show_time,
    "show_day": show_day,
    "cut_to": cut_to,
    "where_they_differ": where_they_differ,
    "kind_of": lambda record: capfirst(record._meta.verbose_name),
    "STATUSES": STATUSES,
}


@dataclass(frozen=True)
class Composed:
    html: str
    attachments: list[Attachment]
    at: datetime
    checkpoint: str


@dataclass(frozen=True)
class Drawn:
    pdf: bytes
    at: datetime
    checkpoint: str
    fingerprint: str


def draw(dossier: Dossier, names: Collection[int]) -> Drawn:
    """`names` are the ids of the models that it may name."""
    from tenure.sealing.signing import sign_pdf

    identity = signing_identity()
    identity.require_in_date()
    fingerprint = fingerprint_of(identity.certificate)
    composed = compose(dossier, names, fingerprint)
    # The layout needs the room that the records took.
    give_back_memory()
    pdf = sign_pdf(typeset(composed.html, composed.attachments), identity, "Issued by Tenure from its ledger")
    return Drawn(pdf, composed.at, composed.checkpoint, fingerprint)


def compose(dossier: Dossier, names: Collection[int], fingerprint: str) -> Composed:
    source = DossierSource.of(dossier, names)
    now = clock.now()
    installation = Installation.get()
    frame = HELPERS | {
        "kind": dossier.get_scope_display(),
        "installation": installation,
        "logo": logo_uri(installation),
        "issued_at": now,
        "issued_by": str(dossier.issued_by or ""),
        "as_of": source.moment,
        "source": source,
        "is_one_model": source.is_one_model,
        "fingerprint": fingerprint,
        "ledger_check": LedgerCheck.last_whole(),
        **(messages_sent(dossier.model_id, source.moment or now) if dossier.model_id else {}),
    }
    is_inventory = dossier.scope == Dossier.Scope.INVENTORY
    health = present_health() if is_inventory and not source.moment else {}
    outcomes = audit_outcomes() if is_inventory else {}
    is_whole = is_inventory and PredictiveModel.objects.filter(created_at__lte=dossier.created_at).count() <= len(names)
    framework = frameworks()[dossier.framework] if dossier.framework else None
    with source.opened():
        # Fetched afresh, since the dossier's own relations lead to today's records.
        if dossier.audit_id:
            outline = audit_outline(Audit.objects.get(pk=dossier.audit_id))
        elif dossier.model_id:
            outline = model_outline(PredictiveModel.objects.get(pk=dossier.model_id), dossier.scope, framework)
        else:
            outline = inventory_outline(health, outcomes, is_whole)
        frame["heading"] = f"{frame['kind']}: {installation if is_inventory else outline.name}"
        html = _html(outline, frame)
        evidence = _evidence(outline, frame, source)
    attachments = [
        Attachment(EVIDENCE_NAME, "The records and results that this document prints", evidence),
        Attachment(EXTRACT_NAME, "The ledger’s entries behind them, with proof that none is missing", source.extract),
    ]
    return Composed(html, attachments, now, source.checkpoint)


def _html(outline: DossierOutline, frame: dict[str, Any]) -> str:
    lead = cut_to(outline.lead, LEAD_WIDTH)
    summarised = on_one_page(outline.concerns, lead, outline.story)
    rest = [
        each for each, shown in zip_longest(outline.concerns, summarised) if shown is None or each.text != shown.text
    ]
    overflow = {"concerns": "The rest of what is wrong or missing"} if rest else {}
    titles = overflow | outline.sections | {"verifying": "Verifying this document"}
    context = {
        "only_audit": None,
        **outline.context,
        **frame,
        "outline": outline,
        "titles": titles,
        "lead": lead,
        "rest": rest,
    }
    context["several"] = len(context.get("versions", ())) > 1
    sections = [
        DossierSection.of(anchor, number, title, render_html(f"sections/{anchor}.html", context, TEMPLATES))
        for number, (anchor, title) in enumerate(titles.items(), 1)
    ]
    return render_html("dossier.html", context | {"sections": sections, "summarised": summarised}, TEMPLATES)


def _evidence(outline: DossierOutline, frame: dict[str, Any], source: DossierSource) -> bytes:
    records = defaultdict(list)
    people = set()
    for entry in source.latest:
        records[entry.record_type].append(entry)
    for entry in in_passing(source.latest):
        people |= {entry.actor_id, entry.state.get("owner")}
    versions = outline.context.get("versions", [])
    runs = (run for each in versions for check in each.checks for run in check.detailed.values())
    evidence = {
        "format": EVIDENCE_FORMAT,
        "title": frame["heading"],
        "organisation": str(frame["installation"]),
        "issued_at": frame["issued_at"],
        "as_of": source.moment or frame["issued_at"],
        "checkpoint": source.checkpoint,
        "models": source.models,
        "concerns": [{"kind": each.get_severity_display().lower(), "text": each.text} for each in outline.concerns],
        "crosswalks": [each.as_data() for each in outline.crosswalks.values()],
        "people": {each.pk: each.name for each in User.objects.all() if each.pk in people},
        "records": records,
        "worksheets": [each.worksheet for each in versions if each.worksheet],
        "assessments": {one.pk: one.report.model_dump(mode="json") for each in versions for one in each.assessments},
        "runs": {run.pk: run.result.model_dump(mode="json") for run in runs},
    }
    written = io.BytesIO()
    written.writelines(map(str.encode, EvidenceEncoder(allow_nan=False, indent=1).iterencode(evidence)))
    return written.getvalue()


class EvidenceEncoder(DjangoJSONEncoder):
    """Reads each entry only as it is written out."""

    def default(self, o: Any) -> Any:
        if isinstance(o, Entry):
            return copy(o).state | {"ledger_entry": o.sequence}
        return super().default(o)
