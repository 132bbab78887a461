"""Retraining agreements, and the review date that follows from them."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta
from django.core.exceptions import ValidationError
from django.utils import timezone

from registry.models import Agreement, Decision, PredictiveModel
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.signing import signing


def draft_agreement(actor: Actor, model: PredictiveModel, values: Mapping[str, Any]) -> Agreement:
    with writing(actor, "propose", model) as write:
        model.leading.refuse_if_retired()
        if model.agreements.filter(signature=None).exists():
            raise ValidationError("This model already has a draft agreement. Change that one, or sign it.")
        agreement = Agreement(model=model, number=model.agreements.count() + 1, **typed_in(Agreement, values))
        agreement.first_review_on = agreement.first_review_on or _months_from_today(agreement.review_months)
        _apply(write, write.add(agreement, "drafted"))
    return agreement


def change_agreement(
    actor: Actor, agreement: Agreement, values: Mapping[str, Any], seen_revision: int | None = None
) -> Agreement:
    changes = typed_in(Agreement, values)
    with writing(actor, "propose", agreement) as write:
        if "first_review_on" in changes and not changes["first_review_on"]:
            changes["first_review_on"] = _months_from_today(changes.get("review_months", agreement.review_months))
        _apply(write, write.change(agreement, changes, seen_revision=seen_revision))
    return agreement


def sign_agreement(actor: Actor, agreement: Agreement, password: str, seen_digest: str | None = None) -> Agreement:
    with signing(actor, "approve", agreement, password) as write:
        _apply(write, write.sign(agreement, seen_digest))
    return agreement


def complete_review(write: Write, model: PredictiveModel) -> None:
    agreement = Agreement.in_force(model)
    if agreement is None:
        raise ValidationError({"completes_review": "No review is due, since the model has no retraining agreement."})
    write.change(model, {"next_review_on": _months_from_today(agreement.review_months)}, "completed the review of")


def _apply(write: Write, agreement: Agreement) -> None:
    model = agreement.model
    if Agreement.in_force(model) != agreement:
        return
    due = agreement.first_review_on
    # A review held while the agreement was a draft must not fall due a second time.
    reviews = Decision.objects.filter(version__model=model, completes_review=True)
    if held := reviews.filter(created_at__gte=agreement.created_at).first():
        due = timezone.localdate(held.created_at) + relativedelta(months=agreement.review_months)
    write.change(model, {"next_review_on": due}, "scheduled the review of")


def _months_from_today(months: int) -> date:
    return timezone.localdate() + relativedelta(months=months)
