import heapq
from collections.abc import Iterator
from functools import partial, reduce
from operator import or_

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from registry.concerns.finders import ConcernFinder, Models
from registry.concerns.table import renew
from registry.hooks import Risk
from registry.inventory.configuration import inherits_from, lineages
from registry.models import Concern, Kind, PredictiveModel, Severity, Stage, Version
from tenure.formats import counted

from . import rating
from .models import ActionClosure, Control, ControlLog, Drill, FailureMode, Worksheet
from .queries import method_of, worksheet_for
from .status.records import brief
from .status.worksheets import worksheet_status

UNRATED = reduce(
    or_, (Q(worksheet__method=key, **{name: None}) for key, method in rating.METHODS.items() for name in method.fields)
)


def _action(concern: Concern) -> str:
    """The model's owner is reminded in place of someone with no account, and has to know whom to ask."""
    row = concern.record
    return f"“{brief(row.action)}”" + (f" (for {row.action_owner_name})" if row.action_owner_name else "")


def _action_due(method: str) -> Kind:
    group = f"{rating.METHODS[method].title} action"
    return Kind(key="action:{key}", due=lambda each: f"{group} {_action(each)}", group=group)


class OpenActions(ConcernFinder):
    fmea_action_due = _action_due(rating.SOD)
    hazard_action_due = _action_due(rating.HAZARD)
    action_undated = Kind(
        task=lambda each: f"Carry out the {each.facts['noun']} action {_action(each)}, which has no date", priority=70
    )

    def among(self, models: Models) -> Iterator[Concern]:
        closures = ActionClosure.objects.filter(failure_mode__worksheet__version__model__in=models)
        closed = set(closures.values_list("action_key", flat=True))
        rows = _rows_in_force(models, _current(models)).filter(action_taken="").exclude(action="")
        for row in rows.select_related("action_owner", "worksheet__version__model"):
            if row.action_key in closed:
                continue
            worksheet = row.worksheet
            if row.action_due_on:
                kind = self.hazard_action_due if worksheet.method == rating.HAZARD else self.fmea_action_due
                found = partial(kind, due_on=row.action_due_on, key=row.action_key[:32])
            else:
                found = partial(self.action_undated, since=row.created_at, noun=worksheet.rated_by.noun)
            yield found(worksheet.version.model, row, link=worksheet.url("actions"), owner=row.action_owner)


class ManualControls(ConcernFinder):
    control_due = Kind(
        key="control:{version.pk}:{record.key}",
        due=lambda each: f"Manual control “{brief(each.record.watched)}”",
        group="Manual control",
    )

    def among(self, models: Models) -> Iterator[Concern]:
        rows = _rows_in_force(models, _current(models))
        controls = Control.objects.filter(failure_mode__in=rows, removed=False, by_check=None).exclude(watched="")
        logs = ControlLog.latest(ControlLog.objects.filter(version__model__in=models))
        for control in controls.select_related("owner", "failure_mode__worksheet__version__model"):
            if control.is_manual:
                log = logs.get((control.version.pk, control.key))
                yield self.control_due(
                    control.version,
                    control,
                    link=control.failure_mode.worksheet.url("plan"),
                    due_on=control.due_on(log),
                    since=log.done_on if log else control.since,
                    owner=control.owner,
                )


class DraftWorksheets(ConcernFinder):
    worksheet_unapproved = Kind(task="Approve the {noun} of version {version.number}", task_for="approve", priority=30)

    def among(self, models: Models) -> Iterator[Concern]:
        rows = FailureMode.objects.filter(worksheet=OuterRef("pk"), removed=False)
        drafts = Worksheet.objects.filter(version__model__in=models, signature=None)
        rated = drafts.filter(Exists(rows), ~Exists(rows.filter(UNRATED))).exclude(version__stage=Stage.RETIRED)
        for each in rated.select_related("version__model"):
            link = each.url("approve")
            yield self.worksheet_unapproved(
                each.version, each, link=link, since=each.created_at, noun=each.rated_by.noun
            )


