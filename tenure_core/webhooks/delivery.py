"""Emptying the webhooks' outbox. Each webhook has a job of its own, so one that is down holds up no other."""

import re
import time
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from django.db.models import Case, QuerySet, When

from tenure.errors import Refused
from tenure.posting import Reply
from tenure_core import clock
from tenure_core.access import visible_subjects
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.mail.job import LONGEST_PAUSE, pause_after
from tenure_core.models import SYSTEM, Announcement, Channel

from .listed import Webhook, load_webhooks
from .payloads import MOST_IN_A_MESSAGE, as_many_as_fit, payload

State = Announcement.State
# Slack allows one message a second, and Teams four.
SECONDS_BETWEEN_MESSAGES = 1.0
MESSAGES_PER_JOB = 10
GIVE_UP_AFTER = timedelta(days=14)
# These fault the message itself, so sending it again cannot help.
REJECTED = (400, 413, 422)


class PostToWebhooks(JobKind):
    name = "webhooks"
    is_outward = True
    queue = "urgent"

    def due(self, now: datetime) -> Iterable[Due]:
        waiting = Announcement.objects.filter(state=State.WAITING).values("channel")
        channels = Channel.objects.filter(pk__in=waiting, next_try_at__lte=now)
        return [Due(channel.pk, channel.next_try_at.isoformat()) for channel in channels]

    def scheduled(self, due: Due, now: datetime) -> None:
        # If the job is lost for good, the channel comes due again.
        Channel.objects.filter(pk=due.target).update(next_try_at=now + LONGEST_PAUSE)

    def run(self, target: int, lease: Lease) -> None:
        channel = Channel.objects.get(pk=target)
        channel.next_try_at = clock.now()
        try:
            webhook = load_webhooks().get(channel.name)
            if webhook is None:
                _waiting(channel).update(state=State.DROPPED)
            for _ in range(MESSAGES_PER_JOB):
                if webhook is None or not _send_next(channel, webhook):
                    break
        except Refused as refusal:
            _try_later(channel, str(refusal))
        channel.save()


def webhook_troubles() -> list[str]:
    """What an administrator should put right."""
    try:
        listed = load_webhooks()
    except Refused as refusal:
        return [str(refusal)]
    failing = Channel.objects.filter(name__in=listed).exclude(last_error="")
    return list(failing.order_by("name").values_list("last_error", flat=True))


def _waiting(channel: Channel) -> QuerySet[Announcement]:
    return channel.announcements.filter(state=State.WAITING)


def _send_next(channel: Channel, webhook: Webhook) -> bool:
    """Whether to go on to another message."""
    tried = list(_waiting(channel).exclude(message_id=None).order_by("pk"))
    # An alarm does not queue behind a long list of due items.
    urgent_first = _waiting(channel).order_by(Case(When(topic="due", then=1), default=0), "pk")
    candidates = tried or list(urgent_first[:MOST_IN_A_MESSAGE])
    if not candidates:
        return False
    models = visible_subjects(SYSTEM).select_related("team").in_bulk({each.subject_id for each in candidates})
    # The file, or the model's team, may have changed since.
    if unheard := [each for each in candidates if not webhook.hears(each.topic, models[each.subject_id])]:
        _update(unheard, state=State.DROPPED)
        return True
    news = tried or sorted(as_many_as_fit(webhook.format, candidates, models), key=lambda each: each.pk)
    message_id = news[0].message_id or uuid4()
    _update(news, message_id=message_id)
    _keep_pace(channel)
    reply = webhook.post(f"msg_{message_id.hex}", payload(webhook.format, news, models))
    if 200 <= reply.status < 300:
        _update(news, state=State.SENT)
        channel.failures = 0
        channel.last_error = ""
    elif reply.status in REJECTED:
        _update(news, state=State.DROPPED)
        channel.last_error = str(webhook.refusal(f"rejected a message ({_cause(reply)}). Check its format."))
    else:
        fault = "answered with a redirect, which Tenure does not follow" if reply.status < 400 else "took no message"
        _try_later(channel, str(webhook.refusal(f"{fault} ({_cause(reply)}).")), _asked_pause(reply))
        return False
    return True


def _update(news: Sequence[Announcement], **values: Any) -> None:
    Announcement.objects.filter(pk__in=[each.pk for each in news]).update(**values)


def _keep_pace(channel: Channel) -> None:
    if channel.tried_at and (since := (clock.now() - channel.tried_at).total_seconds()) >= 0:
        time.sleep(max(0, SECONDS_BETWEEN_MESSAGES - since))
    channel.tried_at = clock.now()


def _try_later(channel: Channel, error: str, at_least: timedelta = timedelta()) -> None:
    now = clock.now()
    channel.failures += 1
    channel.last_error = error
    channel.next_try_at = now + max(pause_after(channel.failures), at_least)
    _waiting(channel).filter(created_at__lt=now - GIVE_UP_AFTER).update(state=State.DROPPED)


def _asked_pause(reply: Reply) -> timedelta:
    seconds = reply.headers.get("Retry-After", "").strip()
    return (
        min(timedelta(seconds=int(seconds)), timedelta(days=1)) if re.fullmatch(r"[0-9]{1,9}", seconds) else timedelta()
    )


def _cause(reply: Reply) -> str:
    """Slack names the fault in a word, such as `no_service`. A longer answer might quote the address."""
    is_a_word = re.fullmatch(rb"[a-z]+(_[a-z]+){1,5}", reply.body)
    return f"HTTP {reply.status}" + (f", {reply.body.decode()}" if is_a_word else "")
