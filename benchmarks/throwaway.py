"""A throwaway installation in this process, driven through the services that people use."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from django.conf import settings

from tenure_site.cli.startup import create_or_upgrade_installation

PASSWORD = "a long benchmark password"


class Site:
    def __init__(self, folder: Path) -> None:
        from tenure_core.services import set_up

        self.folder = folder
        self.admin = set_up("Benchmark", {"username": "admin", "name": "Admin"}, PASSWORD, alone=True)

    def monitored(self, name: str, reference: pd.DataFrame, feed: dict[str, Any], **roles: Any) -> Any:
        from monitoring.services.datasets import set_reference
        from registry.inventory.services import register_model
        from tenure.tables import propose_schema

        version, upload = register_model(self.admin, {"name": name}).leading, self._upload(reference)
        set_reference(self.admin, version, upload, propose_schema(upload.path, **roles), {"outcome_days": 0} | feed)
        return version

    def send(self, version: Any, rows: pd.DataFrame) -> Any:
        from monitoring.services.datasets import add_data

        return add_data(self.admin, version, "batch", self._upload(rows))[0]

    def work(self) -> None:
        """All that is due, as the worker would do it, but for the PDFs and the diagnostics."""
        from tenure_core.jobs.runner import run_due_work

        left = ["run-pdfs", "month-pdfs", "prune-broker", "assessment"]
        assert all(job.state == "done" for job in run_due_work(left))

    def _upload(self, rows: pd.DataFrame) -> Any:
        from tenure_core.uploads import Upload

        rows.to_parquet(self.folder / "rows.parquet", index=False)
        return Upload(self.folder / "rows.parquet", "rows.parquet")


@contextmanager
def throwaway_installation(email_url: str = "", quick_passwords: bool = True) -> Iterator[Path]:
    """Gives a folder to work in. Nobody has an account yet."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(TENURE_HOME=f"{scratch}/home", DATABASE_URL="", CELERY_BROKER_URL="", EMAIL_URL=email_url)
        create_or_upgrade_installation()
        # Signing dozens of records would otherwise take most of a run.
        if quick_passwords:
            settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
        yield Path(scratch)


@contextmanager
def throwaway_site(email_url: str = "", quick_passwords: bool = True) -> Iterator[Site]:
    with throwaway_installation(email_url, quick_passwords) as folder:
        yield Site(folder)
