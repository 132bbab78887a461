from django.core.exceptions import ValidationError

from fmea.controls.services import add_control
from fmea.library import USUAL_REACTION
from fmea.models import Drill, FailureMode, Worksheet
from fmea.rules import refuse_if_gone
from fmea.status.drills import why_undrillable
from fmea.status.worksheets import row_status
from fmea.worksheets.services import draft_of
from monitoring.models import Baseline, Check, Feed, kind_of
from monitoring.services.checks import add_check, change_check
from registry.models import Version
from tenure.drills.series import TRIALS
from tenure.schema import Schema
from tenure_core.ledger.write import Write, writing
from tenure_core.models import Actor


def request_drill(actor: Actor, row: FailureMode, trials: int = TRIALS) -> Drill:
    with writing(actor, "assess", row) as write:
        refuse_if_gone(row)
        if row.fault is None:
            raise ValidationError("Name the fault to inject first.")
        if reason := row.fault.unsuited(_schema(row.version)):
            raise ValidationError(reason)
        if reason := why_undrillable(row, list(row.controls())):
            raise ValidationError(reason)
        return _queue(write, row, trials)


def drill_worksheet(actor: Actor, worksheet: Worksheet, trials: int = TRIALS) -> list[Drill]:
    """Every row that names a fault, but for those that lack its column or that only people watch."""
    with writing(actor, "assess", worksheet) as write:
        worksheet.version.refuse_if_retired()
        _schema(worksheet.version)
        controls = worksheet.controls_by_row()
        rows = [row for row in worksheet.rows() if row.fault and not why_undrillable(row, controls[row.pk])]
        if not rows:
            raise ValidationError("No row names a fault that a drill could inject.")
        return [_queue(write, row, trials) for row in rows]


def apply_remedy(actor: Actor, row: FailureMode, trials: int = TRIALS) -> Drill:
    """Make the change that the row's drill names, and drill again. A new control goes on the draft revision."""
    with writing(actor, "assess", row):
        refuse_if_gone(row)
        drill = row_status(row).drill
        if drill is None or drill.stale or (remedy := drill.report.remedy) is None:
            raise ValidationError("This row has no remedy from a current drill. Drill it first.")
        parameters = kind_of(remedy.kind).upgraded(remedy.parameters)
        check = Check.objects.filter(pk=remedy.check or 0).first()
        if check and remedy.step == "change":
            reason = f"A drill showed that it missed this fault: {drill.report.fault}."
            change_check(actor, check, {"parameters": parameters}, reason=reason)
            return request_drill(actor, row, trials)
        drafted = draft_of(actor, row.version).rows().filter(key=row.key).first()
        if drafted is None:
            raise ValidationError("The draft revision no longer has this row.")
        like = drafted.controls().first()
        agreed = {"reaction": like.reaction, "owner": like.owner} if like else {"reaction": USUAL_REACTION}
        same = Check.objects.filter(version=row.version, enabled=True, kind=remedy.kind, period=remedy.period)
        check = check or next((each for each in same if each.present_parameters == parameters), None)
        check = check or add_check(actor, row.version, remedy.kind, parameters, remedy.period)
        if not drafted.controls().filter(by_check=check).exists():
            add_control(actor, {"failure_mode": drafted, "by_check": check, **agreed})
        return request_drill(actor, drafted, trials)


def _schema(version: Version) -> Schema:
    feed = Feed.of(version)
    if feed is None or Baseline.of(version) is None:
        raise ValidationError("Upload reference data first: a drill runs the checks, which compare with it.")
    return feed.schema


def _queue(write: Write, row: FailureMode, trials: int) -> Drill:
    waiting = Drill.objects.filter(failure_mode=row, state=Drill.State.PENDING).first()
    return waiting or write.add(Drill(version=row.version, failure_mode=row, trials=trials), "requested")
