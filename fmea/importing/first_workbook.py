"""The Excel export of release 0.1.0, which was made to be read. What Tenure added to its cells is not imported."""

import re
from typing import Any

from fmea import rating
from fmea.models import ActionClosure, FailureMode

from .fields import NO_ACCOUNT

WITHOUT_ACCOUNT = re.compile(r"(.*) \(reminders go to .*\)")
NOBODY = "Nobody is named"
DROPPED = "Dropped: "


def in_todays_words(cells: dict[str, str]) -> dict[str, str]:
    cells = dict(cells)
    if owner := WITHOUT_ACCOUNT.fullmatch(cells.get("action_owner", "")):
        cells["action_owner"] = "" if owner[1] == NOBODY else owner[1] + NO_ACCOUNT
    if cells.get("action_taken", "").startswith(DROPPED):
        cells["action_taken"] = cells["action_taken"].removeprefix(DROPPED)
        cells["action_state"] = ActionClosure.Outcome.DROPPED
    return cells


def without_repeated_ratings(values: dict[str, Any], row: FailureMode | None, has_action: bool) -> dict[str, Any]:
    """It gave the first rating again wherever an action changed none, and as the residual risk with no action."""
    repeated = {f"new_{name}" for name in rating.STEPS if values.get(f"new_{name}") == values.get(name)}
    if has_action:
        is_rated_anew = row is not None and row.new_risk is not None
        repeated = {name for name in repeated if is_rated_anew and getattr(row, name) is None}
    return {name: value for name, value in values.items() if name not in repeated}
