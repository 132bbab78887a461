from collections.abc import Iterator
from functools import partial

from django.db.models import Q
from django.urls import reverse

from registry.concerns.finders import ConcernFinder, Models, has_next_steps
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
    successor_to_release = Kind(step="Take version {record.number} live by {due_on}, to end the retraining", urgency=2)
    model_to_retrain = of_retraining(step="Retrain the model by {due_on}", action="edit", urgency=2)

    def among(self, models: Models) -> Iterator[Concern]:
        tasks = RetrainingTask.objects.filter(version__model__in=models, closed_at=None)
        for task in tasks.select_related("version__model"):
            yield self.retraining_due(task.version, task, due_on=task.due_on, since=task.created_at)
            # Once it is late, its clause says that the agreement is not kept.
            if not task.is_overdue:
                yield self.retraining_called_for(task.version.model, task, due_on=task.due_on)
            if has_next_steps(task.version):
                successor = task.successor()
                kind = self.successor_to_release if successor else self.model_to_retrain
                yield kind(task.version, successor or task, due_on=task.due_on)
        for model, day in on_a_calendar(models.prefetch_related("leading_version__retraining_tasks")):
            yield self.retraining_scheduled(model.leading, due_on=day)


class Agreeing(ConcernFinder):
    agreement_to_draft = Kind(
        page="retraining:agreement", step="Record a retraining agreement", action="propose", urgency=60
    )
    agreement_unsigned = Kind(task="Sign the retraining agreement as {role}", priority=10)
    agreement_to_sign = of_retraining(
        step=lambda each: f"Have the retraining agreement signed by {', '.join(each.people)}", urgency=60
    )

    def among(self, models: Models) -> Iterator[Concern]:
        yield from map(self.agreement_to_draft, models.filter(agreements=None).select_related("leading_version"))
        for each in Agreement.pending(models).select_related("model__owner", "model__leading_version", "signature"):
            signers = list(each.awaited_users()) if each.signature else [each.model.owner]
            yield self.agreement_to_sign(each.model, each, people_ids=[signer.pk for signer in signers])
            link = reverse("retraining:sign-agreement", args=[each.pk])
            since = (each.signature or each).created_at
            role = "a user" if each.signature else "owner"
            for signer in signers:
                yield self.agreement_unsigned(each.model, each, link=link, since=since, owner=signer, role=role)


class Inheriting(ConcernFinder):
    may_inherit = of_retraining(step="See whether it can inherit the audit and FMEA", urgency=28)

    def of_version(self, version: Version) -> Iterator[Concern]:
        is_candidate = version.stage == Stage.VALIDATION and version.model.agreement_id and version.predecessor()
        if is_candidate and not valid_change_review(version):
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
