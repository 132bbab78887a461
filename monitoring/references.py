"""A version's reference as the checks read it."""

from tenure.checks.base import Reference

from .models import Baseline, Feed
from .tables import table_of


def reference_of(feed: Feed, baseline: Baseline) -> Reference:
    return Reference(table_of([baseline.dataset], feed.schema), baseline.seed, feed.threshold)
