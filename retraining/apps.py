from django.apps import AppConfig


class RetrainingConfig(AppConfig):
    name = "retraining"

    def ready(self) -> None:
        from monitoring.services.changes import TRIGGERS, Triggers
        from registry.concerns.finders import FINDERS, finders_in
        from registry.hooks import GATES, LIFECYCLE_LISTENERS, SECTIONS, Tab
        from tenure_core.jobs.kinds import JOBS

        from . import concerns, hooks
        from .tasks import OpenCalendarTasks
        from .triggers import calls_for, follow_triggers

        SECTIONS.add(Tab("Retraining", "retraining:tab"), order=80)
        FINDERS.add(*finders_in(concerns), order=80)
        GATES.add(hooks.SignedAgreement(), order=60)
        LIFECYCLE_LISTENERS.add(hooks.OpenAndEndTasks())
        TRIGGERS.add(Triggers(follow_triggers, calls_for))
        JOBS.add(OpenCalendarTasks(), order=30)
