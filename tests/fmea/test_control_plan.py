import html
import re

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from fmea import library
from fmea.controls.services import add_control, add_suggested_control, change_control, log_control, set_up_planned_check
from fmea.drills.services import drill_worksheet
from fmea.findings.services import name_in_finding
from fmea.library.services import add_library_entry
from fmea.library.traits import TRAITS
from fmea.rows.services import add_failure_mode, add_from_library, change_failure_mode
from fmea.status.worksheets import row_status, worksheet_status
from fmea.worksheets.comparison import compare
from fmea.worksheets.services import approve_worksheet, start_worksheet
from monitoring.models import Check, Feed
from monitoring.services.checks import add_check, change_check
from registry.findings.services import close_finding, open_finding
from registry.inventory import services as inventory
from registry.models import Finding, FindingNote
from registry.work.queries import own_items
from tenure.drills.faults import FAULTS
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Notice
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD, work
from tests.support.governance import in_days
from tests.support.portfolio import ROLES, loans, send, start_monitoring
from tests.support.worksheets import approve_fmea

GRAVE = {"failure_mode": "Risk is understated", "severity": 9, "occurrence": 2, "detection": 2}


@pytest.fixture
def row(cast, worksheet):
    return add_failure_mode(cast.owner, worksheet, GRAVE)


def watch(cast, row, **values):
    return add_control(cast.owner, {"failure_mode": row, "reaction": "Stop lending"} | values)


def state(row):
    standing = row_status(row)
    return [control.status_label for control in standing.controls], standing.is_unguarded


def test_an_important_row_is_guarded_only_while_its_check_gives_results(cast, version, row, clock):
    [check] = start_monitoring(version, "calibration")
    assert state(row) == ([], True)
    watch(cast, row, by_check=check)
    assert state(row) == (["Waiting"], True)
    send(version, loans("2025-01"))
    work()
    assert state(row) == (["Pass"], False)
    assert "Limit on observed / expected: 1.25" in row_status(row).controls[0].limit
    clock(days=45)
    assert state(row) == (["Stale"], True)
    change_check(cast.owner, check, {"enabled": False})
    assert state(row) == (["Stopped"], True)


def test_a_check_that_cannot_fail_is_marked_where_it_is_offered_and_where_it_is_relied_on(
    cast, version, worksheet, row, browse
):
    def concerns():
        return [text for text in worksheet_status(worksheet).concerns if "can only warn" in text]

    [drift], client = start_monitoring(version, "drift"), browse(cast.owner)
    change_failure_mode(cast.owner, row, {"drill_fault": "shift", "drill_column": "income"})
    assert "Watch with “Drift” (only warns)" in client.get(worksheet.url("plan")).text
    assert "Drift (only warns)" in client.get(worksheet.url("add-control")).text
    add_suggested_control(cast.owner, row)
    assert len(concerns()) == 1 and "Only warns" in client.get(worksheet.url("plan")).text
    change_check(cast.owner, drift, {"parameters": {"psi_limit": 0.25}})
    assert concerns() == []


def test_a_manual_control_reminds_its_owner_through_revisions_and_a_crossed_limit_opens_a_finding(
    cast, version, worksheet, row, clock, browse
):
    control = watch(cast, row, watched="Read ten refusals", every_days=31, owner=cast.viewer)
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    clock(days=33)
    work()
    assert state(row) == (["Overdue"], True)
    assert "Manual control “Read ten refusals”" in inbox(cast.viewer).get().title

    with pytest.raises(PermissionDenied):
        log_control(cast.approver, control, {"note": "Fine."})
    log_control(cast.viewer, control, {"note": "Fine."})
    approve_worksheet(cast.approver, start_worksheet(cast.owner, version), PASSWORD)
    assert [item.due_on for item in own_items(cast.viewer)] == [in_days(31)]
    assert state(row) == (["Done"], False) and not Finding.objects.exists()

    finding = log_control(cast.viewer, control, {"outcome": "crossed", "note": "Three were wrong."}).finding
    assert (finding.severity, finding.modes[0]["reaction"]) == ("high", "Stop lending")
    assert "Three were wrong. (Viewer)" in browse(cast.owner).get(finding.get_absolute_url()).text
    assert not FindingNote.objects.filter(text__contains="Three").exists() and "refusals" not in finding.title
    mailed = Notice.objects.filter(key=f"finding:{finding.pk}")
    assert mailed.exists() and not mailed.filter(body__contains="Three were wrong").exists()


