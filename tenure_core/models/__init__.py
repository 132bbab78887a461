from .credentials import Attempt, OneTimeSecret
from .governed import Governed, GovernedQuerySet, OneRow, StoredFileField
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
