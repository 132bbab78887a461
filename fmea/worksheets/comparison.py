"""What differs between two revisions, of one version or of two."""

from collections import defaultdict
from typing import Literal

from fmea.models import FailureMode, Worksheet
from fmea.status.controls import limit_of, recipes_when_approved
from monitoring.models import Check
from tenure.results import Part

Change = Literal["added", "removed", "changed"]


class ChangedField(Part):
    label: str
    before: str
    after: str


class ChangedRow(Part):
    # Empty for the worksheet's own settings.
    key: str
    failure_mode: str
    change: Change
    fields: list[ChangedField]


def compare(earlier: Worksheet, later: Worksheet) -> list[ChangedRow]:
    before = _described(earlier)
    after = _described(later)
    changed = []
    for key in after | before:
        old = before.get(key, {})
        new = after.get(key, {})
        fields = [
            ChangedField(label=label, before=old.get(label, ""), after=new.get(label, ""))
            for label in new | old
            if old.get(label, "") != new.get(label, "")
        ]
        if fields:
            name = (new or old)[FailureMode.label_of("failure_mode")] if key else "Settings"
            change: Change = "changed" if old and new else "added" if new else "removed"
            changed.append(ChangedRow(key=key, failure_mode=name, change=change, fields=fields))
    return changed


def _described(worksheet: Worksheet) -> dict[str, dict[str, str]]:
    controls = defaultdict(list)
    plan = list(worksheet.controls())
    approved = recipes_when_approved(worksheet, plan)
    for each in plan:
        recipe = approved.get(each.pk, each.recipe)
        frequency = Check(**recipe).frequency if recipe else each.frequency
        limit = limit_of(recipe, each.failure_mode.fault) if recipe else each.limit
        controls[each.failure_mode_id].append(
            f"{each.name} ({'; '.join(filter(None, [frequency.lower(), limit, str(each.owner)]))}): {each.reaction}"
        )
    settings = {"Way to rate": worksheet.rated_by.label, "Rows in a production batch": str(worksheet.batch_rows or "")}
    described = {"": settings}
    for row in worksheet.rows():
        texts = {FailureMode.label_of(name): "" if value is None else str(value) for name, value in row.content.items()}
        risk = f"{row.risk.name}: {row.risk.text}" if row.risk else ""
        texts["Accepted because"] = worksheet.acceptances.get(row.key, {}).get("reason", "")
        described[row.key] = texts | {"Priority": risk, "Controls": "\n".join(controls[row.pk])}
    return described