def test_occurrence_is_unknown_until_a_working_control_has_watched_for_half_a_year(cast, version, row):
    watch(cast, row, by_check=start_monitoring(version, "calibration")[0])
    for month in range(1, 6):
        send(version, loans(f"2025-0{month}", worse_by=2 * (month == 2)))
    work()
    measured = row_status(row).measured_occurrence
    assert (measured.rating, measured.text) == (
        None,
        "Unknown: watched for 152 of the 180 days needed. No finding so far.",
    )
    send(version, loans("2025-06"))
    work()
    measured = row_status(row).measured_occurrence
    assert measured.rating is None and "opened 1 finding whose failure mode nobody has named" in measured.text
    finding = close_finding(cast.validator, Finding.objects.get(), "Repriced.", "A recession.")
    name_in_finding(cast.owner, finding, row)
    # One finding and a half in half a year is three a year.
    assert row_status(row).measured_occurrence.rating == 7
    assert row.worksheet.rows().get().occurrence == 2


def test_a_finding_leads_to_a_new_revision_with_the_failure_mode_that_nobody_foresaw(cast, version, browse):
    [check] = start_monitoring(version, "calibration")
    approved = approve_fmea(cast, version)
    send(version, loans("2025-01", worse_by=2))
    work()
    finding, client = Finding.objects.get(), browse(cast.validator)
    address = f"/findings/{finding.pk}/failure-mode/"
    assert address in client.get(finding.get_absolute_url()).text

    row = client.post(address, {"failure_mode": "A recession", "reaction": "Reprice"}, follow=True).context["record"]
    assert (row.worksheet.number, row.finding, row.worksheet.controls().get().by_check) == (2, finding, check)
    assert [(mode["failure_mode"], mode["reaction"]) for mode in Finding.objects.get().modes] == [
        ("A recession", "Reprice")
    ]
    assert approved.rows().count() == 1


def test_a_finding_is_tied_to_the_row_that_foresaw_it_with_the_approved_reaction(
    cast, version, worksheet, row, browse, api
):
    watch(cast, row, watched="Read ten refusals")
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    draft = start_worksheet(cast.owner, version)
    change_control(cast.owner, draft.controls().get(), {"reaction": "Ignore it"})
    finding = open_finding(cast.owner, version, {"title": "A complaint", "due_on": in_days(9)})
    client, address = browse(cast.owner), f"/findings/{finding.pk}/name-failure-mode/"
    assert address in client.get(finding.get_absolute_url()).text

    page = client.post(address, {"row": row.key}, follow=True).text
    assert "Stop lending" in page and "Ignore it" not in page and "nobody foresaw" not in page
    assert "A complaint" in client.get(row.get_absolute_url()).text
    assert row_status(row).measured_occurrence.text.endswith("1 finding so far.")

    other = start_worksheet(cast.owner, inventory.register_model(cast.owner, {"name": "Other"}).leading)
    theirs = add_failure_mode(cast.owner, other, GRAVE)
    answers = (
        api(cast.owner).post(f"/api/v1/failure-modes/{each.pk}/name-in-finding/", {"finding": finding.pk})
        for each in (row, theirs)
    )
    assert [each.status_code for each in answers] == [200, 400] and len(Finding.objects.get().failure_modes) == 1

    address, slip = f"/findings/{finding.pk}/take-back-failure-mode/", {"reason": "The wrong row was named"}
    assert client.get(address).status_code == 403
    reviewer, request = browse(cast.validator), {"finding": finding.pk, "failure_mode": row.failure_mode, **slip}
    assert address in reviewer.get(finding.get_absolute_url()).text
    [key] = reviewer.get(address).context["form"].names
    assert "Stop lending" not in reviewer.post(address, {"failure_mode": key, **slip}, follow=True).text
    assert row_status(row).measured_occurrence.text.endswith("No finding so far.")
    assert api(cast.validator).post("/api/v1/failure-modes/take-back/", request).status_code == 400
    name_in_finding(cast.owner, finding, row)
    assert api(cast.validator).post("/api/v1/failure-modes/take-back/", request).json()["failure_modes"] == []


