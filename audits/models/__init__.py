from .audits import Answer, Audit
from .checklists import ChecklistEdition, ChecklistUse
from .dossiers import Dossier, LedgerCheck, OwnFramework
from .exhibits import Contradiction, Evidence, Pin, Raised, Stance
from .outcomes import AuditOutcome
