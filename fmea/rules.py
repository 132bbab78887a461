"""Guards that several services share."""

from django.core.exceptions import ValidationError

from registry.models import Version
from tenure_core.access import can, require
from tenure_core.models import Actor, Governed, User

from .models import FailureMode
from .queries import version_served_by


def check_person(person: User | None, record: Governed, field: str) -> None:
    if person and not can(person, "view", record):
        raise ValidationError({field: "Choose someone who can see this model."})


def require_own_or_assessor(actor: Actor, owner: User | None, record: Governed) -> None:
    """The owner of an action or a control may report on it, whatever their role."""
    if actor != owner:
        require(actor, "assess", record)


def served_version(row: FailureMode) -> Version:
    if (version := version_served_by(row.worksheet)) is None:
        row.version.refuse_if_retired()
    return version or row.version


def refuse_if_gone(row: FailureMode) -> None:
    row.version.refuse_if_retired()
    if row.removed:
        raise ValidationError("This row has been removed.")