def test_a_typed_detection_control_is_offered_for_the_plan(cast, worksheet, row, browse):
    change_failure_mode(cast.owner, row, {"detection_control": "Audit & review"})
    client = browse(cast.owner)
    [address] = re.findall(r'href="([^"]+)">Schedule', client.get(worksheet.url("plan")).text)
    assert client.get(html.unescape(address)).context["form"]["watched"].value() == "Audit & review"
    change_failure_mode(cast.owner, row, {"detection_control": "None"})
    assert "Schedule “" not in client.get(worksheet.url("plan")).text


def test_a_removed_row_and_its_controls_take_no_text_until_it_is_put_back(cast, worksheet, row, api):
    control = watch(cast, row, watched="Read ten refusals")
    change_failure_mode(cast.validator, row, {"removed": True})
    client, address = api(cast.owner), f"/api/v1/failure-modes/{row.pk}/"
    for refused in (
        client.patch(address, {"effect": "Mine"}),
        client.patch(f"/api/v1/controls/{control.pk}/", {"reaction": "Mine"}),
    ):
        assert refused.status_code == 400 and "has been removed" in refused.json()["detail"]
    assert client.patch(address, {"effect": "Mine", "removed": False}).status_code == 200
    assert (worksheet.rows().get().effect, worksheet.controls().get()) == ("Mine", control)


def test_the_library_covers_every_topic_and_fault_and_each_entry_is_whole():
    entries = library.built_in().values()
    assert len({entry.title for entry in entries}) >= 40 and len({entry.topic for entry in entries}) == 9
    assert {entry.fault for entry in entries} == {"", *FAULTS}
    for entry in entries:
        assert entry.causes and entry.effects and entry.control and entry.reaction, entry.key
        assert set(entry.when) <= TRAITS.keys(), entry.key


def test_every_suggested_entry_gives_a_fault_that_suits_the_data_and_a_control_in_one_click(cast, version, worksheet):
    reference = loans("2024-12", 2000).assign(age=lambda rows: 40 + rows.index % 23, branch=lambda rows: rows.region)
    [drift] = start_monitoring(version, "drift", reference=reference, roles=ROLES | {"group": ["branch"]})
    offers = [offer for offer in library.offered(worksheet) if offer.fits]
    keys, columns = (
        [each.entry.key for each in offers],
        {each.entry.key: each.columns[0] for each in offers if each.columns},
    )
    schema = Feed.of(version).schema
    for row in add_from_library(cast.owner, worksheet, keys, columns):
        assert row.risk is None and not (row.fault and row.fault.unsuited(schema)), row
        assert add_suggested_control(cast.owner, row).failure_mode == row
    assert [len(row.controls) for row in worksheet_status(worksheet).rows] == [1] * len(keys)
    assert list(Check.objects.filter(kind="drift")) == [drift]


def test_a_library_row_comes_with_its_control_and_no_column_is_guessed_for_its_fault(cast, version, worksheet):
    start_monitoring(version, reference=loans("2024-12").assign(age=lambda rows: 40 + rows.index % 23))
    keys = ["default-value", "unit-change", "silent-update"]
    rows = add_from_library(cast.owner, worksheet, keys, {"unit-change": "age"})
    assert [row.drill_column for row in rows] == ["", "age", "risk"]
    sheet = worksheet_status(worksheet)
    assert [row.controls[0].name for row in sheet.rows] == ["Data quality", "Data quality", "Drift"]
    assert sheet.rows[0].undrilled == "Choose the column that the fault strikes."
    assert [drill.failure_mode for drill in drill_worksheet(cast.owner, worksheet)] == rows[1:]
    with pytest.raises(ValidationError, match="cannot strike the column region"):
        add_from_library(cast.owner, worksheet, ["unit-change"], {"unit-change": "region"})


def test_suggestions_follow_the_model_and_include_the_organisations_own(cast, model, version, worksheet):
    def fitting():
        return {offer.entry.key for offer in library.offered(worksheet) if offer.fits}

    ours = {"title": "The bureau rescales its score", "topic": "Ours", "applies_to": ["vendor"], "check_kind": "drift"}
    own = f"own-{add_library_entry(cast.admin, ours).pk}"
    specific = {own, "silent-update", "selective-labels", "risk-understated"}
    assert "purpose-creep" in fitting() and not fitting() & specific
    inventory.change_model(cast.owner, model, {"origin": "vendor"})
    start_monitoring(version, influence="hides")
    assert fitting() >= specific and not fitting() & {"amounts-biased", "target-leakage"}
    with pytest.raises(ValidationError, match="no entry"):
        add_from_library(cast.owner, worksheet, ["nothing"])


