"""What stands beside an answer: files, pinned evidence, warnings and findings."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db import models

from registry.models import Finding, Version
from tenure.upgrades import Added
from tenure_core.models import Governed, StoredFileField, User
from tenure_core.models.governed import fingerprint
from tenure_core.quoting import having_read, in_words, words_quoted_in


class Stance(models.TextChoices):
    """What a piece of evidence says of a question."""

    AGAINST = "against", "Against"
    # Something that Tenure would hold if it existed, such as an approved FMEA.
    MISSING = "missing", "Missing"
    MIXED = "mixed", "Qualified"
    SUPPORTS = "supports", "Supports"
    # Someone's description, which proves nothing either way.
    CONTEXT = "context", "On record"
    # Not in Tenure, though it may exist elsewhere.
    NONE = "none", "Not held"

    @property
    def tone(self) -> str:
        """The status whose badge it takes."""
        tones = {"against": "fail", "missing": "fail", "mixed": "warn", "supports": "pass", "none": "insufficient"}
        return tones.get(self, "neutral")


class OfAnswer(Governed):
    subject_path = "answer__audit__version__model"

    answer: "models.ForeignKey[Any, Any]"

    class Meta(Governed.Meta):
        abstract = True
        ordering = ["pk"]

    @property
    def version(self) -> Version:
        return self.answer.version


class Exhibit(OfAnswer):
    """Evidence that someone put beside an answer, and that its signature covers."""

    editable_fields = ("removed",)

    # Nobody, if it is carried over or was added before Tenure kept this.
    added_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    removed = models.BooleanField(default=False)

    class Meta(OfAnswer.Meta):
        abstract = True

    @property
    def frozen(self) -> bool:
        return self.answer.frozen

    @property
    def credit(self) -> str:
        """Where it could be taken for the choice of whoever gave the answer."""
        return f"(added by {self.added_by})" if self.added_by and self.added_by != self.answer.answered_by else ""


class Evidence(Exhibit):
    record_name = "audits.evidence"
    upgrades = (Added("added_by", None), Added("erased_at", None))
    erasure_field = "erased_at"
    is_erasable_after_strike = True

    answer = models.ForeignKey("audits.Answer", models.PROTECT, related_name="evidence")
    name = models.CharField(max_length=255)
    file = StoredFileField()
    erased_at = models.DateTimeField("erased", null=True, blank=True)
    size = models.PositiveBigIntegerField()

    class Meta(Exhibit.Meta):
        verbose_name = "evidence file"

    def __str__(self) -> str:
        return self.name


def offer_id(topic: str, title: str, text: str, stance: str, link: str) -> str:
    return fingerprint([topic, title, text, stance, link])[:20]


class Pin(Exhibit):
    """Evidence that Tenure offered and the auditor accepted, as it was then."""

    record_name = "audits.pin"
    upgrades = (Added("added_by", None), Added("quotes", []))
    code_fields = ("topic", "link")

    answer = models.ForeignKey("audits.Answer", models.PROTECT, related_name="pins")
    offer = models.CharField(max_length=64)
    topic = models.CharField(max_length=60)
    title = models.TextField()
    text = models.TextField(blank=True)
    # The parts of its text, where that quotes another record. `text` is then empty.
    quotes = models.JSONField(default=list, blank=True)
    stance = models.CharField(max_length=10, choices=Stance)
    link = models.CharField(max_length=300, blank=True)
    # The ledger entry that holds the record as it stood.
    entry = models.BigIntegerField(null=True, blank=True)

    class Meta(Exhibit.Meta):
        verbose_name = "pinned evidence"

    def __str__(self) -> str:
        return self.title

    @cached_property
    def wording(self) -> str:
        """As the auditor read it."""
        return in_words(self.quotes or self.text)

    @staticmethod
    def read_ahead(pins: Sequence["Pin"]) -> None:
        """So that a list does not ask for each one's quotations in turn."""
        with having_read(words_quoted_in([pin.quotes for pin in pins])):
            for pin in pins:
                pin.wording = in_words(pin.quotes or pin.text)

    def text_digests(self) -> list[str]:
        return [offer_id(self.topic, self.title, self.wording, self.stance, self.link)]

    @property
    def said(self) -> Stance:
        return Stance(self.stance)


class Contradiction(OfAnswer):
    """A warning that stood beside an answer when the audit was signed."""

    record_name = "audits.contradiction"

    answer = models.ForeignKey("audits.Answer", models.PROTECT, related_name="contradictions")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class Raised(OfAnswer):
    """Ties a finding to the answer that it came from. It is no part of the audit, so it can follow the signature."""

    record_name = "audits.raised"

    answer = models.ForeignKey("audits.Answer", models.PROTECT, related_name="raised")
    finding = models.OneToOneField(Finding, models.PROTECT, related_name="+")

    class Meta(OfAnswer.Meta):
        verbose_name = "finding from an audit"

    def __str__(self) -> str:
        return f"Finding {self.finding_id}"
