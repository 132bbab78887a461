from .auditing.api import AuditAnswers, AuditRecords, EvidenceFiles, Pins
from .checklists.api import Checklists
from .dossier.api import Dossiers, DossierSettings, LedgerChecks

ROUTES = {
    "checklists": Checklists,
    "audits": AuditRecords,
    "answers": AuditAnswers,
    "evidence": EvidenceFiles,
    "pins": Pins,
    "dossiers": Dossiers,
    "dossier-settings": DossierSettings,
    "ledger-checks": LedgerChecks,
}
