"""Saying how a version is to be diagnosed."""

import math
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError

from diagnostics.models import Setup
from diagnostics.studies import endpoints_for
from monitoring.models import Baseline, Feed
from monitoring.services.datasets import revise_feed
from monitoring.services.oversight import tell_reviewers
from monitoring.tables import table_of
from monitoring.validation import configured
from registry.models import Version
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.errors import Refused
from tenure.evaluation.thresholds import refuse_unusable_threshold
from tenure.models.loading import vet_model_file
from tenure_core import clock, files
from tenure_core.access import require
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor
from tenure_core.uploads import Upload

MOST_BANDS = 30
NO_MODEL_FILE = {"model_file": "", "model_name": ""}


def change_setup(actor: Actor, version: Version, values: Mapping[str, Any], seen_revision: int | None = None) -> Setup:
    """`values` may also hold the decision threshold, which the feed keeps."""
    changes = typed_in(Setup, {name: value for name, value in values.items() if name != "threshold"})
    if "bands" in changes:
        changes["bands"] = sorted(set(changes["bands"]))
        if len(changes["bands"]) > MOST_BANDS or not all(map(math.isfinite, changes["bands"])):
            raise ValidationError({"bands": f"Give at most {MOST_BANDS} numbers."})
    with writing(actor, "assess", version) as write:
        setup = Setup.of(version)
        if changes.get("bands", setup.bands) != setup.bands:
            _refuse_bands_off_scale(version, changes["bands"])
        if values.get("threshold", setup.threshold) != setup.threshold:
            if (feed := Feed.of(version)) is None:
                raise ValidationError({"threshold": "Upload the reference data first."})
            revise_feed(write, feed, {"threshold": values["threshold"]})
        if "rivals" in changes:
            changes["rivals"] = _other_versions(version, changes["rivals"])
        if changes.get("endpoint", setup.endpoint) != setup.endpoint:
            # Which model stands for the version is the owner's to say.
            require(actor, "edit", version)
            if changes["endpoint"]:
                if changes["endpoint"] not in endpoints_for(version.model):
                    raise ValidationError({"endpoint": "An administrator has not opened it to this model."})
                changes |= NO_MODEL_FILE
        interval = setup.every_days
        _save(write, setup, changes, seen_revision=seen_revision)
        if setup.every_days != interval:
            _schedule(setup)
    return setup


def attach_model(actor: Actor, version: Version, upload: Upload, reason: str = "") -> Setup:
    """The file is only looked at here. It is loaded later, in a confined process."""
    require(actor, "edit", version)
    vet_model_file(upload.path, upload.name)
    digest = files.store_file(upload.path)
    with writing(actor, "edit", version) as write:
        setup = Setup.of(version)
        if setup.model_file not in ("", digest) and not reason.strip():
            raise ValidationError({"reason": "This version already has a model file. Say why it is replaced."})
        return _save(write, setup, {"model_file": digest, "model_name": upload.name[-255:], "endpoint": ""}, reason)


def configure_diagnostic(
    actor: Actor,
    version: Version,
    key: str,
    parameters: Mapping[str, Any] | None = None,
    enabled: bool | None = None,
    reason: str = "",
    seen_revision: int | None = None,
) -> Setup:
    """Parameters that are not given keep their values. `key` may also name a group by what it needs, such as refit."""
    keys = {key} if key in DIAGNOSTICS else {each for each, kind in DIAGNOSTICS.items() if kind.needs == key}
    if key in Setup.of(version).discontinued:
        keys = {key}
    if not keys or (parameters and key not in DIAGNOSTICS):
        raise ValidationError({"key": f"The diagnostics are {', '.join(DIAGNOSTICS)}."})
    with writing(actor, "assess", version) as write:
        setup = Setup.of(version)
        changes: dict[str, Any] = {}
        if parameters:
            diagnostic = configured(DIAGNOSTICS[key], setup.present_parameters.get(key, {}) | dict(parameters))
            changes["parameters"] = setup.parameters | {key: diagnostic.to_stored(exclude_defaults=True)}
        if enabled is not None:
            if not (enabled or keys.issubset(setup.left_out) or reason.strip()):
                raise ValidationError({"reason": "Say why it is left out."})
            changes["left_out"] = sorted(set(setup.left_out) - keys if enabled else keys.union(setup.left_out))
        return _save(write, setup, changes, reason, seen_revision)


def keep_what_is_taken_over(write: Write, version: Version) -> None:
    """From now on it runs on schedule, and changes to the version before no longer reach it."""
    if not Setup.objects.filter(version=version).exists() and (values := Setup.taken_over_by(version)):
        _begin(write, Setup(version=version, **values))


def _begin(write: Write, setup: Setup) -> None:
    """Added as it stands, so that the history shows the first choices as changes."""
    _schedule(write.add(setup, "began"))


def _schedule(setup: Setup) -> None:
    setup.due_at = clock.now() + timedelta(days=setup.every_days) if setup.every_days else None
    setup.save(update_fields=["due_at"])


def _save(
    write: Write, setup: Setup, changes: Mapping[str, Any], reason: str = "", seen_revision: int | None = None
) -> Setup:
    setup.version.refuse_if_retired()
    if setup.pk is None:
        _begin(write, setup)
        seen_revision = None
    revision = setup.revision
    write.change(setup, changes, reason=reason, seen_revision=seen_revision)
    if setup.revision != revision:
        tell_reviewers(write, setup.version, "changed the set-up or limits of its diagnostics")
    return setup


def _refuse_bands_off_scale(version: Version, bands: list[float]) -> None:
    if baseline := Baseline.of(version):
        reference = table_of([baseline.dataset], Feed.objects.get(version=version).schema)
        try:
            refuse_unusable_threshold(reference, None, bands)
        except Refused as refusal:
            raise ValidationError({"bands": str(refusal)}) from None


def _other_versions(version: Version, numbers: list[int]) -> list[int]:
    others = set(version.model.versions.exclude(pk=version.pk).values_list("number", flat=True))
    if not others.issuperset(numbers):
        raise ValidationError({"rivals": "Choose among the other versions of this model."})
    return sorted(set(numbers))
