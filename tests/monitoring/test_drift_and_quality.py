"""The scheduler gives the verdicts on columns that the library gives."""

import pandas as pd
import pytest

from tenure import Baseline
from tenure.checks.columns.profiles import NumberProfile
from tenure.checks.drift import Drift
from tenure_site.demo.flights import flight_delay
from tests.support.portfolio import ROLES, loans, send, start_monitoring, verdicts, work_on_data


def latest(check):
    return check.current_runs().first()


def test_a_rise_in_missing_values_is_a_large_psi(cast, version, browse):
    def gappy(month, in_twenty):
        rows = loans(month, 4_000)
        return rows.assign(income=rows.income.mask(rows.index % 20 < in_twenty))

    (check,) = start_monitoring(version, "drift", reference=gappy("2024-12", 1))
    send(version, gappy("2025-01", 6))
    work_on_data()
    assert latest(check).result.metrics["largest_psi"].value == pytest.approx(0.52, abs=0.02)
    assert "income is missing in 30% of rows" in browse(cast.owner).get(latest(check).get_absolute_url()).text


def test_text_that_becomes_one_sentence_fails(version):
    reference = loans("2024-12", 2_000)
    reference["remark"] = "Rang the customer about loan " + reference.loan_id
    (check,) = start_monitoring(version, "quality", reference=reference)
    send(version, loans("2025-01").assign(remark="Sorry, something went wrong with this request."))
    work_on_data()
    assert [(signal.key, signal.verdict) for signal in latest(check).result.signals] == [("stuck", "fail")]


def test_the_demos_summer_warns_from_its_second_week(version):
    trained = flight_delay()
    reference, later = (rows[["departure", "temp"]][::5] for rows in (trained.reference, trained.later))
    (check,) = start_monitoring(version, "drift", roles={"time": "departure"}, reference=reference, batch_days=7)
    send(version, later[later.departure < "2013-06-03"])
    work_on_data()
    assert list(verdicts(check).values())[:3] == ["inconclusive", "warn", "warn"]


def test_thin_months_are_pooled_as_in_the_library(version):
    months = [loans(f"2025-{month:02}", 15) for month in range(1, 11)]
    (check,) = start_monitoring(version, "drift")
    for month in months:
        send(version, month)
        work_on_data()
    report = Baseline.fit(loans("2024-12", 2_000), **ROLES).check(pd.concat(months), "month", [Drift()])
    stored = [run.result for run in reversed(check.current_runs())]
    assert [(each.verdict, each.pooled) for each in stored] == [
        (each.verdict, each.pooled) for each in report.results[: len(stored)]
    ]
    assert (stored[0].verdict, stored[-1].verdict) == ("insufficient", "pass")


def test_checks_with_and_without_outcomes_profile_a_column_once(version, monkeypatch):
    made, measure = [], NumberProfile.__init__
    monkeypatch.setattr(NumberProfile, "__init__", lambda *given, **named: made.append(measure(*given, **named)))
    checks = start_monitoring(version, "quality", "drift")
    send(version, loans("2025-01", 2_000))
    work_on_data()
    assert [latest(check).verdict for check in checks] == ["pass", "pass"]
    # Of the income and the risk.
    assert len(made) == 2
