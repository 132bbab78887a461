from .governed import Governed, GovernedQuerySet, StoredFileField
from .installation import Installation
from .job import Job
from .ledger import Entry, Head
from .notice import Notice, Outbox, Reminder
from .people import SYSTEM, Actor, Grant, Team, User
from .signature import Signature, Signed
from .webhook import Announcement, Channel

__all__ = [
    "SYSTEM",
    "Actor",
    "Announcement",
    "Channel",
    "Entry",
    "Governed",
    "GovernedQuerySet",
    "Grant",
    "Head",
    "Installation",
    "Job",
    "Notice",
    "Outbox",
    "Reminder",
    "Signature",
    "Signed",
    "StoredFileField",
    "Team",
    "User",
]
