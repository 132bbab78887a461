import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from diagnostics.models import Download
from monitoring.models import Dataset, Run
from monitoring.retention.schedule import set_retention
from monitoring.services import checks
from registry.inventory.services import register_model
from tenure_core import files
from tenure_core.ledger.verify import verify_ledger
from tests.support.assessed import ask, only
from tests.support.governance import retire
from tests.support.portfolio import loans, send, start_monitoring, verdicts, work_on_data


def with_rows():
    return {
        dataset.name
        for dataset in Dataset.objects.all()
        if files.exists(dataset.table) and files.exists(dataset.original)
    }


def pass_days(clock, days):
    clock(days=days)
    work_on_data()


def test_nothing_is_purged_until_an_administrator_says_so_and_a_week_has_passed(cast, version, clock, browse):
    start_monitoring(version)
    send(version, loans("2025-01"), name="old.csv")
    pass_days(clock, 400)
    with pytest.raises(PermissionDenied):
        set_retention(cast.owner, {"keep_days": 365})
    with pytest.raises(ValidationError):
        set_retention(cast.admin, {"keep_days": 3})
    page = browse(cast.admin).post("/retention/", {"keep_days": 365, "revision": 0}, follow=True)
    assert "1 more file, with 400 rows" in page.text
    pass_days(clock, 6)
    assert with_rows() == {"reference.csv", "old.csv"}
    pass_days(clock, 1)
    assert with_rows() == {"reference.csv"}


def test_results_and_hashes_outlive_the_rows_and_checking_goes_on(cast, version, clock, browse):
    [check] = start_monitoring(version, "calibration")
    january, february = loans("2025-01", worse_by=2), loans("2025-02")
    old = send(version, pd.concat([january, february[:200]]), name="old.csv")
    pass_days(clock, 60)
    send(version, february[200:], name="recent.csv")
    work_on_data()
    runs, so_far = set(check.current_runs()), check.runs.count()
    set_retention(cast.admin, {"keep_days": 90})
    pass_days(clock, 31)
    assert with_rows() == {"reference.csv", "recent.csv"}

    checks.change_check(cast.owner, check, {"parameters": {}})
    assert send(version, pd.concat([january, february[:200]])) == old
    send(version, loans("2025-03"), name="new.csv")
    work_on_data()
    assert verdicts(check) == {"January 2025": "fail", "February 2025": "pass", "March 2025": "pass"}
    assert runs < set(check.current_runs()) and check.runs.count() == so_far + 1
    assert with_rows() == {"reference.csv", "recent.csv", "new.csv"} and verify_ledger() == []
    assert "Purged" in browse(cast.owner).get(version.url("monitoring:data")).text

    added = checks.add_check(cast.owner, version, "drift")
    work_on_data()
    added.refresh_from_db()
    assert (list(verdicts(added)), added.waiting_for) == (["March 2025"], "")

    send(version, loans("2025-01", seed=1), name="late.csv")
    work_on_data()
    check.refresh_from_db()
    assert "January 2025" in check.waiting_for and check.runs.count() == so_far + 1


@pytest.mark.parametrize("kinds", [["calibration"], []])
def test_a_batch_stays_while_its_outcomes_are_awaited_and_they_stay_as_long_as_it(cast, version, clock, kinds):
    clock(to=pd.Timestamp("2025-02-01", tz="UTC").to_pydatetime())
    start_monitoring(version, *kinds, outcome_days=180)
    january = loans("2025-01")
    send(version, january.drop(columns="defaulted"), name="batch.csv")
    send(version, january[["loan_id", "defaulted"]], "outcomes", "outcomes.csv")
    set_retention(cast.admin, {"keep_days": 90})
    work_on_data()
    pass_days(clock, 260)
    assert with_rows() == {"reference.csv", "batch.csv", "outcomes.csv"}
    pass_days(clock, 11)
    assert with_rows() == {"reference.csv"} and [run.verdict for run in Run.objects.all()] == ["pass"] * len(kinds)


def test_a_retired_versions_rows_go_but_not_bytes_that_another_model_needs(cast, model, clock, browse):
    version, other = model.leading, register_model(cast.owner, {"name": "Twin"}).leading
    start_monitoring(version)
    only(version, "shared_rows")
    send(version, loans("2024-12", 2000).head(500), "training", "training.csv")
    ask(version)
    work_on_data()
    cases = Download.objects.get(about_cases=True)
    retire(cast, model)
    start_monitoring(other)
    set_retention(cast.admin, {"keep_days": 90})
    pass_days(clock, 91)
    assert not Dataset.in_use(version).exists() and not files.exists(cases.file)
    assert with_rows() == {"reference.csv"} and verify_ledger() == []
    for tab in ("registry:overview", "monitoring:tab", "monitoring:data", "diagnostics:tab"):
        assert browse(cast.owner).get(version.url(tab)).status_code == 200


def test_a_batch_stays_until_the_longest_period_that_holds_it_is_judged(cast, version, clock):
    clock(to=pd.Timestamp("2030-07-02", tz="UTC").to_pydatetime())
    start_monitoring(version)
    check = checks.add_check(cast.owner, version, "calibration", period="quarter")
    send(version, loans("2030-07").assign(applied=pd.Timestamp("2030-07-01")), name="first day.csv")
    set_retention(cast.admin, {"keep_days": 90})
    pass_days(clock, 90)
    assert "first day.csv" in with_rows()
    pass_days(clock, 3)
    pass_days(clock, 7)
    assert (with_rows(), verdicts(check)) == ({"reference.csv"}, {"Q3 2030": "pass"})
