"""Simulated months of loans with a known truth, and short ways to send them."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from django.conf import settings

from monitoring.models import Feed
from monitoring.services import checks, datasets
from registry.work.reminders import SendReminders
from tenure.tables import propose_schema
from tenure_core.jobs.runner import run_due_work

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
    # A later version takes the delay over.
    delay = {} if Feed.before(version) else {"outcome_days": 0}
    datasets.set_reference(owner, version, file, propose_schema(file.path, **roles), delay | feed, diagnose=False)
    return [checks.add_check(owner, version, kind) for kind in kinds]


def send(version, content, kind="batch", name="loans.csv"):
    return datasets.add_data(version.model.owner, version, kind, upload(content, name))[0]


def verdicts(check):
    """Current verdicts by period, oldest first."""
    return {run.period_label: run.verdict for run in reversed(check.current_runs())}


def as_shown(form):
    """What a browser would post if nothing were touched."""
    return {field.name: field.value() for field in form if field.value() is not None and field.value() is not False}


def confirm_columns(client, address, **answers):
    """Choose roles by the columns' names, and agree with what Tenure then says back. Gives the last response."""
    form = client.get(address).context["form"]
    roles = {f"role_{number}": column.name for number, column in enumerate(form.preview.schema.columns)}
    answers |= {field: answers.pop(name) for field, name in roles.items() if name in answers}
    response = client.post(address, as_shown(form) | {"outcome_days": 0, "influence": "none"} | answers)
    if response.status_code == 200 and response.context["form"].is_news:
        return client.post(address, dict(response.context["form"].data.lists()))
    return response


def work_on_data():
    """Like `work`, without the reminders, which cost more than the checks do."""
    ended = run_due_work([SendReminders.name, "run-pdfs", "month-pdfs", "prune-broker", "verify-ledger"])
    assert [(job.kind, job.state) for job in ended if job.state != "done"] == []
