"""A form is carried out once, however often it is sent.

Each page's forms carry one key. The browser keeps it with that step of its history, so that the page has the same key
after Back, although it is fetched anew: see `shell.js`.
"""

import hmac
import json
import secrets
import time

from django.http import HttpRequest

from tenure.sealing.chain import sha256
from tenure_core.models import Receipt, User
from tenure_core.receipts import claim, file_digest, is_past_hope

FIELD = "form_key"
# They differ between two fetches of a page, or are secret.
NOT_CONTENT = frozenset({FIELD, "csrfmiddlewaretoken", "content", "shown", "password"})
WAIT_SECONDS = 30
LOOKS_A_SECOND = 5


def form_key(request: HttpRequest) -> str:
    """The one that the answer's forms carry."""
    return vars(request).setdefault(FIELD, secrets.token_urlsafe(24))


def keep_form_key(request: HttpRequest) -> None:
    """A form that comes back refused is still the same form."""
    vars(request)[FIELD] = request.POST[FIELD]


def content_digest(request: HttpRequest) -> str:
    """Under the form's key, which is never stored, so that nothing typed can be guessed from it."""
    sent = {name: values for part in (request.POST, request.FILES) for name, values in part.lists()}
    content = {name: values for name, values in sent.items() if name not in NOT_CONTENT}
    text = json.dumps(content, sort_keys=True, default=file_digest)
    return hmac.new(request.POST[FIELD].encode(), text.encode(), "sha256").hexdigest()


def receipt_for(request: HttpRequest, user: User, digest: str, by_content: bool) -> tuple[Receipt, bool]:
    """As `claim`, but it waits for an earlier sending to end. With `by_content`, other content is another form."""
    key = sha256(json.dumps([request.POST[FIELD], request.path, digest if by_content else ""]))
    for _ in range(WAIT_SECONDS * LOOKS_A_SECOND):
        receipt, is_first = claim(user, key, digest)
        if is_first or receipt.address or is_past_hope(receipt):
            break
        time.sleep(1 / LOOKS_A_SECOND)
    return receipt, is_first
