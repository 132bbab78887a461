"""Whatever overturns a failure or voids a retraining task is told to the validators and listed in the dossier."""

from datetime import UTC, datetime

import pytest
from django.core.exceptions import PermissionDenied

from monitoring.reports import pdf_of
from monitoring.services import checks, datasets, runs
from registry.concerns.places import dossier_summary, period_evidence
from tenure_core import files
from tenure_core.notices import inbox
from tenure_core.quoting import body_of
from tests.support.conclusions import TRIGGERS, arrive, bad, month, outcomes_arrive, tasks, unlabelled, watch
from tests.support.governance import agree, fresh, go_live, in_days
from tests.support.pdfs import text_of
from tests.support.pooling import month as pooled_month
from tests.support.pooling import send_months, watch_defaults
from tests.support.portfolio import start_monitoring, upload, verdicts, work_on_data


def told_and_listed(cast, version):
    """The dossier's lines. Insists that the validator was told each of them, and no other."""
    lines = [each.text for each in dossier_summary(fresh(version.model)) if each.label == "Overturned"]
    told = inbox(cast.validator).filter(key__startswith="overturned").order_by("pk")
    assert [body_of(each) for each in told] == [f"{version}. {line}" for line in lines]
    return lines


@pytest.fixture
def past_a_limit(cast, version, clock):
    """A check that passes on a batch, which is yet short of what the agreement asks for."""
    clock(to=datetime(2024, 12, 31, tzinfo=UTC))
    [check] = start_monitoring(version, "performance")
    agree(cast, version.model, trigger_limits=[{"measure": "auc", "least": 0.9}])
    go_live(cast, version)
    clock(days=35)
    [batch] = arrive(version, month(1, 2000))
    assert (verdicts(check), tasks()) == ({"January 2025": "pass"}, [("January 2025", False)])
    return check, batch


def test_outcomes_from_a_sending_token_that_overturn_a_failure_are_told_and_listed(cast, version, api, browse):
    check = watch(cast, version)
    arrive(version, bad(1))
    count = int((bad(1).defaulted != month(1).defaulted).sum())
    with upload(month(1)[["loan_id", "defaulted"]], "better.csv").path.open("rb") as file:
        sent = {"version": "loan-default/1", "kind": "outcomes", "file": file}
        assert api(cast.owner, sends_only=True).post("/api/v1/datasets/", sent, format="multipart").status_code == 201
    work_on_data()
    arrive(version, month(2))

    for person in (cast.validator, cast.approver):
        [body] = [body_of(each) for each in inbox(person).filter(title__contains="overturned")]
        assert f"“better.csv”, sent by {cast.owner} on" in body and f"changed {count} outcomes" in body
    assert any(each.text in body for each in dossier_summary(fresh(version.model)) if each.label == "Overturned")
    assert any(
        each["text"] in body for each in period_evidence(fresh(version)) if each["topic"] == "Overturned failure"
    )
    run = check.current_runs().last()
    for text in (browse(cast.viewer).get(run.get_absolute_url()).text, text_of(files.path(pdf_of(run)).read_bytes())):
        assert "Outcomes changed" in " ".join(text.split()) and str(count) in text


def test_so_are_corrected_rows_and_changes_to_a_pooled_period(cast, version, monkeypatch):
    watch_defaults(monkeypatch, version)
    checks.add_check(cast.owner, version, "quality")
    send_months(version, 100, 40, 40)
    outcomes_arrive(version, pooled_month(1, 10))
    arrive(version, pooled_month(4, 10).assign(income=0.0))
    arrive(version, pooled_month(4, 10), name="mended.csv")

    pooled, rows = [body_of(each) for each in inbox(cast.validator).order_by("pk")]
    assert "changed 90 outcomes" in pooled and "“Default rate” for March 2025" in pooled
    assert "“mended.csv”" in rows and "“Data quality” for April 2025" in rows


