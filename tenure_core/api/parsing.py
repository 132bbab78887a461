"""Reading a request strictly, so that a slip is refused and never passed over."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from django.http import QueryDict
from rest_framework import exceptions, serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from tenure.formats import listed
from tenure_core.errors import Conflict, FieldDifference

# PostgreSQL stores neither NUL nor half of a surrogate pair.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
DEEPEST = 20
# DRF's own, and a browser's.
ALWAYS_ALLOWED = ("format", "csrfmiddlewaretoken")
# A service compares these under its lock, so they must reach it even when they are unchanged.
GUARDS_AGAINST_CONFLICT = ("revision", "edition")


class AnyAccept(DefaultContentNegotiation):
    """A caller who asks for application/pdf gets the file, or the error as JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except exceptions.NotAcceptable:
            return renderers[0], renderers[0].media_type


class Json(JSONParser):
    """DRF itself keeps a body within DATA_UPLOAD_MAX_MEMORY_SIZE."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise exceptions.ParseError("The request is nested too deeply.") from None


def taken(values: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Removes these from `values`, and returns those that were given."""
    removed = {name: values.pop(name, None) for name in names}
    return {name: value for name, value in removed.items() if value is not None and value != []}


def parsed(serializer: serializers.Serializer) -> dict[str, Any]:
    """Takes a serializer that has been given its data."""
    data = serializer.initial_data
    refuse_unstorable(data)
    if isinstance(data, Mapping):
        # A form spells a part of an object as custom.Desk, and of a list as criteria[0]measure.
        names = [re.split(r"[.\[]", name)[0] for name in data] if isinstance(data, QueryDict) else list(data)
        refuse_unknown(names, list(serializer.fields))
        _pass_over_what_was_read(serializer, data)
    serializer.is_valid(raise_exception=True)
    values = dict(serializer.validated_data)
    refuse_unstorable(values)
    if isinstance(data, QueryDict):
        _as_a_script_means_it(values, serializer, data)
    return values


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known and name not in ALWAYS_ALLOWED:
            hints = [f" Did you mean {close}?" for close in get_close_matches(name[:100], known, 1)]
            raise serializers.ValidationError({name[:100]: [f"This route takes nothing of that name.{''.join(hints)}"]})


def _pass_over_what_was_read(serializer: serializers.Serializer, data: Mapping[str, Any]) -> None:
    """A record may be sent back whole, with what is read-only or given only at creation. The former may not differ."""
    record: Any = serializer.instance
    editable = {*GUARDS_AGAINST_CONFLICT, *getattr(record, "editable_fields", ())}
    sent = {name: field for name, field in serializer.fields.items() if name in data}
    fixed = [name for name, field in sent.items() if field.read_only or not (field.write_only or name in editable)]
    shown = json.loads(JSONRenderer().render(serializer.to_representation(record))) if record and fixed else {}
    differing = {}
    for name in fixed:
        if name in shown and shown[name] == data[name]:
            sent[name].read_only = True
        elif sent[name].read_only:
            differing[name] = FieldDifference(name, name, shown.get(name), data[name])
    if differing and record and "revision" in data:
        # The service reports the conflict. A form sends the revision as text.
        if str(data["revision"]) != str(record.revision):
            return
        if not any(_is_revised(record, sent[name]) for name in differing):
            cause = f"This route cannot set {listed([*differing])}. Leave that out, or read the record again."
            raise Conflict(record.revision, [*differing.values()], cause)
    if differing:
        raise serializers.ValidationError({name: ["This route cannot set it. Leave it out."] for name in differing})


def _is_revised(record: Any, field: serializers.Field) -> bool:
    """Whether it changes only with the record's revision. Health, say, moves by itself."""
    stored = {each.name for each in record._meta.concrete_fields} - record.working_fields
    return str(field.source).partition(".")[0] in stored


def refuse_unstorable(data: Any) -> None:
    if isinstance(data, Mapping):
        for name, value in data.lists() if isinstance(data, QueryDict) else data.items():
            if fault := _fault([name, value], 0):
                raise serializers.ValidationError({UNSTORABLE.sub("?", name[:100]): [fault]})


def _fault(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return "It holds a character that cannot be stored, such as NUL." if UNSTORABLE.search(value) else ""
    if isinstance(value, float):
        return "" if math.isfinite(value) else "It must be a finite number."
    if not isinstance(value, dict | list):
        return ""
    if depth > DEEPEST:
        return "It is nested too deeply."
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return next(filter(None, (_fault(part, depth + 1) for part in parts)), "")


def _as_a_script_means_it(values: dict[str, Any], serializer: serializers.Serializer, form: QueryDict) -> None:
    """A form is read as a browser would send it: an absent box is unticked, and text for an object is passed over."""
    for name, field in serializer.fields.items():
        if isinstance(field, serializers.BooleanField) and name not in form and field.default is serializers.empty:
            values.pop(name, None)
        elif isinstance(field, serializers.DictField) and name in form:
            raise serializers.ValidationError({name: [f"Send the request as JSON, or each value as {name}.KEY."]})
