"""What an import may do to a new model and to a registered one. It is no way round the gates or the tier."""

from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError

from registry.exports import MODEL_COLUMNS
from registry.models import PredictiveModel, Stage, Tier
from registry.models.inventory import BEFORE_APPROVAL
from tenure.formats import quoted
from tenure_core.dates import show_day
from tenure_core.importing.sheet import tidy_text

from .drafts import ModelDraft
from .fields import OPTIONS, TARGETS, VERSION_TEXTS
from .people import Directory

RATED_BEFORE = "Rated before Tenure."
# They ask for less than a model that is not rated, and an import has no questionnaire to justify them.
LOWER_TIERS = (Tier.MEDIUM, Tier.LOW)
APPROVALS = ("approved_on", "approved_before_tenure", "last_review_on")


def settle_new(draft: ModelDraft, directory: Directory) -> None:
    status = draft.status
    team = draft.values["team"]
    actor = directory.actor
    if not draft.label:
        draft.problems.append(
            "The name is empty. Fill it in, or delete the row."
            if "name" in draft.cells
            else "It is new, so it needs a name column."
        )
    stage = status.setdefault("stage", Stage.DEVELOPMENT)
    is_past_validation = stage not in BEFORE_APPROVAL
    claims_approval = is_past_validation or any(status.get(name) for name in APPROVALS)
    if claims_approval and not (directory.can(actor, "administer") or directory.can(actor, "approve", team)):
        draft.problems.append(
            "Only an administrator or approver can bring in a stage after validation, an approval or a past review."
        )
    if status.get("tier") in LOWER_TIERS and not (
        directory.can(actor, "administer") or directory.can(actor, "review", team)
    ):
        draft.problems.append(
            "Only an administrator, validator or approver can bring in a tier below high. Leave the model not rated."
        )
    was_reviewed = is_past_validation and "last_review_on" in status
    said = status.get("approved_before_tenure", was_reviewed)
    status["approved_before_tenure"] = said or stage == Stage.APPROVED or "approved_on" in status
    if status.get("tier"):
        status.setdefault("tier_reason", RATED_BEFORE)
    _check_owner(draft, directory, draft.values["owner"], team)

    facts = [Stage(stage).label, f"{Tier(status['tier']).label} risk" if status.get("tier") else "Not rated"]
    draft.details.append(" · ".join(map(str, [*facts, draft.values["owner"], team])))
    if status["approved_before_tenure"]:
        draft.details.append("Approved before Tenure")
    elif stage == Stage.LIVE:
        draft.details.append("Flagged: no approval on record")
    for name in ("deployed_on", "approved_on", "last_review_on", "next_review_on"):
        if name in status:
            draft.details.append(f"{TARGETS[name].label}: {show_day(status[name])}")
    draft.details += _links(draft)


def settle_registered(draft: ModelDraft, model: PredictiveModel, directory: Directory) -> None:
    """Narrows the draft to what differs and may change."""
    version = model.leading
    draft.values = {name: value for name, value in draft.values.items() if _differs(getattr(model, name), value)}
    draft.version = {name: text for name, text in draft.version.items() if _differs(getattr(version, name), text)}
    differing = {
        name: value for name, value in draft.status.items() if _differs(attrgetter(MODEL_COLUMNS[name])(model), value)
    }
    draft.status = {}
    may_rate = differing.get("tier") not in LOWER_TIERS or directory.can(directory.actor, "review", model.team)
    if differing.get("tier") and not model.tier and may_rate:
        draft.status = {"tier": differing.pop("tier"), "tier_reason": differing.pop("tier_reason", RATED_BEFORE)}
        draft.details.append(f"Risk tier: {draft.status['tier']}")
    if differing:
        labels = "; ".join(TARGETS[name].label for name in differing)
        draft.notes.append(f"Left as in Tenure, since an import cannot change it for a registered model: {labels}.")

    columns = {field: name for name, field in VERSION_TEXTS.items()}
    for name, new in draft.values.items():
        words = OPTIONS.get(name, {})
        old = getattr(model, name)
        draft.details.append(_change(TARGETS[name].label, words.get(old, old), words.get(str(new), new)))
    draft.details += [
        _change(TARGETS[columns[name]].label, getattr(version, name), new) for name, new in draft.version.items()
    ]
    draft.details += [_change(name, model.custom.get(name), new) for name, new in draft.custom.items()]
    draft.details += _links(draft)
    if not draft.details:
        return
    draft.action = "change"
    try:
        model.refuse_if_retired()
    except ValidationError as refusal:
        draft.problems += refusal.messages
        return
    if not directory.can(directory.actor, "edit", model.team):
        draft.problems.append(f"Changing {model.key} needs the role of owner in {model.team}.")
    elif draft.values.keys() & {"owner", "team"}:
        _check_owner(draft, directory, draft.values.get("owner", model.owner), draft.values.get("team", model.team))


def _differs(kept: Any, given: Any) -> bool:
    return (tidy_text(kept) if isinstance(kept, str) else kept) != given


def _change(label: str, old: Any, new: Any) -> str:
    return f"{label}: from {quoted(old)} to {quoted(new)}" if old else f"{label}: {quoted(new)}"


def _links(draft: ModelDraft) -> list[str]:
    names = [each.key for each in draft.upstream] + draft.sources
    return [f"Depends on {'; '.join(names)}"] if names else []


def _check_owner(draft: ModelDraft, directory: Directory, owner: Any, team: Any) -> None:
    if not draft.problems and not directory.can(owner, "edit", team):
        draft.problems.append(f"{owner} does not hold the role of owner in {team}.")
