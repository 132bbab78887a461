import time
from datetime import UTC, datetime

import pandas as pd
import pytest

from monitoring.models import Run
from monitoring.services import checks
from monitoring.services.datasets import withdraw_dataset
from tenure import Baseline
from tenure.checks.calibration import Calibration
from tenure_core.jobs.runner import run_due_work
from tenure_core.ledger.verify import verify_ledger
from tests.support.portfolio import ROLES, loans, send, start_monitoring, verdicts, work_on_data


def outcomes_of(rows):
    return rows[["loan_id", "defaulted"]]


def test_each_period_is_judged_once_whichever_files_hold_its_rows(version, clock):
    [check] = start_monitoring(version, "calibration")
    year = pd.concat([loans("2025-01"), loans("2025-02"), loans("2025-04", worse_by=2)])
    send(version, year[:600])
    send(version, year[600:])
    for _ in range(3):
        work_on_data()
        clock(days=2)

    assert verdicts(check) == {"January 2025": "pass", "February 2025": "pass", "April 2025": "fail"}
    assert [run.rows_read for run in Run.objects.all()] == [400, 400, 400]


def test_the_app_and_the_library_give_the_same_result(version):
    [check] = start_monitoring(version, "drift")
    batch = loans("2025-01").assign(income=lambda rows: rows.income + 1)
    send(version, batch)
    work_on_data()

    report = Baseline.fit(loans("2024-12", 2000), **ROLES).check(batch, period="month")
    [alone] = [result for result in report.results if result.check == "drift"]
    in_app = check.current_runs().get().result
    assert (in_app.verdict, in_app.summary, in_app.metrics) == ("warn", alone.summary, alone.metrics)


def test_a_run_keeps_what_is_needed_to_repeat_it(version):
    start_monitoring(version, "calibration")
    batch = send(version, loans("2025-01"))
    run_due_work(["prune-broker"])

    run = Run.objects.get()
    assert run.parameters == Calibration().to_stored()
    assert (run.method_version, run.inputs["seed"]) == (Calibration.method_version, 0)
    assert [each["sha256"] for each in run.inputs["datasets"]] == [run.baseline.dataset.original, batch.original]
    assert verify_ledger() == []


def test_without_a_time_column_each_batch_is_judged(version):
    [check] = start_monitoring(
        version, "calibration", roles={"target": "defaulted", "prediction": "risk", "ignore": ["applied"]}
    )
    send(version, loans("2025-01"), name="first.csv")
    send(version, loans("2025-02", worse_by=2), name="second.csv")
    work_on_data()
    assert verdicts(check) == {"first.csv": "pass", "second.csv": "fail"}


def test_a_period_that_is_still_running_waits_until_it_ends(version, clock):
    clock(to=datetime(2030, 1, 20, tzinfo=UTC))
    [check] = start_monitoring(version, "calibration")
    send(version, loans("2030-01", 1000).query("applied < '2030-01-20'"))
    work_on_data()
    check.refresh_from_db()
    assert check.health == "waiting" and check.waiting_for.startswith("January 2030 is judged once it is complete")

    clock(to=datetime(2030, 2, 2, 1, tzinfo=UTC))
    work_on_data()
    assert verdicts(check) == {"January 2030": "pass"}


def test_periods_follow_the_models_zone_and_not_the_hosts(version, monkeypatch):
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    time.tzset()
    try:
        [check] = start_monitoring(version, "calibration", roles=ROLES | {"zone": "Asia/Tokyo"})
        send(version, loans("2025-02").assign(applied="2025-02-01 00:30"))
        work_on_data()
    finally:
        monkeypatch.undo()
        time.tzset()
    assert check.current_runs().get().starts_at == datetime(2025, 1, 31, 15, tzinfo=UTC)


def test_late_outcomes_supersede_the_periods_that_they_belong_to(version):
    [check] = start_monitoring(version, "calibration")
    january, february = loans("2025-01", worse_by=2), loans("2025-02")
    send(version, pd.concat([january, february]).drop(columns="defaulted"))
    work_on_data()
    assert set(verdicts(check).values()) == {"insufficient"}

    outcomes = send(version, outcomes_of(january[:360]), "outcomes")
    work_on_data()
    assert verdicts(check) == {"January 2025": "fail", "February 2025": "insufficient"}
    assert [run.period_label for run in Run.objects.filter(state="superseded")] == ["January 2025"]
    assert check.current_runs().last().result.metrics["label_coverage"].value == 0.9
    outcomes.refresh_from_db()
    assert outcomes.tally.in_words == "360 new"


