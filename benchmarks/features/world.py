"""An installation with one of every kind of record, which then grows to that of a large bank."""

import shutil
import threading
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from rest_framework.test import APIClient
from waitress import create_server

from benchmarks.features import inputs
from fmea.models import Worksheet
from fmea.rows.services import add_failure_mode
from monitoring.services.checks import add_check
from registry.findings.services import comment_on_finding
from registry.models import PredictiveModel
from tenure_core.jobs.runner import run_due_work
from tenure_core.services import add_person, issue_token
from tests.support import governance
from tests.support.cast import new_cast, new_model
from tests.support.furnished import furnish
from tests.support.portfolio import loans, send
from tests.support.servers import HOST
from tests.support.sheets import imported

MODELS = 1_000
PEOPLE = 100
FINDINGS = 200
FAILURE_MODES = 200
MONTHS_OF_DAYS = ("2025-04", "2025-05")
# A PDF that is asked for is drawn then, and verifying has rows of its own.
UNASKED_JOBS = ["run-pdfs", "month-pdfs", "prune-broker", "verify-ledger"]


class World:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        settings.TENURE_SOURCES = Path(settings.TENURE_SOURCES)
        self.cast = new_cast()
        self.token = issue_token(self.cast.owner, self.cast.owner)
        # Closing any other handle on SQLite's file would drop this process's locks.
        connections.close_all()
        self.bare_home = Path(shutil.copytree(settings.TENURE_HOME, folder / "bare" / "home"))
        self.model = new_model(self.cast)
        furnish(self.cast, self.model)
        # From a thread, so that the server's time is this process's.
        server = create_server(get_wsgi_application(), host=HOST, port=0, threads=1)
        threading.Thread(target=server.run, daemon=True).start()
        self.address = f"http://{HOST}:{server.effective_port}"

    def grow(self) -> None:
        cast = self.cast
        version = self.model.versions.get(number=1)
        for number in range(PEOPLE):
            person = {"username": f"analyst{number}", "name": f"Analyst {number}"}
            add_person(cast.admin, person, "a long benchmark password", "viewer", cast.team)
        imported(cast.admin, inputs.inventory(MODELS, "Claims").to_csv(index=False))
        # Half of them are of the model whose pages are timed.
        for model in PredictiveModel.objects.order_by("-pk")[: FINDINGS // 2]:
            for about in (model.leading, version):
                comment_on_finding(cast.owner, governance.raise_finding(cast, about), "The desk is looking into it.")
        worksheet = Worksheet.objects.filter(version=version).latest("pk")
        for row in inputs.failure_modes(FAILURE_MODES).to_dict("records"):
            add_failure_mode(cast.owner, worksheet, row)
        for kind in ("drift", "quality", "performance"):
            add_check(cast.owner, version, kind, period="day")
        for rows in (loans(month, 3_000) for month in MONTHS_OF_DAYS):
            for _, day in rows.groupby(rows.applied.dt.day):
                send(version, day)
        self.work("assessment")

    def work(self, *left: str) -> None:
        """All that is due, as the workers would do it."""
        ended = run_due_work([*UNASKED_JOBS, *left])
        assert all(job.state == "done" for job in ended), [(job.kind, job.state) for job in ended]

    def browser(self, person: Any) -> APIClient:
        """The API takes its session too."""
        client = APIClient(headers={"host": "localhost"})
        client.force_login(person)
        return client
