import pytest
from django.core.exceptions import ValidationError

from diagnostics.services import setups
from fmea.controls.services import add_control
from fmea.drills.services import apply_remedy, request_drill
from fmea.exporting.pdf import gather, section_html, worksheet_pdf
from fmea.models import Drill
from fmea.rows.services import add_failure_mode, change_failure_mode, justify
from fmea.status.worksheets import row_status, worksheet_status
from fmea.worksheets.services import approve_worksheet
from monitoring.models import Feed, Run
from monitoring.services import checks, datasets
from registry.models import Finding
from tenure_core.ledger.verify import verify_ledger
from tests.support.assessed import model_file
from tests.support.audits import run_only
from tests.support.cast import MARKUP, PASSWORD, work
from tests.support.pdfs import text_of
from tests.support.portfolio import loans, send, start_monitoring, upload

RATED = {"failure_mode": "Rows are lost", "severity": 7, "occurrence": 3, "detection": 2}
LOST_ROWS = {"drill_fault": "volume_drops", "drill_size": 0.3}


@pytest.fixture
def monitored(version):
    """Checks by kind, and half a year of healthy months."""
    kinds = ("feed", "quality", "calibration")
    made = dict(zip(kinds, start_monitoring(version, *kinds, reference=loans("2024-12", 1500)), strict=True))
    for month in range(1, 7):
        send(version, loans(f"2025-0{month}", 1500))
    return made


def planned(cast, worksheet, check, **values):
    row = add_failure_mode(cast.owner, worksheet, RATED | values)
    if check:
        add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Find them"})
    return row


def drilled(cast, row):
    request_drill(cast.validator, row, trials=30)
    run_only("drill")
    return row_status(row)


def test_a_control_rated_good_and_measured_blind_stops_approval_until_the_named_limit_mends_it(
    cast, version, worksheet, monitored
):
    row = planned(cast, worksheet, monitored["feed"], **LOST_ROWS)
    work()
    runs = Run.objects.count()
    blind = drilled(cast, row)
    assert blind.gap.basis == "Rated 2, measured 10" and blind.controls[0].status_label == "Pass, but misses this fault"
    assert (Run.objects.count(), Finding.objects.count(), worksheet.rows().get().detection) == (runs, 0, 2)
    with pytest.raises(ValidationError, match=r"Rated 2, measured 10.*set “Smallest spike or dip” to 1\."):
        approve_worksheet(cast.approver, worksheet, PASSWORD)

    apply_remedy(cast.owner, row, trials=30)
    waiting = row_status(row)
    assert waiting.drill.stale == "Changed since this drill: a check." and waiting.gap and waiting.is_drilling
    work()
    assert row_status(row).drill.report.detection.value >= 0.9
    approve_worksheet(cast.approver, worksheet, PASSWORD)

    send(version, loans("2025-07", 1050))
    work()
    assert monitored["feed"].current_runs().first().verdict == "warn"
    assert verify_ledger() == []


@pytest.mark.slow
def test_a_gap_can_be_justified_and_the_pdf_then_shows_the_gap_the_justification_and_the_remedy(
    cast, version, worksheet, monitored
):
    row = planned(cast, worksheet, monitored["quality"], **LOST_ROWS, effect=MARKUP)
    drilled(cast, row)
    justify(cast.validator, row, "detection", "The branch counts its files.", PASSWORD)
    approve_worksheet(cast.approver, worksheet, PASSWORD)

    text = text_of(worksheet_pdf(worksheet))
    for words in (
        "Rated 2, measured 10",
        "The branch counts its files.",
        "Justified by Validator",
        "Add the check",
        MARKUP,
    ):
        assert words in text
    assert "<script>" not in section_html(gather(version))


@pytest.mark.slow
def test_a_remedy_for_an_approved_worksheet_goes_on_a_new_revision(cast, worksheet, monitored):
    row = planned(cast, worksheet, monitored["feed"], drill_fault="duplicates")
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    assert drilled(cast, row).drill.report.remedy.check == monitored["quality"].pk

    mended = apply_remedy(cast.owner, row, trials=30).failure_mode
    run_only("drill")
    assert mended.worksheet.number == 2 and mended.worksheet.controls().count() == 2
    assert [(each.drill.report.detection.value, each.drill.stale) for each in map(row_status, (row, mended))] == [
        (0, ""),
        (1, ""),
    ]


