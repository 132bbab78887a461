from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils.text import slugify

from registry.models import PredictiveModel, Stage, Version
from tenure_core.access import can, require, teams_where
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor, Team, User


def register_model(
    actor: Actor, values: Mapping[str, Any], key: str = "", stage: str = Stage.DEVELOPMENT, description: str = ""
) -> PredictiveModel:
    """Adds the model together with its first version. The owner is the actor unless another is named."""
    model = PredictiveModel(**{"owner": actor if isinstance(actor, User) else None} | typed_in(PredictiveModel, values))
    if model.team_id is None:
        model.team = _only_team(actor)
    with writing(actor, "edit", model) as write:
        _check_owner(model)
        model.key = key or _free_key(model.name)
        write.add(model, "registered")
        _add_version(write, model, stage, description)
    return model


def change_model(
    actor: Actor, model: PredictiveModel, values: Mapping[str, Any], seen_revision: int | None = None
) -> PredictiveModel:
    with writing(actor, "edit", model) as write:
        held = model.team_id, model.owner_id
        write.change(model, typed_in(PredictiveModel, values), seen_revision=seen_revision)
        if held != (model.team_id, model.owner_id):
            require(actor, "edit", model)
            _check_owner(model)
    return model


def add_version(actor: Actor, model: PredictiveModel, description: str = "", stage: str = Stage.DEVELOPMENT) -> Version:
    with writing(actor, "edit", model) as write:
        return _add_version(write, model, stage, description)


def change_version(
    actor: Actor, version: Version, values: Mapping[str, Any], seen_revision: int | None = None
) -> Version:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        return write.change(version, typed_in(Version, values), seen_revision=seen_revision)


def choose_leading_version(model: PredictiveModel) -> None:
    rank = {Stage.LIVE: 0, Stage.SUSPENDED: 1, Stage.RETIRED: 3}
    model.leading_version = min(model.versions.all(), key=lambda version: rank.get(Stage(version.stage), 2))
    model.save(update_fields=["leading_version"])


def _add_version(write: Write, model: PredictiveModel, stage: str, description: str) -> Version:
    if stage not in dict(Stage.at_registration()):
        raise ValidationError({"stage": "A version starts as proposed, in development or in validation."})
    version = Version(model=model, number=model.versions.count() + 1, stage=stage, description=description)
    write.add(version, "registered")
    choose_leading_version(model)
    return version


def _only_team(actor: Actor) -> Team:
    teams = list(teams_where(actor, "edit")[:2])
    if not teams:
        raise PermissionDenied("Registering a model needs the role of owner or administrator.")
    if len(teams) > 1:
        raise ValidationError({"team": "Say which team the model belongs to."})
    return teams[0]


def _check_owner(model: PredictiveModel) -> None:
    if model.owner_id is None or not can(model.owner, "edit", model):
        raise ValidationError({"owner": f"Choose someone who holds the role of owner in {model.team}."})


def _free_key(name: str) -> str:
    stem = slugify(name)[:70].strip("-") or "model"
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(key for key in candidates if not PredictiveModel.objects.filter(key=key).exists())
