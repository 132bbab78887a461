"""What is due among the models that a person may see, and which of it is theirs."""

from datetime import date

from django.utils import timezone

from tenure_core.access import restrict
from tenure_core.models import User

from .hooks import DueItem, Errand, due_items, errands
from .recipients import Audience
from .reminders import models_in_use


def visible_items(user: User, until: date = date.max) -> list[DueItem]:
    return due_items(restrict(models_in_use(), user), until)


def own_items(user: User, until: date = date.max) -> list[tuple[DueItem, str]]:
    """Those of which the person is reminded, each with the reason if it is someone else's."""
    audience, today = Audience(), timezone.localdate()
    return [(item, told[user]) for item in visible_items(user, until) if user in (told := audience.of(item, today))]


def own_errands(user: User) -> list[Errand]:
    """Those with a due date come first, earliest first."""
    return sorted(errands(restrict(models_in_use(), user), user), key=lambda errand: errand.due_on or date.max)
