"""A suite's results as a server keeps them."""

from collections.abc import Mapping

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.results import Part
from tenure.upgrades import Converted, Renamed

# Release 0.1.0 stored these titles, and its clients still send them. They stay when a diagnostic is reworded.
FIRST_TITLES = {
    "Against baselines": "baselines",
    "Calibration": "calibration",
    "Counterfactuals and recourse": "counterfactuals",
    "Dependence between rows": "dependence",
    "Equivalent feature sets": "equivalence",
    "Warnings while fitting": "fit_warnings",
    "Implementation": "implementation",
    "Importance and effects of inputs": "importance",
    "Influential rows": "influence",
    "Columns that leak the outcome": "leakage",
    "Learning curve": "learning_curve",
    "Handling of missing values": "missing_values",
    "Shifts of mix": "mix_shift",
    "Stressed predictions": "paired_stress",
    "Performance": "performance",
    "New population": "population",
    "Recalibration": "recalibration",
    "Recovery of a known signal": "recovery",
    "Reliable and unreliable regions": "regions",
    "Label reshuffling": "reshuffling",
    "Rows shared between splits": "shared_rows",
    "Shortcuts such as site or timing": "shortcuts",
    "Single-predictor models": "single_predictors",
    "Stability under resampling": "stability",
    "Stress tests": "stress",
    "Subgroups and sites": "subgroups",
    "Reuse of the test set": "test_reuse",
    "Threshold and risk bands": "threshold",
    "Uncertainty": "uncertainty",
}


def by_key(not_run: Mapping[str, str]) -> dict[str, str]:
    """From `SuiteReport.not_run`, which is by title. The title of an unknown diagnostic stands in for its key."""
    keys = FIRST_TITLES | {kind.title: key for key, kind in DIAGNOSTICS.items()}
    return {keys.get(title, title): reason for title, reason in not_run.items()}


class StoredReport(Part):
    upgrades = (Renamed("not_run", "skipped"), Converted(lambda old: old | {"skipped": by_key(old.get("skipped", {}))}))

    results: list[Diagnosis] = []
    notes: list[str] = []
    # Why each diagnostic was not run, by its key.
    skipped: dict[str, str] = {}

    @property
    def not_run(self) -> dict[str, str]:
        """The same by title, for people to read."""
        return {DIAGNOSTICS[key].title if key in DIAGNOSTICS else key: why for key, why in self.skipped.items()}
