from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "monitoring"

    def ready(self) -> None:
        from registry.concerns.finders import FINDERS, TURNING_POINTS, finders_in
        from registry.hooks import (
            ALARM_SOURCES,
            CONFIGURATION_PARTS,
            FAILING_CHECKS,
            GATES,
            LIFECYCLE_LISTENERS,
            SECTIONS,
        )
        from tenure.checks.catalogue import CHECKS
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.troubles import TROUBLES
        from tenure_core.striking.copies import COPIES, Copies

        from . import concerns, hooks
        from .evaluation.job import RunChecks
        from .models import Check, Source
        from .months.document import DrawMonths
        from .pulling.job import PullSource
        from .reports import AttachPdfs
        from .retention.purging import PurgeRows

        SECTIONS.add(hooks.Monitoring(), hooks.Data(), order=60)
        FINDERS.add(*finders_in(concerns), order=60)
        TURNING_POINTS.add(concerns.turning_points)
        GATES.add(hooks.WorkingMonitoring(), order=50)
        JOBS.add(PullSource(), RunChecks(), AttachPdfs(), DrawMonths(), PurgeRows(), order=40)
        LIFECYCLE_LISTENERS.add(hooks.JudgeOnGoingLive())
        FAILING_CHECKS.add(hooks.failing_checks)
        ALARM_SOURCES.add(hooks.alarm_sources)
        CONFIGURATION_PARTS.add(hooks.configuration_parts, order=20)
        COPIES.add(Copies(Check, ("waiting_for",), "version__model"), Copies(Source, ("problem",), "version__model"))
        TROUBLES.add(CHECKS.problems, order=40)
