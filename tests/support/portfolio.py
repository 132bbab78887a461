"""Simulated months of loans with a known truth, and short ways to send them."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from django.conf import settings

from monitoring.services import checks, datasets
from tenure.tables import propose_schema

ROLES = {"target": "defaulted", "prediction": "risk", "time": "applied", "id": "loan_id"}


def loans(month, rows=400, *, worse_by=0.0, seed=0):
    """`risk` is the true probability, unless the outcomes are `worse_by` some log odds."""
    start = pd.Timestamp(month)
    rng = np.random.default_rng([seed, start.year, start.month])
    income = rng.normal(size=rows)
    log_odds = -1 - income
    seconds = np.sort(rng.integers(0, start.days_in_month * 86_400, rows))
    return pd.DataFrame(
        {
            "loan_id": [f"{month}-{seed}-{number}" for number in range(rows)],
            "applied": start + pd.to_timedelta(seconds, unit="s"),
            "income": income.round(4),
            "region": rng.choice(["north", "south"], rows),
            "risk": (1 / (1 + np.exp(-log_odds))).round(4),
            "defaulted": (rng.random(rows) < 1 / (1 + np.exp(-log_odds - worse_by))).astype(int),
        }
    )


def upload(content, name="loans.csv"):
    path = Path(tempfile.mkdtemp(dir=settings.FILE_UPLOAD_TEMP_DIR)) / name
    path.write_text(content if isinstance(content, str) else content.to_csv(index=False))
    return datasets.Upload(path, name)


def start_monitoring(version, *kinds, roles=ROLES, reference=None, **feed):
    owner = version.model.owner
    file = upload(loans("2024-12", 2000) if reference is None else reference, "reference.csv")
    datasets.set_reference(owner, version, file, propose_schema(file.path, **roles), feed)
    return [checks.add_check(owner, version, kind) for kind in kinds]


def send(version, content, kind="batch", name="loans.csv"):
    return datasets.add_data(version.model.owner, version, kind, upload(content, name))[0]


def verdicts(check):
    """Current verdicts by period, oldest first."""
    return {run.period_label: run.verdict for run in reversed(check.current_runs())}
