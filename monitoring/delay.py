"""Asking for the days until an outcome is known, where nobody has stated them."""

from collections.abc import Iterator

from django.db.models import QuerySet

from registry.hooks import Errand
from registry.models import PredictiveModel, Stage
from tenure_core.models import User

from .models import Feed

STATE_IT = "State how many days an outcome takes to be known"
CONFIRM_IT = "Confirm that outcomes are known at once, or state how many days they take"


def request_for(feed: Feed) -> str:
    return STATE_IT if feed.outcome_days is None else CONFIRM_IT


def consequence_for(feed: Feed) -> str:
    if feed.outcome_days is None:
        return (
            "Nobody has stated how many days an outcome takes to be known. Until then, outcomes that come with a "
            "batch cannot fail a check, and no rows are purged."
        )
    return (
        "Outcomes are judged as if they were known at once, but nobody has confirmed that. Until then, no rows are "
        "purged."
    )


def errands(models: QuerySet[PredictiveModel], user: User) -> Iterator[Errand]:
    feeds = Feed.objects.filter(version__model__in=models.filter(owner=user)).exclude(version__stage=Stage.RETIRED)
    for feed in Feed.awaiting_delay(feeds.select_related("version__model")):
        version = feed.version
        what = f"{request_for(feed)} (version {version.number})"
        yield Errand(what, version.model, version.url("monitoring:delay"), feed.created_at)
