from datetime import timedelta
from typing import Any

from django.db.models import Count
from django.utils import timezone

from registry.hooks import due_items
from registry.listing import with_standing
from registry.models import Finding, Health, PredictiveModel, Stage
from registry.reminders import DAYS_BEFORE, models_in_use
from tenure_core.access import can, restrict
from tenure_core.models import Outbox, User
from tenure_core.pages import Page

from .inventory import ways_to_register

SHOWN = 8
TROUBLE = (Health.FAIL, Health.ERROR, Health.STALE)


class Dashboard(Page):
    template_name = "registry/dashboard.html"
    title = "Dashboard"

    def context(self) -> dict[str, Any]:
        today = timezone.localdate()
        in_use = restrict(models_in_use(), self.user)
        standing = with_standing(in_use)
        by_health = dict(standing.order_by().values_list("health").annotate(Count("pk")))
        findings = restrict(Finding.objects.filter(closed_at=None), self.user)
        due = due_items(in_use, today + timedelta(days=max(DAYS_BEFORE)))
        administers = can(self.user, "administer")
        return {
            "has_models": restrict(PredictiveModel.objects.all(), self.user).exists(),
            "ways_to_register": ways_to_register(self.user),
            "needs_colleagues": administers and User.objects.count() == 1,
            "stuck_mail": administers and Outbox.objects.exclude(due_at=None).exclude(last_error="").last(),
            "in_use": sum(by_health.values()),
            "live": in_use.filter(leading_version__stage=Stage.LIVE).count(),
            "in_trouble": sum(by_health.get(health, 0) for health in TROUBLE),
            "models": standing.order_by("health_rank", "name")[:SHOWN],
            "open_findings": findings.count(),
            "findings": findings.select_related("version__model").order_by("due_on", "pk")[:SHOWN],
            "due": due[:SHOWN],
            "overdue": sum(item.due_on < today for item in due),
            "today": today,
        }
