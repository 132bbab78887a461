import base64
import hmac
from datetime import timedelta

from django.utils import timezone

from tenure_core import services
from tenure_core.models import AccessEvent
from tests.support.cast import MARKUP, PASSWORD


def add_regulator(cast, *keys, username="regulator", days=30):
    terms = {"model_keys": list(keys), "expires_on": timezone.localdate() + timedelta(days)}
    details = {"username": username, "name": username.title(), "email": f"{username}@example.org"}
    return services.add_person(cast.admin, details, PASSWORD, "regulator", **terms)


def furnish(cast, version):
    services.add_group_rule(cast.admin, {"group": MARKUP, "role": "viewer"})
    for person in (cast.admin, cast.owner):
        services.issue_token(person, person, MARKUP)


def logged(kind):
    """The access log's lines of one kind, oldest first."""
    return [(event.who, event.detail) for event in AccessEvent.objects.filter(kind=kind).reverse()]


def log_in(client, username, password=PASSWORD, address="127.0.0.1", **options):
    return client.post("/login/", {"username": username, "password": password}, REMOTE_ADDR=address, **options)


def is_signed_in(client):
    return client.get("/inbox/").status_code == 200


def code_for(key, steps_ahead=0):
    """RFC 6238, worked out apart from the library that Tenure uses. `key` is as the page shows it."""
    counter = int(timezone.now().timestamp()) // 30 + steps_ahead
    digest = hmac.digest(base64.b32decode(key.replace(" ", "")), counter.to_bytes(8), "sha1")
    start = digest[-1] % 16
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"
