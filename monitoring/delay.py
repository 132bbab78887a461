"""Asking for the days until an outcome is known, where nobody has stated them."""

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
