from .audits import Answer, Audit, Contradiction, Evidence, Pin, Raised, Stance
from .checklists import ChecklistEdition, ChecklistUse
from .dossiers import Dossier, LedgerCheck

__all__ = [
    "Answer",
    "Audit",
    "ChecklistEdition",
    "ChecklistUse",
    "Contradiction",
    "Dossier",
    "Evidence",
    "LedgerCheck",
    "Pin",
    "Raised",
    "Stance",
]
