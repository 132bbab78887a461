"""A person's due items as a calendar. Calendar programs cannot sign in, so its address is the secret."""

import secrets
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.urls import reverse
from django.utils.crypto import salted_hmac

from registry.models import CalendarFeed
from tenure_core import clock
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, User

from .queries import own_items, with_reasons

REFRESH = timedelta(hours=6)


def renew_feed(user: User) -> None:
    """Any earlier address stops working."""
    with writing(SYSTEM, "administer"):
        Write(user).note(user, "calendar_issued")
        CalendarFeed.objects.update_or_create(user=user, defaults={"nonce": secrets.token_hex(16)})


def revoke_feed(user: User) -> None:
    with writing(SYSTEM, "administer"):
        if CalendarFeed.objects.filter(user=user).delete()[0]:
            Write(user).note(user, "calendar_revoked")


def feed_address(user: User) -> str | None:
    feed = CalendarFeed.objects.filter(user=user).first()
    return settings.TENURE_URL + reverse("registry:calendar", args=[_signer().sign(feed.nonce)]) if feed else None


def reader_of(secret: str) -> User | None:
    with suppress(BadSignature, CalendarFeed.DoesNotExist):
        return CalendarFeed.objects.get(nonce=_signer().unsign(secret), user__is_active=True).user
    return None


def calendar_of(user: User) -> bytes:
    from icalendar import Calendar, Event, vDuration

    calendar = Calendar()
    calendar.add("prodid", "-//Tenure//Due items//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", "Tenure")
    calendar.add("refresh-interval", vDuration(REFRESH), parameters={"VALUE": "DURATION"})
    for item, why in with_reasons(own_items(user), user):
        event, address = Event(), settings.TENURE_URL + item.link
        # Without the date in it, so that a new date moves the event.
        event.add("uid", salted_hmac("calendar event", item.key).hexdigest())
        event.add("dtstamp", clock.now())
        event.add("dtstart", item.due_on)
        event.add("summary", " ".join(f"{item.model}: {item.as_due}".split()))
        event.add("description", f"{why}\n{address}".strip())
        event.add("url", address)
        event.add("transp", "TRANSPARENT")
        calendar.add_component(event)
    return calendar.to_ical()


def _signer() -> Signer:
    return Signer(salt="calendar feed", sep=".")
