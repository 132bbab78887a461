"""Whatever the order of files, withdrawals and the worker, a model ends as a fresh evaluation of its files does."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from monitoring.models import Check, Dataset
from monitoring.services.datasets import add_data, withdraw_dataset
from registry.inventory.services import register_model
from registry.models import FindingNote
from tenure import Baseline
from tests.support.governance import agree, fresh, go_live
from tests.support.portfolio import ROLES, loans, start_monitoring, upload, verdicts, work_on_data

MONTHS = ("2025-01", "2025-02", "2025-03", "2025-04")
KINDS = ("quality", "drift", "calibration", "performance")
UNTIMED = ROLES | {"time": None, "ignore": ["applied"]}


@dataclass(eq=False)
class File:
    kind: str
    rows: pd.DataFrame
    covers: str = ""
    is_a_slip: bool = False
    # A correction has to follow what it corrects, or it would be the one corrected.
    after: list = field(default_factory=list)


def label(month):
    return f"{pd.Timestamp(month):%B %Y}"


def outcomes(rows, **terms):
    return File("outcomes", rows[["loan_id", "defaulted"]], **terms)


def history(random, seed, has_times):
    """The files, and the rows that are true in the end."""
    files, truth = [], []
    for month in MONTHS:
        rows = int(random.choice([150, 400]))
        true = loans(month, rows, worse_by=random.choice([0, 0, 1.5]), seed=seed)
        if random.random() < 0.15:
            true["income"] = 0.0
        wrong = loans(month, rows, worse_by=random.choice([-2, 0, 2]), seed=seed)
        bare = true.drop(columns="defaulted")
        covers = "" if has_times else label(month)
        way = random.choice(["with the batch", "late", "corrected", "never"], p=[0.2, 0.35, 0.3, 0.15])
        files.append(File("batch", true if way == "with the batch" else bare, covers))
        if way == "never":
            true = true.assign(defaulted=np.nan)
        elif way == "late":
            files += [outcomes(true[: rows // 2]), outcomes(true[rows // 3 :])]
        elif way == "corrected":
            files.append(outcomes(wrong))
            files.append(outcomes(true, after=files[-1:]))
        if random.random() < 0.4:
            # Without times, the part that came first would be a batch of its own.
            exported_again = bare.assign(applied=bare.applied + pd.Timedelta(days=1))
            files.append(File("batch", bare[: rows // 2] if has_times else exported_again, covers))
        if random.random() < 0.4:
            files.append(outcomes(wrong[1:], is_a_slip=True))
        if random.random() < 0.25:
            files.append(File("batch", bare.assign(income=bare.income * 100 + 7), covers, is_a_slip=True))
        truth.append(true)
    if random.random() < 0.5:
        files.append(File("batch", loans("2024-10", 200, worse_by=2), "October 2024", is_a_slip=True))
    return files, pd.concat(truth)


def in_service(cast, name, roles):
    version = register_model(cast.owner, {"name": name}, stage="validation").leading
    start_monitoring(version, *KINDS, *(["feed"] if roles["time"] else []), roles=roles, batch_days=366)
    go_live(cast, version, waiving=["audit", "fmea"])
    agree(cast, version.model, trigger_checks=["Calibration"], trigger_limits=[{"measure": "brier", "most": 0.24}])
    return fresh(version)


def deliver(cast, version, file, number):
    sent = upload(file.rows, f"{number}.csv")
    return add_data(cast.owner, version, file.kind, sent, covers=file.covers if file.kind == "batch" else "")[0]


def live_through(cast, version, files, random):
    waiting, sent, slips = list(files), [], []
    while waiting or slips:
        ready = [each for each in waiting if all(first in sent for first in each.after)]
        step = [*ready, *slips][random.integers(len(ready) + len(slips))]
        if isinstance(step, Dataset):
            slips.remove(step)
            withdraw_dataset(cast.validator, step, "A slip.")
        else:
            waiting.remove(step)
            sent.append(step)
            dataset = deliver(cast, version, step, files.index(step))
            slips += [dataset] if step.is_a_slip else []
        if random.random() < 0.5:
            work_on_data()
    work_on_data()


def found(run):
    """All of its result but the delay, which is a fact of when the file came."""
    return run.result.model_dump(exclude={"metrics": {"lag_hours"}})


def state(version):
    checks = Check.enabled_for(version)
    alarms = FindingNote.objects.filter(finding__version=version, author=None, is_void=False)
    return {
        "health": (fresh(version).health, [check.health for check in checks]),
        "results": [[found(run) for run in check.current_runs()] for check in checks],
        "verdicts": {check.kind: verdicts(check) for check in checks},
        "alarms": sorted((alarm.heading, alarm.text) for alarm in alarms),
        "is triggered": version.retraining_tasks.filter(closed_at=None).exists(),
    }


def ends_alike(cast, seed, has_times, orders):
    random, roles = np.random.default_rng(seed), ROLES if has_times else UNTIMED
    files, truth = history(random, seed, has_times)
    plain = in_service(cast, "In order", roles)
    for number, file in enumerate(files):
        if not file.is_a_slip:
            deliver(cast, plain, file, number)
    work_on_data()
    expected = state(plain)

    failing = [each for periods in expected["verdicts"].values() for each in periods.values() if each == "fail"]
    assert len(expected["alarms"]) == len(failing)
    if has_times and truth.defaulted.notna().all():
        alone = Baseline.fit(loans("2024-12", 2000), **ROLES).check(truth, period="month").results
        for kind in KINDS:
            assert list(expected["verdicts"][kind].values()) == [each.verdict for each in alone if each.check == kind]
    for order in range(orders):
        version = in_service(cast, f"Order {order}", roles)
        live_through(cast, version, files, random)
        for name, part in state(version).items():
            assert part == expected[name], name


@pytest.mark.parametrize("has_times", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_every_order_ends_as_a_fresh_evaluation_does(cast, seed, has_times):
    ends_alike(cast, seed, has_times, orders=2)


@pytest.mark.slow
@pytest.mark.parametrize("has_times", [True, False])
@pytest.mark.parametrize("seed", range(2, 10))
def test_so_do_many_more(cast, seed, has_times):
    ends_alike(cast, seed, has_times, orders=3)
