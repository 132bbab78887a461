from typing import Any

from django.utils import timezone

from registry import committee, summaries
from registry.cadence import horizon
from registry.committee import Figure, due_link, findings_link, models_link
from registry.dependencies import downstream_of_trouble
from registry.listing import LACKS_APPROVAL, with_standing
from registry.models import Finding, PredictiveModel, Stage
from registry.models.health import TROUBLE
from registry.reminders import models_in_use
from tenure_core.access import can, restrict
from tenure_core.hooks import providers
from tenure_core.models import User
from tenure_core.pages import Page

from .inventory import ways_to_register

SHOWN = 6


class Dashboard(Page):
    template_name = "registry/dashboard.html"
    title = "Dashboard"

    def context(self) -> dict[str, Any]:
        administers = can(self.user, "administer")
        has_models = restrict(PredictiveModel.objects.filter(voided_at=None), self.user).exists()
        return (self.figures() if has_models else {}) | {
            "has_models": has_models,
            "ways_to_register": ways_to_register(self.user),
            "needs_colleagues": administers and User.objects.count() == 1,
            "troubles": [text for provide in providers("troubles") for text in provide()] if administers else [],
        }

    def figures(self) -> dict[str, Any]:
        today, in_use = timezone.localdate(), restrict(models_in_use(), self.user)
        standing, downstream = with_standing(in_use), downstream_of_trouble()
        summaries.bring_up_to_date()
        due = summaries.due_among(in_use, horizon(today))
        overdue, soon = committee.due_counts(due, today)
        tiers, health = committee.tier_mix(in_use), committee.health_mix(standing)
        findings = restrict(Finding.objects.filter(closed_at=None, version__model__voided_at=None), self.user)
        ages = committee.findings_by_age(findings, today)
        live = Figure(
            "live", sum(bar.parts[0].count for bar in tiers.bars), models_link(leading_version__stage__exact=Stage.LIVE)
        )
        grave = Figure(
            "of high severity", sum(bar.parts[0].count for bar in ages.bars), findings_link(severity__exact="high")
        )
        in_trouble = sum(bar.count for bar in health.bars if bar.key in TROUBLE)
        upstream = in_use.filter(pk__in=downstream).count()
        unapproved = in_use.filter(LACKS_APPROVAL).count()
        return {
            "today": today,
            "tiles": [
                Figure("Models in use", sum(bar.count for bar in tiers.bars), models_link(), parts=(live,)),
                Figure("Open findings", sum(bar.count for bar in ages.bars), findings_link(), parts=(grave,)),
                Figure("Overdue", sum(kind.count for kind in overdue), due_link(when="overdue"), "alarming", (soon,)),
                Figure("Failing or stale", in_trouble, models_link(attention="unhealthy"), "alarming"),
                Figure("Trouble upstream", upstream, models_link(attention="trouble_upstream"), "alarming"),
                Figure("Live without approval", unapproved, models_link(attention="no_approval"), "alarming"),
            ],
            "tiers": tiers,
            "health": health,
            "ages": ages,
            "due": summaries.earliest(due, SHOWN),
            "overdue_kinds": overdue,
            "risks": summaries.worst_risks(in_use, SHOWN),
            "models": standing.order_by("health_rank", "-open_findings", "name")[:SHOWN],
            "downstream": downstream,
        }
