"""Health, alarms, triggers and notices follow from the current runs."""

from datetime import UTC, datetime
from importlib import import_module

import pandas as pd
import pytest
from django.apps import apps

from monitoring.models import Check, Run
from monitoring.services import checks, datasets, runs
from monitoring.services.conclusions import conclude
from monitoring.status import monitoring_status
from registry.concerns.places import dossier_summary, period_evidence
from registry.models import Finding, FindingNote, RetrainingTask
from registry.work.queries import due_items
from retraining.adherence import clauses_of, summed_up
from tenure.checks.calibration import Calibration
from tenure_core import files
from tenure_core.jobs import runner
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.verify import verify_ledger
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Entry, Job
from tests.support.conclusions import (
    TRIGGERS,
    alarms_by_finding,
    arrive,
    bad,
    close,
    heard,
    month,
    outcomes_arrive,
    tasks,
    unlabelled,
    watch,
)
from tests.support.governance import agree, decide, fresh, go_live, in_days
from tests.support.portfolio import loans, send, start_monitoring, verdicts, work_on_data


def test_bad_outcomes_for_an_earlier_month_fail_the_check_and_fire_the_trigger(cast, version, browse, api):
    check = watch(cast, version)
    arrive(version, unlabelled(month(10)), unlabelled(month(11)))
    outcomes_arrive(version, bad(10))

    assert verdicts(check) == {"October 2025": "fail", "November 2025": "insufficient"}
    assert (fresh(version).health, tasks()) == ("fail", [("October 2025", False)])
    assert summed_up(clauses_of(fresh(version.model))) == "The agreement calls for retraining"
    waits = "A later period, November 2025, waits for outcomes"
    for address in (version.get_absolute_url(), version.url("monitoring:tab"), check.get_absolute_url()):
        assert waits in browse(cast.viewer).get(address).text
    [said] = api(cast.owner).get("/api/v1/checks/standing/", {"version": "loan-default/1"}).json()["checks"]
    assert said["runs"][0]["period_label"] == "October 2025" and waits in said["later_periods"]
    assert any("October 2025" in each.text and waits in each.text for each in dossier_summary(fresh(version.model)))
    assert any("October 2025" in each["text"] and waits in each["text"] for each in period_evidence(fresh(version)))


@pytest.mark.parametrize(("worse_by", "healths"), [(0, ["pass", "insufficient", "insufficient"]), (2, ["fail"] * 3)])
def test_silence_ends_a_pass_but_no_failure_and_is_told_once(cast, version, worse_by, healths):
    start_monitoring(version, "calibration", "performance")
    arrive(version, month(1, 2000, worse_by=worse_by))
    before, seen = heard(cast.owner), []
    for number in (2, 3, 4):
        arrive(version, unlabelled(month(number)))
        seen.append(fresh(version).health)
    assert seen == healths and heard(cast.owner) == [*before, "outcomes are not arriving"]


def test_a_few_days_without_outcomes_end_no_pass(cast, version):
    [check] = start_monitoring(version, "calibration", batch_days=1)

    def on(day, rows):
        return rows.assign(applied=pd.Timestamp(2025, 1, day, 12))

    arrive(version, on(1, month(1, 2000)), *(on(day, unlabelled(month(day))) for day in (2, 8)))
    assert (fresh(check).health, heard(cast.owner)) == ("pass", [])
    arrive(version, on(9, unlabelled(month(9))))
    assert fresh(check).health == "insufficient"


def test_a_failure_that_is_held_back_is_not_passed_over(cast, version):
    [check] = start_monitoring(version, "calibration", outcome_days=None)
    arrive(version, month(1, 2000), bad(2))
    assert (check.health_run().period_label, fresh(check).health) == ("February 2025", "insufficient")


def test_a_healthy_model_with_outcomes_sent_on_the_day_tells_nobody(cast, version, clock):
    clock(to=datetime(2025, 1, 1, 3, tzinfo=UTC))
    start_monitoring(version, "calibration", "performance", "quality", batch_days=1, outcome_days=7)
    january = loans("2025-01", 3000)
    days = [rows for _, rows in january.groupby(january.applied.dt.day)]
    for day, rows in enumerate(days[:24]):
        clock(to=datetime(2025, 1, day + 2, 0, 30, tzinfo=UTC))
        work_on_data()
        clock(hours=2.5)
        if day >= 7:
            outcomes_arrive(version, days[day - 7])
        arrive(version, unlabelled(rows))
    assert {"inconclusive", "pass"} <= set(
        Run.objects.filter(of_check__kind="calibration").values_list("verdict", flat=True)
    )
    assert heard(cast.owner) == []


def test_checks_that_change_together_send_one_notice(cast, version):
    start_monitoring(version, "drift", "quality")
    rows = month(1, 2000)
    arrive(version, rows.assign(income=(rows.income + 1).mask(rows.index % 10 == 0)))
    arrive(version, month(2, 2000))
    assert heard(cast.owner) == [
        "Drift warns and Data quality warns",
        "Drift passes again and Data quality passes again",
    ]


