from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q

from registry.hooks import Evidence, Gate, LifecycleListener, Obstacle, Section, Step
from registry.inventory.configuration import valid_change_review
from registry.models import Decision, RetrainingTask, Stage, Version
from tenure_core.dates import show_day
from tenure_core.ledger.write import Write
from tenure_core.quoting import joined

from . import ageing
from .adherence import clauses_of, summed_up
from .clauses import is_notable
from .tasks import CALL_FOR_RETRAINING, end_tasks, open_task


class Retraining(Section):
    label = "Retraining"
    url_name = "retraining:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        model, link, newest = version.model, version.url(self.url_name), version.model.agreements.first()
        if newest is None:
            yield Step(60, "Record a retraining agreement", version.url("retraining:agreement"), "propose")
        elif newest != model.agreement:
            signers = ", ".join(map(str, newest.awaited_users() if newest.signature else [model.owner]))
            yield Step(60, f"Have the retraining agreement signed by {signers}", link, "view")
        if task := version.retraining_tasks.filter(closed_at=None).first():
            day = show_day(task.due_on)
            if successor := task.successor():
                text = f"Take version {successor.number} live by {day}, to end the retraining"
                yield Step(2, text, successor.get_absolute_url(), "view")
            else:
                yield Step(2, f"Retrain the model by {day}", link, "edit")
        may_inherit = version.stage == Stage.VALIDATION and model.agreement_id and version.predecessor()
        if may_inherit and not valid_change_review(version):
            yield Step(28, "See whether it can inherit the audit and FMEA", link, "view")

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        agreement, link = version.model.agreement, version.url(self.url_name)
        if agreement is None:
            yield Evidence(topic="Agreement", text="No retraining agreement is in force.", link=link)
            return
        if clauses := clauses_of(version.model):
            notable = filter(is_notable, clauses)
            lines = [f"{each['label']}: {each['asks']}. {each['found']}" for each in notable]
            yield Evidence(topic="Agreement", text="\n".join([f"{summed_up(clauses)}.", *lines]), link=link)
        for outlook in ageing.outlooks(agreement, version):
            yield Evidence(topic="Ageing", text=f"{outlook.limit}. {outlook.sentence}", link=link)
        tasks = RetrainingTask.objects.filter(version__model=version.model).order_by("pk")
        for task in tasks.filter(Q(closed_at=None) | Q(closed_at__gte=since)):
            state = f"The task is void. {task.outcome}" if task.is_void else task.whole_outcome or "The task is open."
            text = joined(task.whole_cause, state, by=" ")
            yield Evidence(topic="Retraining", text=text, link=link)


class SignedAgreement(Gate):
    key = "agreement"
    title = "Signed retraining agreement"

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        if version.model.agreement_id is None:
            text = "No retraining agreement is signed by the owner and by those who use the model."
            yield Obstacle("agreement", text, version.url("retraining:tab"))


class OpenAndEndTasks(LifecycleListener):
    def went_live(self, write: Write, version: Version) -> None:
        of_others = RetrainingTask.objects.filter(version__model=version.model).exclude(version=version)
        end_tasks(write, of_others, f"Version {version.number} went live.")

    def retired(self, write: Write, version: Version) -> None:
        end_tasks(write, version.retraining_tasks.all(), "The version was retired.")

    def decided(self, write: Write, decision: Decision) -> None:
        version = decision.version
        if decision.ends_retraining:
            end_tasks(write, version.retraining_tasks.all(), f"{decision.signature}.", decision)
        if decision.outcome in CALL_FOR_RETRAINING:
            cause = f"The decision is to {decision.get_outcome_display().lower()}."
            open_task(write, version, f"decision: {decision.pk}", cause, version.url("registry:decisions"), decision)
