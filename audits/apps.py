from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        from registry.concerns.finders import FINDERS, finders_in
        from registry.hooks import GATES, SECTIONS
        from tenure_core.jobs.kinds import JOBS
        from tenure_core.operations.keys import KEYS
        from tenure_core.operations.troubles import TROUBLES
        from tenure_core.quoting import QUOTABLES

        from . import concerns, hooks
        from .dossier.seal import SigningKey
        from .dossier.services import IssueDossier
        from .quotable import QUOTABLE
        from .verification import VerifyLedger, ledger_troubles

        SECTIONS.add(hooks.Audits(), order=20)
        FINDERS.add(*finders_in(concerns), order=20)
        GATES.add(hooks.SignedAudit(), order=10)
        JOBS.add(IssueDossier(), VerifyLedger(), order=70)
        TROUBLES.add(ledger_troubles, order=30)
        KEYS.add(SigningKey(), order=20)
        QUOTABLES.add(QUOTABLE)
