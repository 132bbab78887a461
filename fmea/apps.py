from django.apps import AppConfig


class FmeaConfig(AppConfig):
    name = "fmea"
    verbose_name = "FMEA"

    def ready(self) -> None:
        from registry.findings.failure_modes import MODE_READERS, WATCHED_MODES
        from registry.hooks import DUE_ITEMS, ERRANDS, GATES, RISK_RANKS, RISKS, SECTIONS
        from tenure.drills.faults import FAULTS
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.troubles import TROUBLES

        from . import due, hooks
        from .drills.job import RunDrills
        from .findings import links

        SECTIONS.add(hooks.Fmea(), order=30)
        GATES.add(hooks.ApprovedFmea(), order=20)
        JOBS.add(RunDrills(), order=60)
        DUE_ITEMS.add(due.actions, due.manual_controls, order=30)
        ERRANDS.add(due.unapproved_worksheets, order=30)
        ERRANDS.add(due.undated_actions, order=60)
        RISKS.add(due.top_risks)
        RISK_RANKS.add(due.risk_ranks)
        WATCHED_MODES.add(links.watched_by)
        MODE_READERS.add(links.words_of)
        TROUBLES.add(FAULTS.problems, order=60)
