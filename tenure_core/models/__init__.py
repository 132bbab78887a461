from .credentials import Attempt, OneTimeSecret
from .governed import Governed, GovernedQuerySet, StoredFileField
from .installation import Installation
from .job import Job
from .ledger import Entry, Head, ModelHead
from .notice import Notice, Outbox, Reminder
from .operations import Fingerprint, NewFile, Pulse
from .people import SYSTEM, Actor, Grant, GroupRule, Team, Token, User
from .receipt import Receipt
from .sign_in import AccessEvent, SignInPolicy
from .signature import Signature, Signed
from .webhook import Announcement, Channel

__all__ = [
    "SYSTEM",
    "AccessEvent",
    "Actor",
    "Announcement",
    "Attempt",
    "Channel",
    "Entry",
    "Fingerprint",
    "Governed",
    "GovernedQuerySet",
    "Grant",
    "GroupRule",
    "Head",
    "Installation",
    "Job",
    "ModelHead",
    "NewFile",
    "Notice",
    "OneTimeSecret",
    "Outbox",
    "Pulse",
    "Receipt",
    "Reminder",
    "SignInPolicy",
    "Signature",
    "Signed",
    "StoredFileField",
    "Team",
    "Token",
    "User",
]
