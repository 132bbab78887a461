"""Secrets that work once. Each has at least 80 random bits, so a fast hash is enough."""

from datetime import timedelta

from django.db.models import Q, QuerySet

from tenure.sealing.chain import sha256
from tenure_core import clock
from tenure_core.models import OneTimeSecret, User

Purpose = OneTimeSecret.Purpose


def keep(user: User, purpose: Purpose, secret: str, life: timedelta | None = None) -> str:
    now = clock.now()
    OneTimeSecret.objects.filter(user=user, expires_at__lte=now).delete()
    OneTimeSecret.objects.create(
        user=user, purpose=purpose, digest=sha256(secret), expires_at=now + life if life else None
    )
    return secret


def valid(purpose: Purpose) -> QuerySet[OneTimeSecret]:
    unexpired = Q(expires_at=None) | Q(expires_at__gt=clock.now())
    return OneTimeSecret.objects.filter(unexpired, purpose=purpose)


def holder_of(purpose: Purpose, secret: str) -> User | None:
    found = valid(purpose).filter(digest=sha256(secret), user__is_active=True).first()
    return found.user if found else None


def spend(user: User, purpose: Purpose, secret: str) -> bool:
    """One statement, so of two requests that bring the same secret only one succeeds."""
    return bool(valid(purpose).filter(user=user, digest=sha256(secret)).delete()[0])


def withdraw(user: User, *purposes: Purpose) -> None:
    OneTimeSecret.objects.filter(user=user, purpose__in=purposes).delete()
