from functools import partial

from django.core.exceptions import ValidationError

from fmea.models import ActionClosure, Control, FailureMode, Worksheet
from fmea.models.fields import new_key
from fmea.rows.rewording import keeping_action
from fmea.worksheets.services import draft_of
from registry.models import Version
from tenure_core.access import require
from tenure_core.importing.importer import Importer
from tenure_core.ledger.write import writing
from tenure_core.models import Actor

from .fields import USUAL_HEADERS
from .plan import WorksheetPlan, changes_to, plan_import, same_control


def worksheet_importer(actor: Actor, version: Version) -> Importer[WorksheetPlan]:
    require(actor, "assess", version)
    return Importer(USUAL_HEADERS, partial(plan_import, version), partial(import_worksheet, actor, version))


def import_worksheet(actor: Actor, version: Version, plan: WorksheetPlan) -> Worksheet:
    """Into the draft, which is started if need be. All of it or none, and it removes nothing."""
    plan.refuse_if_faulty()
    reason = f"Imported from {plan.sheet.name}."
    with writing(actor, "assess", version) as write:
        version.refuse_if_retired()
        newest = Worksheet.newest(version)
        if newest and not (plan.settings or plan.counts["add"] or plan.counts["change"]):
            return newest
        worksheet = draft_of(actor, version)
        write.change(worksheet, plan.settings, reason=reason)
        rows = {row.key: row for row in worksheet.rows()}
        controls = worksheet.controls_by_row()
        closures = ActionClosure.by_key(worksheet)
        last = max((row.position for row in rows.values()), default=0)
        for position, draft in enumerate((each for each in plan.outcomes if each.action != "unchanged"), last + 1):
            if (draft.action == "change") != (draft.key in rows):
                raise ValidationError("The worksheet changed while the file was being read. Check the preview again.")
            if draft.key in rows:
                row = rows[draft.key]
                write.change(row, keeping_action(row, draft.values, closures.get(row.action_key)), reason=reason)
            else:
                new = FailureMode(worksheet=worksheet, key=draft.key or new_key(), position=position, **draft.values)
                row = write.add(new, "imported", reason)
            if draft.closure:
                # Whoever imports it did not close it.
                write.add(
                    ActionClosure(failure_mode=row, action_key=row.action_key, **draft.closure), "imported", reason
                )
            for values in draft.controls:
                if same := same_control(controls[row.pk], values):
                    write.change(same, changes_to(same, values), reason=reason)
                else:
                    write.add(Control(failure_mode=row, **values), "imported", reason)
    return worksheet