def test_a_warning_of_what_another_check_has_told_is_no_news(cast, version):
    _, quality = start_monitoring(version, "drift", "quality")
    first, second = (rows.assign(income=rows.income + 0.5) for rows in (month(1, 2000), month(2, 2000)))
    arrive(version, first)
    arrive(version, second.assign(income=second.income.mask(second.index % 10 == 0)))
    assert (fresh(quality).health, heard(cast.owner)) == ("warn", ["Drift warns"])


def test_one_error_is_no_news(cast, version, clock, monkeypatch):
    start_monitoring(version, "calibration")
    with monkeypatch.context() as patch:
        patch.setattr(Calibration, "run", lambda *_: 1 / 0)
        arrive(version, month(1, 2000))
    clock(hours=1)
    work_on_data()
    assert (fresh(version).health, heard(cast.owner)) == ("pass", [])


def test_a_job_that_is_given_up_opens_one_finding_for_all_its_checks(cast, version, clock):
    start_monitoring(version, "calibration", "quality")
    send(version, month(1))
    for _ in range(runner.MOST_ATTEMPTS):
        runner.tick()
        Lease.claim(Job.objects.get(kind="check").pk)
        clock(minutes=5)
    runner.tick()
    assert (Finding.objects.get().notes.count(), len(heard(cast.owner))) == (2, 1)
    clock(days=1)
    work_on_data()
    assert not FindingNote.objects.filter(is_void=False).exists()


def test_the_gap_alarms_of_a_batch_dated_in_the_wrong_year_go_with_it(cast, version):
    start_monitoring(version, "feed")
    arrive(version, month(1, 2000))
    [slip] = arrive(version, month(12, 2000))
    assert len(alarms_by_finding()[0]) >= 10
    datasets.withdraw_dataset(cast.owner, slip, "The wrong date.")
    work_on_data()
    assert alarms_by_finding() == [set()] and Finding.objects.get().status == "open"


@pytest.mark.parametrize("kind", ["quality", "calibration"])
def test_what_a_closed_finding_dealt_with_does_not_come_back(cast, version, kind):
    start_monitoring(version, kind)
    arrive(version, unlabelled(month(1)).assign(income=0.0))
    outcomes_arrive(version, bad(1))
    close(cast)
    [wrong] = outcomes_arrive(version, month(1, worse_by=3))
    outcomes_arrive(version, month(1, worse_by=2.1))
    datasets.withdraw_dataset(cast.owner, wrong, "The wrong file.")
    work_on_data()
    assert alarms_by_finding() == [{(kind, "January 2025")}] and len(heard(cast.owner)) == 1


def test_a_new_fault_in_that_period_does(cast, version):
    start_monitoring(version, "quality")
    arrive(version, month(1).assign(income=0.0))
    close(cast)
    [worse] = arrive(version, month(1).assign(income=0.0, region="west"))
    assert alarms_by_finding() == [set(), {("quality", "January 2025")}]
    datasets.withdraw_dataset(cast.owner, worse, "The wrong file.")
    work_on_data()
    assert len(alarms_by_finding()) == 2


def test_a_finding_that_was_closed_as_a_false_alarm_does_not_answer_for_a_true_one(cast, version):
    start_monitoring(version, "calibration")
    arrive(version, unlabelled(month(1)))
    [wrong] = outcomes_arrive(version, month(1, worse_by=3))
    datasets.withdraw_dataset(cast.owner, wrong, "Another product’s.")
    work_on_data()
    close(cast)
    outcomes_arrive(version, bad(1))
    assert alarms_by_finding() == [set(), {("calibration", "January 2025")}]


def test_a_corrected_value_voids_its_alarm_and_task(cast, version, browse):
    check = checks.add_check(cast.owner, version, "typed_metric", {"metric": "Vendor AUC", "least": 0.7})
    agree(cast, version.model, trigger_checks=["Vendor AUC"])
    go_live(cast, version)
    work_on_data()
    runs.enter_value(cast.owner, check, 0.08, in_days(0))
    assert Entry.objects.about(Finding.objects.get()).last().actor_id is None
    runs.enter_value(cast.owner, check, 0.8, in_days(0))
    work_on_data()

    assert alarms_by_finding() == [set()] and RetrainingTask.objects.get().is_void
    assert "No value has been typed in" not in browse(cast.owner).get(check.get_absolute_url()).text


@pytest.mark.parametrize("terms", TRIGGERS)
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("was_watched", [False, True])
def test_a_backlog_fires_the_same_triggers_however_it_is_sent(cast, version, clock, terms, together, was_watched):
    clock(to=datetime(2025, 2 if was_watched else 6, 1, tzinfo=UTC))
    watch(cast, version, **terms)
    clock(to=datetime(2025, 6, 2, tzinfo=UTC))
    months = [bad(3), month(4, 2000)]
    for batches in [months] if together else zip(months):
        arrive(version, *batches)
    assert [cause for cause, is_void in tasks() if not is_void] == (["March 2025"] if was_watched else [])


