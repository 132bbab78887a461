"""A day's work is judged once, and what waits for outcomes is not judged on less."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from django.db.models import QuerySet

from monitoring.models import Feed, Run
from monitoring.services import checks
from monitoring.services.datasets import change_feed
from registry.models import Finding
from tenure.checks.base import Check
from tenure_core.models import Entry
from tenure_core.notices import inbox
from tests.support.governance import fresh
from tests.support.portfolio import loans, send, start_monitoring, verdicts, work_on_data

START = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture
def judged(monkeypatch):
    """The kinds of check, once for each time that one is worked out."""
    calls, evaluate = [], Check.evaluate

    def counted(self, *arguments):
        calls.append(self.key)
        return evaluate(self, *arguments)

    monkeypatch.setattr(Check, "evaluate", counted)
    return calls


def outcomes_of(rows):
    return rows[["loan_id", "defaulted"]]


@pytest.mark.parametrize("sent", ["daily", "extracts", "extracts with early defaults"])
def test_a_healthy_daily_model_is_judged_once_a_day_and_tells_nobody(cast, version, clock, judged, sent):
    clock(to=START)
    reference = pd.concat(loans(month, 9000) for month in ("2029-11", "2029-12"))
    start_monitoring(version, reference=reference, outcome_days=7, batch_days=1)
    checks.add_proposed_checks(cast.owner, version)
    month = loans("2030-01", 9000)
    day_of = month.applied.dt.day
    for day in range(1, 14):
        judged.clear()
        runs_before = Run.objects.count()
        clock(to=START + timedelta(days=day, minutes=1))
        work_on_data()
        clock(to=START + timedelta(days=day, hours=2))
        send(version, month[day_of == day].drop(columns="defaulted"))
        work_on_data()
        clock(to=START + timedelta(days=day, hours=3))
        known = day_of == day - 7 if sent == "daily" else day_of <= day - 7
        if sent == "extracts with early defaults":
            known |= (day_of <= day) & (month.defaulted == 1)
        if known.any():
            send(version, outcomes_of(month[known]), "outcomes")
        work_on_data()

    assert Counter(judged) == {"quality": 1, "feed": 2, "drift": 2, "estimate": 2, "calibration": 1, "performance": 1}
    assert Run.objects.count() - runs_before == 8
    assert not Run.objects.filter(verdict__in=["insufficient", "error", "fail"]).exists()
    assert not inbox(cast.owner) and not inbox(cast.validator)


def test_a_job_with_nothing_new_judges_and_records_nothing(version, clock, judged):
    start_monitoring(version, "quality", "drift", "calibration", batch_days=366)
    send(version, pd.concat([loans("2025-01"), loans("2025-02")]))
    work_on_data()
    judged.clear()
    entries = Entry.objects.filter(record_type="monitoring.run").count()
    clock(days=2)
    work_on_data()
    assert judged == [] and Entry.objects.filter(record_type="monitoring.run").count() == entries


def test_outcomes_that_never_come_are_recorded_as_lacking_a_week_after_they_were_due(version, clock):
    clock(to=datetime(2030, 2, 1, 2, tzinfo=UTC))
    [check] = start_monitoring(version, "calibration", outcome_days=10, batch_days=366)
    send(version, loans("2030-01").drop(columns="defaulted"))
    clock(to=datetime(2030, 2, 17, tzinfo=UTC))
    work_on_data()
    assert verdicts(check) == {} and "They were due on 11 Feb 2030" in fresh(check).waiting_for
    clock(to=datetime(2030, 2, 18, 1, tzinfo=UTC))
    work_on_data()
    assert verdicts(check) == {"January 2030": "insufficient"}


def test_outcomes_logged_as_0_until_they_occur_fail_no_model_whose_delay_is_unstated(cast, version, clock):
    clock(to=datetime(2030, 2, 1, 2, tzinfo=UTC))
    watching = start_monitoring(version, "calibration", "drift", outcome_days=None)
    send(version, loans("2030-01").assign(defaulted=0))
    work_on_data()
    assert [fresh(each).health for each in watching] == ["insufficient", "pass"]
    assert "how long an outcome takes" in watching[0].current_runs().get().summary and not Finding.objects.exists()

    change_feed(cast.owner, Feed.of(version), {"outcome_days": 365})
    work_on_data()
    assert fresh(watching[0]).health == "waiting" and not Finding.objects.exists()


@pytest.mark.parametrize("then", ["a file of outcomes", "the delay is stated"])
def test_a_failure_that_was_held_back_opens_its_finding_once_the_outcomes_are_confirmed(cast, version, then):
    [check] = start_monitoring(version, "calibration", outcome_days=None)
    rows = loans("2025-01", worse_by=2)
    send(version, rows)
    work_on_data()
    assert not Finding.objects.exists()
    if then == "a file of outcomes":
        send(version, outcomes_of(rows), "outcomes")
    else:
        change_feed(cast.owner, Feed.of(version), {"outcome_days": 0})
    work_on_data()
    assert verdicts(check) == {"January 2025": "fail"} and Finding.objects.count() == 1


def test_runs_without_seals_stand_unless_they_counted_a_case_twice(version, clock, judged):
    watching = start_monitoring(version, "quality", "drift", "calibration", batch_days=366)
    send(version, pd.concat([loans("2025-01"), loans("2025-02")]))
    work_on_data()
    Run.objects.update(seal="")
    january = watching[0].current_runs().last()
    QuerySet(Run).filter(pk=january.pk).update(rows_read=800, inputs_digest="")
    judged.clear()
    clock(days=2)
    work_on_data()
    assert judged == ["quality"] and not Run.objects.filter(state="current", seal="").exists()
