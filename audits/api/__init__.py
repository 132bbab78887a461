from .audits import Answers, Audits, EvidenceFiles, Pins
from .checklists import Checklists
from .dossiers import Dossiers, DossierSettings, LedgerChecks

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
