"""Carrying a request out once, however often it arrives. The API and the pages both keep receipts."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q

from . import clock
from .models import Receipt, User
from .models.receipt import RECEIPT_IN_HAND

KEPT_FOR = timedelta(hours=24)
# A request that has saved nothing by then is taken for killed, and a repeat takes its key over.
PATIENCE = timedelta(minutes=5)


def claim(user: User, key: str, digest: str) -> tuple[Receipt, bool]:
    """The key's receipt, and whether this request is the first to bring it."""
    now = clock.now()
    abandoned = Q(user=user, key=key, record_id=None, address="", has_written=False, created_at__lt=now - PATIENCE)
    Receipt.objects.filter(Q(created_at__lt=now - KEPT_FOR) | abandoned).delete()
    return Receipt.objects.get_or_create(user=user, key=key, defaults={"request_digest": digest})


@contextmanager
def in_hand(receipt: Receipt) -> Iterator[None]:
    """Every write within it marks the receipt."""
    before = RECEIPT_IN_HAND.set(receipt)
    try:
        yield
    except Exception:
        # A service that raises has written nothing, so the request may be tried afresh.
        receipt.delete()
        raise
    finally:
        RECEIPT_IN_HAND.reset(before)


def is_past_hope(receipt: Receipt) -> bool:
    """Whether its request, if it has not ended, was cut off."""
    return receipt.created_at < clock.now() - PATIENCE


def file_digest(file: UploadedFile) -> list[Any]:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return [file.name, digest.hexdigest()]
