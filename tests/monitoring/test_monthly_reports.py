"""Which PDFs the worker draws, and what a month's report says."""

import os
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from monitoring import reports
from monitoring.models import MonthlyReport, Run
from monitoring.months import document
from monitoring.months.contents import contents_of
from monitoring.months.listing import list_months
from monitoring.services import checks, datasets, runs
from registry.lifecycle.services import record_move
from tenure_core import files
from tenure_core.jobs.runner import run_due_work
from tenure_core.ledger.verify import verify_ledger
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support import governance
from tests.support.pdfs import pages_of, text_of
from tests.support.portfolio import loans, send, start_monitoring, upload, work_on_data


def on(month, day):
    return datetime(2025, month, day, 12, tzinfo=UTC)


def work_and_draw():
    assert {job.state for job in run_due_work(["prune-broker", "verify-ledger", "reminders"])} <= {"done"}


def report_of(month):
    return MonthlyReport.objects.get(month=date(2025, month, 1))


def go_live(version):
    with writing(SYSTEM, "administer") as write:
        record_move(write, version, "live", "For the test.")


@pytest.fixture
def drawn(monkeypatch):
    """The contexts of the documents that were laid out."""
    contexts = []

    def draw(template, context, templates):
        contexts.append(context)
        return f"%PDF {len(contexts)}".encode()

    monkeypatch.setattr("tenure.pdf.render_pdf", draw)
    return contexts


def test_the_worker_draws_an_alarm_and_a_pass_is_drawn_once_when_asked_for(cast, version, browse, api, monkeypatch):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", 3000))
    send(version, loans("2025-02", worse_by=2))
    work_and_draw()
    passed, failed = Run.objects.order_by("starts_at")
    assert (passed.verdict, passed.pdf, failed.verdict) == ("pass", "", "fail")
    assert "February 2025" in text_of(files.path(failed.pdf).read_bytes())

    first = b"".join(browse(cast.viewer).get(f"{passed.get_absolute_url()}pdf/"))
    monkeypatch.delattr(reports, "_draw")
    assert "January 2025" in text_of(first)
    assert b"".join(api(cast.viewer).get(f"/api/v1/runs/{passed.pk}/pdf/")) == first
    assert verify_ledger() == []


def test_an_error_gets_a_pdf_only_once_it_has_outlasted_its_retry(version, clock, monkeypatch):
    start_monitoring(version, "calibration")
    monkeypatch.setattr("tenure.checks.calibration.Calibration.run", lambda *_: 1 / 0)
    send(version, loans("2025-01"))
    work_and_draw()
    assert list(Run.objects.values_list("verdict", "pdf")) == [("error", "")]
    for _ in range(2):
        clock(minutes=20)
        work_and_draw()
    assert Run.objects.get(state="current").pdf


def test_a_month_is_drawn_when_it_ends_and_once_more_when_its_late_outcomes_are_in(version, clock, drawn):
    clock(to=on(2, 1))
    start_monitoring(version, "drift", "calibration", outcome_days=30)
    rows = loans("2025-01", 4000)
    send(version, rows.drop(columns="defaulted"))
    work_and_draw()
    assert drawn == []

    clock(to=on(2, 4))
    work_and_draw()
    [first] = drawn
    assert (first["state"], first["is_provisional"]) == ("waiting", True)
    assert "whose outcomes are due by 3 Mar 2025." in " ".join(first["waiting"])

    send(version, rows[["loan_id", "defaulted"]], "outcomes")
    for _ in range(12):
        clock(days=5)
        work_and_draw()
    assert [each["is_provisional"] for each in drawn] == [True, False]
    assert files.path(report_of(1).pdf).read_bytes() == b"%PDF 2"


def test_a_report_never_outlives_a_withdrawal_and_is_otherwise_kept(cast, version, browse, api):
    start_monitoring(version, "calibration")
    batch = send(version, loans("2025-01", 3000))
    work_and_draw()
    report = report_of(1)
    kept, address = files.path(report.pdf).read_bytes(), f"/monthly-reports/{report.pk}/pdf/"
    assert "The month as a whole Pass" in text_of(kept)
    assert b"".join(browse(cast.viewer).get(address)) == kept

    datasets.withdraw_dataset(cast.owner, batch, "Another model’s file")
    work_on_data()
    text = text_of(b"".join(api(cast.viewer).get(f"/api/v1{address}")))
    assert "No result stands" in text and "Another model’s file" in text and "Pass" not in text
    assert not files.exists(report.pdf) and verify_ledger() == []


def test_a_failure_that_a_later_file_turns_into_a_pass_stays_in_the_report(version):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", 3000, worse_by=2))
    work_on_data()
    assert [(each.check, each.periods) for each in contents_of(report_of(1)).alarms] == [
        ("Calibration", "January 2025")
    ]

    send(version, loans("2025-01", 3000)[["loan_id", "defaulted"]], "outcomes")
    work_on_data()
    contents = contents_of(report_of(1))
    assert contents.alarms == []
    assert [each.summary for each in contents.taken_back] == ["It was judged again. Now: pass."]
    assert [title for title, *_ in contents.findings] == ["Calibration failed"]


