from .auditing.api import Answers, Audits, EvidenceFiles, Pins
from .checklists.api import Checklists
from .dossier.api import Dossiers, DossierSettings, LedgerChecks

ROUTES = {
    "checklists": Checklists,
    "audits": Audits,
    "answers": Answers,
    "evidence": EvidenceFiles,
    "pins": Pins,
    "dossiers": Dossiers,
    "dossier-settings": DossierSettings,
    "ledger-checks": LedgerChecks,
}
