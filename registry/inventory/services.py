from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils.text import slugify

from registry.models import CustomField, PredictiveModel, Stage, Version
from registry.models.inventory import BEFORE_APPROVAL
from tenure_core.access import can, require, teams_where
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor, Governed, Team, User
from tenure_core.roles import Action


@contextmanager
def writing_in_use(actor: Actor, action: Action, record: Governed) -> Iterator[Write]:
    """`writing`, for the model or a record that belongs to it. It refuses once the model is retired or void."""
    with writing(actor, action, record) as write:
        record.subject.refuse_if_retired()
        yield write


def register_model(
    actor: Actor, values: Mapping[str, Any], key: str = "", stage: str = Stage.DEVELOPMENT, description: str = ""
) -> PredictiveModel:
    """Adds the model together with its first version. The owner is the actor unless another is named."""
    model = PredictiveModel(**{"owner": actor if isinstance(actor, User) else None} | _tidied(values, {}))
    if model.team_id is None:
        model.team = _only_team(actor)
    with writing(actor, "edit", model) as write:
        _check_owner(model)
        model.key = key or _free_key(model.name)
        write.add(model, "registered")
        _add_version(write, model, stage, {"description": description})
    return model


def change_model(
    actor: Actor, model: PredictiveModel, values: Mapping[str, Any], seen_revision: int | None = None, reason: str = ""
) -> PredictiveModel:
    """Custom fields that are not given keep their values."""
    with writing_in_use(actor, "edit", model) as write:
        held = model.team_id, model.owner_id
        write.change(model, _tidied(values, model.custom), reason=reason, seen_revision=seen_revision)
        if held != (model.team_id, model.owner_id):
            require(actor, "edit", model)
            _check_owner(model)
    return model


def add_version(
    actor: Actor, model: PredictiveModel, description: str = "", stage: str = Stage.DEVELOPMENT, **training: str
) -> Version:
    with writing_in_use(actor, "edit", model) as write:
        return _add_version(write, model, stage, {"description": description, **training})


def change_version(
    actor: Actor, version: Version, values: Mapping[str, Any], seen_revision: int | None = None, reason: str = ""
) -> Version:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        return write.change(version, typed_in(Version, values), reason=reason, seen_revision=seen_revision)


def choose_leading_version(model: PredictiveModel) -> None:
    model.leading_version = leading_among(model.versions.all())
    model.save(update_fields=["leading_version"])


def leading_among(versions: Iterable[Version]) -> Version:
    rank = {Stage.LIVE: 0, Stage.SUSPENDED: 1, Stage.RETIRED: 3}
    return min(versions, key=lambda version: (rank.get(Stage(version.stage), 2), -version.number))


def tidy_tags(typed: str) -> str:
    tags = (" ".join(tag.split()) for tag in typed.split(","))
    return ", ".join({tag.casefold(): tag for tag in tags if tag}.values())


def keys_for(name: str) -> Iterator[str]:
    """Without end, the best first."""
    stem = slugify(name)[:70].strip("-_") or "model"
    return chain([stem], (f"{stem}-{number}" for number in count(2)))


def _add_version(write: Write, model: PredictiveModel, stage: str, values: Mapping[str, Any]) -> Version:
    if stage not in BEFORE_APPROVAL:
        raise ValidationError({"stage": "A version starts as proposed, in development or in validation."})
    version = Version(model=model, number=model.versions.count() + 1, stage=stage, **typed_in(Version, values))
    write.add(version, "registered")
    choose_leading_version(model)
    return version


def _tidied(values: Mapping[str, Any], custom: Mapping[str, str]) -> dict[str, Any]:
    tidied = typed_in(PredictiveModel, values)
    if "tags" in tidied:
        tidied["tags"] = tidy_tags(tidied["tags"])
    if "custom" in tidied:
        given = {name: "" if value is None else str(value).strip() for name, value in tidied["custom"].items()}
        changed = {name: _custom_value(name, text) for name, text in given.items() if text != custom.get(name, "")}
        tidied["custom"] = {name: text for name, text in {**custom, **changed}.items() if text}
    return tidied


def _custom_value(name: str, text: str) -> str:
    field = CustomField.objects.filter(name=name, is_active=True).first()
    if field is None:
        raise ValidationError({"custom": f"There is no custom field named {name}. An administrator can add it."})
    try:
        return text and field.as_stored(text)
    except ValueError:
        kinds = {"number": "a number", "date": "a date such as 2026-03-02"}
        wanted = kinds.get(field.kind, f"one of {', '.join(field.listed_options)}")
        raise ValidationError({"custom": f"{name} must be {wanted}."}) from None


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
    return next(key for key in keys_for(name) if not PredictiveModel.objects.filter(key=key).exists())
