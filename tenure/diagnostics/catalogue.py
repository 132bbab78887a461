"""Every kind of diagnostic, in the order that a validator reads them. To add one, write its class and list it here."""

from tenure.diagnostics.base import Diagnostic

_KINDS: tuple[type[Diagnostic], ...] = ()

DIAGNOSTICS: dict[str, type[Diagnostic]] = {kind.key: kind for kind in _KINDS}
