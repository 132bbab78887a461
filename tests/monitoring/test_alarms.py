from datetime import timedelta

import pandas as pd
import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from monitoring.models import Check
from monitoring.reports import trend_chart
from monitoring.services import checks, runs
from registry.findings import services as findings
from registry.inventory.services import add_version
from registry.models import Finding, Version
from retraining.adherence import settings_changed_at
from tenure.checks.calibration import Calibration
from tenure_core.jobs import runner
from tenure_core.jobs.lease import Lease
from tenure_core.models import Job
from tenure_core.notices import inbox
from tests.support.governance import go_live
from tests.support.portfolio import loans, send, start_monitoring, verdicts, work_on_data


def health():
    return Version.objects.get().health_now


def heard(person):
    return [notice.title.removeprefix("Loan default: ") for notice in reversed(inbox(person))]


def feed_months(version, *worse_by, start=1):
    for month, worse in enumerate(worse_by, start):
        send(version, loans(f"2025-{month:02}", worse_by=worse))
        work_on_data()


def test_a_version_with_no_check_or_no_result_is_not_green(version):
    assert health() == "unmonitored"
    start_monitoring(version, "calibration")
    work_on_data()
    assert health() == "waiting"


def test_failures_share_one_finding_and_people_hear_only_when_the_state_changes(cast, version):
    start_monitoring(version, "calibration")
    feed_months(version, 0, 0, 2, 2, 2, 0, 0, 2)

    assert [note.heading for note in Finding.objects.get().notes.all()] == [
        "March 2025",
        "April 2025",
        "May 2025",
        "August 2025",
    ]
    assert heard(cast.owner) == ["Calibration failed", "Calibration passes again", "Calibration fails"]
    assert health() == "fail"


def test_a_failure_after_a_finding_was_closed_opens_a_new_one(cast, version):
    start_monitoring(version, "calibration")
    feed_months(version, 2)
    findings.close_finding(cast.validator, Finding.objects.get(), "Recalibrated", "Rates rose")
    feed_months(version, 2, start=2)
    assert [finding.status for finding in Finding.objects.all()] == ["open", "closed"]


def test_judging_a_failed_period_again_does_not_reopen_what_was_answered(cast, version):
    [check] = start_monitoring(version, "calibration")
    feed_months(version, 2)
    findings.close_finding(cast.validator, Finding.objects.get(), "Recalibrated", "Rates rose")
    send(version, loans("2025-01", worse_by=2.2)[["loan_id", "defaulted"]], "outcomes")
    work_on_data()
    assert (check.runs.count(), Finding.objects.count()) == (2, 1)


def test_drift_alone_warns_the_owner_and_opens_no_finding(cast, version):
    start_monitoring(version, "drift")
    send(version, loans("2025-01").assign(income=lambda rows: rows.income + 1))
    work_on_data()
    assert (health(), heard(cast.owner), Finding.objects.count()) == ("warn", ["Drift warns"], 0)


def test_health_goes_stale_by_itself_even_if_the_scheduler_is_down(cast, version, clock, browse):
    start_monitoring(version, "calibration", batch_days=7)
    send(version, loans("2025-01", 2000))
    checks.change_check(cast.owner, checks.Check.objects.get(), {"period": "month"})
    work_on_data()
    assert health() == "pass"
    clock(days=9)
    assert health() == "stale"
    assert "Loan default" in browse(cast.owner).get("/registry/predictivemodel/?health=stale").text


def test_a_stopped_feed_opens_one_finding_for_all_its_checks(cast, version, clock):
    start_monitoring(version, "calibration", "quality")
    feed_months(version, 0)
    clock(days=38)
    work_on_data()
    assert not Finding.objects.exists()
    for _ in range(3):
        clock(days=1)
        work_on_data()

    assert [note.heading for note in Finding.objects.get().notes.all()] == [
        "Calibration is stale",
        "Data quality is stale",
    ]
    assert heard(cast.owner) == ["The feed has stopped"]
    feed_months(version, 0, start=2)
    assert health() == "pass"


