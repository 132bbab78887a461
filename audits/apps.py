from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        from registry.hooks import DUE_ITEMS, ERRANDS, GATES, SECTIONS
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.keys import KEYS
        from tenure_core.operations.troubles import TROUBLES
        from tenure_core.quoting import QUOTABLES

        from . import due, hooks
        from .dossier.seal import SigningKey
        from .dossier.services import IssueDossier
        from .quotable import QUOTABLE
        from .verification import VerifyLedger, ledger_troubles

        SECTIONS.add(hooks.Audits(), order=20)
        GATES.add(hooks.SignedAudit(), order=10)
        JOBS.add(IssueDossier(), VerifyLedger(), order=70)
        DUE_ITEMS.add(due.repeat_audits, order=20)
        ERRANDS.add(due.unsigned_audits, order=20)
        TROUBLES.add(ledger_troubles, order=30)
        KEYS.add(SigningKey(), order=20)
        QUOTABLES.add(QUOTABLE)