def test_a_drill_goes_stale_when_what_it_measured_changes_but_not_when_data_arrives(
    cast, version, worksheet, monitored
):
    row = planned(cast, worksheet, monitored["quality"], drill_fault="column_missing", drill_column="income")
    drilled(cast, row)
    send(version, loans("2025-07", 1500))
    checks.change_check(cast.owner, monitored["feed"], {"parameters": {"volume_factor": 2}})
    assert row_status(row).drill.stale == ""

    datasets.withdraw_dataset(cast.owner, datasets.Dataset.objects.get(pk=Drill.objects.get().datasets[0]), "Wrong")
    assert "withdrawn" in row_status(row).drill.stale
    datasets.set_reference(cast.owner, version, upload(loans("2024-11", 1500)), reason="Newer")
    datasets.change_feed(cast.owner, Feed.of(version), {"outcome_days": 5})
    change_failure_mode(cast.owner, row, {"drill_column": "region"})
    assert row_status(row).drill.stale.endswith("the fault, the reference, the schedule or size of the data.")


@pytest.mark.slow
def test_a_month_of_broken_data_is_not_taken_for_a_healthy_one(cast, version, worksheet, monitored):
    send(version, loans("2025-07", 1500).assign(income=None))
    work()
    report = drilled(cast, planned(cast, worksheet, monitored["quality"], drill_fault="duplicates")).drill.report
    assert "Left out because their data was broken: 1,500 production rows." in report.notes
    assert report.false_alarms.value == 0


@pytest.mark.slow
def test_the_stored_model_scores_the_faulty_rows_so_that_calibration_sees_them(cast, version, worksheet, monitored):
    fault = {"drill_fault": "shift", "drill_column": "income", "drill_size": 1}
    row = planned(cast, worksheet, monitored["calibration"], **fault)
    without = drilled(cast, row).drill.report
    setups.attach_model(cast.owner, version, model_file())
    setups.change_setup(cast.owner, version, {"threshold": 0.5})
    called = drilled(cast, row).drill.report

    assert (without.detection.value, called.detection.value) == (0, 1) and "Unknown" in without.harm.sentence
    # The risk passes a half where the income is below -1, so the decision turns for incomes from -2 to -1.
    assert called.harm.decisions_changed == pytest.approx(0.136, abs=0.015)


def test_the_references_own_rows_never_stand_in_for_healthy_batches(cast, version, worksheet):
    reference = loans("2024-12", 1500)
    [check] = start_monitoring(version, "quality", reference=reference)
    send(version, reference.sample(frac=1, random_state=0).assign(loan_id=range(1500)))
    row = planned(cast, worksheet, check, drill_fault="duplicates")
    standing = drilled(cast, row)
    assert (
        standing.drill is None and "too little data" in standing.undrilled and "1,500 production" in standing.undrilled
    )

    send(version, loans("2024-10", 6000), "test")
    assert "6,000 of those come from test or external sets." in drilled(cast, row).drill.report.notes


def test_what_cannot_be_drilled_is_refused_with_the_cause(cast, version, worksheet):
    def refused(words, **values):
        with pytest.raises(ValidationError, match=words):
            request_drill(cast.owner, change_failure_mode(cast.owner, row, values))

    row = planned(cast, worksheet, None)
    refused("Name the fault")
    refused("reference data", drill_fault="shift")
    start_monitoring(version)
    refused("region is none", drill_column="region")
    refused("For 20%, write 0.2", drill_fault="values_missing", drill_size=20)
    add_control(cast.owner, {"failure_mode": row, "watched": "By eye", "reaction": "Tell"})
    refused("Only people", drill_fault="duplicates")


def test_a_gap_outlasts_taking_the_fault_or_the_check_off_the_row(cast, worksheet, monitored):
    row = planned(cast, worksheet, monitored["quality"], **LOST_ROWS)
    drilled(cast, row)
    checks.change_check(cast.owner, monitored["quality"], {"enabled": False})
    add_control(cast.owner, {"failure_mode": row, "watched": "By eye", "reaction": "Tell"})
    assert "Rated 2, measured 10" in worksheet_status(worksheet).obstacles[0]
    change_failure_mode(cast.owner, row, {"drill_fault": ""})
    assert "Rated 2, measured 10" in worksheet_status(worksheet).obstacles[0] and row_status(row).drill.stale
