"""A reminder is "due and not yet sent", so an outage delays it but never loses it."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from django.db.models import QuerySet
from django.utils import formats, timezone

from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.models import Notice
from tenure_core.models.governed import sha256
from tenure_core.notices import notify

from .hooks import DueItem, due_items
from .models import PredictiveModel, Stage
from .recipients import responsible_for

DAYS_BEFORE = (30, 7, 1)
OVERDUE_EVERY_DAYS = 7


def models_in_use() -> QuerySet[PredictiveModel]:
    return PredictiveModel.objects.exclude(leading_version__stage=Stage.RETIRED)


def unsent_reminders(today: date) -> dict[str, DueItem]:
    """By notice key. After an outage only the latest step is sent, not each one that was missed."""
    items = due_items(models_in_use(), today + timedelta(days=max(DAYS_BEFORE)))
    reminders = {
        f"due:{item.key}:{item.due_on}:{step}": item
        for item in items
        if (step := _latest_step(item.due_on, today)) > (item.known_since or date.min)
    }
    sent = set(Notice.objects.filter(key__in=reminders).values_list("key", flat=True))
    return {key: item for key, item in reminders.items() if key not in sent}


def _latest_step(due_on: date, today: date) -> date:
    """The last day, up to today, on which a reminder fell due."""
    late = (today - due_on).days
    if late > 0:
        return today - timedelta(days=(late - 1) % OVERDUE_EVERY_DAYS)
    return due_on - timedelta(days=min(days for days in DAYS_BEFORE if days >= -late))


class SendReminders(JobKind):
    name = "reminders"

    def due(self, now: datetime) -> Iterable[Due]:
        unsent = unsent_reminders(timezone.localdate(now))
        # The hour is in the slot so that reminders whose job failed are tried again.
        return [Due(0, f"{now:%Y-%m-%dT%H}:{sha256(' '.join(sorted(unsent)))}")] if unsent else []

    def run(self, target: int, lease: Lease) -> None:
        today = timezone.localdate()
        for key, item in unsent_reminders(today).items():
            when = f"{'was' if item.due_on < today else 'is'} due on {formats.date_format(item.due_on)}"
            with lease.writing():
                notify(
                    responsible_for(item.model, item.owner),
                    item.model,
                    key=key,
                    title=f"{item.model}: {item.what} {when}",
                    body=f"{item.what} of {item.model} {when}.",
                    link=item.link,
                )
