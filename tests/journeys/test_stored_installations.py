"""What each release stored opens whole in this one: upgraded in place or restored, on either database."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.support.cast import PASSWORD
from tests.support.stored import FULL, PATIENT, STORED, empty_installation

OPEN_EVERYTHING = """
import json
from django.apps import apps
from django.test import Client
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models.governed import governed_models

counts = {model._meta.label_lower: model._base_manager.count() for model in apps.get_models(include_auto_created=True)}
client, failed = Client(headers={"host": "localhost"}), []
for model in (model for model in governed_models() if model.subject_path is not None):
    for record in model.objects.all() if hasattr(model, "get_absolute_url") else ():
        client.force_login(record.subject.owner)
        if client.get(record.get_absolute_url(), follow=True).status_code != 200:
            failed.append(record.get_absolute_url())
failed += [problem for checkpoint in CHECKPOINTS for problem in verify_ledger(checkpoint)]
print(json.dumps([counts, failed]))
"""

# Which outcomes named which batch. The worker finds that from the files again.
WORKED_OUT_AFRESH = {"monitoring.match"}
# The release's caches, in place of which concerns are found from the records.
WORKED_OUT_AFRESH |= {f"registry.{name}" for name in ("duesummary", "risksummary", "summarymark", "rememberedanswer")}
LIST_AND_REMIND = """
import json, time_machine
from registry.work.queries import due_items
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work
from tenure_core.models import Job, Reminder

with time_machine.travel(MOMENT):
    due = [[x.key, str(x.due_on), x.kind.group, x.as_due, x.link, x.owner_id, x.model_id] for x in due_items()]
    Job.objects.all().delete()
    jobs = run_due_work(job_kinds().keys() - {"reminders"})
print(json.dumps([sorted(due), [job.state for job in jobs], Reminder.objects.count()]))
"""
RUN_THE_CHECKS = """
import json, time_machine
from django.db.models import Max
from monitoring.cohorts.intake import untallied
from monitoring.models import Check, Run
from registry.models import Finding
from tenure_core.jobs.kinds import job_kinds
from tenure_core.jobs.runner import run_due_work

checks = Check.objects.filter(enabled=True).exclude(version__stage="retired")
current = Run.objects.filter(of_check__in=checks, state="current")
periods = lambda: sorted(current.values_list("of_check", "period_key"))
before, last, findings = periods(), Run.objects.aggregate(last=Max("pk"))["last"], Finding.objects.count()
with time_machine.travel(Run.objects.get(pk=last).created_at):
    checks.update(due_at=Run.objects.get(pk=last).created_at)
    jobs = run_due_work(job_kinds().keys() - {"check"})
again = current.filter(pk__gt=last)
print(json.dumps({
    "jobs": sorted({job.state for job in jobs}),
    "files left": untallied().filter(version__in=checks.values("version")).count(),
    "has the same periods": periods() == before,
    "history judged again": [str(run) for run in again if run != run.of_check.current_runs().first()],
    "errors": [str(run) for run in again.filter(verdict="error")],
    "new findings": [each.title for each in Finding.objects.order_by("pk")[findings:]],
}))
"""

# No stored agreement is signed with a trigger, so this signs one in the words that the release's form sent.
FIRE_A_TRIGGER = """
import json
from monitoring.models import Check
from retraining import services
from retraining.adherence import clauses_of
from retraining.triggers import calls_for
from tenure.checks.calibration import Calibration
from tenure_core.ledger.verify import verify_ledger

Calibration.title = "Back-test"
check = Check.objects.get(kind="calibration", health="fail")
model = check.version.model
terms = {"trigger_checks": ["Calibration"], "criteria": []}
agreement = services.change_agreement(model.owner, model.agreements.first(), terms)
for signer in (model.owner, *agreement.named_users()):
    services.sign_agreement(signer, agreement, PASSWORD)
