from .governed import Governed, GovernedQuerySet, StoredFileField
from .installation import Installation
from .job import Job
from .ledger import Entry, Head
from .notice import Notice, Outbox
from .people import SYSTEM, Actor, Grant, Team, User
from .signature import Signature, Signed

__all__ = [
    "SYSTEM",
    "Actor",
    "Entry",
    "Governed",
    "GovernedQuerySet",
    "Grant",
    "Head",
    "Installation",
    "Job",
    "Notice",
    "Outbox",
    "Signature",
    "Signed",
    "StoredFileField",
    "Team",
    "User",
]
