"""What the apps register together, in the order that people see and that the work depends on."""

from registry.hooks import SECTIONS
from registry.lifecycle.gates import gates
from tenure_core.hooks import Hook
from tenure_core.jobs.kinds import JOBS

# Stored jobs name them.
RELEASED_JOBS = {
    *("reminders", "mail", "webhooks", "retraining-calendar", "pull", "check", "run-pdfs", "purge-rows", "drill"),
    *("assessment-schedule", "assessment", "dossier", "verify-ledger", "mlflow", "housekeeping", "prune-broker"),
    "demo-replay",
}


def test_providers_come_in_their_stated_order_whichever_app_is_ready_first():
    hook = Hook[str]()
    hook.add("last", order=20)
    hook.add("first", "second", order=10)
    assert list(hook) == ["first", "second", "last"]


def test_the_order_of_tabs_and_gates():
    tabs = "Overview Inventory Audits FMEA Diagnostics Guard Monitoring Data Findings Retraining Decisions History"
    assert [section.label for section in SECTIONS] == tabs.split()
    assert list(gates()) == ["record", "audit", "fmea", "diagnostics", "guard", "monitoring", "agreement", "findings"]


def test_every_released_job_has_one_kind_and_reminders_come_before_mail():
    names = [kind.name for kind in JOBS]
    assert len(set(names)) == len(names) and set(names) >= RELEASED_JOBS
    assert names.index("reminders") < names.index("mail")


def test_a_restored_copy_holds_back_the_jobs_that_reach_other_systems():
    outward = {kind.name for kind in JOBS if kind.is_outward}
    assert outward == {"mail", "webhooks", "pull", "assessment-schedule", "mlflow"}
