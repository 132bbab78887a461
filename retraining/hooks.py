from collections.abc import Iterator

from registry.hooks import Gate, LifecycleListener
from registry.models import Concern, Decision, Kind, RetrainingTask, Version
from tenure_core.ledger.write import Write

from .tasks import CALL_FOR_RETRAINING, end_tasks, open_task


class SignedAgreement(Gate):
    key = "agreement"
    title = "Signed retraining agreement"

    agreement_blocks = Kind(
        "No retraining agreement is signed by the owner and by those who use the model.",
        key="agreement",
        page="retraining:tab",
    )

    def obstacles(self, version: Version) -> Iterator[Concern]:
        if version.model.agreement_id is None:
            yield self.agreement_blocks(version)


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
