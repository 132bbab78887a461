from collections.abc import Iterable
from typing import ClassVar

from django.db import models
from django.utils import dateformat, timezone

from tenure.upgrades import Added
from tenure_core.roles import Action

from .governed import Governed, fingerprint
from .people import User


class Signature(Governed):
    record_name = "tenure_core.signature"
    names_people = True
    upgrades = (Added("entries", []),)
    code_fields = ("signer_name", "meaning", "entries")

    signer = models.ForeignKey(User, models.PROTECT, related_name="+")
    signer_name = models.CharField(max_length=200)
    meaning = models.CharField(max_length=200)
    self_approved = models.BooleanField("self-approved", default=False)
    # The numbers of the ledger entries that hold what was signed.
    entries = models.JSONField(default=list, blank=True)
    content_digest = models.CharField(max_length=64)
    subject_id = models.BigIntegerField()

    def __str__(self) -> str:
        moment = dateformat.format(timezone.localtime(self.created_at), "j M Y, H:i T")
        return f"{self.meaning} by {self.signer_name}, {moment}" + (" (self-approved)" if self.self_approved else "")

    @property
    def subject_pk(self) -> int:
        return self.subject_id

    @property
    def frozen(self) -> bool:
        return not self._state.adding


class Signed(Governed):
    """A record that a signature freezes, together with its parts."""

    signing_action: ClassVar[Action] = "approve"
    meaning: ClassVar[str] = "Approved"

    signature = models.OneToOneField(Signature, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        abstract = True

    @property
    def frozen(self) -> bool:
        return self.signature_id is not None

    def parts(self) -> Iterable[Governed]:
        return ()

    def authors(self) -> set[int]:
        """The people whose own work this is, and who therefore cannot sign it independently."""
        return self.subject.owners_of(getattr(self, "version", None))

    def signed(self) -> None:
        """Called in the transaction that signs it."""

    def unfinished(self) -> list[str]:
        """What must be done before the record can be signed."""
        return []

    def seen_digest(self) -> str:
        """A signing page sends this back, so that nobody signs what changed after they read it."""
        return fingerprint([record.recorded_state() for record in (self, *self.parts())])
