"""Putting news into the webhooks' outbox."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, NamedTuple

from tenure.errors import Refused
from tenure_core import clock
from tenure_core.models import Announcement, Channel
from tenure_core.quoting import message_fields

from .listed import Topic, Webhook, load_webhooks


class WebhookNews(NamedTuple):
    model: Any
    key: str
    title: str
    body: str
    link: str
    due_on: date | None = None
    # Of something that is announced after the fact. A webhook added since then does not hear of it.
    happened_at: datetime | None = None


def announce(topic: Topic, news: Iterable[WebhookNews]) -> None:
    """Call it inside the write that causes it, so that both commit or neither does."""
    channels = _channels()
    news = list(news) if channels else []
    for channel, webhook in channels:
        heard = [
            each
            for each in news
            if (webhook is None or webhook.hears(topic, each.model))
            and (each.happened_at or clock.now()) >= channel.created_at
        ]
        rows = [
            Announcement(
                channel=channel,
                topic=topic,
                subject_id=each.model.pk,
                key=each.key,
                link=each.link,
                due_on=each.due_on,
                **message_fields(each.title, each.body),
            )
            for each in heard
        ]
        Announcement.objects.bulk_create(rows, ignore_conflicts=True)


def _channels() -> list[tuple[Channel, Webhook | None]]:
    try:
        webhooks = load_webhooks()
    except Refused:
        # A slip in the file must neither stop a write nor lose an alarm. Delivery asks again who may hear it.
        return [(channel, None) for channel in Channel.objects.all()]
    return [(Channel.objects.get_or_create(name=name)[0], webhook) for name, webhook in webhooks.items()]
