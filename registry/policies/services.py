"""Risk tiers, their policies, and custom fields."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from registry.inventory.review_dates import schedule_review
from registry.inventory.services import writing_in_use
from registry.lifecycle.gates import gates
from registry.models import CustomField, PredictiveModel, Tier, TierPolicy
from tenure_core.access import can
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import SYSTEM, Actor

from .questionnaire import QUESTIONS, tier_from


def rate_model(
    actor: Actor, model: PredictiveModel, answers: Mapping[str, int], override: str = "", reason: str = ""
) -> PredictiveModel:
    if answers.keys() != QUESTIONS.keys() or not set(answers.values()) <= {0, 1, 2}:
        raise ValidationError({"answers": f"Score each of {', '.join(QUESTIONS)} as 0, 1 or 2."})
    overridden = override not in ("", tier_from(answers))
    if overridden and not reason.strip():
        raise ValidationError({"reason": f"The answers give {tier_from(answers)}. Say why {override} is right."})
    tier_reason = reason if overridden else ""
    rating = {"tier": override or tier_from(answers), "tier_answers": dict(answers), "tier_reason": tier_reason}
    with writing_in_use(actor, "comment", model) as write:
        floor = min(filter(None, [model.tier, tier_from(answers)]), key=Tier.values.index)
        write.change(model, rating, "risk_rated", reason)
        # A lower tier may ask for less, so those whom it would spare cannot lower it.
        if Tier.values.index(model.tier) > Tier.values.index(floor) and not can(actor, "review", model):
            why = f"These answers give {floor}" if floor == tier_from(answers) else f"It is rated {floor} now"
            raise ValidationError(f"{why}. Only a validator or approver can lower that to {model.tier}.")
        schedule_review(write, model)
    return model


def change_policy(actor: Actor, tier: str, values: Mapping[str, Any], seen_revision: int | None = None) -> TierPolicy:
    changes = typed_in(TierPolicy, values)
    if not set(changes.get("required_evidence", ())) <= gates().keys():
        raise ValidationError({"required_evidence": f"Choose among {', '.join(gates())}."})
    with writing(actor, "administer") as write:
        policy = TierPolicy.of(tier)
        months = policy.review_months
        if policy.pk is None:
            seen_revision = write.add(policy, "default_recorded").revision
        write.change(policy, changes, seen_revision=seen_revision)
        if policy.review_months != months:
            with writing(SYSTEM, "administer") as tenure:
                for model in PredictiveModel.objects.filter(tier__in=[tier, ""] if tier == Tier.HIGH else [tier]):
                    schedule_review(tenure, model)
    return policy


def add_custom_field(actor: Actor, name: str, kind: str = CustomField.Kind.TEXT, **values: Any) -> CustomField:
    with writing(actor, "administer") as write:
        return write.add(CustomField(name=" ".join(name.split()), kind=kind, **typed_in(CustomField, values)))
