"""The dashboard's figures, each with the address of the list that it counts. Retired and void models are left out."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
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
from registry.models.concerns import KINDS, read_together
from registry.models.health import TROUBLE
from registry.work.cadence import horizon
from registry.work.queries import due_items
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


def figures_for(user: User) -> dict[str, Any]:
    today, in_use = clock.today(), restrict(models_in_use(), user)
    standing, downstream = with_status(in_use), downstream_of_trouble()
    due = due_items(user, horizon(today))
    overdue, soon = due_counts(due, today)
    tiers, (health, in_trouble) = tier_mix(in_use), health_mix(standing)
    findings = restrict(Finding.objects.filter(closed_at=None, version__model__voided_at=None), user)
    ages = findings_by_age(findings, today)
    live = Figure("live", sum(bar.parts[0].count for bar in tiers.bars), models_link(**LIVE))
    grave = Figure(
        "of high severity", sum(bar.parts[0].count for bar in ages.bars), findings_link(severity__exact="high")
    )
    upstream, unapproved = in_use.filter(pk__in=downstream).count(), in_use.filter(LACKS_APPROVAL).count()
    return {
        "today": today,
        "tiles": [
            Figure("Models", sum(bar.count for bar in tiers.bars), models_link(), parts=(live,)),
            Figure("Open findings", sum(bar.count for bar in ages.bars), findings_link(), parts=(grave,)),
            Figure("Overdue", sum(kind.count for kind in overdue), due_link(when="overdue"), "alarming", (soon,)),
            Figure("Failing or stale", in_trouble, models_link(attention="unhealthy"), "alarming"),
            Figure("Trouble upstream", upstream, models_link(attention="trouble_upstream"), "alarming"),
            Figure("Live without approval", unapproved, models_link(attention="no_approval"), "alarming"),
        ],
        "tiers": tiers,
        "health": health,
        "ages": ages,
        "due": read_together(due[:SHOWN]),
        "overdue_kinds": overdue,
        "risks": top_risks(in_use, SHOWN),
        "models": standing.order_by("health_rank", "-open_findings", Lower("name"))[:SHOWN],
        "downstream": downstream,
    }


def models_link(**filters: Any) -> str:
    return models_address(**IN_USE | filters)


def findings_link(**filters: Any) -> str:
    return f"{reverse('admin:registry_finding_changelist')}?{urlencode({'status': 'open'} | filters)}"


def due_link(**filters: Any) -> str:
    return f"{reverse('registry:due')}?{urlencode(filters)}"


def tier_mix(standing: QuerySet[Any]) -> Chart:
    live = Count("pk", filter=Q(leading_version__stage=Stage.LIVE))
    counts = {tier: rest for tier, *rest in standing.order_by().values_list("tier").annotate(Count("pk"), live=live)}
    bars = []
    for tier, label in [*Tier.choices, ("", "Not rated")]:
        total, in_service = counts.get(tier, (0, 0))
        link = models_link(tier__exact=tier, **LIVE)
        parts = (Figure("Live", in_service, link, "live"), Figure("Not live", total - in_service, "", "other"))
        bars.append(Figure(str(label), total, models_link(tier__exact=tier), tier, parts))
    return Chart(bars)


def health_mix(standing: QuerySet[Any]) -> tuple[Chart, int]:
    """Of the live models, since those still being built are rarely monitored. And how many of all are in trouble."""
    is_live = Q(leading_version__stage=Stage.LIVE)
    rows = list(standing.order_by().values_list("health").annotate(Count("pk"), live=Count("pk", filter=is_live)))
    live = {health: count for health, _, count in rows if count}
    shown = [each for each in Health if each in live or each in (Health.FAIL, Health.STALE, Health.WARN, Health.PASS)]
    bars = [Figure(str(each.label), live.get(each, 0), models_link(health=each, **LIVE), each) for each in shown]
    return Chart(bars), sum(count for health, count, _ in rows if health in TROUBLE)


def findings_by_age(still_open: QuerySet[Finding], today: date) -> Chart:
    windows = {label: _opened_between(today, *days) for label, days in AGES.items()}
    cells = {
        f"{severity}_{number}": Count("pk", filter=Q(severity=severity, **window))
        for number, window in enumerate(windows.values())
        for severity in Finding.Severity.values
    }
    counts, bars = still_open.aggregate(**cells), []
    for number, (label, window) in enumerate(windows.items()):
        parts = tuple(
            Figure(
                str(name), counts[f"{severity}_{number}"], findings_link(severity__exact=severity, **window), severity
            )
            for severity, name in Finding.Severity.choices
        )
        bars.append(Figure(label, sum(part.count for part in parts), findings_link(**window), parts=parts))
    return Chart(bars)


def due_counts(due: QuerySet[Concern], today: date) -> tuple[list[Figure], Figure]:
    """What is overdue, by kind, and how much more is coming up."""
    counts = due.order_by().values_list("code").annotate(late=Count("pk", filter=Q(due_on__lt=today)), all=Count("pk"))
    late_by_group: Counter[str] = Counter()
    for code, late, _ in counts:
        late_by_group[KINDS[code].group] += late
    ranked = sorted(late_by_group.items(), key=lambda each: (-each[1], each[0]))
    overdue = [Figure(group, late, due_link(when="overdue", kind=group)) for group, late in ranked if late]
    return overdue, Figure("more due soon", sum(every - late for _, late, every in counts), due_link(when="soon"))


def _opened_between(today: date, youngest: int, oldest: int | None) -> dict[str, datetime]:
    def start_of(days_ago: int) -> datetime:
        return timezone.make_aware(datetime.combine(today - timedelta(days_ago), time.min))

    before = {"created_at__lt": start_of(youngest - 1)} if youngest else {}
    return before | ({"created_at__gte": start_of(oldest)} if oldest else {})
