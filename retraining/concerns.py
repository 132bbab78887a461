from collections.abc import Iterator
from functools import partial

from django.db.models import Q
from django.urls import reverse

from registry.concerns.finders import ConcernFinder, Models
from registry.concerns.places import period_start
from registry.inventory.configuration import valid_change_review
from registry.models import Agreement, Concern, Kind, PredictiveModel, RetrainingTask, Severity, Stage, Version

from . import ageing
from .adherence import clauses_of, summed_up
from .tasks import on_a_calendar

of_retraining = partial(Kind, page="retraining:tab")


class Deadlines(ConcernFinder):
    retraining_due = of_retraining(key="retraining:{record.pk}", due="Retraining", group="Retraining")
    retraining_scheduled = of_retraining(
        key="calendar:{version.pk}", due="Start of scheduled retraining", group="Retraining"
    )
    retraining_called_for = Kind(
        "Retraining has been called for, and a new version is due by {due_on}.", Severity.CAUTION, section="agreement"
    )

    def among(self, models: Models) -> Iterator[Concern]:
        tasks = RetrainingTask.objects.filter(version__model__in=models, closed_at=None)
        for task in tasks.select_related("version__model"):
            yield self.retraining_due(task.version, task, due_on=task.due_on, since=task.created_at)
            # Once it is late, its clause says that the agreement is not kept.
            if not task.is_overdue:
                yield self.retraining_called_for(task.version.model, task, due_on=task.due_on)
        for model, day in on_a_calendar(models.prefetch_related("leading_version__retraining_tasks")):
            yield self.retraining_scheduled(model.leading, due_on=day)


class DraftAgreements(ConcernFinder):
    agreement_unsigned = Kind(task="Sign the retraining agreement as {role}", priority=10)

    def among(self, models: Models) -> Iterator[Concern]:
        for each in Agreement.pending(models).select_related("model", "signature"):
            link = reverse("retraining:sign-agreement", args=[each.pk])
            awaited = partial(self.agreement_unsigned, each.model, each, link=link)
            if each.signature is None:
                yield awaited(since=each.created_at, role="owner")
            else:
                for user in each.awaited_users():
                    yield awaited(since=each.signature.created_at, owner=user, role="a user")


class Agreeing(ConcernFinder):
    agreement_to_draft = Kind(
        page="retraining:agreement", step="Record a retraining agreement", action="propose", urgency=60
    )
    agreement_to_sign = of_retraining(
        step=lambda each: f"Have the retraining agreement signed by {', '.join(each.people)}", urgency=60
    )
    successor_to_release = Kind(step="Take version {number} live by {due_on}, to end the retraining", urgency=2)
    model_to_retrain = of_retraining(step="Retrain the model by {due_on}", action="edit", urgency=2)
    may_inherit = of_retraining(step="See whether it can inherit the audit and FMEA", urgency=28)

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        newest = model.agreements.first()
        if newest is None:
            yield self.agreement_to_draft(model)
        elif newest.pk != model.agreement_id:
            signers = [each.pk for each in newest.awaited_users()] if newest.frozen else [model.owner_id]
            yield self.agreement_to_sign(model, newest, people_ids=signers)

    def of_version(self, version: Version) -> Iterator[Concern]:
        if task := version.open_retraining_task:
            if successor := task.successor():
                yield self.successor_to_release(version, successor, due_on=task.due_on, number=successor.number)
            else:
                yield self.model_to_retrain(version, task, due_on=task.due_on)
        may_inherit = version.stage == Stage.VALIDATION and version.model.agreement_id and version.predecessor()
        if may_inherit and not valid_change_review(version):
            yield self.may_inherit(version)


class Adherence(ConcernFinder):
    no_agreement = of_retraining(
        "There is no signed retraining agreement.",
        Severity.MISSING,
        topic="Agreement",
        evidence="No retraining agreement is in force.",
        section="agreement",
    )
    agreement_weighed = of_retraining("{lines}", topic="Agreement")
    of_clause = partial(Kind, section="agreement")
    clause_broken = of_clause("The retraining agreement is not kept. {clause}", Severity.WRONG, label="Not kept")
    clause_in_doubt = of_clause("The retraining agreement may not be kept. {clause}", Severity.CAUTION)

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        if model.agreement is None:
            yield self.no_agreement(model)
        elif clauses := clauses_of(model):
            lines = [f"{each.label}: {each.asks}. {each.found}" for each in clauses if each.is_notable]
            yield self.agreement_weighed(model, lines="\n".join([f"{summed_up(clauses)}.", *lines]))
            yield from (self.clause_broken(model, clause=each) for each in clauses if each.kept is False)
            yield from (self.clause_in_doubt(model, clause=each) for each in clauses if each.kept is None)


class RetrainingInPeriod(ConcernFinder):
    model_ages = of_retraining("{outlook.limit}. {outlook.sentence}", topic="Ageing")
    task_in_period = of_retraining("{record.whole_cause} {state}", topic="Retraining")

    def of_version(self, version: Version) -> Iterator[Concern]:
        if (agreement := version.model.agreement) is None:
            return
        yield from (self.model_ages(version, outlook=each) for each in ageing.outlooks(agreement, version))
        tasks = RetrainingTask.objects.filter(version__model=version.model).order_by("pk")
        for task in tasks.filter(Q(closed_at=None) | Q(closed_at__gte=period_start(version))):
            state = f"The task is void. {task.outcome}" if task.is_void else task.whole_outcome or "The task is open."
            yield self.task_in_period(version, task, state=state)
