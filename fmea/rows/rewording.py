"""Whether an edited action is still the same action."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

from django.core.exceptions import ValidationError

from fmea.models import ActionClosure, FailureMode
from fmea.models.fields import new_key

# The share of two wordings' characters that must agree.
LEAST_ALIKE = 0.75
# Comparing takes quadratic time.
MOST_COMPARED = 1000


def keeping_action(row: FailureMode, changes: Mapping[str, Any], closure: ActionClosure | None) -> dict[str, Any]:
    """The changes, with the identity that the action has after them. `closure` is from `ActionClosure.by_key`."""
    wording = changes.get("action", row.action)
    if wording != row.action and closure and not _is_rewording(closure.action, wording):
        advice = "For another, press “Start a new action” under Actions and charts."
        raise ValidationError(f"The action was closed as {closure.outcome}, so it can only be corrected. {advice}")
    # An open action is shared with the revision that it was copied from, and closing the new one must not close that.
    if not closure and row.action and row.worksheet.number > 1 and not _is_rewording(row.action, wording):
        return {**changes, "action_identity": new_key()}
    if row.action_identity or changes.keys().isdisjoint(("action", "action_due_on")):
        return dict(changes)
    return {**changes, "action_identity": row.action_key}


def _is_rewording(before: str, after: str) -> bool:
    first, second = (" ".join(text.casefold().split())[:MOST_COMPARED] for text in (before, after))
    return first == second or SequenceMatcher(None, first, second, autojunk=False).ratio() >= LEAST_ALIKE
