"""A person's own work, everything that is due, and the calendar."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from registry.models import Concern
from tenure_core import clock
from tenure_core.exports import export_of
from tenure_core.pages import ButtonPage, Page

from . import calendar
from .queries import DUE_COLUMNS, due_items, own_items, own_tasks, periods, tally, with_reasons

PERIODS = {"overdue": "Overdue", "soon": "Within 30 days", "later": "Later"}


class DueList(Page):
    template_name = "registry/due.html"
    title = "Due items"

    def load(self, **kwargs: Any) -> None:
        self.when = self.request.GET.get("when", "")
        self.group = self.request.GET.get("kind", "")

    def items(self) -> QuerySet[Concern]:
        return due_items(self.user)

    def explained(self, items: Iterable[Concern]) -> list[tuple[Concern, str]]:
        return [(item, "") for item in items]

    def chosen(self, items: QuerySet[Concern]) -> QuerySet[Concern]:
        if self.group:
            items = items.filter(group=self.group)
        return items.filter(periods().get(self.when, Q(pk=None))) if self.when else items

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if kind := request.GET.get("export"):
            return export_of(self.chosen(self.items()), DUE_COLUMNS).download(f"due-{clock.today()}", kind)
        return super().get(request, *args, **kwargs)

    def context(self) -> dict[str, Any]:
        items = self.items()
        by_period: Counter[str] = Counter()
        by_group: Counter[str] = Counter()
        for group, counts in tally(items).items():
            for period, count in counts.items():
                by_period[period] += count if self.group in ("", group) else 0
                by_group[group] += count if self.when in ("", period) else 0
        pages = Paginator(self.chosen(items), 50)
        # Known already, which spares a second pass over a large inventory.
        vars(pages)["count"] = by_period[self.when] if self.when else by_period.total()
        rows = pages.get_page(self.request.GET.get("page"))
        return {
            "rows": rows,
            "items": self.explained(rows),
            "has_items": bool(by_group),
            "today": clock.today(),
            "when": self.when,
            "kind": self.group,
            "periods": [(key, label, by_period[key]) for key, label in PERIODS.items()],
            "kinds": sorted(by_group.items()),
        }


class MyWork(DueList):
    template_name = "registry/work.html"
    title = "My work"

    def items(self) -> QuerySet[Concern]:
        return own_items(self.user)

    def explained(self, items: Iterable[Concern]) -> list[tuple[Concern, str]]:
        return with_reasons(items, self.user)

    def context(self) -> dict[str, Any]:
        tasks = self.paged(own_tasks(self.user), 10, "waiting")
        return super().context() | {"tasks": tasks, "calendar": calendar.feed_address(self.user)}


class RenewCalendar(ButtonPage):
    done = "Your calendar has a new address. No earlier one works."

    def submit(self, form: Any) -> str:
        calendar.renew_feed(self.user)
        return reverse("registry:work") + "#calendar"


class RevokeCalendar(ButtonPage):
    done = "Your calendar’s address no longer works."

    def submit(self, form: Any) -> str:
        calendar.revoke_feed(self.user)
        return reverse("registry:work") + "#calendar"


@never_cache
@require_safe
def calendar_feed(request: HttpRequest, secret: str) -> HttpResponse:
    reader = calendar.reader_of(secret)
    if reader is None:
        raise Http404
    return HttpResponse(calendar.calendar_of(reader), content_type="text/calendar; charset=utf-8")
