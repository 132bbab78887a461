"""Limits on guessing. The counts are in the database, so every web process shares them."""

import ipaddress
import math
import unicodedata
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.crypto import salted_hmac

from tenure.formats import counted
from tenure_core import clock
from tenure_core.models import Attempt

WINDOW = timedelta(minutes=15)
T = TypeVar("T")


class AttemptLimit(NamedTuple):
    """The most failures in the window. The first is the lowest, so that one address cannot lock a person out."""

    purpose: str
    per_person_and_network: int
    per_person: int
    per_network: int


SIGN_IN = AttemptLimit("sign_in", 10, 30, 100)
CODE = AttemptLimit("code", 5, 5, 100)
CONFIRMATION = AttemptLimit("confirmation", 10, 10, 100)
RESET_MAIL = AttemptLimit("reset_mail", 3, 3, 20)


class Throttled(ValidationError):
    pass


def attempt(limit: AttemptLimit, username: str, address: str, check: Callable[[], T]) -> T:
    """What `check` gives. Anything false counts as a failure, and past the limit it is not called at all."""
    now = clock.now()
    who = {"person": _person(username), "network": _network(address)}
    # It is counted before it is checked, so that guesses sent at the same moment cannot all slip under the limit.
    this = Attempt.objects.create(purpose=limit.purpose, at=now, **who)
    others = Attempt.objects.filter(purpose=limit.purpose, at__gt=now - WINDOW).exclude(pk=this.pk).order_by("-at")
    scopes = (Q(**who), Q(person=who["person"]), Q(network=who["network"]))
    blocking = [
        each.at for scope, most in zip(scopes, limit[1:], strict=True) for each in others.filter(scope)[most - 1 : most]
    ]
    if blocking:
        this.delete()
        minutes = math.ceil((max(blocking) + WINDOW - now) / timedelta(minutes=1))
        raise Throttled(f"There have been too many tries. Wait {counted(minutes, 'minute')}, then try again.")
    outcome = check()
    forgotten = Q(at__lte=now - WINDOW) | (Q(purpose=limit.purpose, **who) if outcome else Q())
    Attempt.objects.filter(forgotten).delete()
    return outcome


def forgive(username: str, *limits: AttemptLimit) -> None:
    Attempt.objects.filter(person=_person(username), purpose__in=[limit.purpose for limit in limits]).delete()


def _person(username: str) -> str:
    return salted_hmac("attempt", unicodedata.normalize("NFKC", username).casefold(), algorithm="sha256").hexdigest()


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
