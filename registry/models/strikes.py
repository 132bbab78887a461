from django.db import models
from django.urls import reverse

from tenure_core.models import Signed, User

from .inventory import PredictiveModel


class Strike(Signed):
    """One person asks for words to be taken out of a model's whole record. They go when it is signed."""

    record_name = "registry.strike"
    # One model each, so that its signer neither rewrites nor learns of another team's records.
    subject_path = "model"
    signing_action = "review"
    meaning = "Words struck out"
    working_fields = frozenset({"words", "also_in", "scrubbed_at"})
    code_fields = ("records", "fields_left")

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="strikes")
    requested_by = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name="asked for by")
    # Kept only while it waits, and never in the ledger.
    words = models.TextField(blank=True)
    # The ids of the other models that hold the words. Each gets a strike of its own when this one is signed.
    # From then on, those that were left to their own reviewers.
    also_in = models.JSONField(default=list, blank=True)
    declined = models.BooleanField(default=False)
    # The kind and the id of each record that lost words.
    records = models.JSONField(default=list, blank=True)
    # The kind and the field of each setting or account that still holds them.
    fields_left = models.JSONField(default=list, blank=True)
    # When the old text was last seen to be gone from the database's own file.
    scrubbed_at = models.DateTimeField(null=True, blank=True)

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Strike {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("registry:strike", args=[self.pk])

    @property
    def is_waiting(self) -> bool:
        return not (self.signature_id or self.declined)

    def authors(self) -> set[int]:
        return {self.requested_by_id, *super().authors()}

    def unfinished(self) -> list[str]:
        return ["This strike was declined."] if self.declined else []
