"""The access log: sign-ins, refusals, exports, what regulators read, and changes to roles, accounts and tokens."""

from datetime import timedelta
from typing import Literal

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import parse_header_parameters
from django.utils.text import capfirst

from tenure_core import clock
from tenure_core.ledger.events import EventCode, in_words
from tenure_core.ledger.write import Write
from tenure_core.models import AccessEvent, Actor, User

Kind = Literal["sign_in", "sign_out", "refusal", "export", "reading", "role", "account", "token"]
LONGEST_DETAIL = 2000
ONE_READING = timedelta(minutes=5)


def address_of(request: HttpRequest) -> str:
    """Never from a header, which anyone can send. The web server puts what a trusted proxy says here."""
    return request.META.get("REMOTE_ADDR", "")[:64]


def record(actor: Actor | None, kind: Kind, detail: str, address: str = "") -> None:
    """`actor` is None for a visitor who named no account."""
    user = actor if isinstance(actor, User) else None
    who = str(actor or "Unknown")
    if user:
        who = user.username + (f", by the token “{user.token}”" if user.token else "")
        address = address or user.address
    detail = detail[:LONGEST_DETAIL].replace("\0", "")
    AccessEvent.objects.create(kind=kind, user=user, who=who, address=address, detail=detail)


def note(actor: Actor, user: User, event: EventCode) -> None:
    """What was done to someone's credentials, in the ledger and here. Call it inside `writing`."""
    Write(actor).note(user, event)
    record(actor, "account", f"{capfirst(in_words(event))} {user.username}")


def _record_reading(regulator: User, path: str) -> None:
    """A page that waits for a job asks again every few seconds, which counts once."""
    lately = AccessEvent.objects.filter(user=regulator, kind="reading", at__gte=clock.now() - ONE_READING)
    if not lately.filter(detail=path[:LONGEST_DETAIL]).exists():
        record(regulator, "reading", path)


class RecordWhatLeaves(MiddlewareMixin):
    """Every file leaves as an attachment, so this one place sees them all, from pages and API alike."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        disposition, parameters = parse_header_parameters(response.get("Content-Disposition") or "")
        if request.method == "HEAD" or not isinstance(request.user, User):
            return response
        if disposition == "attachment":
            record(request.user, "export", f"{parameters.get('filename', 'A file')} from {request.get_full_path()}")
        elif getattr(request, "regulators_last_day", None) and request.method == "GET" and response.status_code == 200:
            _record_reading(request.user, request.get_full_path())
        return response
