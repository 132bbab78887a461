"""The whole inventory as a dossier."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max

from audits.models import Audit, AuditOutcome
from audits.status import outcomes_of
from registry.models import Finding, Health, Kind, PredictiveModel, Severity, Stage, Version
from registry.models.health import TROUBLE, health_now
from tenure.formats import counted

from .layout import Tile
from .scopes import DossierOutline

NAMED_IN_A_CONCERN = 5


@dataclass(frozen=True)
class RegisterLine:
    model: PredictiveModel
    audited_at: datetime | None
    # Whether the last audit of its leading version against any checklist failed.
    has_failed_audit: bool
    open_findings: int
    overdue_findings: int
    # None in an inventory of the past.
    health: Health | None

    @property
    def is_live(self) -> bool:
        return self.model.leading.stage == Stage.LIVE


TROUBLES: list[tuple[Severity, str, Callable[[RegisterLine], object]]] = [
    (
        Severity.WRONG,
        "Live, with monitoring that fails, cannot run or is stale",
        lambda x: x.is_live and x.health in TROUBLE,
    ),
    (Severity.WRONG, "With a failed audit", lambda x: x.has_failed_audit and not x.model.leading.is_retired),
    (Severity.WRONG, "Overdue for review", lambda x: x.model.review_is_overdue),
    (Severity.WRONG, "With an overdue finding", lambda x: x.overdue_findings),
    (Severity.WRONG, "Suspended", lambda x: x.model.leading.stage == Stage.SUSPENDED),
    (Severity.MISSING, "Live, with no approval on record", lambda x: x.model.leading.lacks_approval),
    (Severity.MISSING, "Live, and never audited", lambda x: x.is_live and not x.audited_at),
    (Severity.MISSING, "Live, and not monitored", lambda x: x.is_live and x.health == Health.UNMONITORED),
    (Severity.MISSING, "Not rated for risk", lambda x: not x.model.tier and not x.model.leading.is_retired),
    (Severity.CAUTION, "Restricted in use", lambda x: x.is_live and x.model.leading.restrictions_in_force),
    (Severity.CAUTION, "With an open finding", lambda x: x.open_findings),
]


def present_health() -> dict[int, str]:
    """By version. The inventory is drawn without the runs, so this is read beforehand."""
    return dict(Version.objects.annotate(now=health_now("")).values_list("pk", "now"))


def audit_outcomes() -> dict[int, AuditOutcome]:
    """By audit. The inventory is drawn without the answers too, and a signed audit's never change."""
    return outcomes_of(Audit.objects.all())


class InventoryTroubles:
    models_wrong = Kind("{trouble}: {names}.", section="register", label="Attention")
    models_in_doubt = Kind("{trouble}: {names}.", section="register")


def inventory_outline(
    health: Mapping[int, str], outcomes: Mapping[int, AuditOutcome], is_whole: bool
) -> DossierOutline:
    lines = _lines(health, outcomes)
    in_use = [each for each in lines if not each.model.leading.is_retired]
    tiers = Counter(each.model.tier for each in in_use)
    tiles = [
        Tile("Models", f"{len(lines):,}"),
        Tile("Live", f"{sum(each.is_live for each in lines):,}"),
        Tile("Retired", f"{len(lines) - len(in_use):,}"),
        Tile("Open findings", f"{sum(each.open_findings for each in lines):,}"),
        *(Tile(f"{tier.capitalize()} risk", f"{tiers[tier]:,}", "not retired") for tier in ("high", "medium", "low")),
        Tile("Not rated", f"{tiers['']:,}", "not retired"),
    ]
    found = [
        (InventoryTroubles.models_wrong if severity == Severity.WRONG else InventoryTroubles.models_in_doubt)(
            None, severity=severity, trouble=label, names=_named(troubled)
        )
        for severity, label, applies in TROUBLES
        if (troubled := [each.model.name for each in lines if applies(each)])
    ]
    covers = "Every model on record" if is_whole else "The models that its requester may see"
    lead = f"{covers}, including any that are retired."
    if not health:
        lead += " Monitoring is shown only for the present."
    cover = [("Covers", f"{covers} ({len(lines):,})")]
    return DossierOutline(
        "Inventory of models", lead, cover, tiles, found, {"register": "The models"}, {"lines": lines}
    )


def _lines(health: Mapping[int, str], outcomes: Mapping[int, AuditOutcome]) -> list[RegisterLine]:
    signed = Audit.objects.exclude(signature=None).order_by().values_list("version__model")
    audited = dict(signed.annotate(Max("signature__created_at")))
    failed = _versions_with_a_failed_audit(outcomes)
    findings = Finding.objects.filter(closed_at=None).select_related("version")
    statuses = [(each.version.model_id, each.status) for each in findings]
    still_open = Counter(model_id for model_id, _ in statuses)
    by_status = Counter(statuses)
    models = PredictiveModel.objects.filter(voided_at=None).exclude(leading_version=None)
    return [
        RegisterLine(
            model,
            audited.get(model.pk),
            model.leading.pk in failed,
            still_open[model.pk],
            by_status[model.pk, "overdue"],
            Health(health[model.leading.pk]) if model.leading.pk in health else None,
        )
        for model in sorted(models.select_related("leading_version", "owner", "team"), key=lambda x: x.name.casefold())
    ]


def _versions_with_a_failed_audit(outcomes: Mapping[int, AuditOutcome]) -> set[int]:
    newest = Audit.objects.exclude(signature=None).order_by().values_list("version", "checklist_id").annotate(Max("pk"))
    return {version for version, _, pk in newest if outcomes[pk] == AuditOutcome.FAILED}


def _named(names: list[str]) -> str:
    more = len(names) - NAMED_IN_A_CONCERN
    listed = "; ".join(names[:NAMED_IN_A_CONCERN])
    if more > 0:
        listed += f"; and {more:,} more"
    return f"{counted(len(names), 'model')} ({listed})"
