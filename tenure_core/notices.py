"""Telling people: a row in their inbox at once, and a mail once the worker gets to it."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from . import clock
from .access import can, visible_subjects
from .models import Governed, Notice, Outbox, Reminder, User
from .quoting import message_fields
from .webhooks.announcing import WebhookNews, announce

FIRST_LINES = 3


def notify(people: Iterable[User], about: Governed, *, key: str, title: str, body: str, link: str) -> None:
    """Call it inside the write that causes it, so that both commit or neither does.

    Webhooks hear of it too if `TENURE_WEBHOOK_TOPICS` lists that kind of record.
    """
    for person in people:
        if not can(person, "view", about):
            continue
        content = {"subject_id": about.subject_pk, "link": link, **message_fields(title, body)}
        notice, created = Notice.objects.get_or_create(user=person, key=key, defaults=content)
        if created and gets_mail(person):
            Outbox.objects.create(notice=notice)
    if topic := settings.TENURE_WEBHOOK_TOPICS.get(about._meta.label):
        announce(topic, [WebhookNews(about.subject, key, title, body, link)])  # type: ignore[arg-type]


def send_letter(address: str, about: Governed, *, key: str, title: str, body: str) -> None:
    """To someone without an account, so it has no link. Call it inside the write that causes it."""
    if settings.TENURE_SENDS_MAIL:
        content = {"subject_id": about.subject_pk, **message_fields(title, body)}
        Outbox.objects.get_or_create(key=key, address=address.lower(), defaults=content)


def gets_mail(person: User) -> bool:
    return bool(settings.TENURE_SENDS_MAIL and person.email)


def visible_reminders(user: User) -> QuerySet[Reminder]:
    return Reminder.objects.filter(subject_id__in=visible_subjects(user).values("pk"))


def inbox(user: User) -> QuerySet[Notice]:
    """A digest's `lines` are the first of its reminders that the person may still see, and `line_count` counts all."""
    lines = visible_reminders(user)
    own = lines.filter(digest=OuterRef("pk"))
    notices = Notice.objects.filter(Q(subject_id__in=visible_subjects(user).values("pk")) | Q(Exists(own)), user=user)
    count = Coalesce(Subquery(own.order_by().values("digest").annotate(count=Count("pk")).values("count")), 0)
    first = Prefetch("reminders", lines[:FIRST_LINES], to_attr="lines")
    return notices.annotate(line_count=count).order_by("-created_at", "-pk").prefetch_related(first)


def mark_read(notices: QuerySet[Notice]) -> None:
    notices.filter(read_at=None).update(read_at=clock.now())
