"""One cause opens one finding."""

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from fmea.controls.services import add_control
from fmea.rows.services import add_failure_mode
from fmea.status.occurrence import Occurrences
from fmea.worksheets.services import start_worksheet
from monitoring.models import Feed
from monitoring.services import checks
from registry.findings.alarms import split_finding
from registry.lifecycle.gates import gate_statuses
from registry.models import Finding
from tenure_core.ledger.verify import verify_ledger
from tenure_core.notices import inbox
from tenure_core.quoting import body_of
from tests.support.conclusions import (
    alarms_by_finding,
    arrive,
    close,
    heard,
    kinds_by_finding,
    month,
    outcomes_arrive,
    unlabelled,
    with_income,
)
from tests.support.governance import fresh, go_live
from tests.support.pooling import month as pooled_month
from tests.support.pooling import watch_defaults
from tests.support.portfolio import loans, start_monitoring, verdicts, work_on_data

KINDS = ("calibration", "performance", "drift", "feed", "quality")


def stuck(number, rows=1500):
    return with_income(month(number, rows), 0.0)


def in_another_unit(number, factor):
    rows = month(number, 1500)
    return with_income(rows, rows.income * factor)


def guard_a_grave_mode(cast, version, check):
    worksheet = start_worksheet(cast.owner, version)
    ratings = {"severity": 9, "occurrence": 2, "detection": 2}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Risk is misstated", **ratings})
    add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Stop lending"})
    return row


@pytest.mark.parametrize("broken", [stuck(2), in_another_unit(2, 12)], ids=["stuck", "unit"])
def test_a_broken_column_opens_one_finding_and_sends_one_notice(cast, version, broken):
    start_monitoring(version, *KINDS)
    arrive(version, month(1, 1500))
    arrive(version, broken)

    [kinds] = kinds_by_finding()
    assert "quality" in kinds and kinds & {"calibration", "performance"}
    assert heard(cast.owner) == ["Data quality failed"]
    assert "income" in Finding.objects.get().what_was_found
    arrive(version, month(3, 1500))
    assert heard(cast.owner)[1:] == ["Data quality passes again"] and verify_ledger() == []


def test_a_changed_unit_that_only_drift_sees_opens_one_finding(cast, version):
    *_, drift, _, quality = start_monitoring(version, *KINDS, "estimate")[:5]
    checks.change_check(cast.owner, quality, {"parameters": {"unit_factor": 1000}})
    rows = month(1, 1500)
    arrive(version, with_income(rows, rows.income * 0.15 + 1))

    assert (fresh(drift).health, fresh(quality).health) in [("warn", "pass"), ("warn", "warn")]
    [kinds] = kinds_by_finding()
    assert len(kinds) > 1 and len(heard(cast.owner)) == 1


def test_the_finding_takes_the_highest_severity_and_the_failure_modes_and_is_found_by_each_check(cast, version, browse):
    performance, _ = start_monitoring(version, "performance", "quality")
    row = guard_a_grave_mode(cast, version, performance)
    arrive(version, stuck(1))

    finding = Finding.objects.get()
    assert (finding.severity, [mode["reaction"] for mode in finding.modes]) == ("high", ["Stop lending"])
    assert (finding.due_on - finding.created_at.date()).days == 14
    assert "Stop lending" in body_of(inbox(cast.owner).get())
    assert finding.get_absolute_url() in browse(cast.viewer).get(performance.get_absolute_url()).text
    occurrences = Occurrences(row.worksheet, version, Feed.of(version), {})
    assert list(occurrences._alarms_of(row, [performance])) == [finding]


def test_switching_off_a_check_whose_alarms_joined_a_finding_blocks_the_gate(cast, version):
    performance, _ = start_monitoring(version, "performance", "quality")
    arrive(version, stuck(1))
    checks.change_check(cast.owner, performance, {"enabled": False})
    [gate] = gate_statuses(fresh(version), only=["monitoring"])
    assert f"check:{performance.pk}:off" in [each.key for each in gate.obstacles]


def test_checks_with_other_periods_join(cast, version):
    performance, quality = start_monitoring(version, "performance", "quality")
    checks.change_check(cast.owner, quality, {"period": "week"})
    checks.change_check(cast.owner, performance, {"period": "quarter"})
    arrive(version, stuck(1), stuck(2), stuck(3))
    assert kinds_by_finding() == [{"quality", "performance"}]


@pytest.mark.parametrize("is_closed", [False, True])
def test_outcomes_that_fail_later_join_it_even_once_it_is_closed(cast, version, is_closed):
    start_monitoring(version, "calibration", "performance", "quality")
    go_live(cast, version)
    arrive(version, unlabelled(stuck(1)))
    if is_closed:
        close(cast)
    outcomes_arrive(version, stuck(1))

    [kinds] = kinds_by_finding()
    assert "performance" in kinds
    late = ["harm has shown since “Data quality failed” was closed"] if is_closed else []
    assert heard(cast.validator) == heard(cast.owner) == ["Data quality failed", *late]


def test_a_finding_about_the_harm_becomes_that_of_the_cause_which_is_seen_later(cast, version):
    start_monitoring(version, "performance")
    arrive(version, stuck(1))
    checks.add_check(cast.owner, version, "quality")
    work_on_data()
    assert kinds_by_finding() == [{"quality", "performance"}]
    assert Finding.objects.get().title == "Data quality failed" and heard(cast.owner) == ["Performance failed"]


