from django.apps import AppConfig


class DiagnosticsConfig(AppConfig):
    name = "diagnostics"

    def ready(self) -> None:
        from monitoring.retention.purging import ERASURES
        from monitoring.services.datasets import NEW_REFERENCES, WITHDRAWALS
        from registry.concerns.finders import FINDERS, finders_in
        from registry.hooks import CONFIGURATION_PARTS, GATES, SECTIONS
        from tenure.diagnostics.catalogue import DIAGNOSTICS
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.troubles import TROUBLES

        from . import concerns, hooks
        from .jobs import RunAssessment, StartOnSchedule
        from .services import assessments

        SECTIONS.add(hooks.Diagnostics(), order=40)
        FINDERS.add(*finders_in(concerns), order=40)
        GATES.add(hooks.SoundDiagnostics(), order=30)
        JOBS.add(StartOnSchedule(), RunAssessment(), order=50)
        CONFIGURATION_PARTS.add(hooks.configuration_parts, order=10)
        NEW_REFERENCES.add(assessments.assess_reference)
        WITHDRAWALS.add(assessments.void_assessments_that_used)
        ERASURES.add(assessments.erase_case_tables_from)
        TROUBLES.add(DIAGNOSTICS.problems, order=50)
