"""Short ways to send months, and to see what was concluded from them."""

import numpy as np

from monitoring.models import Check, Run
from monitoring.services.alarms import valid_alarms
from registry.findings import services as findings
from registry.models import Finding, RetrainingTask
from tenure_core.notices import inbox
from tenure_core.quoting import title_of
from tests.support.governance import agree, go_live
from tests.support.portfolio import loans, send, start_monitoring, work_on_data

TRIGGERS = [{"trigger_checks": ["Calibration"]}, {"trigger_limits": [{"measure": "observed_expected", "most": 1.3}]}]


def bad(number):
    return month(number, worse_by=2)


def tasks():
    return [(task.cause.split(":")[0], task.is_void) for task in RetrainingTask.objects.order_by("pk")]


def watch(cast, version, **terms):
    [check] = start_monitoring(version, "calibration")
    agree(cast, version.model, **terms or TRIGGERS[0])
    go_live(cast, version)
    return check


def month(number, rows=400, **options):
    return loans(f"2025-{number:02}", rows, **options)


def with_income(rows, income):
    """As the model would score them, had it been given this in place of the true income."""
    return rows.assign(income=income, risk=lambda given: (1 / (1 + np.exp(1 + given.income))).round(4))


def arrive(version, *batches, kind="batch", name="loans.csv"):
    sent = [send(version, rows, kind, name) for rows in batches]
    work_on_data()
    return sent


def outcomes_arrive(version, *batches):
    return arrive(version, *(rows[["loan_id", "defaulted"]] for rows in batches), kind="outcomes", name="outcomes.csv")


def unlabelled(rows):
    return rows.drop(columns="defaulted")


def heard(person):
    return [title_of(notice).removeprefix("Loan default: ") for notice in reversed(inbox(person))]


def close(cast, finding=None):
    return findings.close_finding(cast.validator, finding or Finding.objects.get(), "Mended.", "A slip.")


def alarms_by_finding():
    """The checks and periods of each finding's valid alarms, oldest finding first. Insists that they match the runs."""
    notes = list(valid_alarms(list(Check.objects.all())))
    failing = {run.pk: run for run in Run.objects.filter(state="current", verdict="fail")}
    assert sorted(note.result_id for note in notes) == sorted(failing)
    assert all(note.link == failing[note.result_id].get_absolute_url() for note in notes)
    return [
        {(failing[note.result_id].of_check.kind, note.heading) for note in notes if note.finding == finding}
        for finding in Finding.objects.order_by("pk")
    ]


def kinds_by_finding():
    return [{kind for kind, _ in alarms} for alarms in alarms_by_finding()]
