"""The dashboard's figures, each with the address of the list that it counts. Retired and void models are left out."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from registry.dependencies.graph import downstream_of_trouble
from registry.hooks import top_risks
from registry.inventory.queries import LACKS_APPROVAL, models_address, models_in_use, with_status
from registry.models import Concern, Finding, Health, Stage, Tier
from registry.models.health import TROUBLE
from registry.work.cadence import horizon
from registry.work.queries import due_items, tally
from tenure_core import clock
from tenure_core.access import restrict
from tenure_core.models import User

SHOWN = 6
# The youngest and oldest age in days.
AGES = {"0–30": (0, 30), "31–90": (31, 90), "91–180": (91, 180), "Over 180": (181, None)}
IN_USE = {"leading_version__stage__in": ",".join(stage for stage in Stage.values if stage != Stage.RETIRED)}
LIVE = {"leading_version__stage__exact": Stage.LIVE}


@dataclass(frozen=True)
class Figure:
    label: str
    count: int
    link: str
    # For the style sheet, or a badge.
    key: str = ""
    parts: tuple["Figure", ...] = ()


class Chart(NamedTuple):
    bars: list[Figure]

    @property
    def longest(self) -> int:
        return max((bar.count for bar in self.bars), default=0) or 1


class Cell(NamedTuple):
    tier: str
    health: str
    is_live: bool
    models: int


def figures_for(user: User) -> dict[str, Any]:
    today = clock.today()
    in_use = restrict(models_in_use(), user)
    downstream = downstream_of_trouble()
    due = due_items(user, horizon(today))
    overdue, soon = due_counts(due)
    mix = with_status(in_use).annotate(is_live=Q(leading_version__stage=Stage.LIVE)).order_by()
    cells = [Cell(*row) for row in mix.values_list("tier", "health", "is_live").annotate(Count("pk"))]
    findings = restrict(Finding.objects.filter(closed_at=None, version__model__voided_at=None), user)
    ages = findings_by_age(findings, today)
    live = Figure("live", total(cells, is_live=True), models_link(**LIVE))
    grave = Figure(
        "of high severity", sum(bar.parts[0].count for bar in ages.bars), findings_link(severity__exact="high")
    )
    in_trouble = sum(total(cells, health=each) for each in TROUBLE)
    upstream = in_use.filter(pk__in=downstream).count()
    unapproved = in_use.filter(LACKS_APPROVAL).count()
    return {
        "today": today,
        "tiles": [
            Figure("Models", total(cells), models_link(), parts=(live,)),
            Figure("Open findings", sum(bar.count for bar in ages.bars), findings_link(), parts=(grave,)),
            Figure("Overdue", sum(kind.count for kind in overdue), due_link(when="overdue"), "alarming", (soon,)),
            Figure("Failing or stale", in_trouble, models_link(attention="unhealthy"), "alarming"),
            Figure("Trouble upstream", upstream, models_link(attention="trouble_upstream"), "alarming"),
            Figure("Live without approval", unapproved, models_link(attention="no_approval"), "alarming"),
        ],
        "tiers": tier_mix(cells),
        "health": health_mix(cells),
        "ages": ages,
        "due": due[:SHOWN],
        "overdue_kinds": overdue,
        "risks": top_risks(in_use, SHOWN),
        "models": worst_models(in_use, cells),
        "downstream": downstream,
    }


def total(cells: list[Cell], **wanted: object) -> int:
    return sum(cell.models for cell in cells if wanted.items() <= cell._asdict().items())


def worst_models(in_use: QuerySet[Any], cells: list[Cell]) -> QuerySet[Any]:
    """Findings are counted only for those whose health could bring them into the list."""
    worse = accumulate((total(cells, health=each) for each in Health), initial=0)
    healths = [health for health, count in zip(Health.values, worse, strict=False) if count < SHOWN]
    candidates = with_status(in_use).filter(health__in=healths)
    return candidates.order_by("health_rank", "-open_findings", Lower("name"))[:SHOWN]


def models_link(**filters: Any) -> str:
    return models_address(**IN_USE | filters)


def findings_link(**filters: Any) -> str:
    return f"{reverse('admin:registry_finding_changelist')}?{urlencode({'status': 'open'} | filters)}"


def due_link(**filters: Any) -> str:
    return f"{reverse('registry:due')}?{urlencode(filters)}"


def tier_mix(cells: list[Cell]) -> Chart:
    bars = []
    for tier, label in [*Tier.choices, ("", "Not rated")]:
        live = Figure("Live", total(cells, tier=tier, is_live=True), models_link(tier__exact=tier, **LIVE), "live")
        other = Figure("Not live", total(cells, tier=tier, is_live=False), "", "other")
        bars.append(Figure(str(label), live.count + other.count, models_link(tier__exact=tier), tier, (live, other)))
    return Chart(bars)


def health_mix(cells: list[Cell]) -> Chart:
    """Of the live models, since those still being built are rarely monitored."""
    live = {each: total(cells, health=each, is_live=True) for each in Health}
    shown = [each for each in Health if live[each] or each in (Health.FAIL, Health.STALE, Health.WARN, Health.PASS)]
    return Chart([Figure(str(each.label), live[each], models_link(health=each, **LIVE), each) for each in shown])


def findings_by_age(still_open: QuerySet[Finding], today: date) -> Chart:
    windows = {label: _opened_between(today, *days) for label, days in AGES.items()}
    cells = {
        f"{severity}_{number}": Count("pk", filter=Q(severity=severity, **window))
        for number, window in enumerate(windows.values())
        for severity in Finding.Severity.values
    }
    counts = still_open.aggregate(**cells)
    bars = []
    for number, (label, window) in enumerate(windows.items()):
        parts = tuple(
            Figure(
                str(name), counts[f"{severity}_{number}"], findings_link(severity__exact=severity, **window), severity
            )
            for severity, name in Finding.Severity.choices
        )
        bars.append(Figure(label, sum(part.count for part in parts), findings_link(**window), parts=parts))
    return Chart(bars)


def due_counts(due: QuerySet[Concern]) -> tuple[list[Figure], Figure]:
    """What is overdue, by kind, and how much more is coming up."""
    counts = tally(due)
    kinds = [Figure(group, each["overdue"], due_link(when="overdue", kind=group)) for group, each in counts.items()]
    overdue = sorted((kind for kind in kinds if kind.count), key=lambda kind: (-kind.count, kind.label))
    return overdue, Figure("more due soon", sum(each["soon"] for each in counts.values()), due_link(when="soon"))


def _opened_between(today: date, youngest: int, oldest: int | None) -> dict[str, datetime]:
    def start_of(days_ago: int) -> datetime:
        return timezone.make_aware(datetime.combine(today - timedelta(days_ago), time.min))

    before = {"created_at__lt": start_of(youngest - 1)} if youngest else {}
    return before | ({"created_at__gte": start_of(oldest)} if oldest else {})
