"""Every kind of check. To add one, write its class and list it here, or install it as a plugin."""

from tenure.checks.base import Check
from tenure.checks.calibration import Calibration
from tenure.checks.control_chart import ControlChart
from tenure.checks.drift import Drift
from tenure.checks.estimate import EstimatedPerformance
from tenure.checks.fairness import Fairness
from tenure.checks.feed import Feed
from tenure.checks.performance import Performance
from tenure.checks.quality import Quality
from tenure.checks.typed_metric import TypedMetric
from tenure.checks.withheld import Withheld
from tenure.formats import listed
from tenure.methods import vet_method
from tenure.plugins import Catalogue
from tenure.results import Unchecked
from tenure.schema import Schema

_KINDS: tuple[type[Check], ...] = (
    Quality,
    Feed,
    Drift,
    Calibration,
    Performance,
    EstimatedPerformance,
    Fairness,
    ControlChart,
    Withheld,
)


def _vet(kind: type[Check]) -> None:
    # A checks file has `defaults` beside the sections that keys name.
    vet_method(kind, reserved=(TypedMetric.key, "defaults"))


CHECKS = Catalogue[Check]("tenure.checks", Check, _KINDS, _vet)


def proposed_checks(schema: Schema) -> list[Check]:
    """The default set for data of this shape."""
    return [check for kind in CHECKS.values() for check in kind.proposed(schema)]


def has_predictions(schema: Schema) -> bool:
    return bool(schema.having("prediction", "class_probability"))


def left_out(schema: Schema) -> list[Unchecked]:
    """What a reader would expect of the default set, and why it cannot do that with these columns."""
    found, kinds = [], dict[str, list[Check]]()
    expected: list[Check] = [Fairness()] if schema.having("protected") else []
    if has_predictions(schema) and schema.named("target"):
        expected += [Calibration(), Performance()]
    elif has_predictions(schema):
        reason = "No column is named as the outcome, so nothing shows whether the predictions are right."
        found.append(Unchecked(key="outcomes", reason=reason))
    for check in expected:
        if why := check.unsuited(schema):
            kinds.setdefault(why, []).append(check)
    return found + [
        Unchecked(key=checks[0].key, reason=f"{listed([each.title for each in checks]).capitalize()}. {why}")
        for why, checks in kinds.items()
    ]
