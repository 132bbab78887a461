from django.apps import AppConfig


class RegistryConfig(AppConfig):
    name = "registry"
    verbose_name = "Inventory"

    def ready(self) -> None:
        from tenure_core.accounts.leaving import DUTIES
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.metrics import GAUGES
        from tenure_core.operations.troubles import TROUBLES
        from tenure_core.quoting import QUOTABLES
        from tenure_core.striking.copies import COPIES
        from tenure_core.striking.redactions import VERBATIM

        from . import sections
        from .dashboard.prometheus import inventory
        from .hooks import DUE_ITEMS, ERRANDS, SECTIONS
        from .inventory.review_dates import RescheduleReviews
        from .mlflow.links import ReadMlflow, mlflow_troubles
        from .quotable import QUOTABLE
        from .strikes.facts import COPIED_TEXT, TYPED_JSON
        from .strikes.services import ScrubAfterStrikes
        from .work import due, leavers, waiting
        from .work.reminders import SendReminders

        SECTIONS.add(sections.Overview(), sections.Record(), order=10)
        SECTIONS.add(sections.Findings(), order=70)
        SECTIONS.add(sections.Decisions(), sections.History(), order=90)
        # Before mail, so that a digest that was held up leaves with today's reminders in it.
        JOBS.add(SendReminders(), order=10)
        JOBS.add(RescheduleReviews(), order=35)
        JOBS.add(ReadMlflow(), ScrubAfterStrikes(), order=80)
        DUE_ITEMS.add(due.reviews, due.findings, due.waivers, due.retirements, order=10)
        ERRANDS.add(leavers.errands, order=10)
        ERRANDS.add(waiting.releases, waiting.retirements, waiting.reviews, waiting.findings, waiting.strikes, order=50)
        DUTIES.add(leavers.duties)
        TROUBLES.add(mlflow_troubles, order=20)
        GAUGES.add(inventory)
        QUOTABLES.add(QUOTABLE)
        COPIES.add(*COPIED_TEXT)
        VERBATIM.add(*TYPED_JSON)
