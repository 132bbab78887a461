from django.apps import AppConfig


class FmeaConfig(AppConfig):
    name = "fmea"
    verbose_name = "FMEA"

    def ready(self) -> None:
        from registry.concerns.finders import FINDERS, finders_in
        from registry.findings.failure_modes import MODE_READERS, WATCHED_MODES
        from registry.hooks import GATES, RISKS, SECTIONS
        from tenure.drills.faults import FAULTS
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.troubles import TROUBLES

        from . import concerns, hooks
        from .drills.job import RunDrills
        from .findings import links

        SECTIONS.add(hooks.Fmea(), order=30)
        FINDERS.add(*finders_in(concerns), order=30)
        GATES.add(hooks.ApprovedFmea(), order=20)
        JOBS.add(RunDrills(), order=60)
        RISKS.add(concerns.top_risks)
        WATCHED_MODES.add(links.watched_by)
        MODE_READERS.add(links.words_of)
        TROUBLES.add(FAULTS.problems, order=60)
