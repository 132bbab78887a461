"""A signature needs the password again, or a fresh login, and is bound to the content that the signer saw."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.core.exceptions import PermissionDenied, ValidationError

from .access import require, require_session
from .accounts.confirmation import confirm_identity
from .ledger.signatures import agrees_with, digest_of, entries_to_sign
from .ledger.write import Write, writing
from .models import Actor, Governed, Signature, Signed, User
from .roles import Action

S = TypeVar("S", bound=Signed)


class SigningWrite(Write):
    user: User

    def sign(self, record: S, seen_digest: str | None = None) -> S:
        require(self.actor, record.signing_action, record)
        if record.frozen:
            raise ValidationError("This is already signed.")
        if unfinished := record.unfinished():
            raise ValidationError(unfinished)
        require_as_seen(seen_digest, record.seen_digest())
        entries = entries_to_sign(record)
        if not agrees_with(record, entries):
            raise ValidationError("This differs from the ledger, so it cannot be signed. Tell an administrator.")
        signature = Signature(
            signer=self.user,
            signer_name=self.user.name,
            meaning=record.meaning,
            self_approved=is_self_approval(self.user, record, record.authors()),
            entries=[entry.sequence for entry in entries],
            content_digest=digest_of(entries),
            subject_id=record.subject.pk,
        )
        self.change(record, {"signature": self.add(signature)}, "signed").signed()
        return record


@contextmanager
def signing(actor: Actor, action: Action, record: Governed, password: str) -> Iterator[SigningWrite]:
    """`writing`, for a person who has just proved who they are.

    Call it outside any transaction, whose rollback would undo the count of wrong passwords.
    """
    if not isinstance(actor, User):
        raise PermissionDenied("Only a person can sign.")
    require_session(actor, "sign")
    require(actor, action, record)
    confirm_identity(actor, password)
    with writing(actor, action, record):
        yield SigningWrite(actor)


def sign_record(actor: Actor, record: S, password: str, seen_digest: str | None = None) -> S:
    with signing(actor, record.signing_action, record, password) as write:
        return write.sign(record, seen_digest)


def require_as_seen(seen_digest: str | None, digest: str) -> None:
    """A page says what it showed. A script, which was shown nothing, gives None."""
    if seen_digest not in (None, digest):
        raise ValidationError("This changed after you opened it. Read it again, then sign.")


def is_self_approval(user: User, record: Governed, authors: set[int]) -> bool:
    """Refuses it, unless the installation or the policy for the record's model allows it."""
    if user.pk not in authors:
        return False
    if record.subject.needs_second_person:
        raise ValidationError("This is your own model or your own work, so someone else must sign it off.")
    return True
