from django.apps import AppConfig


class RegistryConfig(AppConfig):
    name = "registry"
    verbose_name = "Inventory"

    def ready(self) -> None:
        from tenure_core.accounts.leaving import DUTIES
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.ledger.write import WRITE_LISTENERS
        from tenure_core.operations.metrics import GAUGES
        from tenure_core.operations.troubles import TROUBLES
        from tenure_core.quoting import QUOTABLES
        from tenure_core.striking.copies import COPIES
        from tenure_core.striking.redactions import VERBATIM

        from .concerns.finders import FINDERS, finders_in
        from .concerns.table import follow_write
        from .dashboard import prometheus
        from .dependencies import concerns as dependencies
        from .findings import concerns as findings
        from .hooks import SECTIONS, Tab
        from .inventory import concerns as inventory
        from .inventory.review_dates import RescheduleReviews
        from .lifecycle import concerns as lifecycle
        from .mlflow.links import ReadMlflow, mlflow_troubles
        from .mlflow.views import TabWithMlflow
        from .quotable import QUOTABLE
        from .retirement import concerns as retirement
        from .reviews import concerns as reviews
        from .strikes import concerns as strikes
        from .strikes.facts import COPIED_TEXT, TYPED_JSON
        from .strikes.services import ScrubAfterStrikes
        from .work import concerns as work
        from .work.reminders import SendReminders

        SECTIONS.add(Tab("Overview", "registry:overview"), TabWithMlflow("Inventory", "registry:record"), order=10)
        SECTIONS.add(Tab("Findings", "registry:findings"), order=70)
        SECTIONS.add(Tab("Decisions", "registry:decisions"), Tab("History", "registry:history"), order=90)
        # Before mail, so that a digest that was held up leaves with today's reminders in it.
        JOBS.add(SendReminders(), order=10)
        JOBS.add(RescheduleReviews(), order=35)
        JOBS.add(ReadMlflow(), ScrubAfterStrikes(), order=80)
        # A review lists its evidence in this order.
        FINDERS.add(*finders_in(lifecycle, inventory, dependencies, work), order=10)
        FINDERS.add(*finders_in(findings), order=70)
        FINDERS.add(*finders_in(reviews, retirement, strikes), order=90)
        WRITE_LISTENERS.add(follow_write)
        DUTIES.add(work.duties)
        TROUBLES.add(mlflow_troubles, order=20)
        GAUGES.add(prometheus.inventory)
        QUOTABLES.add(QUOTABLE)
        COPIES.add(*COPIED_TEXT)
        VERBATIM.add(*TYPED_JSON)
