"""The limits on calibration, for the diagnostics that judge it."""

from collections.abc import Sequence

from tenure.diagnostics.concerns import Concern, Judged
from tenure.evaluation.calibration import Gauge
from tenure.evaluation.calibration_limits import MARGINS_ADDED, CalibrationLimits
from tenure.evaluation.cases import Cases
from tenure.evaluation.evidence import Comparison, Reading
from tenure.evaluation.study import Study, cases_of
from tenure.evaluation.views import are_amounts, share_of_zeros


class JudgesCalibration(CalibrationLimits, Judged):
    upgrades = MARGINS_ADDED

    def gauge(self, study: Study) -> Gauge:
        cases = cases_of(study)
        return Gauge(self, study.schema, are_amounts(cases), zeros=share_of_zeros(cases))

    def miscalibrations(self, pairs: list[tuple[Comparison, Concern]]) -> list[Concern]:
        """Those that fail by Bonferroni's rule, without a catch-all where another has named the fault."""
        upheld = [pair for pair in pairs if pair[0].verdict(self.false_alarm_rate / len(pairs)) == "fail"]
        return [concern for each, concern in upheld if not each.fallback] or [concern for _, concern in upheld]


def concerns_of(reading: Reading, columns: Sequence[str], lead: str = "") -> list[tuple[Comparison, Concern]]:
    return [
        (
            each,
            Concern(
                "fail",
                lead + each.message,
                columns=columns,
                p_value=each.p_value,
                key=each.key,
                figure=each.estimate,
                limit=each.limit,
            ),
        )
        for each in reading.comparisons
    ]


def promises_rates(cases: Cases) -> bool:
    """Whether the predictions claim to be the outcome's probability or its mean, as a score does not."""
    return cases.is_probability or cases.task == "regression"
