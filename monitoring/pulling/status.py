"""What a version's sources leave to be done."""

from collections.abc import Iterator

from django.urls import reverse

from monitoring.models import Source
from registry.hooks import Obstacle, Step
from registry.models import Stage, Version
from tenure_core import clock

from .spans import Span, spans_at, spans_of


def source_obstacles(version: Version) -> Iterator[Obstacle]:
    for span in spans_of(version):
        if span.early_strays().exists():
            text = f"Batches from {span.source} hold another version’s predictions. State when this one’s began."
            yield Obstacle(f"source:{span.source.pk}", text, _address(span))


def source_steps(version: Version) -> Iterator[Step]:
    for span in spans_of(version):
        if span.strays().exists():
            yield Step(
                15, f"Move the other version’s rows out of the batches from {span.source}", _address(span), "edit"
            )
    if version.stage != Stage.LIVE:
        return
    # Going live moves no source, since only people know when the scoring job was switched over.
    sources = Source.objects.filter(version__model=version.model_id, holds=Source.Holds.BATCH)
    for location in sorted(set(sources.values_list("location", flat=True))):
        spans = spans_at(version, location, Source.Holds.BATCH)
        holder = next((span.source for span in spans if span.has(clock.now())), None)
        if holder is None or version in (holder.version, spans[-1].source.version):
            continue
        # A challenger may have a location to itself.
        was_ours = any(span.source.version == version for span in spans)
        if was_ours or (holder.enabled and holder.version.deployed_on):
            text = f"Take {location} over from version {holder.version.number}, which gets its rows"
            yield Step(15, text, version.url("monitoring:add-source"), "edit")


def _address(span: Span) -> str:
    return reverse("monitoring:source", args=[span.source.pk])
