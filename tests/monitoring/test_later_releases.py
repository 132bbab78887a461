"""Checks, diagnostics and faults on record, once a release has changed their parameters or dropped their kind."""

import pytest
from django.core.exceptions import ValidationError

from diagnostics.models import Setup
from diagnostics.services.setups import configure_diagnostic
from fmea.drills.services import request_drill
from fmea.library.services import add_library_entry
from fmea.rows.services import add_failure_mode, change_failure_mode
from fmea.status.worksheets import row_status
from fmea.worksheets.services import approve_worksheet, start_worksheet
from monitoring.models import METHODS, Check
from monitoring.services import checks, datasets
from registry.inventory.services import add_version
from registry.models import Finding
from tenure.checks.calibration import Calibration
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.drills.faults import FAULTS
from tenure.upgrades import Added, Renamed
from tenure_core.ledger.verify import verify_ledger
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support.assessed import assess, only
from tests.support.cast import PASSWORD
from tests.support.governance import fresh, gates_of
from tests.support.pdfs import text_of
from tests.support.portfolio import as_shown, loans, send, start_monitoring, verdicts, work_on_data
from tests.support.worksheets import approve_fmea

GONE = "no longer has this method"


@pytest.fixture
def check(cast, version):
    [check] = start_monitoring(version, "calibration")
    checks.change_check(cast.owner, check, {"parameters": {"ratio_limit": 1.37}})
    send(version, loans("2025-01"))
    work_on_data()
    return fresh(check)


def test_a_check_runs_on_with_a_parameter_renamed_and_one_added(cast, version, check, browse, api, monkeypatch):
    worksheet = approve_fmea(cast, version, check)
    old = dict(check.parameters)
    old["ratio"] = old.pop("ratio_limit")
    del old["least_rows"]
    with writing(SYSTEM, "administer") as write:
        for record in (check, check.runs.get()):
            write.change(record, {"parameters": old})
    steps = (*Calibration.upgrades, Renamed("ratio", "ratio_limit"), Added("least_rows", 123))
    monkeypatch.setattr(Calibration, "upgrades", steps)

    send(version, loans("2025-02"))
    work_on_data()
    assert verdicts(check) == {"January 2025": "pass", "February 2025": "pass"}
    january, client = check.runs.last(), browse(cast.owner)
    for address in (check.get_absolute_url(), january.get_absolute_url(), worksheet.url("plan")):
        assert "1.37" in client.get(address).text and "123" in client.get(address).text
    for address in (f"checks/{check.pk}", f"runs/{january.pk}"):
        shown = api(cast.viewer).get(f"/api/v1/{address}/").json()["parameters"]
        assert (shown["ratio_limit"], shown["least_rows"], "ratio" in shown) == (1.37, 123, False)

    assert checks.change_check(cast.owner, check, {"enabled": True}).parameters == old
    changed = checks.change_check(cast.owner, check, {"parameters": {"least_rows": 50}})
    assert (changed.parameters["_version"], changed.method.ratio_limit, changed.method.least_rows) == (
        len(steps) + 1,
        1.37,
        50,
    )
    assert verify_ledger() == []


def test_a_check_whose_kind_is_gone_shows_its_history_and_is_not_green(cast, version, check, browse, api, monkeypatch):
    worksheet, run = approve_fmea(cast, version, check), check.runs.get()
    monkeypatch.delitem(METHODS, "calibration")
    client = browse(cast.viewer)

    assert api(cast.viewer).get(f"/api/v1/checks/{check.pk}/").json()["health"] == "error"
    assert gates_of(version)["monitoring"] == "blocked"
    work_on_data()
    assert fresh(version).health == "error"
    assert verdicts(check) == {"January 2025": "pass", "Not run": "error"}
    for address in (check.get_absolute_url(), version.url("monitoring:tab")):
        page = client.get(address).text
        assert GONE in page and "January 2025" in page
    assert "ratio_limit" in client.get(run.get_absolute_url()).text
    assert run.summary in text_of(b"".join(client.get(f"{run.get_absolute_url()}pdf/")))
    assert "ratio_limit: 1.37" in client.get(worksheet.url("plan")).text
    assert not row_status(worksheet.rows().get()).controls[0].is_working
    assert api(cast.viewer).get(f"/api/v1/runs/{run.pk}/").json()["parameters"]["ratio_limit"] == 1.37

    send(version, loans("2025-02"))
    datasets.change_feed(cast.owner, datasets.Feed.of(version), {"threshold": 0.3})
    work_on_data()
    assert (check.runs.count(), Finding.objects.count()) == (2, 1)
    assert verify_ledger() == []


