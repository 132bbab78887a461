"""Every kind of diagnostic, in the order that a validator reads them. To add one, write its class and list it here."""

from tenure.diagnostics.base import Diagnostic
from tenure.diagnostics.baselines import Baselines
from tenure.diagnostics.performance import Performance
from tenure.diagnostics.population import Population
from tenure.diagnostics.threshold import Threshold

_KINDS: tuple[type[Diagnostic], ...] = (Performance, Threshold, Baselines, Population)

DIAGNOSTICS: dict[str, type[Diagnostic]] = {kind.key: kind for kind in _KINDS}
