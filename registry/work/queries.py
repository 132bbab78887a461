"""What is due among the models that a person may see, and which of it is theirs."""

from datetime import date

from registry.hooks import DueItem, Errand, due_items, errands
from registry.inventory.queries import models_in_use
from tenure_core import clock
from tenure_core.access import restrict
from tenure_core.models import User

from .recipients import Audience

DUE_COLUMNS = {"model": "model.key", "kind": "kind", "what": "what", "due_on": "due_on", "owner": "owner.username"}


def visible_items(user: User, until: date = date.max) -> list[DueItem]:
    return due_items(restrict(models_in_use(), user), until)


def own_items(user: User, until: date = date.max) -> list[tuple[DueItem, str]]:
    """Those of which the person is reminded, each with the reason if it is someone else's."""
    audience, today = Audience(), clock.today()
    return [(item, told[user]) for item in visible_items(user, until) if user in (told := audience.of(item, today))]


def own_errands(user: User) -> list[Errand]:
    waiting = errands(restrict(models_in_use(), user), user)
    return sorted(waiting, key=lambda errand: (errand.urgency, errand.due_on or date.max))