def test_outcomes_that_arrive_before_their_batch_are_joined_too(version):
    [check] = start_monitoring(version, "calibration")
    send(version, outcomes_of(loans("2025-01")), "outcomes")
    work_on_data()
    send(version, loans("2025-01").drop(columns="defaulted"))
    work_on_data()
    assert verdicts(check) == {"January 2025": "pass"}


def test_early_defaults_are_not_judged_until_repayments_are_due_too(version, clock):
    clock(to=datetime(2030, 2, 3, tzinfo=UTC))
    calibration, drift = start_monitoring(version, "calibration", "drift", outcome_days=30, batch_days=92)
    january = loans("2030-01")
    send(version, january.drop(columns="defaulted").assign(income=january.income + 1))
    send(version, outcomes_of(january[january.defaulted == 1]), "outcomes")
    work_on_data()
    calibration.refresh_from_db()
    assert (calibration.health, verdicts(calibration)) == ("waiting", {})
    assert "harm unknown" in drift.current_runs().get().summary.lower()

    send(version, outcomes_of(january[january.defaulted == 0]), "outcomes")
    clock(to=datetime(2030, 3, 4, tzinfo=UTC))
    work_on_data()
    assert verdicts(calibration) == {"January 2030": "pass"}
    assert "400 outcomes" in drift.current_runs().get().summary


@pytest.mark.parametrize(("influence", "words"), [("hides", "hide some outcomes"), ("alters", "alter outcomes")])
def test_results_repeat_that_the_models_decisions_affect_outcomes(version, influence, words):
    [check] = start_monitoring(version, "calibration", influence=influence)
    send(version, loans("2025-01"))
    work_on_data()
    assert words in check.current_runs().get().result.notes[0]


def test_a_trusted_sample_is_compared_with_the_batch_that_holds_its_cases(version):
    [check] = start_monitoring(version, "quality")
    january = loans("2025-01")
    send(version, pd.concat([january, loans("2025-02")]))
    send(version, january[["loan_id", "income"]][:100].assign(income=7), "trusted")
    work_on_data()
    assert verdicts(check) == {"January 2025": "fail", "February 2025": "pass"}


def test_a_month_with_no_rows_fails_the_feed_until_its_rows_arrive(version):
    [check] = start_monitoring(
        version, "feed", reference=pd.concat(loans(f"2024-{month}") for month in ("09", "10", "11", "12"))
    )
    send(version, pd.concat([loans("2025-01"), loans("2025-03")]))
    work_on_data()
    assert verdicts(check)["February 2025"] == "fail"
    send(version, loans("2025-02"))
    work_on_data()
    assert set(verdicts(check).values()) == {"pass"}


def test_a_looser_limit_applies_from_the_newest_period_and_rewrites_no_history(cast, version):
    [check] = start_monitoring(version, "drift")
    send(version, pd.concat([loans("2025-01"), loans("2025-02")]).assign(income=lambda rows: rows.income + 0.5))
    work_on_data()
    checks.change_check(cast.owner, check, {"parameters": {"smallest_change": 5, "separability_limit": 1}})
    work_on_data()
    assert verdicts(check) == {"January 2025": "warn", "February 2025": "pass"}


def test_a_control_chart_builds_on_earlier_periods_also_after_its_settings_change(cast, version):
    start_monitoring(version)
    chart = checks.add_check(
        cast.owner, version, "control_chart", {"statistic": "mean", "column": "income", "baseline_periods": 5}
    )
    months = [loans(f"2025-{month:02}") for month in range(1, 9)]
    send(version, pd.concat([*months[:-1], months[-1].assign(income=lambda rows: rows.income + 2)]))
    work_on_data()
    assert list(verdicts(chart).values())[-3:] == ["pass", "pass", "warn"]

    checks.change_check(cast.owner, chart, {"parameters": {"verdict": "fail"}})
    work_on_data()
    assert list(verdicts(chart).values())[-3:] == ["pass", "pass", "fail"]


def test_changing_the_period_sets_the_old_results_aside(cast, version):
    [check] = start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work_on_data()
    checks.change_check(cast.owner, check, {"period": "batch"})
    work_on_data()
    assert verdicts(check) == {"loans.csv": "pass"}


def test_a_result_is_not_saved_if_its_file_was_withdrawn_while_it_was_computed(cast, version, monkeypatch):
    start_monitoring(version, "calibration")
    batch, run = send(version, loans("2025-01", worse_by=2)), Calibration.run

    def withdraw_meanwhile(*arguments):
        withdraw_dataset(cast.owner, batch, "A slip")
        return run(*arguments)

    monkeypatch.setattr(Calibration, "run", withdraw_meanwhile)
    work_on_data()
    assert not Run.objects.exists()