def test_so_are_late_outcomes_that_only_complete_a_period(cast, version, monkeypatch):
    check = watch_defaults(monkeypatch, version)
    rows = pooled_month(1, 400, rows=1000)
    arrive(version, unlabelled(rows))
    outcomes_arrive(version, rows[:500])
    outcomes_arrive(version, rows)
    assert [run.verdict for run in check.runs.order_by("pk")][-2:] == ["fail", "pass"]
    [line] = told_and_listed(cast, version)
    assert "added outcomes. 1 result had failed" in line


def test_so_is_a_later_trusted_sample(cast, version):
    start_monitoring(version, "quality")
    rows = month(1, 2000)
    arrive(version, rows)
    sample = rows[["loan_id", "income"]][:100]
    arrive(version, sample.assign(income=7), kind="trusted")
    arrive(version, sample, kind="trusted", name="second look.csv")
    [line] = told_and_listed(cast, version)
    assert line.startswith("“second look.csv”") and "changed the trusted values. 1 result had failed" in line


def test_so_is_a_value_that_is_typed_in_again_with_the_task_that_it_voids(cast, version):
    check = checks.add_check(cast.owner, version, "typed_metric", {"metric": "Vendor AUC", "least": 0.7})
    agree(cast, version.model, trigger_checks=["Vendor AUC"])
    go_live(cast, version)
    work_on_data()
    for value in (0.6, 0.8, 0.9):
        runs.enter_value(cast.owner, check, value, in_days(0))
    [line] = told_and_listed(cast, version)
    assert line.startswith(f"{cast.owner} typed in another value") and "Vendor AUC is 0.8" in line
    assert "had failed" in line and line.endswith("is void.")


def test_so_are_outcomes_that_void_a_task_though_no_check_had_failed(cast, version, past_a_limit):
    rows = month(1, 2000)
    outcomes_arrive(version, rows.assign(defaulted=(rows.risk > 0.4).astype(int)))
    [line] = told_and_listed(cast, version)
    assert line.startswith("“outcomes.csv”") and "is void. It was opened for January 2025: AUC is" in line


@pytest.mark.parametrize("step", ["withdraw", "change the period"])
def test_an_owner_alone_cannot_void_that_task_and_a_reviewer_who_does_is_on_record(cast, version, past_a_limit, step):
    check, batch = past_a_limit

    def take_it(person):
        if step == "withdraw":
            datasets.withdraw_dataset(person, batch, "The wrong file.")
        else:
            checks.change_check(person, fresh(check), {"period": "quarter"})

    # These leave it past the limit, so they are not what ends the task.
    rows = month(1, 2000)[:20]
    outcomes_arrive(version, rows.assign(defaulted=1 - rows.defaulted))
    with pytest.raises(PermissionDenied, match="has called for retraining"):
        take_it(cast.owner)
    take_it(cast.approver)
    work_on_data()
    [line] = told_and_listed(cast, version)
    assert line.startswith("The retraining task of") and line.endswith("withdrawn, set aside or corrected.")


def test_a_change_of_period_takes_no_overturned_failure_off_the_list(cast, version):
    check = watch(cast, version, **TRIGGERS[1])
    arrive(version, month(1, 2000, worse_by=2))
    outcomes_arrive(version, month(1, 2000))
    [line] = told_and_listed(cast, version)
    checks.change_check(cast.owner, fresh(check), {"period": "quarter"})
    work_on_data()
    assert (list(verdicts(check)), told_and_listed(cast, version)) == (["Q1 2025"], [line])


def test_a_failure_that_is_back_is_not_listed(cast, version):
    watch(cast, version)
    arrive(version, bad(1))
    [better] = outcomes_arrive(version, month(1))
    datasets.withdraw_dataset(cast.validator, better, "The wrong file.")
    work_on_data()
    assert tasks() == [("January 2025", False)]
    assert "Overturned" not in [each.label for each in dossier_summary(fresh(version.model))]


def test_a_batch_that_fills_a_gap_overturns_nothing(cast, version):
    [check] = start_monitoring(version, "feed")
    arrive(version, month(1, 2000), month(3, 2000))
    assert "fail" in verdicts(check).values()
    arrive(version, month(2, 2000))
    assert "fail" not in verdicts(check).values() and told_and_listed(cast, version) == []
