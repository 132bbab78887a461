"""Evidence from what people have recorded about the model."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from audits.models import Stance
from monitoring.models import Baseline, Feed
from registry import facts
from registry.models import PredictiveModel, Version
from tenure.formats import counted
from tenure_core.quoting import joined, quote

from .base import EvidenceItem, Holdings, Topic

MODEL_FIELDS = (
    *("purpose", "problem", "approved_uses", "population", "operating_limits", "limitations", "fallback"),
    *("vendor", "developer", "reviewer"),
)


def _field(name: str, held: Holdings) -> Iterator[EvidenceItem]:
    record = held.model if name in MODEL_FIELDS else held.version
    if getattr(record, name):
        yield EvidenceItem(Stance.CONTEXT, quote(record, name), record)
    else:
        yield EvidenceItem(Stance.NONE, "Not stated in the inventory.", record)


def _complete(record: Any, names: tuple[str, ...], whole: str) -> Iterator[EvidenceItem]:
    if blank := [str(record._meta.get_field(name).verbose_name) for name in names if not getattr(record, name)]:
        stance = Stance.NONE if len(blank) == len(names) else Stance.MIXED
        yield EvidenceItem(stance, f"Not stated: {', '.join(blank)}.", record)
    else:
        yield EvidenceItem(Stance.CONTEXT, whole, record)


def _inventory(held: Holdings) -> Iterator[EvidenceItem]:
    whole = "It states the purpose, origin, developer, reviewer, approver, approved uses and limitations."
    return _complete(held.model, ("name", *facts.EXPECTED), whole)


def _training_record(held: Holdings) -> Iterator[EvidenceItem]:
    whole = "It states the architecture, settings, preprocessing, seeds, data, code revision and environment."
    return _complete(held.version, Version.TRAINING_RECORD, whole)


def _roles(held: Holdings) -> Iterator[EvidenceItem]:
    model = held.model
    typed = ("developer", "reviewer", "approver")
    named = [joined(f"{name.capitalize()}: ", quote(model, name), ".") for name in typed]
    return _complete(model, ("owner", *typed), joined(f"Owner: {model.owner}.", *named, by=" "))


def _tier(held: Holdings) -> Iterator[EvidenceItem]:
    model = held.model
    if model.tier:
        text = joined(f"{model.get_tier_display()} risk.", quote(model, "tier_reason"), by=" ")
        yield EvidenceItem(Stance.CONTEXT, text, model)
    else:
        yield EvidenceItem(Stance.NONE, "The model’s risk has not been rated.")


def _dependencies(held: Holdings) -> Iterator[EvidenceItem]:
    """Other models are only counted, since this text may be pinned for a reader who may not see them."""
    links = list(held.model.dependencies.filter(removed=False))
    sources = [quote(each, "source") for each in links if each.source]
    if upstream := len(links) - len(sources):
        sources.append(counted(upstream, "other model"))
    if links:
        yield EvidenceItem(Stance.CONTEXT, joined(joined(*sources, by="; "), "."))
    else:
        yield EvidenceItem(Stance.NONE, "None is listed.")


def _data(held: Holdings) -> Iterator[EvidenceItem]:
    baseline = Baseline.of(held.version)
    feed = Feed.of(held.version)
    link = held.version.url("monitoring:data")
    if baseline and feed:
        size = f"{counted(baseline.dataset.rows, 'row')} and {counted(len(feed.schema.columns), 'typed column')}"
        yield EvidenceItem(
            Stance.CONTEXT, joined(quote(baseline.dataset, "name"), f", with {size}."), baseline.dataset, link
        )
    else:
        yield EvidenceItem(Stance.NONE, "No reference data is on record.", link=link)


def _outcomes(held: Holdings) -> Iterator[EvidenceItem]:
    feed = Feed.of(held.version)
    link = held.version.url("monitoring:data")
    if feed is None or not feed.schema.named("target"):
        yield EvidenceItem(Stance.NONE, "No outcome is declared in the data.", link=link)
        return
    delay = "Outcomes are judged as soon as they arrive."
    if feed.outcome_days:
        delay = f"The outcome is known after {counted(feed.outcome_days, 'day')}."
    elif feed.awaits_delay:
        delay = "The record does not show how long the outcome takes to be known."
    if feed.influence == Feed.Influence.NONE:
        stance = Stance.MIXED if feed.awaits_delay else Stance.CONTEXT
        yield EvidenceItem(stance, f"{delay} The model’s decisions are recorded as not affecting it.", feed, link)
    else:
        caveat = feed.caveat or "Nobody has stated whether the model’s decisions affect it."
        yield EvidenceItem(Stance.MIXED, f"{delay} {caveat}", feed, link)


TOPICS = {
    "inventory": Topic("Inventory record", "inventory", _inventory),
    "roles": Topic("Roles", "inventory", _roles),
    "tier": Topic("Risk tier", "inventory", _tier),
    "dependencies": Topic("Data sources and dependencies", "inventory", _dependencies),
    "training_record": Topic("Training record", "inventory", _training_record),
    **{
        f"record:{name}": Topic(kind.label_of(name), "inventory", partial(_field, name))
        for kind, names in ((PredictiveModel, MODEL_FIELDS), (Version, Version.TRAINING_RECORD))
        for name in names
    },
    "data": Topic("Reference data", "monitoring", _data),
    "outcomes": Topic("How outcomes arise", "monitoring", _outcomes),
}
