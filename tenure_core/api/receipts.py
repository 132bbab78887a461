"""Making a record once, however often a request with the same idempotency key arrives."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from django.apps import apps
from django.http import QueryDict
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

from tenure.sealing.chain import sha256
from tenure_core.access import visible_or_404
from tenure_core.errors import InProgress
from tenure_core.models import Receipt, User
from tenure_core.receipts import claim, file_digest, in_hand, is_past_hope

from .parsing import refuse_unstorable

HEADER = "Idempotency-Key"
LONGEST_KEY = 200
IDEMPOTENCY_KEY = OpenApiParameter(
    HEADER,
    {"type": "string", "pattern": "^[!-~]+$", "maxLength": LONGEST_KEY},
    OpenApiParameter.HEADER,
    description="Any unique text, such as a UUID. For 24 hours, the same request with it gives the same record again.",
)


def made_once(request: Request, user: User, make: Callable[[], Any]) -> Any:
    key = request.headers.get(HEADER)
    if not key:
        return make()
    if len(key) > LONGEST_KEY or not (key.isascii() and key.isprintable()):
        raise serializers.ValidationError({HEADER: [f"Use up to {LONGEST_KEY} printable ASCII characters."]})
    digest = _digest(request)
    receipt, is_first = claim(user, key, digest)
    if not is_first:
        return _made_before(receipt, digest, user)
    with in_hand(receipt):
        record = make()
    Receipt.objects.filter(pk=receipt.pk).update(record_type=record._meta.label, record_id=record.pk)
    return record


def _made_before(receipt: Receipt, digest: str, user: User) -> Any:
    if receipt.request_digest != digest:
        raise serializers.ValidationError({HEADER: ["This key was used for a different request."]})
    if receipt.record_id is None and is_past_hope(receipt):
        cause = "The first request with this key was cut off after it had saved. Look its record up."
        raise serializers.ValidationError({HEADER: [cause]})
    if receipt.record_id is None:
        raise InProgress
    record_type: Any = apps.get_model(receipt.record_type)
    if getattr(record_type, "subject_path", None) is None:
        return record_type.objects.get(pk=receipt.record_id)
    return visible_or_404(record_type.objects.all(), user, pk=receipt.record_id)


def _digest(request: Request) -> str:
    body: Any = request.data
    refuse_unstorable(body)
    if isinstance(body, Mapping):
        pairs = body.lists() if isinstance(body, QueryDict) else body.items()
        # A quick hash of a password would help whoever stole the database to guess it.
        body = {name: value for name, value in pairs if name != "password"}
    else:
        body = None
    return sha256(json.dumps([request.path, body], sort_keys=True, default=file_digest))
