"""The rows and controls that a finding links to."""

from typing import Any

from fmea.models import Control, FailureMode
from fmea.queries import worksheet_for
from monitoring.models import Check
from registry.findings.failure_modes import Mode, ModeLink

NO_REACTION = "None is agreed yet."


def watched_by(watcher: Any) -> list[ModeLink]:
    controls = [watcher] if isinstance(watcher, Control) else _controls_using(watcher)
    return [ModeLink(row=each.failure_mode_id, control=each.pk, is_cause=False) for each in controls]


def as_cause(row: FailureMode) -> list[ModeLink]:
    """With each of its agreed reactions."""
    controls = row.controls().values_list("pk", flat=True)
    links = [ModeLink(row=row.pk, control=pk, is_cause=True) for pk in controls]
    return links or [ModeLink(row=row.pk, control=None, is_cause=True)]


def words_of(links: list[ModeLink]) -> list[Mode]:
    rows = FailureMode.objects.select_related("worksheet").in_bulk({link["row"] for link in links})
    controls = Control.objects.in_bulk({link["control"] for link in links if link["control"]})
    modes = []
    for link in links:
        row = rows[link["row"]]
        control = controls.get(link["control"])
        mode = Mode(
            key=row.key,
            failure_mode=row.failure_mode,
            effect=row.effect,
            reaction=control.reaction if control else NO_REACTION,
            severity=row.gravity,
            owner=control.owner_id if control else None,
            is_cause=link["is_cause"],
        )
        modes.append(mode)
    return modes


def _controls_using(watcher: Any) -> list[Control]:
    """The gravest row's first."""
    worksheet = worksheet_for(watcher.version) if isinstance(watcher, Check) else None
    if worksheet is None:
        return []
    # An inherited control plan names the earlier version's checks.
    same = {"by_check": watcher} if worksheet.version == watcher.version else {"by_check__name": watcher.name}
    return sorted(worksheet.controls().filter(**same), key=lambda each: -(each.failure_mode.gravity or 0))
