from django.db import models
from django.db.models import Case, F, Q, Value, When

from tenure_core import clock
from tenure_core.models import Governed


class Health(models.TextChoices):
    """Worst first."""

    FAIL = "fail", "Fail"
    ERROR = "error", "Error"
    STALE = "stale", "Stale"
    INSUFFICIENT = "insufficient", "Insufficient"
    WARN = "warn", "Warn"
    INCONCLUSIVE = "inconclusive", "Inconclusive"
    WAITING = "waiting", "Waiting"
    UNMONITORED = "unmonitored", "Not monitored"
    PASS = "pass", "Pass"


# Silence is never green: these turn stale once the next result is overdue. Worse states stay as they are.
PERISHABLE = (Health.INSUFFICIENT, Health.WARN, Health.INCONCLUSIVE, Health.WAITING, Health.PASS)
TROUBLE = (Health.FAIL, Health.ERROR, Health.STALE)


class HasHealth(Governed):
    """Health is stored with its expiry, so that it goes stale by itself even when the scheduler is down."""

    working_fields = frozenset({"health", "health_expires_at"})

    health = models.CharField(max_length=15, choices=Health, default=Health.UNMONITORED, editable=False)
    health_expires_at = models.DateTimeField(null=True, editable=False)

    class Meta(Governed.Meta):
        abstract = True

    @property
    def is_overdue(self) -> bool:
        return self.health_expires_at is not None and self.health_expires_at <= clock.now()

    @property
    def health_now(self) -> Health:
        return Health.STALE if self.is_overdue and self.health in PERISHABLE else Health(self.health)


def health_now(prefix: str) -> Case:
    """`HasHealth.health_now` for a query."""
    expired = Q(**{f"{prefix}health_expires_at__lte": clock.now(), f"{prefix}health__in": PERISHABLE})
    return Case(When(expired, then=Value(Health.STALE.value)), default=F(f"{prefix}health"))
