"""Models and findings as rows of a spreadsheet. Headers are field names, and the import reads them back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from tenure.tables.raw import folded
from tenure_core.access import restrict
from tenure_core.exports import Export, export_of
from tenure_core.models import Actor

from .dependencies.graph import HIDDEN
from .models import CustomField, Dependency, Finding, PredictiveModel, Version

# The attribute of a model that each column holds.
MODEL_COLUMNS = {
    "key": "key",
    "name": "name",
    "version": "leading.number",
    "stage": "leading.stage",
    "tier": "tier",
    "tier_reason": "tier_reason",
    **{name: name for name in PredictiveModel.editable_fields if name != "custom"},
    "owner": "owner.username",
    "deployed_on": "leading.deployed_on",
    "approved_on": "leading.day_of_approval",
    "approved_before_tenure": "leading.approved_before_tenure",
    "restrictions": "leading.restrictions_in_force",
    "last_review_on": "last_review_on",
    "next_review_on": "next_review_on",
    "version_description": "leading.description",
    **{name: f"leading.{name}" for name in Version.TRAINING_RECORD},
    "void_reason": "void_reason",
}
LINK_COLUMNS = ("depends_on", "data_sources")
# From `with_status`. The ledger does not hold them.
STATUS_COLUMNS = {"health": "health", "open_findings": "open_findings"}
CUSTOM_PREFIX = "custom:"

FINDING_COLUMNS = {
    "id": "pk",
    "model": "version.model.key",
    "model_name": "version.model.name",
    "version": "version.number",
    **{name: name for name in ("status", *Finding.editable_fields)},
    "owner": "owner.username",
    **{
        name: name for name in ("extensions", "accepted_until", "reported_on", "reported_to", "created_at", "closed_at")
    },
    "closed_by": "closed_by.username",
    "resolution": "whole_resolution",
}


def export_models(actor: Actor, models: QuerySet[Any]) -> Export:
    """Takes models from `with_status`."""
    links = Dependency.objects.filter(model__in=models.order_by().values("pk"), removed=False)
    keys = dict(restrict(PredictiveModel.objects.all(), actor).values_list("pk", "key"))
    custom = CustomField.objects.values_list("name", flat=True)
    return inventory_export(list(models), links, keys, custom, STATUS_COLUMNS)


def inventory_export(
    models: Sequence[PredictiveModel],
    links: Iterable[Dependency],
    visible_keys: Mapping[int, str],
    custom: Iterable[str],
    status: Mapping[str, str],
) -> Export:
    upstream, sources, names = defaultdict(list), defaultdict(list), list(custom)
    for link in links:
        if link.upstream_id:
            upstream[link.model_id].append(visible_keys.get(link.upstream_id, HIDDEN))
        else:
            sources[link.model_id].append(link.source)
    fixed = export_of(models, MODEL_COLUMNS | dict(status))
    rows = [
        [*row, "\n".join(upstream[model.pk]), "\n".join(sources[model.pk]), *map(model.custom.get, names)]
        for model, row in zip(models, fixed.rows, strict=True)
    ]
    own = {folded(header) for header in (*MODEL_COLUMNS, *STATUS_COLUMNS, *LINK_COLUMNS)}
    headers = [CUSTOM_PREFIX * (folded(name) in own) + name for name in names]
    return Export([*fixed.headers, *LINK_COLUMNS, *headers], rows)


def export_findings(findings: QuerySet[Finding]) -> Export:
    return export_of(findings.select_related("version__model", "owner", "closed_by", "closed_with"), FINDING_COLUMNS)
