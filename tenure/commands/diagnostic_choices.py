"""Which diagnostics the command line asks for, and with which parameters."""

import textwrap
from collections.abc import Sequence
from typing import Any, get_origin

from pydantic import ValidationError

from tenure.diagnostics.base import Diagnostic
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.errors import Refused
from tenure.formats import one_line


def chosen_diagnostics(
    only: Sequence[str], skip: Sequence[str], parameters: Sequence[tuple[str, str]]
) -> list[Diagnostic]:
    """Each of `parameters` is `key.parameter` with its value as text. An empty value means none."""
    for key in (*only, *skip, *(name.partition(".")[0] for name, _ in parameters)):
        if key not in DIAGNOSTICS:
            raise Refused(one_line(f"There is no diagnostic called {key}. There are {', '.join(DIAGNOSTICS)}."))
    values: dict[str, dict[str, Any]] = {key: {} for key in DIAGNOSTICS if key in (only or [key]) and key not in skip}
    if not values:
        raise Refused("Every diagnostic is left out, so nothing would be judged.")
    for name, value in parameters:
        key, _, parameter = name.partition(".")
        fields = DIAGNOSTICS[key].model_fields
        if key not in values:
            raise Refused(one_line(f"{name} is set, but {key} is left out."))
        if parameter not in fields:
            raise Refused(one_line(f"{key} has no parameter {parameter}. It has {', '.join(fields) or 'none'}."))
        if get_origin(fields[parameter].annotation) is list:
            values[key].setdefault(parameter, []).extend([value] if value else [])
        else:
            values[key][parameter] = value or ("" if fields[parameter].annotation is str else None)
    return [_built(key, given) for key, given in values.items()]


def described() -> str:
    lines = []
    for key, kind in DIAGNOSTICS.items():
        lines.append(f"{key}: {kind.purpose}")
        for name, field in kind.model_fields.items():
            default = field.get_default(call_default_factory=True)
            written = f"{default:g}" if isinstance(default, float) else default
            shown = "" if default in (None, "", []) else f" ({written})"
            lines.append(f"    {key}.{name}: {field.title}{shown}. {field.description or ''}")
    return "\n".join(textwrap.fill(line, 120, subsequent_indent=" " * 8) for line in lines)


def _built(key: str, values: dict[str, Any]) -> Diagnostic:
    try:
        return DIAGNOSTICS[key].model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join([key, *map(str, fault['loc'][:1])])}: {fault['msg']}" for fault in error.errors())
        raise Refused(one_line("; ".join(faults))) from error