def test_an_inherited_manual_control_can_be_carried_out_after_its_own_version_retires(
    cast, model, version, worksheet, row, monkeypatch
):
    control = watch(cast, row, watched="Read ten refusals")
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    second = inventory.add_version(cast.owner, model)
    with writing(SYSTEM, "administer") as write:
        write.change(version, {"stage": "retired"})
    crossed = {"outcome": "crossed", "note": "Three were wrong."}
    with pytest.raises(ValidationError, match="retired"):
        log_control(cast.owner, control, crossed)
    # Earning a change review takes an assessment, which tests/retraining/test_agreements.py goes through.
    monkeypatch.setattr("fmea.queries.inherits_from", lambda heir: [version])
    assert log_control(cast.owner, control, crossed).finding.version == second


def test_a_suggested_check_is_only_planned_for_someone_who_may_not_set_up_checks(cast, version, worksheet):
    start_monitoring(version)
    [row] = add_from_library(cast.validator, worksheet, ["duplicates"], with_controls=False)
    control = add_suggested_control(cast.validator, row)
    assert state(row)[0] == ["Not set up"] and not Check.objects.exists()
    with pytest.raises(PermissionDenied):
        set_up_planned_check(cast.validator, control)
    assert set_up_planned_check(cast.owner, control).by_check.kind == "quality"


def test_an_inherited_plan_is_judged_by_the_heirs_own_checks(cast, model, version, worksheet, row):
    def guarded(each):
        return not worksheet_status(worksheet, each).unguarded

    watch(cast, row, by_check=start_monitoring(version, "quality")[0])
    second = inventory.add_version(cast.owner, model)
    send(version, loans("2025-02"))
    work()
    assert (guarded(version), guarded(second)) == (True, False)
    start_monitoring(second, "quality")
    send(second, loans("2025-03"))
    work()
    with writing(SYSTEM, "administer") as write:
        write.change(version, {"stage": "retired"})
    assert (guarded(version), guarded(second)) == (False, True)


def test_a_later_version_finds_a_controls_check_though_it_has_another_name(cast, model, version, worksheet, row):
    watch(cast, row, by_check=start_monitoring(version, "quality")[0])
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    second = inventory.add_version(cast.owner, model)
    [check] = start_monitoring(second, "quality")
    with writing(SYSTEM, "administer") as write:
        write.change(check, {"name": "As a later release words it"})

    [inherited] = worksheet_status(worksheet, second).rows[0].controls
    assert inherited.kind == "check"
    assert start_worksheet(cast.owner, second).controls().get().by_check == check


def test_a_limit_changed_after_approval_is_shown_beside_the_approved_one(cast, version, worksheet, row):
    [check] = start_monitoring(version, "calibration")
    watch(cast, row, by_check=check)
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    assert not row_status(row).has_changed_check
    change_check(cast.owner, check, {"parameters": {"ratio_limit": 5}})

    sheet = worksheet_status(worksheet)
    [control] = sheet.rows[0].controls
    assert "expected: 5;" in control.limit and "expected: 1.25;" in control.approved_limit
    assert any("changed since approval" in text for text in sheet.concerns)
    [changed] = compare(worksheet, start_worksheet(cast.owner, version))[0].fields
    assert "1.25" in changed.before and "expected: 5;" in changed.after


def test_a_check_that_failed_stops_counting_as_working_when_data_stops(cast, version, row, clock):
    watch(cast, row, by_check=start_monitoring(version, "calibration")[0])
    send(version, loans("2025-02", worse_by=3))
    work()
    assert state(row) == (["Fail"], False)
    clock(days=400)
    assert state(row) == (["Fail, and stale"], True)


def test_six_files_in_one_afternoon_are_not_half_a_year_of_watching(cast, version, row):
    start_monitoring(version)
    watch(cast, row, by_check=add_check(cast.owner, version, "calibration", period="batch"))
    for seed in range(6):
        send(version, loans("2025-02", 100, seed=seed))
    work()
    assert row_status(row).measured_occurrence.text.startswith("Unknown: watched for 58 of")
