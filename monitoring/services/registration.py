"""Registering a model or a version together with its reference and checks: all of them or none."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError

from monitoring.models import Baseline, Dataset, Feed
from registry.inventory.services import add_version, change_version, register_model
from registry.lifecycle.services import MOVES, move_version
from registry.models import MlflowVersion, PredictiveModel, Stage, Version
from tenure.schema import Schema
from tenure.tables import settle_schema
from tenure_core.access import require, restrict, teams_where
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Actor
from tenure_core.uploads import Upload

from .checks import add_proposed_checks
from .datasets import change_feed, read_dataset, save_reference


def require_registrar(actor: Actor) -> None:
    if not teams_where(actor, "edit").exists():
        raise PermissionDenied("Registering a model needs the role of owner or administrator.")


def require_may_register(actor: Actor, name: str, key: str) -> None:
    if model := _known_model(actor, name, key):
        require(actor, "edit", model)
    else:
        require_registrar(actor)


def feed_to_follow(actor: Actor, name: str, key: str) -> Feed | None:
    """What a version that is registered under this name or key takes over."""
    model = _known_model(actor, name, key)
    return Feed.followed_next(model) if model else None


def register_from_file(
    actor: Actor,
    model_values: Mapping[str, Any],
    upload: Upload,
    schema: Schema,
    feed_values: Mapping[str, Any],
    key: str = "",
    stage: str = Stage.VALIDATION,
) -> PredictiveModel:
    """Always a new model, even if another has its name."""
    require_registrar(actor)
    schema = settle_schema(upload.path, schema, name=upload.name)
    with read_dataset(upload, schema, Dataset.Kind.REFERENCE) as dataset, writing(SYSTEM, "edit"):
        model = register_model(actor, model_values, key, stage)
        save_reference(actor, model.leading, dataset, schema, feed_values, "")
        add_proposed_checks(actor, model.leading)
    return model


def register_version(
    actor: Actor,
    model_values: Mapping[str, Any],
    record: Mapping[str, str],
    upload: Upload,
    schema: Schema,
    feed_values: Mapping[str, Any],
    key: str = "",
    stage: str = Stage.VALIDATION,
) -> tuple[Version, bool]:
    """For a pipeline, which may well run twice. The model is registered only if it is new.

    The flag is False if the newest version already has this record and this reference.
    """
    require_may_register(actor, model_values["name"], key)
    schema = settle_schema(upload.path, schema, name=upload.name)
    with read_dataset(upload, schema, Dataset.Kind.REFERENCE) as dataset, writing(SYSTEM, "edit"):
        model = _known_model(actor, model_values["name"], key)
        if model is None:
            version = change_version(actor, register_model(actor, model_values, key, stage).leading, record)
        elif _is_same(newest := model.versions.latest("number"), record, dataset, schema):
            _state_delay(actor, Feed.objects.get(version=newest), feed_values.get("outcome_days"))
            return newest, False
        elif _is_empty(newest):
            version = change_version(actor, newest, record)
            if stage in MOVES[version.stage]:
                move_version(actor, version, stage, "Registered from a pipeline.")
        else:
            version = add_version(actor, model, stage=stage, **record)
        save_reference(actor, version, dataset, schema, feed_values, "")
        add_proposed_checks(actor, version)
    return version, True


def _state_delay(actor: Actor, feed: Feed, days: int | None) -> None:
    """A script that left it out states it by running again. It never undoes what a person has stated."""
    if days is not None and not feed.has_stated_days:
        change_feed(actor, feed, {"outcome_days": days})


def _known_model(actor: Actor, name: str, key: str) -> PredictiveModel | None:
    models = restrict(PredictiveModel.objects.filter(voided_at=None), actor)
    by_key = models.filter(key=key or name).first()
    if key or by_key:
        return by_key
    named = list(models.filter(name__iexact=name))
    if len(named) > 1:
        raise ValidationError({"key": f"Several models have that name. Choose {' or '.join(m.key for m in named)}."})
    return named[0] if named else None


def _is_same(version: Version, record: Mapping[str, str], dataset: Dataset, schema: Schema) -> bool:
    baseline = Baseline.of(version)
    feed = Feed.of(version)
    if version.is_retired or baseline is None or feed is None:
        return False
    has_record = all(getattr(version, name) == text for name, text in record.items())
    return has_record and baseline.dataset.table == dataset.table and feed.schema == schema


def _is_empty(version: Version) -> bool:
    """Never one that was approved or that MLflow lists: the new model would borrow its approval or its aliases."""
    is_early = version.stage in dict(Stage.at_registration()) and not version.was_approved
    return is_early and Feed.of(version) is None and not MlflowVersion.objects.filter(version=version).exists()
