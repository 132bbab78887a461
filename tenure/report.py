"""The results of several checks or diagnostics, as a program or a notebook is given them."""

from dataclasses import dataclass, field
from typing import Any

from tenure.overview import TELLING_FIRST
from tenure.results import Metric, Result, Signal, Verdict


@dataclass(frozen=True)
class Report:
    """What `Baseline.check` found.

    Attributes
    ----------
    verdict : {"pass", "inconclusive", "warn", "fail", "insufficient", "error"}
        The worst of the checks'.
    rows : int
        How many were read.
    results : list of Result
        In order of period, then of check. Each has its `verdict`, `summary`, `metrics`, `tables` and `charts`.
    notes : list of str
        What was assumed, and what was not checked.
    signals : list of Signal
        Whatever did not pass, gravest first.
    metrics : dict of Metric
        The last period's figures, each with its `value` and its 95% interval from `low` to `high`.
    """

    verdict: Verdict
    rows: int
    results: list[Result]
    notes: list[str] = field(default_factory=list)

    @property
    def signals(self) -> list[Signal]:
        """Whatever did not pass, gravest first."""
        signals = (signal for result in self.results for signal in result.signals)
        return sorted(signals, key=lambda signal: TELLING_FIRST.index(signal.verdict))

    @property
    def metrics(self) -> dict[str, Metric]:
        """Those of the last period. Where two checks use one name, the earlier check has it."""
        last = [result for result in self.results if result.period == self.results[-1].period]
        metrics: dict[str, Metric] = {}
        for result in last:
            metrics |= {name: metric for name, metric in result.metrics.items() if name not in metrics}
        return metrics

    def _repr_html_(self) -> str:
        from tenure.notebook import report_html

        return report_html("Checks", self.verdict, self.results, self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints.

        Returns
        -------
        dict
            Strict JSON: no NaN, and dates as ISO text.
        """
        return {
            "verdict": self.verdict,
            "rows": self.rows,
            "signals": [signal.model_dump(mode="json") for signal in self.signals],
            "metrics": {name: metric.model_dump(mode="json") for name, metric in self.metrics.items()},
            "notes": list(self.notes),
            "results": [
                result.model_dump(mode="json", exclude={"charts", "carried", "blocks"}) for result in self.results
            ],
        }
