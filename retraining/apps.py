from django.apps import AppConfig


class RetrainingConfig(AppConfig):
    name = "retraining"

    def ready(self) -> None:
        from monitoring.services.changes import TRIGGERS, Triggers
        from registry.hooks import DUE_ITEMS, ERRANDS, GATES, LIFECYCLE_LISTENERS, SECTIONS
        from tenure_core.jobs.kinds import JOBS

        from . import due, hooks
        from .tasks import OpenCalendarTasks
        from .triggers import calls_for, follow_triggers

        SECTIONS.add(hooks.Retraining(), order=80)
        GATES.add(hooks.SignedAgreement(), order=60)
        LIFECYCLE_LISTENERS.add(hooks.OpenAndEndTasks())
        TRIGGERS.add(Triggers(follow_triggers, calls_for))
        JOBS.add(OpenCalendarTasks(), order=30)
        DUE_ITEMS.add(due.retrainings, order=15)
        ERRANDS.add(due.agreements, order=15)
