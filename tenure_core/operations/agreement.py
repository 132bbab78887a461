"""Every process must have the same keys and the same file store. The first to start leaves their fingerprints."""

import io
import secrets

from django.conf import settings
from django.db import connection, transaction

from tenure.errors import Refused
from tenure_core.models.operations import Fingerprint
from tenure_core.storage.stores import draft_of, file_store

from .keys import KEYS

STORE = "file store"
MARK = "marks/installation"


def has_started() -> bool:
    return Fingerprint._meta.db_table in connection.introspection.table_names() and Fingerprint.objects.exists()


def present_keys() -> dict[str, str]:
    """Their fingerprints by name. A key is made only at the first start."""
    if not Fingerprint.objects.exclude(name=STORE).exists():
        for key in KEYS:
            key.create_if_absent()
    for key in KEYS:
        if not key.exists():
            raise Refused(
                f"The {key.noun} is missing from {key.place()}. Put it back or, if it is lost for good, "
                "run `tenure accept-keys`, which makes a new one."
            )
    return {key.name: key.fingerprint() for key in KEYS}


def replace_lost_keys() -> list[str]:
    """Returns what the administrator should know."""
    notes = []
    for key in KEYS:
        if not key.exists():
            notes += [f"The {key.noun} was missing from {key.place()}, so a new one was made.", *key.replace({})]
    return notes


def require_same_keys() -> None:
    for name, value in present_keys().items():
        if Fingerprint.objects.get_or_create(name=name, defaults={"value": value})[0].value != value:
            raise Refused(
                f"This process has another {name} than the installation in its database. Give every process the "
                "same one, and mind that spaces around a setting count. "
                "If you mean to replace it, run `tenure accept-keys` and restart them all."
            )


def accept_keys() -> list[str]:
    """The names of those that changed."""
    known = dict(Fingerprint.objects.values_list("name", "value"))
    changed = {name: value for name, value in present_keys().items() if known.get(name) != value}
    for name, value in changed.items():
        Fingerprint.objects.update_or_create(name=name, defaults={"value": value})
    return list(changed)


def store_mark() -> str | None:
    try:
        with file_store().open(MARK) as stream:
            return stream.read().decode()
    except FileNotFoundError:
        return None


def mark_store(mark: str) -> None:
    with draft_of(io.BytesIO(mark.encode())) as draft:
        file_store().put(MARK, draft)


def require_same_store() -> None:
    """Otherwise a process that lacks the bucket's setting would keep uploads where no other can find them."""
    known = Fingerprint.objects.filter(name=STORE).first() or _claim_store()
    if store_mark() != known.value:
        place = "The bucket" if settings.TENURE_BUCKET else f"The folder {settings.TENURE_HOME}"
        raise Refused(
            f"{place} does not hold the files of the installation in this database. "
            "Check TENURE_BUCKET_URL, TENURE_HOME and DATABASE_URL."
        )


def _claim_store() -> Fingerprint:
    with transaction.atomic():
        known, is_new = Fingerprint.objects.get_or_create(name=STORE, defaults={"value": secrets.token_hex(16)})
        if is_new and store_mark() is not None:
            raise Refused(
                "The stored files belong to the installation in another database. Check DATABASE_URL. "
                "To move to a new database, use `tenure backup` and `tenure restore`."
            )
        if is_new:
            mark_store(known.value)
    return known