def test_no_data_is_expected_of_a_version_that_another_has_replaced(cast, model, version, clock):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work_on_data()
    go_live(cast, version)
    go_live(cast, add_version(cast.owner, model, stage="validation"))
    clock(days=60)
    work_on_data()
    assert not Finding.objects.exists()


def test_a_live_version_that_never_sent_data_gets_a_finding(cast, version, clock):
    start_monitoring(version, "calibration")
    clock(days=50)
    work_on_data()
    assert not Finding.objects.exists()
    go_live(cast, version)
    clock(days=1)
    work_on_data()
    assert "No batch with new cases has arrived yet" in Finding.objects.get().description


def test_one_error_is_retried_and_a_repeated_one_opens_a_finding(version, clock, monkeypatch):
    calibration, quality = start_monitoring(version, "calibration", "quality")
    with monkeypatch.context() as patch:
        patch.setattr(Calibration, "run", lambda *_: 1 / 0)
        feed_months(version, 0)
        assert (health(), verdicts(quality), Finding.objects.count()) == ("error", {"January 2025": "pass"}, 0)
        for _ in range(3):
            clock(hours=13)
            work_on_data()
    assert (Finding.objects.get().title, Finding.objects.get().notes.count()) == ("Calibration cannot run", 1)

    clock(days=1)
    work_on_data()
    assert verdicts(calibration) == {"January 2025": "pass"}


def test_a_check_that_always_kills_its_worker_ends_as_an_error_with_a_finding(version, clock):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    for _ in range(runner.MOST_ATTEMPTS):
        runner.tick()
        Lease.claim(Job.objects.get(kind="check").pk)
        clock(minutes=5)
    runner.tick()
    assert (health(), Finding.objects.get().title) == ("error", "Calibration cannot run")

    clock(days=1)
    work_on_data()
    assert health() == "pass"


def test_a_switched_off_check_no_longer_counts(cast, version):
    [check] = start_monitoring(version, "calibration")
    feed_months(version, 2)
    checks.change_check(cast.owner, check, {"enabled": False})
    assert health() == "unmonitored"


def test_a_model_with_no_feed_takes_typed_in_values_with_limits(cast, version, clock):
    check = checks.add_check(
        cast.owner, version, "typed_metric", {"metric": "Vendor AUC", "least": 0.7, "every_days": 92}
    )
    runs.enter_value(cast.owner, check, 0.7, timezone.localdate())
    assert health() == "pass"
    clock(days=120)
    work_on_data()
    assert (health(), Finding.objects.get().title) == ("stale", "Vendor AUC is overdue")

    run = runs.enter_value(cast.owner, check, 0.65, timezone.localdate())
    assert (health(), run.summary) == ("fail", "Vendor AUC is 0.65, below the agreed limit of 0.7.")
    with pytest.raises(ValidationError, match="still to come"):
        runs.enter_value(cast.owner, check, 0.9, timezone.localdate() + timedelta(days=1))


def test_a_failing_check_says_since_when(cast, version, browse):
    [check] = start_monitoring(version, "calibration")
    thin = loans("2025-03", 5)
    send(version, pd.concat([loans("2025-01"), loans("2025-02", worse_by=2), thin, loans("2025-04", worse_by=2)]))
    work_on_data()
    for address in (version.get_absolute_url(), version.url("monitoring:tab"), check.get_absolute_url()):
        assert "Failing since February 2025 (3 months)" in browse(cast.viewer).get(address).text
    assert [(each.failing_since, settings_changed_at(each)) for each in Check.enabled_for(version)] == [
        ("February 2025", None)
    ]
    assert {"line", "guide", "alarms"} <= {series.style for series in trend_chart(check).series}
    feed_months(version, 0, start=5)
    assert check.spell == ""