def test_it_can_be_switched_off_but_not_on_and_a_new_version_leaves_it(cast, version, check, browse, api, monkeypatch):
    monkeypatch.delitem(METHODS, "calibration")
    second = add_version(cast.owner, version.model, "Retrained")
    start_monitoring(second)
    assert list(checks.taken_over(datasets.Feed.of(second))) == []

    client, address = browse(cast.owner), f"{check.get_absolute_url()}edit/"
    typed = as_shown(client.get(address).context["form"]) | {"reason": "It is gone."}
    assert "Switch the check off" in client.post(address, typed).text
    del typed["enabled"]
    assert client.post(address, typed).status_code == 302
    assert not fresh(check).enabled and fresh(version).health == "unmonitored"
    assert api(cast.owner).patch(f"/api/v1/checks/{check.pk}/", {"enabled": True}).status_code == 400


def test_a_check_runs_again_once_its_kind_is_back(version, check, monkeypatch):
    with monkeypatch.context() as without:
        without.delitem(METHODS, "calibration")
        work_on_data()
    checks.make_checks_due(version)
    work_on_data()
    assert verdicts(check) == {"January 2025": "pass"} and Check.objects.get().health == "pass"


def test_a_diagnostic_that_is_gone_keeps_its_results_and_is_listed_as_not_run(cast, version, browse, api, monkeypatch):
    monkeypatch.setattr("diagnostics.reports.pdf_of", lambda assessment: "")
    start_monitoring(version)
    only(version, "performance", "calibration")
    configure_diagnostic(cast.owner, version, "calibration", {"ratio_limit": 1.37})
    before = assess(version)
    monkeypatch.delitem(DIAGNOSTICS, "calibration")

    client = browse(cast.owner)
    for address in (f"{before.get_absolute_url()}results/calibration/", version.url("diagnostics:catalogue")):
        page = client.get(address).text
        assert GONE in page and "1.37" in page and "limits/calibration/" not in page
    assert len(api(cast.viewer).get(f"/api/v1/assessments/{before.pk}/").json()["report"]["results"]) == 2
    assert GONE in assess(version).report.not_run["calibration"]
    client.post(version.url("diagnostics:group"), {"key": "calibration", "reason": "It is gone."})
    assert "calibration" in Setup.of(version).left_out and "calibration" not in assess(version).report.not_run


def test_a_diagnostic_that_ran_with_its_defaults_never_drops_out_unseen(cast, version, browse, monkeypatch):
    monkeypatch.setattr("diagnostics.reports.pdf_of", lambda assessment: "")
    start_monitoring(version)
    only(version, "performance", "calibration")
    assess(version)
    monkeypatch.delitem(DIAGNOSTICS, "calibration")

    assert ["calibration" in assess(version).report.not_run for _ in range(2)] == [True, True]
    assert GONE in browse(cast.owner).get(version.url("diagnostics:catalogue")).text


def test_a_row_whose_fault_is_gone_keeps_its_drill_and_can_be_revised(cast, version, check, browse, monkeypatch):
    worksheet = start_worksheet(cast.owner, version)
    values = {"failure_mode": "Rows repeat", "severity": 2, "occurrence": 2, "detection": 10}
    row = add_failure_mode(cast.owner, worksheet, values | {"drill_fault": "duplicates"})
    add_library_entry(cast.admin, {"title": "Ours", "topic": "Data", "drill_fault": "duplicates"})
    for month in (2, 3, 4):
        send(version, loans(f"2025-0{month}"))
    drill = request_drill(cast.owner, row, trials=20)
    work_on_data()
    assert fresh(drill).refusal == ""
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    monkeypatch.delitem(FAULTS, "duplicates")

    standing = row_status(fresh(row))
    assert standing.drill.stale and "no longer has the fault “duplicates”" in standing.undrilled
    assert standing.undrilled in browse(cast.owner).get(worksheet.url("drills")).text
    draft = start_worksheet(cast.owner, version)
    assert change_failure_mode(cast.owner, draft.rows().get(), {"severity": 3}).drill_fault == "duplicates"
    with pytest.raises(ValidationError, match="The faults are"):
        add_failure_mode(cast.owner, draft, values | {"drill_fault": "duplicates"})
