"""A check whose pooled verdicts can be worked out by hand."""

from typing import ClassVar

import numpy as np

from monitoring.models import METHODS
from monitoring.services import checks
from tenure.checks.base import Check
from tenure.evaluation.pooling import Pool
from tenure.results import Interval, Metric, Result, Signal, Unchecked
from tests.support.portfolio import loans, send, start_monitoring, work_on_data


class DefaultRate(Check):
    """Judges the shortest stretch that has enough outcomes."""

    key: ClassVar[str] = "default_rate"
    title: ClassVar[str] = "Default rate"
    purpose: ClassVar[str] = "Holds the share of defaults to a limit."
    history: ClassVar[int] = 1
    pools: ClassVar[bool] = True
    label: ClassVar[str] = "Share that defaulted"

    enough: int = 300
    most: float = 0.5

    @property
    def needs_outcomes(self):
        return True

    @property
    def reads(self):
        return frozenset({"outcomes"})

    def run(self, reference, window):
        levels = window.table.levels("defaulted") if window.table.has("defaulted") else None
        known = levels.codes[levels.codes >= 0] if levels else np.empty(0)
        defaults = sum(levels.labels[code] == "1" for code in known)
        pool = Pool.of({"counts": np.array([len(known), defaults])}, window.step, window.earlier, 730)
        for stretch in pool.stretches():
            cases, events = stretch.sums.get("counts", (0, 0))
            if cases >= self.enough:
                break
        rate = events / cases if cases else 0
        verdict = "inconclusive" if cases < self.enough else "fail" if rate > self.most else "pass"
        summary = f"{events:.0f} of {cases:.0f} defaulted."
        own = defaults / len(known) if len(known) else None
        pooled = Interval(value=rate, low=rate - 0.01, high=rate + 0.01) if stretch.pooled else None
        return Result(
            verdict=verdict,
            summary=summary,
            rows_used=len(known),
            signals=[Signal(check=self.key, key="rate", verdict="fail", message=summary)] if verdict == "fail" else [],
            metrics={"brier": Metric(label=self.label, value=own, pooled=pooled)},
            pooled=stretch.pooled,
            blocks=pool.carried({}, stretch.periods + 1),
            unchecked=[Unchecked(key="subgroup", columns=["region"], reason="Regions are not judged apart.")],
            notes=[f"Threshold {reference.threshold}, and {window.batch_days:g} days a batch."],
        )


def watch_defaults(monkeypatch, version, **options):
    monkeypatch.setitem(METHODS, DefaultRate.key, DefaultRate)
    start_monitoring(version, **options)
    return checks.add_check(version.model.owner, version, DefaultRate.key)


def month(number, defaults, rows=100):
    return loans(f"2025-{number:02}", rows).assign(defaulted=(np.arange(rows) < defaults).astype(int))


def send_months(version, *defaults, start=1, rows=100):
    sent = []
    for number, count in enumerate(defaults, start):
        sent.append(send(version, month(number, count, rows), name=f"month-{number}.csv"))
        work_on_data()
    return sent


def summaries(check):
    """Oldest first."""
    return [run.summary.removesuffix(" defaulted.") for run in reversed(check.current_runs())]
