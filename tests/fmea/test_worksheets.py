import csv

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from fmea import rating, services
from fmea.models import Worksheet
from registry.models import Finding
from registry.services import inventory
from tenure_core.ledger.verify import verify_ledger
from tenure_core.services import grant_role
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import loans, send, start_monitoring

RATED = {"failure_mode": "Risk is understated", "severity": 8, "occurrence": 6, "detection": 3}


@pytest.fixture
def worksheet(cast, version):
    return services.start_worksheet(cast.owner, version)


@pytest.fixture
def row(cast, worksheet):
    return services.add_failure_mode(cast.owner, worksheet, RATED)


@pytest.fixture
def check(version):
    return start_monitoring(version, "calibration")[0]


def control(cast, row, check, reaction="Stop lending", **more):
    return services.add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": reaction} | more)


def fail(version):
    send(version, loans("2025-01", worse_by=2))
    work()
    return Finding.objects.get()


def test_all_1000_action_priorities_match_the_published_table(shared):
    with (shared / "data/fmea/action_priority.csv").open() as file:
        table = {(int(s), int(o), int(d)): priority for s, o, d, priority in list(csv.reader(file))[1:]}
    assert len(table) == 1000
    assert {ratings: rating.action_priority(*ratings) for ratings in table} == table
    assert rating.priority_table() == "".join(table[ratings] for ratings in sorted(table))


@pytest.mark.parametrize("severity", [0, 11])
def test_a_rating_outside_1_to_10_is_refused(cast, worksheet, severity):
    with pytest.raises(ValidationError, match="from 1 to 10"):
        services.add_failure_mode(cast.owner, worksheet, RATED | {"severity": severity})


def test_risks_are_ranked_by_priority_before_rpn(cast, worksheet):
    for name, ratings in {"Low at 210": (3, 7, 10), "Unrated": (9, None, None), "High at 54": (9, 6, 1)}.items():
        services.add_failure_mode(cast.owner, worksheet, dict(zip(RATED, (name, *ratings), strict=True)))
    assert [str(row) for row in worksheet.rows_by_risk()] == ["High at 54", "Low at 210", "Unrated"]


def test_an_unrated_row_can_be_saved_but_not_approved(cast, worksheet):
    services.add_failure_mode(cast.owner, worksheet, {"failure_mode": "An idea"})
    with pytest.raises(ValidationError, match="An idea"):
        services.approve_worksheet(cast.approver, worksheet, PASSWORD)


def test_approval_freezes_rows_and_controls_and_a_new_revision_copies_them(cast, version, worksheet, row, check):
    tied = control(cast, row, check)
    services.approve_worksheet(cast.approver, worksheet, PASSWORD)
    for change in (
        lambda: services.change_failure_mode(cast.owner, row, {"severity": 1}),
        lambda: services.add_failure_mode(cast.owner, worksheet, RATED),
        lambda: services.change_control(cast.owner, tied, {"removed": True}),
        lambda: control(cast, row, check),
    ):
        with pytest.raises(ValidationError, match="can no longer change"):
            change()

    draft = services.start_worksheet(cast.owner, version)
    assert (draft.rows().get().rpn, draft.controls().get().failure_mode) == (144, draft.rows().get())
    assert Worksheet.in_force(version) == worksheet
    assert verify_ledger() == []


def test_an_approver_who_wrote_a_row_cannot_approve_the_worksheet(cast, worksheet, row):
    with pytest.raises(PermissionDenied):
        services.change_failure_mode(cast.approver, row, {"severity": 2})
    grant_role(cast.admin, {"user": cast.approver, "role": "validator"})
    services.change_failure_mode(cast.approver, row, {"severity": 2})
    with pytest.raises(ValidationError, match="someone else"):
        services.approve_worksheet(cast.approver, worksheet, PASSWORD)


def test_a_failed_check_names_its_failure_mode_and_reaction_to_both_owners(cast, version, row, check, mail):
    control(cast, row, check, owner=cast.teammate)
    finding = fail(version)

    assert [(mode["failure_mode"], mode["reaction"]) for mode in finding.failure_modes] == [
        ("Risk is understated", "Stop lending")
    ]
    assert finding.severity == "high"
    assert sorted(message["To"] for message in mail.messages) == ["owner@example.org", "teammate@example.org"]
    assert all("Agreed reaction: Stop lending" in message.get_content() for message in mail.messages)


def test_the_approved_reaction_applies_and_not_a_drafts(cast, version, worksheet, row, check):
    control(cast, row, check)
    services.approve_worksheet(cast.approver, worksheet, PASSWORD)
    draft = services.start_worksheet(cast.owner, version)
    services.change_control(cast.owner, draft.controls().get(), {"reaction": "Ignore it"})
    assert fail(version).failure_modes[0]["reaction"] == "Stop lending"


def test_a_control_added_after_the_failure_explains_the_open_finding(cast, version, row, check):
    assert fail(version).failure_modes == []
    control(cast, row, check)
    assert Finding.objects.get().failure_modes[0]["failure_mode"] == "Risk is understated"


def test_a_removed_failure_mode_takes_its_controls_with_it(cast, version, row, check):
    control(cast, row, check)
    services.change_failure_mode(cast.owner, row, {"removed": True})
    assert fail(version).failure_modes == []


def test_a_control_cannot_use_another_models_check(cast, row):
    [theirs] = start_monitoring(inventory.register_model(cast.owner, {"name": "Other"}).leading, "calibration")
    with pytest.raises(ValidationError, match="another model"):
        control(cast, row, theirs)
