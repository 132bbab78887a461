"""A reminder is "due and not yet sent", so an outage delays it but never loses or repeats it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, prefetch_related_objects
from django.utils import timezone

from registry.concerns.table import prepare
from registry.models import Concern, PredictiveModel, Stage, StageChange
from tenure_core import clock
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.mail.digests import add_to_digest, queue_digest_mails
from tenure_core.models import Entry, Head, Job, Reminder, User
from tenure_core.quoting import joined
from tenure_core.webhooks.announcing import WebhookNews, announce
from tenure_core.webhooks.delivery import GIVE_UP_AFTER

from .cadence import DAYS_BEFORE, horizon, latest_step
from .queries import due_items
from .recipients import Audience

# Between two looks at a changing inventory, the job rests a second for each so many models.
MODELS_PER_SECOND_OF_REST = 50
ENTRIES_LOOKED_AT = 500
MORNING_HOUR = 6


class SendReminders(JobKind):
    name = "reminders"
    queue = "urgent"

    def due(self, now: datetime) -> Iterable[Due]:
        """What is due changes only with the date or the ledger, so the tick need not look at the items."""
        rest = timedelta(seconds=PredictiveModel.objects.count() // MODELS_PER_SECOND_OF_REST)
        if rest and Job.objects.filter(kind=self.name, ready_at__range=(now - rest, now)).exists():
            return []
        # With the hour in the slot, a job that failed is tried again, and a new webhook or health is noticed.
        return [Due(0, f"{timezone.localtime(now):%Y-%m-%dT%H%z} {_last_change()}")]

    def run(self, target: int, lease: Lease) -> None:
        today = clock.today()
        items = due_items(until=horizon(today)).select_related("model__owner")
        ripe = [item for item in items if latest_step(item, today) > (item.since or date.min)]
        unsent = _unsent(ripe, today)
        # One transaction, so that no mail leaves with half of the day's reminders.
        with transaction.atomic():
            lease.renew()
            for person, reminders in unsent.items():
                add_to_digest(person, reminders)
            queue_digest_mails({_dated_key(item) for item in items})
        announce("due", _due_news(ripe, today))
        announce("lifecycle", _releases())
        prepare(_worth_preparing())


def _worth_preparing() -> QuerySet[PredictiveModel]:
    """Midnight and a night's files would each outdate a fed model again before anyone has looked at it."""
    if timezone.localtime(clock.now()).hour >= MORNING_HOUR:
        return PredictiveModel.objects.all()
    last = Entry.objects.filter(subject_id=OuterRef("pk")).values("record_type")[:1]
    return PredictiveModel.objects.alias(last=Subquery(last)).exclude(last__in=settings.TENURE_ROUTINE_RECORDS)


def _last_change() -> int:
    """The last entry that is no feed's daily work, or 0 if it lies far back."""
    recent = Entry.objects.filter(sequence__gt=Subquery(Head.objects.values("sequence")[:1]) - ENTRIES_LOOKED_AT)
    changes = recent.exclude(record_type__in=settings.TENURE_ROUTINE_RECORDS)
    return changes.values_list("sequence", flat=True).first() or 0


def _dated_key(item: Concern) -> str:
    return f"{item.key}:{item.due_on}"


def _reminder(item: Concern, today: date, why: str = "") -> Reminder:
    assert item.due_on
    return Reminder(
        item=_dated_key(item),
        step=latest_step(item, today),
        subject_id=item.model.pk,
        what=" ".join(f"{item.model}: {item.as_due}".split()),
        due_on=item.due_on,
        link=item.link,
        why=why,
    )


def _unsent(items: list[Concern], today: date) -> dict[User, list[Reminder]]:
    recent = Reminder.objects.filter(step__gte=today - timedelta(days=max(DAYS_BEFORE))).order_by()
    sent = set(recent.values_list("user", "item", "step"))
    audience = Audience()
    unsent = defaultdict(list)
    for item in items:
        for person, why in audience.of(item, today).items():
            if (person.pk, _dated_key(item), latest_step(item, today)) not in sent:
                unsent[person].append(_reminder(item, today, why))
    return unsent


def _due_news(items: list[Concern], today: date) -> Iterator[WebhookNews]:
    prefetch_related_objects([item.model for item in items], "team")
    for item in items:
        line = _reminder(item, today)
        yield WebhookNews(
            item.model, f"due:{line.item}:{line.step}", str(line), f"Owner: {item.owner}", item.link, item.due_on
        )


def _releases() -> Iterator[WebhookNews]:
    """Going live reaches no inbox, so no notice carries it to the webhooks."""
    lately = StageChange.objects.filter(to_stage=Stage.LIVE, created_at__gte=clock.now() - GIVE_UP_AFTER)
    for change in lately.exclude(signature=None).select_related("version__model__team", "signature"):
        version, body = change.version, joined(change.why, f"\n\n{change.signature}")
        link = version.url("registry:decisions")
        yield WebhookNews(
            version.model, f"move:{change.pk}", f"{version} is live", body, link, happened_at=change.created_at
        )
