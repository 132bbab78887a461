"""A failure mode that a control watches for is not thereby a finding's cause."""

import pytest
from django.core.exceptions import ValidationError

from fmea.controls.services import add_control, change_control, log_control
from fmea.drills.services import request_drill
from fmea.findings.services import add_unforeseen, name_in_finding, take_back_from_finding
from fmea.rows.services import add_failure_mode, change_failure_mode, close_action, justify
from fmea.status.worksheets import row_status
from fmea.worksheets.services import approve_worksheet
from registry.concerns.places import dossier_summary
from registry.facts import finding_facts
from registry.findings.services import change_finding, open_finding
from registry.models import Finding
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Entry
from tests.support.cast import PASSWORD, work
from tests.support.governance import fresh, in_days
from tests.support.portfolio import loans, send, start_monitoring

GRAVE = {"failure_mode": "Risk is understated", "severity": 9, "occurrence": 2, "detection": 2}


@pytest.fixture
def row(cast, worksheet):
    return add_failure_mode(cast.owner, worksheet, GRAVE)


@pytest.fixture
def check(version):
    return start_monitoring(version, "calibration")[0]


def watch(cast, row, check):
    return add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": "Stop lending"})


def fail(version, month="2025-01"):
    send(version, loans(month, worse_by=2))
    work()
    return Finding.objects.get()


def summary(version):
    return " ".join(each.text for each in dossier_summary(version.model) if each.code == "finding_open")


def entries_of(finding):
    return Entry.objects.filter(record_id=finding.pk, record_type=Finding._meta.label_lower).order_by("sequence")


def test_a_control_added_after_the_failure_changes_only_the_plan(cast, version, worksheet, row, check):
    finding = fail(version)
    before = finding.recorded_state()
    control = watch(cast, row, check)
    change_control(cast.owner, control, {"reaction": "Reprice"})
    approve_worksheet(cast.approver, worksheet, PASSWORD)

    assert fresh(finding).recorded_state() == before and before["severity"] == "medium"
    assert entries_of(finding).count() == 1
    assert "put down to" not in summary(version)
    assert row_status(row).measured_occurrence.text.endswith("No finding so far.")


def test_the_next_alarm_brings_the_reaction_once_and_is_credited_to_nobody(cast, version, row, check):
    fail(version)
    watch(cast, row, check)
    finding = fail(version, "2025-02")
    assert [(mode["reaction"], mode["is_cause"]) for mode in finding.modes] == [("Stop lending", False)]
    assert (finding.severity, entries_of(finding).last().actor_id) == ("high", None)

    change_finding(cast.validator, finding, {"severity": "low"}, reason="Few loans are affected.")
    finding = fail(version, "2025-03")
    assert (finding.severity, len(finding.failure_modes)) == ("low", 1)


def test_a_finding_is_put_down_to_a_watched_mode_only_by_a_person(cast, version, row, check, browse, api):
    watch(cast, row, check)
    finding = fail(version)
    page = browse(cast.validator).get(finding.get_absolute_url()).text
    assert "Watched for" in page and "Name the failure mode behind it" in page and "Take back" not in page
    assert "put down to" not in summary(version)
    with pytest.raises(ValidationError, match="Nobody has put"):
        take_back_from_finding(cast.validator, finding, row.failure_mode, "It was not that.")

    for _ in "12":
        name_in_finding(cast.owner, finding, row)
    assert "put down to “Risk is understated”" in summary(version)
    [listed] = api(cast.viewer).get("/api/v1/findings/").json()["results"]
    assert [(mode["failure_mode"], mode["is_cause"]) for mode in listed["failure_modes"]] == [(row.failure_mode, True)]

    take_back_from_finding(cast.validator, finding, row.failure_mode, "It was not that.")
    assert ("Watched for", "Risk is understated") in finding_facts(finding)


def test_a_finding_put_down_to_one_row_does_not_count_for_another_that_shares_its_check(cast, version, row, check):
    other = add_failure_mode(cast.owner, row.worksheet, GRAVE | {"failure_mode": "A recession"})
    watch(cast, row, check)
    watch(cast, other, check)
    for month in range(1, 7):
        send(version, loans(f"2025-0{month}", worse_by=2 * (month == 2)))
    work()
    name_in_finding(cast.owner, Finding.objects.get(), other)
    assert row_status(other).measured_occurrence.text.startswith("1 finding in")
    measured = row_status(row).measured_occurrence
    assert measured.rating and measured.text.startswith("No finding in")


@pytest.mark.parametrize(
    ("source", "has_owner", "relation"),
    [("check:1", True, "Watched for"), ("check:1", False, "Put down to"), ("", True, "Put down to")],
)
def test_words_that_the_first_release_stored_are_still_read(cast, version, row, source, has_owner, relation):
    finding = open_finding(cast.owner, version, {"title": "Too low", "due_on": in_days(9)})
    stored = {"failure_mode": row.failure_mode, "effect": "", "reaction": "Stop", "severity": 9}
    stored["owner"] = cast.owner.pk if has_owner else None
    with writing(SYSTEM, "view") as write:
        write.change(finding, {"source": source, "failure_modes": [stored]})
    assert {(relation, row.failure_mode), ("Agreed reaction", "Stop")} <= set(finding_facts(finding))
    seen = "1 finding" if relation == "Put down to" else "No finding"
    assert row_status(row).measured_occurrence.text.endswith(f"{seen} so far.")


def test_no_record_of_the_fmea_copies_the_words_of_another(cast, version, worksheet, check, browse):
    incident = {"title": "Missed sepsis in O’Neil", "root_cause": "O’Neil was not scored", "due_on": in_days(9)}
    finding = open_finding(cast.owner, version, incident)
    form = browse(cast.owner).get(f"/findings/{finding.pk}/failure-mode/").context["form"]
    assert not any(field.value() for field in form)

    row = add_unforeseen(cast.owner, finding, GRAVE | {"failure_mode": "ROW", "action": "ROW", "detection": 9})
    manual = add_control(cast.owner, {"failure_mode": row, "watched": "CONTROL", "reaction": "CONTROL"})
    log_control(cast.owner, manual, {"outcome": "crossed", "note": "LOG"})
    close_action(cast.owner, row, {"outcome": "dropped", "note": "CLOSURE"})
    justify(cast.owner, row, "priority", "It is rare.", PASSWORD)
    watch(cast, row, check)
    change_failure_mode(cast.owner, row, {"drill_fault": "shift", "drill_column": "income"})
    request_drill(cast.owner, row)
    for word in ("ROW", "CONTROL", "LOG", "CLOSURE"):
        holders = Entry.objects.filter(body__regex=word).order_by().values_list("record_type", "record_id")
        assert len(set(holders)) == 1, word
