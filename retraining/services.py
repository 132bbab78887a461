"""Drafting and signing retraining agreements, and reviewing a change under one."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import Any, get_args

from django.core.exceptions import PermissionDenied, ValidationError
from django.urls import reverse

from monitoring.models import Check
from monitoring.status import look_again
from registry.inventory.review_dates import months_after, schedule_review
from registry.inventory.services import writing_in_use
from registry.models import Agreement, ChangeReview, Countersignature, PredictiveModel, Version
from tenure.evaluation.metrics import METRICS
from tenure_core import clock
from tenure_core.access import people_who_can
from tenure_core.dates import refuse_past
from tenure_core.ledger.write import typed_in
from tenure_core.models import Actor
from tenure_core.notices import notify
from tenure_core.signing import require_as_seen, signing

from .change_review import compare
from .metrics import Use, refuse_unmeasured


def draft_agreement(actor: Actor, model: PredictiveModel, values: Mapping[str, Any]) -> Agreement:
    with writing_in_use(actor, "propose", model) as write:
        if model.agreements.filter(signature=None).exists():
            raise ValidationError("This model already has a draft agreement. Change that one, or sign it.")
        agreement = Agreement(model=model, number=model.agreements.count() + 1, **_terms(model, values))
        _check_first_review(model, agreement.first_review_on)
        if not agreement.first_review_on:
            agreement.first_review_on = months_after(clock.today(), agreement.review_months)
        _check_users(write.add(agreement, "drafted"))
        refuse_unmeasured(agreement)
        schedule_review(write, model)
    return agreement


def change_agreement(
    actor: Actor, agreement: Agreement, values: Mapping[str, Any], seen_revision: int | None = None
) -> Agreement:
    changes = _terms(agreement.model, values)
    with writing_in_use(actor, "propose", agreement) as write:
        if changes.get("first_review_on") != agreement.first_review_on:
            _check_first_review(agreement.model, changes.get("first_review_on"))
        if "first_review_on" in changes and not changes["first_review_on"]:
            months = changes.get("review_months", agreement.review_months)
            changes["first_review_on"] = months_after(clock.today(), months)
        _check_users(write.change(agreement, changes, seen_revision=seen_revision))
        refuse_unmeasured(agreement)
        schedule_review(write, agreement.model)
    return agreement


def sign_agreement(actor: Actor, agreement: Agreement, password: str, seen_digest: str | None = None) -> Agreement:
    """The owner signs first, and then each user that it names."""
    with signing(actor, "view", agreement, password) as write:
        model = agreement.model
        model.refuse_if_retired()
        if reason := why_not_theirs_to_sign(actor, agreement):
            raise PermissionDenied(reason)
        if agreement.signature is None:
            # It may have been drafted before the data showed what the model predicts.
            refuse_unmeasured(agreement)
            write.sign(agreement, seen_digest)
            notify(
                agreement.awaited_users(),
                agreement,
                key=f"agreement:{agreement.pk}",
                title=f"{model}: please sign the retraining agreement",
                body=f"{model.owner} has signed it as owner, and names you to sign for those who use the model.",
                link=reverse("retraining:sign-agreement", args=[agreement.pk]),
            )
        else:
            require_as_seen(seen_digest, agreement.seen_digest())
            digest = agreement.signature.content_digest
            write.sign(write.add(Countersignature(agreement=agreement, user=write.user, agreement_digest=digest)))
        if not agreement.awaited_users().exists():
            write.change(model, {"agreement": agreement}, "agreement_in_force")
            schedule_review(write, model)
            look_again(write, model.leading)
    return agreement


def why_not_theirs_to_sign(actor: Actor, agreement: Agreement) -> str | None:
    if agreement != agreement.model.agreements.first():
        return "A newer revision has taken its place."
    if agreement.signature is None:
        return None if actor == agreement.model.owner else f"The model’s owner, {agreement.model.owner}, signs first."
    return None if actor in agreement.awaited_users() else "It is not waiting for your signature."


def review_change(
    actor: Actor, version: Version, conclusion: str, password: str, seen_digest: str | None = None
) -> ChangeReview:
    with signing(actor, "review", version, password) as write:
        version.refuse_if_retired()
        comparison = compare(version)
        if comparison.obstacles:
            raise ValidationError(comparison.obstacles)
        require_as_seen(seen_digest, comparison.digest)
        assert comparison.predecessor and version.model.agreement
        review = ChangeReview(
            version=version,
            predecessor=comparison.predecessor,
            agreement=version.model.agreement,
            comparison=[asdict(each) for each in comparison.clauses],
            version_digest=comparison.configuration,
            conclusion=conclusion,
        )
        return write.sign(write.add(review, "recorded"))


def _terms(model: PredictiveModel, values: Mapping[str, Any]) -> dict[str, Any]:
    """A script may give a check by its name. The agreement keeps the key."""
    terms = typed_in(Agreement, values)
    checks = Check.objects.filter(version__model=model)
    keys = {check.name: check.key for check in checks} | {key: key for key in METRICS}
    keys |= {check.key: check.key for check in checks}
    if "trigger_checks" in terms:
        terms["trigger_checks"] = [keys.get(given, given) for given in terms["trigger_checks"]]
    for use in terms.keys() & get_args(Use):
        terms[use] = [limit | {"measure": keys.get(given := limit.get("measure"), given)} for limit in terms[use]]
    return terms


def _check_first_review(model: PredictiveModel, day: date | None) -> None:
    """A review that is already overdue may stay so."""
    if day != model.next_review_on:
        refuse_past("first_review_on", day)


def _check_users(agreement: Agreement) -> None:
    if people_who_can("view", agreement.model.team_id).filter(pk__in=agreement.users).count() != len(agreement.users):
        raise ValidationError({"users": "Choose people with a role in the model’s team. Viewer is enough."})