def test_an_alarm_that_outlasts_the_repair_opens_its_own(version):
    start_monitoring(version, "performance", "quality")
    arrive(version, stuck(1))
    repaired = month(2, 1500)
    arrive(version, repaired.assign(defaulted=np.random.default_rng(0).permutation(repaired.defaulted)))
    assert alarms_by_finding() == [
        {("quality", "January 2025"), ("performance", "January 2025")},
        {("performance", "February 2025")},
    ]


def test_a_pooled_verdict_that_still_rests_on_the_broken_period_has_not_outlasted_it(version, monkeypatch):
    check = watch_defaults(monkeypatch, version)
    checks.add_check(version.model.owner, version, "quality")
    arrive(version, with_income(pooled_month(1, 200, rows=200), 0.0), pooled_month(2, 10))
    assert verdicts(check) == {"January 2025": "inconclusive", "February 2025": "fail"}
    assert alarms_by_finding() == [{("quality", "January 2025"), ("default_rate", "February 2025")}]


@pytest.mark.parametrize("together", [False, True])
def test_a_check_that_was_failing_before_the_column_broke_keeps_its_own_finding(version, together):
    start_monitoring(version, "calibration", "quality")
    months = [month(1, 1500, worse_by=2), with_income(month(2, 1500, worse_by=2), 0.0)]
    for batches in [months] if together else zip(months):
        arrive(version, *batches)
    assert sorted(map(sorted, kinds_by_finding())) == [["calibration"], ["quality"]]


def test_so_does_one_that_began_to_fail_while_that_column_only_drifted(version):
    start_monitoring(version, "calibration", "quality", "drift")
    for rows in (month(number, 1500, worse_by=2) for number in (1, 2)):
        arrive(version, rows.assign(income=rows.income + 1))
    arrive(version, month(3, 1500, worse_by=2).assign(income=0.0))
    assert kinds_by_finding() == [{"calibration"}, {"quality"}]


def test_drift_of_long_standing_does_not_tie_a_new_failure_to_an_old_one(version):
    start_monitoring(version, "calibration", "performance", "drift")
    *earlier, last = (rows.assign(income=rows.income + 1) for rows in (month(each, 1500) for each in range(1, 6)))
    arrive(version, *(rows.assign(risk=rows.risk / 2) for rows in earlier))
    arrive(version, last.assign(risk=np.random.default_rng(0).permutation(last.risk) / 2))
    assert kinds_by_finding() == [{"calibration"}, {"performance"}]


def test_a_gap_and_a_fault_in_another_column_are_other_causes(cast, version):
    def with_age(rows):
        return rows.assign(age=np.random.default_rng(len(rows)).normal(40, 10, len(rows)).round(1))

    start_monitoring(version, "quality", "feed", reference=with_age(loans("2024-12", 2000)))
    checks.add_check(cast.owner, version, "drift", {"psi_limit": 0.25, "columns": ["age"]})
    rows = with_age(month(1, 2000)).assign(income=np.nan, age=lambda rows: rows.age + 12)
    arrive(version, rows[~rows.applied.dt.day.between(10, 16)])
    assert sorted(map(sorted, kinds_by_finding())) == [["drift"], ["feed"], ["quality"]]


def test_a_person_splits_a_check_off_and_its_later_alarms_stay_apart(cast, version, browse):
    performance, _ = start_monitoring(version, "performance", "quality")
    guard_a_grave_mode(cast, version, performance)
    arrive(version, stuck(1))
    first, client = Finding.objects.get(), browse(cast.validator)
    address = f"/findings/{first.pk}/split/"
    assert address in client.get(first.get_absolute_url()).text
    answer = {"source": performance.alarm_source, "reason": "The product changed that month."}
    page = client.post(address, answer, follow=True)

    own = Finding.objects.exclude(pk=first.pk).get()
    assert page.redirect_chain[-1][0] == own.get_absolute_url()
    assert (own.title, own.severity, len(own.modes), fresh(first).modes) == ("Performance failed", "high", 1, [])
    assert "nothing to split off" in client.post(address, answer, follow=True).text
    arrive(version, stuck(2))
    assert kinds_by_finding() == [{"quality"}, {"performance"}]
    close(cast, first)
    arrive(version, stuck(3))
    assert kinds_by_finding() == [{"quality"}, {"performance"}, {"quality"}] and verify_ledger() == []


def test_splitting_through_the_api(cast, version, api):
    performance, quality = start_monitoring(version, "performance", "quality")
    arrive(version, stuck(1))
    finding, client = Finding.objects.get(), api(cast.owner)
    address = f"/api/v1/findings/{finding.pk}/"
    assert [note["source"] for note in client.get(address).json()["notes"]] == finding.sources
    assert client.post(f"{address}split/", {"source": quality.alarm_source, "reason": "No."}).status_code == 400
    with pytest.raises(PermissionDenied):
        split_finding(cast.viewer, finding, performance.alarm_source, "Another cause.")
    with pytest.raises(ValidationError, match="Say why"):
        split_finding(cast.owner, finding, performance.alarm_source, " ")

    own = client.post(f"{address}split/", {"source": performance.alarm_source, "reason": "Another cause."}).json()
    assert (own["title"], len(own["notes"])) == ("Performance failed", 1)
