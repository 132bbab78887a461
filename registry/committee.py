"""The dashboard's figures, each with the address of the list that it counts. Retired and void models are left out."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from .models import Finding, Health, Stage, Tier
from .models.reminders import DueSummary

# The youngest and oldest age in days.
AGES = {"0–30": (0, 30), "31–90": (31, 90), "91–180": (91, 180), "Over 180": (181, None)}
IN_USE = {"leading_version__stage__in": ",".join(stage for stage in Stage.values if stage != Stage.RETIRED)}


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


def models_link(**filters: Any) -> str:
    return f"{reverse('admin:registry_predictivemodel_changelist')}?{urlencode(IN_USE | filters, safe=',')}"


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
        link = models_link(tier__exact=tier, leading_version__stage__exact=Stage.LIVE)
        parts = (Figure("Live", in_service, link, "live"), Figure("Not live", total - in_service, "", "other"))
        bars.append(Figure(str(label), total, models_link(tier__exact=tier), tier, parts))
    return Chart(bars)


def health_mix(standing: QuerySet[Any]) -> Chart:
    counts = dict(standing.order_by().values_list("health").annotate(Count("pk")))
    shown = [each for each in Health if each in counts or each in (Health.FAIL, Health.STALE, Health.WARN, Health.PASS)]
    return Chart([Figure(str(each.label), counts.get(each, 0), models_link(health=each), each) for each in shown])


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


def due_counts(due: QuerySet[DueSummary], today: date) -> tuple[list[Figure], Figure]:
    """What is overdue, by kind, and how much more is coming up."""
    counts = due.values_list("kind").annotate(late=Count("pk", filter=Q(due_on__lt=today)), all=Count("pk"))
    counted = list(counts.order_by("-late", "kind"))
    overdue = [Figure(kind, late, due_link(when="overdue", kind=kind)) for kind, late, _ in counted if late]
    return overdue, Figure("more due soon", sum(every - late for _, late, every in counted), due_link(when="soon"))


def _opened_between(today: date, youngest: int, oldest: int | None) -> dict[str, datetime]:
    def start_of(days_ago: int) -> datetime:
        return timezone.make_aware(datetime.combine(today - timedelta(days_ago), time.min))

    before = {"created_at__lt": start_of(youngest - 1)} if youngest else {}
    return before | ({"created_at__gte": start_of(oldest)} if oldest else {})
