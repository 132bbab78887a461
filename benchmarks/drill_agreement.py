"""Does a drill's detection rate agree with what the scheduled pipeline catches?

The uploaded batches are fresh draws, and their faults are written here and not taken from `tenure.drills`. The sizes
lie near each check's limit, where a rate is hardest to predict. Healthy periods come before each fault, as many as
the check would pool with it. Name scenarios to run only those.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks.throwaway import Site, throwaway_site

HISTORY, REFERENCE_ROWS = 200, 10_000
FIRST_DAY = pd.Timestamp("1990-01-01")
# One file can span only so long, so further faults go to another model with the same reference.
MOST_DAYS = 9_900
Random = np.random.Generator


def chosen(batch: pd.DataFrame, share: float, random: Random) -> np.ndarray:
    return random.random(len(batch)) < share


@dataclass(frozen=True)
class Scenario:
    fault: str
    check: str
    column: str
    size: float
    spoil: Callable[[pd.DataFrame, float, Random], pd.DataFrame]
    timed: bool = True
    outcome_days: int = 0
    healthy_before: int = 0
    unit: str = "week"
    rows: int = 500
    # The periods for which each fault lasts, and within which it must be caught.
    lasts: int = 1
    trials: int = 200

    @property
    def days(self) -> int:
        return 7 if self.unit == "week" else 31

    def start(self, number: int) -> pd.Timestamp:
        return FIRST_DAY + pd.DateOffset(**{f"{self.unit}s": number})

    def period(self, number: int, random: Random) -> pd.DataFrame:
        rows = random.poisson(self.rows)
        income, age = random.normal(size=rows), random.normal(45, 10, rows)
        risk = expit(-1 - 1.2 * income)
        batch = pd.DataFrame({"id": [f"{number}-{row}" for row in range(rows)], "income": income, "age": age})
        batch = batch.assign(
            region=random.choice(["north", "south", "west"], rows), risk=risk, bad=random.random(rows) < risk
        )
        seconds = random.integers((self.start(number + 1) - self.start(number)).total_seconds(), size=rows)
        return (
            batch.assign(at=self.start(number) + pd.to_timedelta(np.sort(seconds), unit="s")) if self.timed else batch
        )


def with_other_odds(batch: pd.DataFrame, size: float, random: Random) -> pd.DataFrame:
    return batch.assign(bad=chosen(batch, expit(-1 - 1.2 * batch["income"] + np.log(size)), random))


SCENARIOS = {
    "shift": Scenario(
        "shift",
        "drift",
        "age",
        0.21,
        lambda batch, size, _: batch.assign(age=batch["age"] + 10 * size),
        healthy_before=2,
    ),
    "outcome_rate": Scenario(
        "outcome_rate", "calibration", "", 1.55, with_other_odds, outcome_days=30, healthy_before=4
    ),
    "thin_months": Scenario(
        "outcome_rate",
        "calibration",
        "",
        1.75,
        with_other_odds,
        healthy_before=12,
        unit="month",
        rows=100,
        lasts=3,
        trials=100,
    ),
    "outcome_relation": Scenario(
        "outcome_relation",
        "performance",
        "",
        0.35,
        lambda batch, size, random: batch.assign(
            bad=np.where(chosen(batch, size, random), random.permutation(batch["bad"].to_numpy()), batch["bad"])
        ),
        timed=False,
        healthy_before=4,
    ),
    "values_missing": Scenario(
        "values_missing",
        "quality",
        "age",
        0.011,
        lambda batch, size, random: batch.assign(age=batch["age"].mask(chosen(batch, size, random))),
        timed=False,
    ),
    "volume_drops": Scenario(
        "volume_drops",
        "feed",
        "",
        0.35,
        lambda batch, size, random: batch[~chosen(batch, size, random)],
        healthy_before=3,
    ),
}


class Pipeline:
    """One model with one check, and the periods that have been sent to it."""

    def __init__(self, site: Site, name: str, scenario: Scenario, reference: list[pd.DataFrame]) -> None:
        from monitoring.services.checks import add_check

        roles: dict[str, Any] = {
            "target": "bad",
            "prediction": "risk",
            "id": "id",
            "time": "at" if scenario.timed else None,
        }
        feed = {"batch_days": scenario.days, "outcome_days": scenario.outcome_days}
        self.site = site
        self.scenario = scenario
        self.version = site.monitored(name, pd.concat(reference), feed, **roles)
        self.check = add_check(site.admin, self.version, scenario.check)
        self.number = len(reference)

    def alarms(self, faulty: list[bool], random: Random) -> np.ndarray:
        """Sends a period for each, and gives whether it alarmed."""
        scenario, numbers = self.scenario, range(self.number, self.number + len(faulty))
        batches = [scenario.period(number, random) for number in numbers]
        batches = [
            scenario.spoil(each, scenario.size, random) if bad else each
            for each, bad in zip(batches, faulty, strict=True)
        ]
        self.number = numbers.stop
        if scenario.timed:
            self.site.send(self.version, pd.concat(batches))
            keys = [f"{scenario.unit}:{scenario.start(number).date()}" for number in numbers]
        else:
            keys = [f"batch:{self.site.send(self.version, each).pk}" for each in batches]
        self.site.work()
        verdicts = dict(self.check.current_runs().values_list("period_key", "verdict"))
        return np.array([verdicts[key] in ("warn", "fail") for key in keys])

    def drill(self) -> Any:
        from fmea.controls.services import add_control
        from fmea.drills.services import request_drill
        from fmea.rows.services import add_failure_mode
        from fmea.worksheets.services import start_worksheet

        admin, scenario = self.site.admin, self.scenario
        values = {
            "failure_mode": scenario.fault,
            "drill_fault": scenario.fault,
            "drill_column": scenario.column,
            "drill_size": scenario.size,
            "drill_within_days": scenario.lasts * scenario.days if scenario.lasts > 1 else None,
        }
        row = add_failure_mode(admin, start_worksheet(admin, self.version), values)
        add_control(admin, {"failure_mode": row, "by_check": self.check, "reaction": "None."})
        drill = request_drill(admin, row, scenario.trials)
        self.site.work()
        drill.refresh_from_db()
        return drill.report


def measure(site: Site, name: str, scenario: Scenario, random: Random) -> str:
    reference = [scenario.period(number, random) for number in range(REFERENCE_ROWS // scenario.rows)]
    drilled = Pipeline(site, name, scenario, reference)
    false_alarms = drilled.alarms([False] * HISTORY, random).mean()
    report, trials = drilled.drill(), scenario.trials

    episode = [False] * scenario.healthy_before + [True] * scenario.lasts
    room, caught = MOST_DAYS // scenario.days // len(episode), 0
    for done in range(0, trials, room):
        alarms = Pipeline(site, f"{name} {done}", scenario, reference).alarms(
            episode * min(room, trials - done), random
        )
        caught += int(alarms.reshape(-1, len(episode))[:, -scenario.lasts :].any(axis=1).sum())
    predicted = round(report.detection.value * trials)
    low, high = confint_proportions_2indep(predicted, trials, caught, trials, method="newcomb", alpha=0.01)
    return (
        f"| {report.fault} | {drilled.check} | {report.detection} | {caught / trials:.1%} | "
        f"{low:+.1%} to {high:+.1%} | {'Yes' if low <= 0 <= high else 'NO'} | "
        f"{report.false_alarms.share} | {false_alarms:.1%} |"
    )


if __name__ == "__main__":
    print("| Fault | Check | Drill | Pipeline | Difference, 99% | Holds zero | False alarms: drill | pipeline |")
    with throwaway_site() as site:
        for seed, (name, scenario) in enumerate(SCENARIOS.items()):
            if name in (sys.argv[1:] or SCENARIOS):
                print(measure(site, name, scenario, np.random.default_rng(seed)), flush=True)
