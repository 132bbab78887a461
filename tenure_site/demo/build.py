"""Sets up the demo through the same services that people use. Nothing is backdated and no result is typed in."""

import secrets
import shutil
import tempfile
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import skops.io
from django.db import transaction

from diagnostics.cases import whole_files
from diagnostics.jobs import RunAssessment
from diagnostics.models import Setup
from diagnostics.services import assessments, setups
from guards import services as guards
from monitoring.models import Dataset, Feed
from monitoring.months.document import DrawMonths
from monitoring.reports import AttachPdfs
from monitoring.services import checks, datasets
from registry.dependencies import services as relations
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import PredictiveModel, Stage, Version
from registry.policies import services as policies
from registry.retirement import services as retirement
from retraining import services as agreements
from tenure.errors import Refused
from tenure.tables import propose_schema
from tenure_core import clock, files, services
from tenure_core.jobs.runner import run_due_work
from tenure_core.models import SYSTEM, Installation, Team, User
from tenure_site.home import home

from . import audits, bundled, flights, replay, worksheets
from .trained import Trained
from .wording import example, examples, texts

USERNAMES = ("admin", "owner", "validator", "approver")
WEEKS_AT_START = 9
DAYS_TO_FIRST_REVIEW = 21
# These are slow, and can be done while people look around.
LEFT_TO_THE_WORKER = (AttachPdfs.name, DrawMonths.name, RunAssessment.name, "drill")


def prepare_demo(say: Callable[[str], None]) -> str:
    """Returns a new password for the demo's users. Examples from an earlier start are kept."""
    password = secrets.token_urlsafe(12)
    if Installation.get().is_demo:
        for user in User.objects.filter(username__in=USERNAMES):
            services.set_password(SYSTEM, user, password)
    elif User.objects.exists() or PredictiveModel.objects.exists():
        raise Refused(
            f"{home()} holds real records, so the demo will not use it. Unset TENURE_HOME, or name an empty folder."
        )
    else:
        say("Training the example models and checking their data…")
        # All or nothing, so that an interrupted start leaves no half-made demo.
        with transaction.atomic(), tempfile.TemporaryDirectory(dir=files.scratch_folder()) as folder:
            Builder(password, Path(folder)).build()
    run_due_work(except_kinds=LEFT_TO_THE_WORKER)
    return password


