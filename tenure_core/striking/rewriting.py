"""The one place where entries and frozen records change."""

from collections.abc import Collection, Mapping

from django.db import models
from django.db.models import F

from tenure.errors import Refused
from tenure.sealing.chain import sha256
from tenure_core.ledger.past import rebuilt
from tenure_core.ledger.signatures import signed_entries
from tenure_core.ledger.verify import Bodies
from tenure_core.ledger.write import Write
from tenure_core.models import SYSTEM, Entry, Governed, Head, Signed, first_format
from tenure_core.models.governed import governed_models

from .copies import forget_requests, redact_copies
from .redactions import Redaction, ReplaceDigests, StrikeWords, redacted_fields
from .search import entries_in_reach, redacted_entries
from .words import Words

ALTERED = "An entry with these words was altered. An administrator can see where with `tenure verify --ledger`."


class LedgerRewriting:
    """Use it while holding the ledger's lock. The very next entry must be the strike's own, with `rebinds`."""

    def __init__(self, subject_id: int, told: Collection[int]) -> None:
        """`told` are the other models whose people may have been sent this one's words."""
        self.subject_id = subject_id
        self.subjects = [subject_id, *told]
        self.sequence = Head.objects.get().sequence + 1
        self.bodies = Bodies()
        # The digest of each new body, by its entry's number.
        self.rebinds: dict[str, str] = {}
        # Those whose words changed, and not only a digest that they keep.
        self.records: dict[tuple[type[Governed], int], None] = {}

    def strike(self, words: Words, new_files: Mapping[str, str]) -> None:
        before = self._text_digests()
        self.records = self._apply(StrikeWords(words))
        forget_requests(self.records)
        replaced = dict(new_files)
        # One digest can be part of what another is taken from, as a justification's is of its signature's.
        while True:
            after = self._text_digests()
            replaced |= {old: new for old, new in zip(before, after, strict=True) if old != new}
            if not replaced:
                return
            self._apply(ReplaceDigests(replaced))
            before = after
            replaced = {}

    def outdate_open_forms(self) -> None:
        """A form that was opened before the strike would otherwise save the words again."""
        for kind, pk in self.records:
            record = kind.objects.get(pk=pk)
            if kind.editable_fields and not record.frozen:
                models.QuerySet[models.Model](kind).filter(pk=pk).update(revision=F("revision") + 1)
                Write(SYSTEM).note(record, "words_struck")

    def _apply(self, redaction: Redaction) -> dict[tuple[type[Governed], int], None]:
        records: dict[tuple[type[Governed], int], None] = {}
        for entry, body in list(redacted_entries(redaction, entries_in_reach(self.subject_id))):
            # Vouching for its new body would hide what was done to the old.
            if entry.struck_by != self.sequence and not self.bodies.is_whole(entry):
                raise Refused(ALTERED)
            Entry.objects.filter(pk=entry.pk).update(body=body, struck_by=self.sequence)
            self.rebinds[str(entry.sequence)] = sha256(body)
            assert entry.kind is not None
            records[entry.kind, entry.record_id] = None
        for kind, pk in records:
            row = models.QuerySet[Governed](kind).filter(pk=pk)
            row.update(**redacted_fields(redaction, row.get(), kind.text_fields()))
        redact_copies(redaction, self.subjects)
        return records

    def _text_digests(self) -> list[str]:
        """Of every wording that the model's records have had, always in the same order."""
        own = Entry.objects.filter(subject_id=self.subject_id).order_by("sequence")
        kinds = [kind for kind in governed_models() if kind.text_digests is not Governed.text_digests]
        digests = [digest for entry in own.of_kind(*kinds) for digest in rebuilt(entry).text_digests()]
        for kind in (kind for kind in governed_models() if issubclass(kind, Signed)):
            signed = kind.objects.filter(signature__subject_id=self.subject_id).select_related("signature")
            for record in signed.order_by("pk"):
                if record.signature and not record.signature.entries:
                    digests += first_format.signature_digests(signed_entries(record))
        return digests