def test_a_month_in_which_the_feed_stopped_is_not_green(version, clock):
    clock(to=on(1, 11))
    start_monitoring(version, "calibration", batch_days=1)
    go_live(version)
    rows = loans("2025-01", 31_000)
    send(version, rows[rows.applied < "2025-01-11"])
    work_on_data()
    clock(to=on(2, 5))
    work_on_data()
    contents = contents_of(report_of(1))
    assert contents.state == "stale"
    assert contents.waiting == ["Calibration: no data for 11 January 2025 to 31 January 2025 (21 periods)."]


def test_sound_data_alone_do_not_make_a_month_pass(version):
    start_monitoring(version, "drift")
    send(version, loans("2025-01", 3000))
    work_on_data()
    contents = contents_of(report_of(1))
    assert ([each.state for each in contents.checks], contents.state) == (["pass"], "inconclusive")


def test_a_quarter_is_in_the_report_of_its_first_month(version):
    start_monitoring(version, batch_days=92)
    checks.add_check(version.model.owner, version, "calibration", period="quarter")
    for month in range(1, 7):
        send(version, loans(f"2025-0{month}"))
    work_on_data()
    assert [str(each) for each in MonthlyReport.objects.order_by("month")] == ["January 2025", "April 2025"]
    contents = contents_of(report_of(4))
    assert contents.facts["Periods"] == "Q2 2025"
    assert len(contents.checks[0].trend.series[0].y) == 2


def test_a_typed_in_value_is_in_its_own_month_whatever_the_zone_of_the_feed(cast, version):
    roles = {"target": "defaulted", "prediction": "risk", "time": "applied", "id": "loan_id", "zone": "Etc/GMT+8"}
    start_monitoring(version, roles=roles)
    check = checks.add_check(cast.owner, version, "typed_metric", {"metric": "Loss", "most": 1})
    runs.enter_value(cast.owner, check, 2, date(2025, 3, 1))
    work_on_data()
    assert [str(each) for each in MonthlyReport.objects.all()] == ["March 2025"]
    assert contents_of(report_of(3)).state == "fail"


def test_months_that_were_judged_long_ago_are_listed_and_not_drawn(version, clock, drawn, monkeypatch):
    start_monitoring(version, "drift")
    send(version, loans("2025-01"))
    send(version, loans("2025-02"))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("monitoring.services.conclusions.list_months", lambda *_: None)
        work_on_data()
    clock(days=90)
    work_and_draw()
    with writing(SYSTEM, "administer") as write:
        list_months(write, version)
    assert (MonthlyReport.objects.count(), drawn) == (2, [])


def test_the_tab_and_the_api_list_the_months_for_those_who_may_see_the_model(cast, version, browse, api):
    start_monitoring(version, "drift", "calibration")
    send(version, loans("2025-01", worse_by=2))
    work_on_data()
    report = report_of(1)
    page = browse(cast.viewer).get(version.url("monitoring:tab")).text
    assert "1 alarm" in page and f"/monthly-reports/{report.pk}/pdf/" in page

    [listed] = api(cast.viewer).get("/api/v1/monthly-reports/?version=loan-default/1").json()["results"]
    detail = api(cast.viewer).get(f"/api/v1/monthly-reports/{listed['id']}/").json()
    assert detail == listed | {"month": "2025-01-01", "results": 2, "alarms": 1, "is_provisional": False}
    assert api(cast.outsider).get("/api/v1/monthly-reports/").json()["results"] == []
    assert browse(cast.outsider).get(f"/monthly-reports/{report.pk}/pdf/").status_code == 404


def test_a_strike_takes_a_name_out_of_the_stored_report(cast, model, version):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01"), name="Zelda Quill.csv")
    work_and_draw()
    before = report_of(1).pdf
    assert "Zelda" in text_of(files.path(before).read_bytes())
    governance.strike(cast, model, "Zelda Quill")
    assert not files.exists(before)
    assert "Zelda" not in text_of(document.current_pdf(report_of(1))[0])


def test_the_report_of_a_troubled_daily_month_is_short(cast, version, clock):
    clock(to=on(2, 3))
    start_monitoring(version, batch_days=1, outcome_days=10, threshold=0.3)
    checks.add_proposed_checks(cast.owner, version)
    rows, worse = loans("2025-01", 9000), loans("2025-01", 9000, worse_by=1.5)
    send(version, rows.where(~rows.applied.between("2025-01-12", "2025-01-16"), worse))
    work_on_data()
    pdf, contents = document.current_pdf(report_of(1))
    if folder := os.environ.get("TENURE_SCREENSHOTS"):
        (Path(folder) / "monthly-report.pdf").write_bytes(pdf)
    pages = pages_of(pdf)
    assert (contents.state, contents.is_provisional) == ("fail", True)
    assert len(pages) <= 3 and all("Provisional" in page for page in pages)


def test_batches_without_times_are_in_the_month_that_they_cover(cast, version, clock):
    clock(to=on(3, 5))
    roles = {"target": "defaulted", "prediction": "risk", "ignore": ["applied", "loan_id"]}
    start_monitoring(version, "drift", "calibration", roles=roles, outcome_days=20)
    for month, label in (("2025-01", "January 2025"), ("2025-02", "February 2025")):
        datasets.add_data(cast.owner, version, "batch", upload(loans(month, 3000)), covers=label)
    work_on_data()
    assert (contents_of(report_of(1)).state, contents_of(report_of(1)).waiting) == ("pass", [])
    [waiting] = contents_of(report_of(2)).waiting
    assert waiting.startswith("Calibration: no result for February 2025")
