"""A person's own work, everything that is due, and the calendar."""

from collections import Counter
from datetime import date
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from registry.hooks import DueItem
from tenure_core import clock
from tenure_core.exports import export_of
from tenure_core.pages import ButtonPage, Page

from . import calendar
from .cadence import horizon
from .queries import DUE_COLUMNS, own_errands, own_items, visible_items

PERIODS = {"overdue": "Overdue", "soon": "Within 30 days", "later": "Later"}


def period_of(due_on: date, today: date) -> str:
    return "overdue" if due_on < today else "soon" if due_on <= horizon(today) else "later"


class DueList(Page):
    template_name = "registry/due.html"
    title = "Due items"

    def items(self) -> list[tuple[DueItem, str]]:
        return [(item, "") for item in visible_items(self.user)]

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if kind := request.GET.get("export"):
            items = (item for item, *_ in self.context()["rows"].paginator.object_list)
            return export_of(items, DUE_COLUMNS).download(f"due-{clock.today()}", kind)
        return super().get(request, *args, **kwargs)

    def context(self) -> dict[str, Any]:
        today = clock.today()
        when, kind = self.request.GET.get("when", ""), self.request.GET.get("kind", "")
        rows = [(item, why, period_of(item.due_on, today)) for item, why in self.items()]
        of_kind = [row for row in rows if kind in ("", row[0].kind)]
        by_period = Counter(period for *_, period in of_kind)
        by_kind = Counter(item.kind for item, _, period in rows if when in ("", period))
        return {
            "rows": self.paged([row for row in of_kind if when in ("", row[2])], 50),
            "has_items": bool(rows),
            "today": today,
            "when": when,
            "kind": kind,
            "periods": [(key, label, by_period[key]) for key, label in PERIODS.items()],
            "kinds": [(name, by_kind[name]) for name in sorted({item.kind for item, *_ in rows})],
        }


class MyWork(DueList):
    template_name = "registry/work.html"
    title = "My work"

    def items(self) -> list[tuple[DueItem, str]]:
        return own_items(self.user)

    def context(self) -> dict[str, Any]:
        return super().context() | {
            "errands": self.paged(own_errands(self.user), 10, "waiting"),
            "calendar": calendar.feed_address(self.user),
        }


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