@pytest.mark.parametrize("last_step", ["agree", "go live"])
def test_a_model_that_is_failing_when_the_watch_begins_is_called_for_retraining(cast, version, last_step):
    start_monitoring(version, "calibration")
    arrive(version, bad(1))
    steps = {"agree": lambda: agree(cast, version.model, **TRIGGERS[0]), "go live": lambda: go_live(cast, version)}
    last = steps.pop(last_step)
    steps.popitem()[1]()
    assert tasks() == []
    last()
    assert tasks() == [("January 2025", False)]


def test_a_task_from_wrong_outcomes_is_void_everywhere_and_blocks_no_true_one(cast, version, browse, api):
    watch(cast, version)
    arrive(version, unlabelled(month(1)), unlabelled(month(2)))
    [wrong] = outcomes_arrive(version, bad(1))
    datasets.withdraw_dataset(cast.validator, wrong, "Another product’s.")
    assert tasks() == [("January 2025", False)]
    work_on_data()

    assert tasks() == [("January 2025", True)] and heard(cast.viewer)[-1] == "retraining is no longer called for"
    assert ">Void<" in browse(cast.viewer).get(version.url("retraining:tab")).text
    assert api(cast.owner).get("/api/v1/retraining-tasks/").json()["results"][0]["is_void"]
    assert list(due_items(until=in_days(365), group="Retraining")) == []
    assert any("The task is void" in each["text"] for each in period_evidence(fresh(version)))
    outcomes_arrive(version, bad(2))
    assert tasks() == [("January 2025", True), ("February 2025", False)] and verify_ledger() == []


def test_a_trigger_that_fired_behind_a_void_task_opens_one(cast, version, clock):
    clock(to=datetime(2024, 12, 31, tzinfo=UTC))
    watch(cast, version)
    clock(days=100)
    arrive(version, bad(1), bad(2), month(3, 2000))
    outcomes_arrive(version, month(1))
    assert tasks() == [("January 2025", True), ("February 2025", False)]
    decide(cast, version, ends_retraining=True)
    outcomes_arrive(version, month(2, worse_by=3))
    assert not RetrainingTask.objects.filter(closed_at=None).exists()


def test_a_task_stands_through_a_revision_and_for_a_decision_to_retrain(cast, version):
    watch(cast, version)
    arrive(version, bad(1))
    agree(cast, version.model)
    outcomes_arrive(version, month(1, worse_by=3))
    assert tasks() == [("January 2025", False)]
    decide(cast, version, "retrain")
    outcomes_arrive(version, month(1))
    assert tasks() == [("January 2025", False)]


def test_a_withdrawal_draws_no_conclusion_until_its_periods_are_judged_again(cast, version):
    start_monitoring(version, "calibration")
    arrive(version, month(1, 2000), bad(2))
    [file] = outcomes_arrive(version, month(2, worse_by=3))
    datasets.withdraw_dataset(cast.owner, file, "The wrong file.")
    assert fresh(version).health == "fail" and monitoring_status(version).working
    work_on_data()
    assert heard(cast.owner) == ["Calibration failed"]


def test_with_nothing_new_it_takes_a_few_queries_and_reads_no_result(
    cast, version, monkeypatch, django_assert_max_num_queries
):
    watch(cast, version, **TRIGGERS[1])
    checks.add_proposed_checks(cast.owner, version)
    arrive(version, *map(bad, range(1, 7)))
    entries = Entry.objects.count()
    monkeypatch.setattr(files, "path", lambda _: 1 / 0)
    with writing(SYSTEM, "edit") as write, django_assert_max_num_queries(9):
        conclude(write, version)
    assert Entry.objects.count() == entries


def test_an_upgrade_ties_the_stored_alarms_and_raises_nothing_about_old_periods(cast, version):
    check = watch(cast, version)
    arrive(version, bad(1))
    close(cast)
    decide(cast, version, ends_retraining=True)
    # The release judged a period again, and raised no alarm for one whose rows had been in an earlier alarm.
    with writing(SYSTEM, "edit") as write:
        first = check.runs.get()
        for key, starts_at in (
            (first.period_key, first.starts_at),
            ("month:2024-11-01", datetime(2024, 11, 1, tzinfo=UTC)),
        ):
            runs.record_run(write, runs.draft_run(check, first.result, key, "Then", starts_at, inputs=first.inputs))
    FindingNote.objects.update(result_type="", result_id=None, results=[])
    Check.objects.update(told_health="insufficient")
    upgrade = import_module("monitoring.migrations.0009_conclusions")
    upgrade.tie_alarms(apps, None)
    upgrade.take_as_told(apps, None)
    told = heard(cast.owner)
    send(version, month(2))
    with writing(SYSTEM, "edit") as write:
        conclude(write, version)

    assert (len(alarms_by_finding()), FindingNote.objects.count(), RetrainingTask.objects.count()) == (1, 2, 1)
    assert heard(cast.owner) == told
