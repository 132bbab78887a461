"""A case counts once, however many files repeat it."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from diagnostics.cases import production_cases
from fmea.drills.supply import supply_of
from monitoring.cohorts import holding
from monitoring.cohorts.intake import Intake
from monitoring.models import Baseline, Cohort, Feed, Run
from monitoring.models.tallies import FileTally
from monitoring.retention.schedule import set_retention
from monitoring.services import checks
from monitoring.services.datasets import add_data, erase_dataset, withdraw_dataset
from monitoring.status import monitoring_status
from registry.models import Finding
from tenure.tables.repeats import prints_of
from tests.support.governance import fresh
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload, verdicts, work_on_data

LAYOUTS = {
    "id and time": ROLES,
    "id": ROLES | {"time": None, "ignore": ["applied"]},
    "time": ROLES | {"id": None, "ignore": ["loan_id"]},
    "neither": ROLES | {"id": None, "time": None, "ignore": ["applied", "loan_id"]},
}


def judged_rows(check):
    return [run.rows_read for run in check.current_runs().reverse()]


def outcomes_of(rows):
    return rows[["loan_id", "defaulted"]]


def send_for(version, rows, period):
    return add_data(version.model.owner, version, "batch", upload(rows), covers=period)[0]


@pytest.fixture(params=[holding.MOST_KEPT_PRINTS, 0], ids=["hashes kept", "hashed afresh"])
def either_size(request, monkeypatch):
    monkeypatch.setattr(holding, "MOST_KEPT_PRINTS", request.param)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("second", [slice(600), slice(250, 600)], ids=["appended", "overlapping"])
def test_rows_that_a_later_file_repeats_are_judged_once(version, layout, second, either_size):
    [check] = start_monitoring(version, "quality", roles=LAYOUTS[layout])
    rows = loans("2025-01", 600)
    send(version, rows[:400])
    work_on_data()
    grown = send(version, rows[second].sample(frac=1, random_state=0))
    work_on_data()

    assert sum(judged_rows(check)) == 600 and set(verdicts(check).values()) == {"pass"}
    assert fresh(grown).tally == FileTally(new=200, repeated=grown.rows - 200)


def test_a_large_batch_without_ids_is_not_hashed_whole_for_each_that_follows(version, monkeypatch):
    monkeypatch.setattr(holding, "MOST_KEPT_PRINTS", 0)
    hashed = []
    monkeypatch.setattr(holding, "prints_of", lambda table, name: hashed.append(name) or prints_of(table, name))
    [check] = start_monitoring(version, "calibration", roles={"target": "defaulted", "prediction": "risk"})
    for month in ("2025-01", "2025-02"):
        send(version, loans(month))
    work_on_data()
    assert (judged_rows(check), hashed) == ([400, 400], ["glance"])


def test_coarse_rows_that_agree_by_chance_are_different_cases_but_an_appended_file_is_known(version):
    def coarse(month, rows):
        return loans(month, rows)[["region", "risk", "defaulted"]].round(1)

    roles = {"target": "defaulted", "prediction": "risk"}
    [check] = start_monitoring(version, "calibration", roles=roles, reference=coarse("2024-12", 2000))
    february = coarse("2025-02", 700)
    for rows in (coarse("2025-01", 400), february[:400], february[:403], february):
        send(version, rows)
    work_on_data()
    assert judged_rows(check) == [400, 400, 3, 297]


@pytest.mark.parametrize("layout", ["id and time", "id"])
def test_accounts_that_are_scored_again_each_month_are_new_cases(version, layout):
    [check] = start_monitoring(version, "calibration", roles=LAYOUTS[layout])
    for month in ("2025-01", "2025-02"):
        send(version, loans(month).assign(loan_id=range(400)))
    work_on_data()
    assert judged_rows(check) == [400, 400]


def test_copies_within_one_file_stay_for_data_quality_to_report(version):
    [check] = start_monitoring(version, "quality")
    rows = loans("2025-01")
    doubled = pd.concat([rows, rows[:200]])
    for content in (rows, doubled, pd.concat([doubled, loans("2025-01", 5, seed=1)])):
        send(version, content)
    work_on_data()
    assert judged_rows(check) == [605]
    assert "duplicate_id" in {signal.key for signal in check.current_runs().get().result.signals}


@pytest.mark.parametrize("layout", ["id and time", "id"])
def test_a_later_batch_corrects_its_cases_until_it_is_withdrawn(cast, version, layout, either_size):
    quality, calibration = start_monitoring(version, "quality", "calibration", roles=LAYOUTS[layout])
    rows = loans("2025-01")
    send_for(version, rows.assign(income=0.0), "January 2025")
    work_on_data()
    assert verdicts(quality) == {"January 2025": "fail"}

    mended = send_for(version, rows.drop(columns="defaulted")[::-1], "January 2025")
    work_on_data()
    assert verdicts(quality) == verdicts(calibration) == {"January 2025": "pass"}
    assert fresh(mended).tally.changed == 400 and calibration.current_runs().get().rows_used == 400

    withdraw_dataset(cast.owner, mended, "Not the live values.")
    work_on_data()
    assert verdicts(quality) == {"January 2025": "fail"}


def test_a_repeat_carries_the_cases_once_their_first_file_is_withdrawn(cast, version):
    [check] = start_monitoring(version, "calibration")
    rows = loans("2025-01", 600)
    first, second = send(version, rows[:400]), send(version, rows)
    work_on_data()
    withdraw_dataset(cast.owner, first, "Sent early.")
    work_on_data()
    assert judged_rows(check) == [600] and fresh(second).tally == FileTally(new=600)


@pytest.mark.parametrize("kind", ["outcomes", "batch"])
def test_outcomes_that_change_are_counted(version, kind, either_size):
    [check] = start_monitoring(version, "calibration")
    bad, good = loans("2025-01", worse_by=2), loans("2025-01")
    send(version, bad)
    work_on_data()
    later = send(version, good if kind == "batch" else outcomes_of(good), kind)
    work_on_data()

    changed = int((bad.defaulted != good.defaulted).sum())
    assert verdicts(check) == {"January 2025": "pass"}
    assert fresh(later).tally.changed_outcomes == check.current_runs().get().inputs["changed_outcomes"] == changed


def test_an_extract_of_all_outcomes_so_far_judges_only_what_is_new(version, either_size):
    watching = start_monitoring(version, "quality", "calibration")
    months = [loans(f"2025-{number:02}") for number in range(1, 5)]
    send(version, pd.concat(months).drop(columns="defaulted"))
    work_on_data()
    for count in range(1, 5):
        before = set(Run.objects.all())
        extract = send(version, outcomes_of(pd.concat(months[:count])).sample(frac=1, random_state=count), "outcomes")
        work_on_data()
        [added] = set(Run.objects.all()) - before
        assert (added.of_check, added.starts_at.month) == (watching[1], count)
        assert fresh(extract).tally == FileTally(new=400, repeated=400 * (count - 1))


def test_a_file_that_only_repeats_is_answered_with_the_results_that_stand(version):
    [check] = start_monitoring(version, "calibration")
    january = loans("2025-01", worse_by=2)
    send(version, pd.concat([january, loans("2025-02", 4000)]))
    work_on_data()
    again = send(version, january)
    work_on_data()
    assert check.runs.count() == 2 and monitoring_status(version, [fresh(again)]).verdict == "fail"


def test_outcomes_count_as_unmatched_for_as_long_as_their_batch_is_not_there(cast, version):
    start_monitoring(version, "calibration")
    rows = loans("2025-01")
    outcomes = send(version, outcomes_of(rows), "outcomes")
    work_on_data()
    assert fresh(outcomes).tally == FileTally(unmatched=400)
    batch = send(version, rows[:300].drop(columns="defaulted"))
    work_on_data()
    assert fresh(outcomes).tally == FileTally(new=300, unmatched=100)
    withdraw_dataset(cast.owner, batch, "A slip.")
    work_on_data()
    assert fresh(outcomes).tally == FileTally(unmatched=400)


def test_an_outcome_that_was_sent_before_a_case_existed_is_not_its_outcome(version, clock):
    clock(to=datetime(2030, 2, 1, 2, tzinfo=UTC))
    [check] = start_monitoring(version, "calibration")
    january, february = (loans(month).assign(loan_id=range(400)) for month in ("2030-01", "2030-02"))
    send(version, january.drop(columns="defaulted"))
    send(version, outcomes_of(january), "outcomes")
    clock(to=datetime(2030, 3, 1, 2, tzinfo=UTC))
    send(version, february.query("applied > '2030-02-03'").drop(columns="defaulted"))
    work_on_data()
    assert verdicts(check) == {"January 2030": "pass", "February 2030": "insufficient"}


def test_a_check_by_batch_places_a_late_file_by_its_times(cast, version):
    start_monitoring(version)
    check = checks.add_check(cast.owner, version, "calibration", period="batch")
    january = loans("2025-01")
    january.loc[0, "applied"] = pd.Timestamp("2025-12-01")
    send(version, loans("2025-03", worse_by=2), name="march.csv")
    send(version, january, name="january.csv")
    work_on_data()
    assert list(verdicts(check)) == ["january.csv", "march.csv"] and fresh(check).health == "fail"


def test_diagnostics_and_drills_see_each_case_once_too(version):
    start_monitoring(version)
    rows = loans("2025-01", 600)
    send(version, rows[:400].drop(columns="defaulted"))
    send(version, rows.drop(columns="defaulted"))
    send(version, outcomes_of(rows), "outcomes")
    feed = Feed.of(version)
    supply, _ = supply_of(feed, Baseline.of(version), None)
    for table in (production_cases(feed, 365).table, supply.production):
        assert table.rows == 600 and np.all(table.levels("defaulted").codes >= 0)
    assert supply.file_rows == [400, 200]


def test_hashes_of_cases_go_with_their_rows_and_purged_cases_do_not_come_back(cast, version, clock):
    start_monitoring(version)
    check = checks.add_check(cast.owner, version, "calibration", period="batch")
    january, february = loans("2025-01"), loans("2025-02")
    send(version, january)
    erased = send(version, february)
    send(version, outcomes_of(pd.concat([january, february])), "outcomes")
    work_on_data()
    assert Cohort.objects.filter(batch=erased).exclude(prints={}).exists()
    erase_dataset(cast.admin, erased, "Sent without consent.")
    assert not Cohort.objects.filter(batch=erased).exists()

    set_retention(cast.admin, {"keep_days": 90})
    clock(days=98)
    work_on_data()
    assert not Cohort.objects.exclude(prints={}).exists()
    extract = send(version, pd.concat([january, loans("2025-03", 300)]))
    work_on_data()
    assert judged_rows(check) == [400, 300] and fresh(extract).tally == FileTally(new=300, unmatched=400)


def test_a_file_is_compared_again_if_another_was_withdrawn_meanwhile(cast, version, monkeypatch):
    [check] = start_monitoring(version, "calibration")
    rows = loans("2025-01", 600)
    first = send(version, rows[:400])
    work_on_data()
    compare = Intake.compare

    def withdraw_meanwhile(intake):
        compare(intake)
        if not fresh(first).withdrawn_at:
            withdraw_dataset(cast.owner, first, "Sent early.")

    monkeypatch.setattr(Intake, "compare", withdraw_meanwhile)
    send(version, rows)
    work_on_data()
    assert judged_rows(check) == [600]


def test_a_feed_that_only_repeats_its_cases_goes_stale(version, clock):
    start_monitoring(version, "calibration")
    rows = loans("2025-01")
    for month in range(3):
        send(version, rows.sample(frac=1, random_state=month))
        work_on_data()
        clock(days=30)
    assert fresh(version).health_now == "stale" and Finding.objects.get().title == "The feed has stopped"
