from .audits import Answer, Audit, Contradiction, Evidence, Pin, Raised, Stance
from .checklists import ChecklistEdition, ChecklistUse
from .dossiers import Dossier, LedgerCheck, OwnFramework
from .outcomes import Outcome

__all__ = [
    "Answer",
    "Audit",
    "ChecklistEdition",
    "ChecklistUse",
    "Contradiction",
    "Dossier",
    "Evidence",
    "LedgerCheck",
    "Outcome",
    "OwnFramework",
    "Pin",
    "Raised",
    "Stance",
]