model.refresh_from_db()
print(json.dumps({
    "keys": dict(Check.objects.values_list("pk", "key")),
    "trigger": clauses_of(model)[-1].outcome,
    "calls for retraining": calls_for(check.version.retraining_tasks.get(), check.health_run()),
    "problems": verify_ledger(),
}))
"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("way", ["upgraded", "restored"])
@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored.name)
def test_a_stored_installation_opens_whole(tmp_path, request, stored, way, database):
    postgres = request.getfixturevalue("postgres") if database == "postgresql" else None
    tenure = getattr(stored, way)(tmp_path, postgres)
    counts, failed = json.loads(tenure.python(f"CHECKPOINTS = {stored.checkpoints}\n{OPEN_EVERYTHING}"))
    assert failed == []
    with zipfile.ZipFile(stored.backup) as archive:
        tables = [Path(name).stem for name in archive.namelist() if name.startswith("tables/")]
    for table in set(tables) - WORKED_OUT_AFRESH:
        # A check's job is now its version's, so the upgrade queues those afresh.
        kept = [row for row in stored.rows(table) if (table, row.get("kind")) != ("tenure_core.job", "check")]
        assert counts[table] >= len(kept), table


def test_the_worker_takes_in_a_releases_files_and_lets_its_history_stand(tmp_path):
    assert json.loads(FULL.upgraded(tmp_path).python(RUN_THE_CHECKS)) == {
        "jobs": ["done"],
        "files left": 0,
        "has the same periods": True,
        "history judged again": [],
        "errors": [],
        "new findings": [],
    }


def test_what_was_due_is_still_due_and_nobody_is_reminded_of_it_twice(tmp_path):
    """A waiver is among them only while the keys that it stored are those of the gate's obstacles."""
    [mark] = FULL.rows("registry.summarymark")
    script = f"MOMENT = {mark['all_redone_at']!r}\n{LIST_AND_REMIND}"
    due, jobs, reminders = json.loads(FULL.upgraded(tmp_path).python(script))
    columns = ("key", "due_on", "kind", "what", "link", "owner_id", "model_id")
    assert due == sorted([row[name] for name in columns] for row in FULL.rows("registry.duesummary"))
    assert (jobs, reminders) == (["done"], len(FULL.rows("tenure_core.reminder")))


def test_a_releases_checks_are_keyed_by_the_names_that_its_agreements_hold(tmp_path):
    found = json.loads(FULL.upgraded(tmp_path).python(f"PASSWORD = {PASSWORD!r}\n{FIRE_A_TRIGGER}"))
    names = {str(row["id"]): row["name"] for row in FULL.rows("monitoring.check")}
    assert found == {"keys": names, "trigger": "failing", "calls for retraining": True, "problems": []}


@pytest.mark.parametrize("key", FULL.notes["dossiers"])
def test_a_dossier_that_a_release_issued_still_verifies(tmp_path, key):
    (tmp_path / "old.pdf").write_bytes(FULL.dossier(key))
    (tmp_path / "old.pem").write_text(FULL.notes["certificate"])
    found = json.loads(empty_installation(tmp_path).run("verify", "old.pdf", "--trust", "old.pem", "--json").stdout)
    [issued] = [row for row in FULL.rows("audits.dossier") if row["file"] == FULL.notes["dossiers"][key]]
    assert found["intact"] and found["trusted"] and found["checkpoint"] == issued["checkpoint"]


def test_an_upgraded_installation_issues_a_dossier_that_verifies_and_keeps_to_its_old_checkpoints(tmp_path):
    tenure = FULL.upgraded(tmp_path)
    tenure.run("report", "sepsis-alert", "--out", "new.pdf")
    (tmp_path / "new.pem").write_text(tenure.run("certificate").stdout)
    tenure.run("verify", "new.pdf", "--trust", "new.pem")
    tenure.run("verify", "--ledger", "--checkpoint", FULL.checkpoints[2])


def test_the_full_installation_holds_a_name_in_every_place_that_copies_one():
    tables = ["registry.finding", "registry.findingnote", "registry.stagechange", "registry.waiver"]
    for table in [*tables, "registry.decision", "fmea.failuremode", "tenure_core.notice", "tenure_core.entry"]:
        assert PATIENT.encode() in FULL.member(f"tables/{table}.jsonl"), table
