"""What someone leaves behind when they are deactivated or lose a role. The apps above know it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.urls import reverse

from tenure_core.access import people_who_can
from tenure_core.hooks import Hook
from tenure_core.models import Governed, Head, User
from tenure_core.notices import notify


class Duty(NamedTuple):
    """Something that rests with a person who can no longer see to it."""

    what: str
    # Where to give it to someone else.
    link: str
    about: Governed


DUTIES = Hook[Callable[[User], Iterable[Duty]]]()


def left_behind(person: User) -> list[Duty]:
    return [duty for provide in DUTIES for duty in provide(person)]


def tell_administrators(person: User) -> None:
    """Call it inside the write that took the person's access away."""
    if duties := left_behind(person):
        notify(
            people_who_can("administer"),
            duties[0].about,
            key=f"left:{person.pk}:{Head.objects.get().sequence}",
            title=f"{person} has lost access, and leaves work behind",
            body="\n".join(duty.what for duty in duties),
            link=reverse("admin:tenure_core_user_change", args=[person.pk]),
        )
