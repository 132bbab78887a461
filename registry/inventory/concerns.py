from collections.abc import Iterator

from registry.concerns.finders import ConcernFinder
from registry.models import Concern, Kind, PredictiveModel, Severity
from tenure_core.models import Signature


class IncompleteRecord(ConcernFinder):
    no_purpose = Kind(
        "The record does not say what the model is for.",
        key="purpose",
        page="registry:edit",
        step="Say what the model is for",
        action="edit",
        urgency=11,
    )
    no_tier = Kind(
        "The model’s risk is not rated.",
        Severity.MISSING,
        key="tier",
        page="registry:tier",
        step="Rate the model’s risk",
        action="comment",
        urgency=10,
        section="inventory",
    )

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        if not model.purpose.strip():
            yield self.no_purpose(model)
        if not model.tier:
            yield self.no_tier(model)


class SelfApprovals(ConcernFinder):
    self_approved = Kind(
        "Signatures that are self-approved, with no independent second person: {count}.",
        Severity.CAUTION,
        urgency=90,
        section="signatures",
    )

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        if count := Signature.objects.filter(subject_id=model.pk, self_approved=True).count():
            yield self.self_approved(model, count=count)
