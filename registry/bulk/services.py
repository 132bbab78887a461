"""Changing many models at once: all of them, or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from registry.inventory.queries import models_address
from registry.inventory.services import change_model
from registry.models import Finding, PredictiveModel
from registry.policies.services import rate_model
from tenure.formats import counted
from tenure_core.ledger.write import writing
from tenure_core.models import Actor, Head, Team, User
from tenure_core.notices import notify

# It is one transaction, and everyone else's changes wait for it.
MOST_MODELS = 1_000


def reassign_models(
    actor: Actor,
    models: Sequence[PredictiveModel],
    reason: str,
    owner: User | None = None,
    team: Team | None = None,
    with_findings: bool = False,
) -> tuple[int, int]:
    """All or none. Returns how many models changed, and how many of their former owners' open findings followed."""
    changes = {name: value for name, value in {"owner": owner, "team": team}.items() if value}
    if not changes:
        raise ValidationError("Choose a new owner, a new team, or both.")
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    require_countable(models)
    changed = 0
    received = []
    findings = 0
    with transaction.atomic():
        for model in models:
            with writing(actor, "view", model) as write:
                revision = model.revision
                former = model.owner_id
                with naming(model, "Nothing is reassigned."):
                    change_model(actor, model, changes, reason=reason)
                changed += model.revision != revision
                if model.owner_id == former:
                    continue
                received.append(model)
                theirs = Finding.objects.filter(version__model=model, owner=former, closed_at=None)
                for finding in theirs if with_findings else ():
                    write.change(finding, {"owner": owner}, "reassigned", reason)
                    findings += 1
        if owner and received:
            _tell(owner, actor, received, findings, reason)
    return changed, findings


def _tell(owner: User, actor: Actor, models: Sequence[PredictiveModel], findings: int, reason: str) -> None:
    handed = counted(len(models), "model") + (f" and {counted(findings, 'open finding')}" if findings else "")
    notify(
        [owner],
        models[0],
        key=f"reassignment:{Head.objects.get().sequence}",
        title=f"{actor} handed you {handed}",
        body=reason,
        link=models_address(owner__id__exact=owner.pk),
    )


def rate_models(actor: Actor, models: Sequence[PredictiveModel], **rating: Any) -> None:
    """Gives each the same answers: all or none."""
    require_countable(models)
    with transaction.atomic():
        for model in models:
            with naming(model, "Nothing is rated."):
                rate_model(actor, model, **rating)


def require_countable(models: Sequence[PredictiveModel]) -> None:
    if not 0 < len(models) <= MOST_MODELS:
        raise ValidationError(f"Choose between 1 and {MOST_MODELS:,} models.")


@contextmanager
def naming(model: PredictiveModel, consequence: str) -> Iterator[None]:
    """Says which model a refusal is about."""
    try:
        yield
    except ValidationError as error:
        raise ValidationError(f"{model}: {' '.join(error.messages)} {consequence}") from None
    except PermissionDenied as error:
        raise PermissionDenied(f"{model}: {error} {consequence}") from None
