from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from monitoring.locations import Location, load_locations
from monitoring.models import Source
from registry.models import PredictiveModel, Version
from tenure_core.ledger.write import typed_in, writing
from tenure_core.models import Actor

from .datasets import columns_are_settled


def locations_for(model: PredictiveModel) -> dict[str, Location]:
    """Read afresh each time, so that taking a model off a location's list stops its pulls at once."""
    return {name: place for name, place in load_locations(settings.TENURE_SOURCES).items() if model.key in place.models}


def add_source(actor: Actor, version: Version, location: str, values: Mapping[str, Any]) -> Source:
    with writing(actor, "edit", version) as write:
        version.refuse_if_retired()
        if location not in locations_for(version.model):
            raise ValidationError({"location": "An administrator has not opened such a location to this model."})
        if not columns_are_settled(version):
            raise ValidationError("Upload the reference data first: it tells Tenure what the columns are.")
        return write.add(Source(version=version, location=location, **typed_in(Source, values)))


def change_source(actor: Actor, source: Source, values: Mapping[str, Any], seen_revision: int | None = None) -> Source:
    with writing(actor, "edit", source) as write:
        source.version.refuse_if_retired()
        write.change(source, typed_in(Source, values), seen_revision=seen_revision)
        Source.objects.filter(pk=source.pk).update(due_at=timezone.now())
    return source
