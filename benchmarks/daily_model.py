"""A sound credit model that scores 300 applications a day. It uses only services that every release has."""

from datetime import UTC, datetime, timedelta
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROWS_A_DAY = 300
REFERENCE_DAYS = 60
OUTCOME_DAYS = 30
ROLES = {"id": "application", "time": "applied", "prediction": "risk", "target": "defaulted", "group": ["region"]}
FEED = {"batch_days": 1, "outcome_days": OUTCOME_DAYS, "threshold": 0.25, "influence": "none"}
PASSWORD = "a long benchmark password"


def applications(day: datetime, seed: int) -> pd.DataFrame:
    """Ten inputs, of which one has gaps. `risk` is the true probability."""
    rng = np.random.default_rng([seed, day.toordinal()])
    rows = ROWS_A_DAY
    means, strain = rng.normal(size=(2, rows))
    arrears = rng.poisson(np.exp(-1.2 + 0.5 * strain))
    channel = rng.choice(["branch", "broker", "online"], rows, p=[0.25, 0.2, 0.55])
    risk = 1 / (1 + np.exp(2.2 + 0.6 * means - 0.7 * strain - 0.3 * arrears - 0.3 * (channel == "broker")))
    seconds = np.sort(rng.integers(0, 86_400, rows))
    return pd.DataFrame(
        {
            "application": [f"A{day:%y%m%d}{number:04}" for number in range(rows)],
            "applied": pd.Timestamp(day.date()) + pd.to_timedelta(seconds, unit="s"),
            "age": rng.integers(18, 76, rows),
            "income": np.exp(10.5 + 0.45 * means).round(),
            "amount": np.exp(9 + 0.2 * means + 0.6 * rng.normal(size=rows)).round(-1),
            "term": rng.choice([12, 24, 36, 48, 60], rows),
            "utilisation": (1 / (1 + np.exp(0.5 - strain))).round(3),
            "years_employed": np.where(rng.random(rows) < 0.06, np.nan, rng.gamma(2, 3, rows).round(1)),
            "arrears": arrears,
            "channel": channel,
            "purpose": rng.choice(["car", "home", "debt", "study", "other"], rows, p=[0.3, 0.25, 0.25, 0.05, 0.15]),
            "region": rng.choice(["north", "south", "east", "west"], rows, p=[0.35, 0.3, 0.2, 0.15]),
            "risk": risk.round(4).clip(0.0001, 0.9999),
            "defaulted": (rng.random(rows) < risk).astype(int),
        }
    )


def batch_of(day: datetime, seed: int) -> pd.DataFrame:
    return applications(day, seed).drop(columns="defaulted")


def outcomes_of(day: datetime, seed: int) -> pd.DataFrame:
    return applications(day, seed)[["application", "defaulted"]]


def midnight(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def as_upload(rows: pd.DataFrame, folder: Path, name: str) -> Any:
    from tenure_core.uploads import Upload

    rows.to_csv(folder / "upload.csv", index=False)
    return Upload(folder / "upload.csv", name)


def add_staff(admin: Any) -> Any:
    """An owner, who is returned, and a validator."""
    from tenure_core.models import Team
    from tenure_core.services import add_person

    def add(role: str) -> Any:
        person = {"username": role, "name": role.title(), "email": f"{role}@example.org"}
        return add_person(admin, person, PASSWORD, role, Team.objects.get())

    add("validator")
    return add("owner")


def services_of(subject: str) -> Any:
    """Release 0.1.0, which lives the same life, keeps them in one package."""
    is_release = find_spec("registry.services") is not None
    return import_module(f"registry.services.{subject}" if is_release else f"registry.{subject}.services")


def put_in_service(owner: Any, name: str, first_day: datetime, seed: int, folder: Path) -> Any:
    """With the proposed checks. It is made live without its gates, which cost nothing from day to day."""
    from monitoring.services.checks import add_proposed_checks
    from monitoring.services.datasets import set_reference
    from tenure.tables import propose_schema
    from tenure_core.ledger.write import writing
    from tenure_core.models import SYSTEM

    days = [first_day - timedelta(days=OUTCOME_DAYS + ago) for ago in range(REFERENCE_DAYS, 0, -1)]
    upload = as_upload(pd.concat(applications(day, seed) for day in days), folder, "reference.csv")
    version = services_of("inventory").register_model(owner, {"name": name}, stage="validation").leading
    set_reference(owner, version, upload, propose_schema(upload.path, **ROLES), FEED)
    add_proposed_checks(owner, version)
    with writing(SYSTEM, "administer") as write:
        write.change(version, {"approved_on": first_day.date(), "deployed_on": first_day.date()}, "approved")
        services_of("lifecycle").record_move(write, version, "live", "For the benchmark.")
    return version
