"""What a drill depends on, and so when it is stale."""

from collections.abc import Iterable, Mapping
from typing import Any

from diagnostics.models import Setup
from fmea.models import Control, FailureMode
from monitoring.models import Baseline, Check, Feed, kind_of
from registry.models import Version
from tenure.drills.drill import METHOD_VERSION

LEFT_TO_PEOPLE = "Only people monitor this row, and a drill can run only scheduled checks."
SUBJECTS = {
    "fault": "the fault",
    "checks": "a check",
    "baseline": "the reference",
    "schedule": "the schedule or size of the data",
    "model": "the model or its threshold",
    "method": "Tenure’s way of drilling",
}


def drilled_checks(controls: Iterable[Control]) -> list[Check]:
    """Those that judge the data by themselves."""
    checks = {each.by_check_id: each.by_check for each in controls if each.by_check}
    return [check for check in checks.values() if check.enabled and not check.is_typed_in]


def is_left_to_people(controls: list[Control]) -> bool:
    """A drill cannot say how well a person would do."""
    by_people = (each.is_manual or (each.by_check and each.by_check.is_typed_in) for each in controls)
    return any(by_people) and not drilled_checks(controls)


def why_undrillable(row: FailureMode, controls: list[Control]) -> str:
    """Of a row that names a fault."""
    if (fault := row.fault) is None:
        return f"Tenure no longer has the fault “{row.drill_fault}”." if row.drill_fault else ""
    if is_left_to_people(controls):
        return LEFT_TO_PEOPLE
    return "Choose the column that the fault strikes." if fault.kinds and not fault.column else ""


class Inputs:
    def __init__(self, version: Version) -> None:
        self.feed = Feed.of(version)
        self.baseline = Baseline.of(version)
        self.setup = Setup.of(version)

    def of(self, row: FailureMode, controls: Iterable[Control]) -> dict[str, Any]:
        feed = self.feed
        setup = self.setup
        fault = row.fault
        checks = ([each.pk, each.edition, kind_of(each.kind).method_version] for each in drilled_checks(controls))
        return {
            "fault": fault and [fault.key, fault.column, fault.detail, float(fault.size), row.drill_within_days],
            "checks": sorted(checks),
            "baseline": self.baseline and self.baseline.pk,
            "schedule": feed and [feed.batch_days, feed.outcome_days, row.worksheet.batch_rows],
            "model": [setup.model_file, setup.endpoint, feed and feed.threshold],
            "method": METHOD_VERSION,
        }


def staleness(then: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    changed = [subject for name, subject in SUBJECTS.items() if then.get(name) != now[name]]
    return f"Changed since this drill: {', '.join(changed)}." if changed else ""