class Builder:
    def __init__(self, password: str, folder: Path) -> None:
        self.password = password
        self.folder = folder
        self.text = texts("examples")
        self.to_assess: list[Version] = []
        first = {"username": "admin", "name": "Demo admin"}
        admin = services.set_up("Example Ltd", first, password, alone=False, demo=True)
        self.owner, self.validator, self.approver = (
            services.add_person(admin, {"username": role, "name": f"Demo {role}"}, password, role, Team.objects.get())
            for role in USERNAMES[1:]
        )

    def build(self) -> None:
        self.flight_delay()
        self.biopsy_triage()
        self.diabetes_progression()
        # The small ones first, so that there is soon something to read.
        for version in reversed(self.to_assess):
            assessments.request_assessment(self.validator, version, whole_files(version)[0])

    def flight_delay(self) -> None:
        trained = flights.flight_delay()
        version = self.register(replay.KEY)
        roles = {"target": "late", "prediction": "risk", "time": "departure", "id": "flight_id", "group": ["origin"]}
        self.monitor(version, trained.reference, Feed.Interval.WEEK, zone=flights.ZONE, **roles)
        self.diagnose(version, trained, threshold=0.3, every_days=Setup.Schedule.QUARTER)
        shutil.rmtree(replay.weeks_folder(), ignore_errors=True)
        replay.weeks_folder().mkdir()
        for monday, week in flights.by_week(trained.later).items():
            week.to_parquet(replay.weeks_folder() / f"flights-{monday}.parquet", index=False)
        # The first week is the shadow batch that the release waits for.
        replay.deliver_next_week(version)

        worksheets.approve(self, version)
        guard = guards.fit_guard(self.owner, version)
        guards.adjust_guard(self.owner, guard, wording={"names": flights.WEATHER})
        guards.approve_guard(self.approver, guard, self.password)
        terms = examples(self.text[replay.KEY]["agreement"], "retrain_when")
        terms["first_review_on"] = clock.today() + timedelta(days=DAYS_TO_FIRST_REVIEW)
        agreement = agreements.draft_agreement(self.owner, version.model, terms | {"users": [self.approver.pk]})
        for signer in (self.owner, self.approver):
            agreements.sign_agreement(signer, agreement, self.password)
        audits.sign_off(self, version, trained)
        self.release(version)
        for _ in range(WEEKS_AT_START - 1):
            replay.deliver_next_week(version)
        worksheets.while_live(self, version)
        audits.while_live(self, version)
        proposal = self.register("missed-connection", Stage.PROPOSED)
        relations.add_dependency(self.owner, proposal.model, {"upstream": version.model, "note": "The risk of delay"})

    def release(self, version: Version) -> None:
        run_due_work(except_kinds=LEFT_TO_THE_WORKER)
        version.refresh_from_db()
        waiver = {
            "reason": example("The diagnostics will follow. Until then, operations staff check each warning."),
            "expires_on": clock.today() + timedelta(days=DAYS_TO_FIRST_REVIEW),
        }
        # They take minutes, so they are left to the worker.
        lifecycle.waive_gate(self.approver, version, "diagnostics", waiver, self.password)
        reason = example("The audit, FMEA and agreement are signed.")
        lifecycle.move_version(self.approver, version, Stage.LIVE, reason, self.password)

    def biopsy_triage(self) -> None:
        version = self.register("biopsy-triage")
        trained = bundled.biopsy_triage()
        roles = {"target": "diagnosis", "positive": "malignant", "prediction": "risk", "id": "patient"}
        self.monitor(version, trained.reference, Feed.Interval.QUARTER, **roles)
        self.diagnose(version, trained, threshold=0.2)
        datasets.add_data(self.owner, version, Dataset.Kind.BATCH, self.upload(trained.later, "shadow-batch.csv"))
        audits.begin(self, version)
        worksheets.draft(self, version)

    def diabetes_progression(self) -> None:
        first = self.register("diabetes-progression")
        plan = examples(self.text["diabetes-progression"]["retirement"], "reason")
        plan |= {"version": first, "last_day": clock.today()}
        second = inventory.add_version(self.owner, first.model, "Adds two blood tests to the inputs of version 1.")
        trained = bundled.diabetes_progression()
        roles = {"target": "progression", "prediction": "predicted", "id": "patient"}
        self.monitor(second, trained.reference, Feed.Interval.QUARTER, **roles)
        self.diagnose(second, trained, threshold=200)
        datasets.add_data(self.owner, second, Dataset.Kind.BATCH, self.upload(trained.later, "held-out-patients.csv"))
        retirement.sign_retirement(
            self.approver, retirement.propose_retirement(self.owner, first.model, plan), self.password
        )

    def register(self, key: str, stage: str = Stage.VALIDATION) -> Version:
        text = self.text[key]
        model = inventory.register_model(self.owner, text["model"], key, stage)
        policies.rate_model(self.owner, model, text["risk"])
        for source in text["sources"]:
            relations.add_dependency(self.owner, model, {"source": source})
        return inventory.change_version(self.owner, model.leading, text["version"])

    def upload(self, rows: pd.DataFrame, name: str) -> datasets.Upload:
        rows.to_csv(self.folder / name, index=False)
        return datasets.Upload(self.folder / name, name)

    def monitor(self, version: Version, reference: pd.DataFrame, interval: int, **roles: Any) -> None:
        upload = self.upload(reference, "reference.csv")
        feed = {"batch_days": interval, "outcome_days": 0}
        datasets.set_reference(self.owner, version, upload, propose_schema(upload.path, **roles), feed, diagnose=False)
        checks.add_proposed_checks(self.owner, version)

    def diagnose(self, version: Version, trained: Trained, **setup: Any) -> None:
        datasets.add_data(self.owner, version, Dataset.Kind.TRAINING, self.upload(trained.training, "training.csv"))
        model_file = self.folder / f"{version.model.key}.skops"
        skops.io.dump(trained.model, model_file)
        setups.attach_model(self.owner, version, datasets.Upload(model_file, model_file.name))
        setups.change_setup(self.owner, version, setup)
        self.to_assess.append(version)