class RatingRisks(ConcernFinder):
    to_assess = partial(Kind, page="fmea:tab", action="assess", urgency=40)
    no_failure_modes = to_assess(step="List how the model could fail, in an FMEA or hazard log")
    control_weak = to_assess(step="Mend or justify a control that its drill found weak")
    rows_unrated = to_assess(step="Finish rating the {noun}")
    rows_unanswered = to_assess(step="Give an action or a justification to each row that needs one")
    residual_unrated = to_assess(step="Rate each hazard’s residual risk")
    no_control_plan = to_assess(step="Tie a {subject} to a check in the control plan")
    worksheet_to_approve = to_assess(step="Approve the {noun}", action="approve", urgency=45)

    def of_version(self, version: Version) -> Iterator[Concern]:
        worksheet = Worksheet.newest(version)
        if worksheet is None and inherits_from(version):
            return
        # Only a drill can leave something to do on an approved one.
        if worksheet and worksheet.frozen and not Drill.objects.filter(version=version).exists():
            return
        sheet = worksheet_status(worksheet) if worksheet else None
        if worksheet is None or sheet is None or not sheet.rows:
            yield self.no_failure_modes(version)
        elif any(row.gap and not row.gap.signature for row in sheet.rows):
            yield self.control_weak(version, link=worksheet.url("drills"))
        elif worksheet.frozen:
            return
        elif not all(row.risk for row in sheet.rows):
            yield self.rows_unrated(version, noun=sheet.rated_by.noun)
        elif sheet.obstacles:
            yield self.rows_unanswered(version)
        elif any(row.acceptance and not row.residual for row in sheet.rows):
            yield self.residual_unrated(version, link=f"{version.url('fmea:tab')}#actions")
        elif not any(control.check for row in sheet.rows for control in row.controls):
            yield self.no_control_plan(version, link=worksheet.url("plan"), subject=sheet.rated_by.subject)
        else:
            yield self.worksheet_to_approve(version, link=worksheet.url("approve"), noun=sheet.rated_by.noun)


class RisksInForce(ConcernFinder):
    risks_weighed = Kind("{summary}", page="fmea:tab", topic="{method.title}")
    risks_unweighed = Kind(
        "There is no approved FMEA or hazard log.",
        Severity.MISSING,
        page="fmea:tab",
        topic="{method.title}",
        evidence="There is no approved {method.noun}.",
        section="fmea",
    )
    hazard_unacceptable = Kind("{what}", Severity.GRAVE, section="fmea", label="Hazard")
    risk_uncontrolled = Kind("{title}: {what}", Severity.WRONG, section="fmea", label="Risk")

    def of_version(self, version: Version) -> Iterator[Concern]:
        worksheet = worksheet_for(version)
        if worksheet is None or not worksheet.frozen:
            yield self.risks_unweighed(version, method=method_of(version))
        if worksheet is None:
            return
        sheet = worksheet_status(worksheet, version)
        if worksheet.frozen:
            urgent = ", ".join(dict.fromkeys(f"“{row.failure_mode}”" for row in sheet.rows if row.is_urgent))
            said = [f"{worksheet.signature}. {sheet.rated_by.urgency}: {urgent or 'none'}.", *sheet.unacceptable]
            if unguarded := len(sheet.unguarded):
                said.append(f"Important, with no working control: {counted(unguarded, 'row')}.")
            yield self.risks_weighed(version, method=method_of(version), summary=" ".join(said))
        yield from (self.hazard_unacceptable(version, what=text) for text in sheet.unacceptable)
        yield from (self.risk_uncontrolled(version, title=sheet.title, what=text) for text in sheet.concerns)


class WorstRisks(ConcernFinder):
    """So that the dashboard need rank the rows of only a few models."""

    scope = "due"
    worst_risk = Kind()

    def among(self, models: Models) -> Iterator[Concern]:
        worst = {model: rank for rank, _, model in sorted(_ranked(models))}
        for model in models.filter(pk__in=worst):
            yield self.worst_risk(model, urgency=-reduce(lambda high, low: high * 10_000 + low, worst[model.pk]))


def top_risks(models: Models, count: int) -> Iterator[Risk]:
    """The worst so many lie in the so many models with the worst."""
    renew(models, "due")
    worst_first = Concern.objects.filter(code=WorstRisks.worst_risk.code, model__in=models).order_by("urgency")
    leaders = PredictiveModel.objects.filter(pk__in=list(worst_first.values_list("model", flat=True)[:count]))
    worst = [pk for _, pk, _ in heapq.nlargest(count, _ranked(leaders))]
    for row in FailureMode.objects.filter(pk__in=worst).select_related("worksheet__version__model"):
        assert row.risk
        worksheet = row.worksheet
        link = worksheet.get_absolute_url()
        yield Risk(row.rank, worksheet.version.model, str(row), row.risk.name, row.risk.text, worksheet.frozen, link)


def _ranked(models: Models) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """The rank of each rated row of a leading version, with its id and its model's."""
    rows = _rows_in_force(models, Version.objects.filter(pk__in=models.values("leading_version"))).exclude(UNRATED)
    for key, method in rating.METHODS.items():
        rated = rows.filter(worksheet__method=key).values_list("pk", "worksheet__version__model", *method.fields)
        yield from ((method.rank(ratings), pk, model) for pk, model, *ratings in rated)


def _current(models: Models) -> QuerySet[Version]:
    """The version in service and any that is to follow it. One that was replaced has no more to do."""
    current = Version.objects.filter(model__in=models, number__gte=F("model__leading_version__number"))
    return current.exclude(stage=Stage.RETIRED)


def _rows_in_force(models: Models, versions: QuerySet[Version]) -> QuerySet[FailureMode]:
    chosen = Worksheet.ids_in_force(Worksheet.objects.filter(version__model__in=models), lineages(versions))
    return FailureMode.objects.filter(worksheet__in=chosen, removed=False)
