import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from fmea.rows.services import add_failure_mode, change_failure_mode, close_action
from fmea.status.worksheets import row_status
from fmea.worksheets.services import approve_worksheet, start_worksheet
from registry.inventory import services as inventory
from registry.work.queries import own_items, own_tasks
from tenure_core.ledger.signatures import is_as_signed
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD, work
from tests.support.governance import fresh, in_days


@pytest.fixture
def row(cast, version):
    """An action for the viewer, on an approved worksheet."""
    worksheet = start_worksheet(cast.owner, version)
    action = {"action": "Add a rule", "action_owner": cast.viewer, "action_due_on": in_days(7)}
    ratings = {"severity": 8, "occurrence": 2, "detection": 3}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", **ratings, **action})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    return row


def dates_of(person):
    return [item.due_on for item in own_items(person)]


def test_an_actions_owner_is_reminded_until_they_close_it_and_the_signature_still_holds(cast, row, browse):
    work()
    notice, client = inbox(cast.viewer).get(), browse(cast.viewer)
    assert "FMEA action “Add a rule” is due" in notice.title
    address = f"/failure-modes/{row.pk}/close-action/"
    assert address in client.get(notice.link).text

    page = client.post(address, {"outcome": "done", "note": "The rule is in."}, follow=True)
    assert "The rule is in." in page.text and address not in page.text
    assert dates_of(cast.viewer) == []
    worksheet = fresh(row.worksheet)
    assert is_as_signed(worksheet)


def test_an_action_is_closed_once_with_a_note_by_its_owner_or_an_assessor(cast, row, api):
    with pytest.raises(PermissionDenied):
        close_action(cast.approver, row, {"note": "Done."})
    with pytest.raises(ValidationError, match="note"):
        close_action(cast.owner, row, {"note": ""})
    closure = {"failure_mode": row.pk, "outcome": "dropped", "note": "No longer needed."}
    assert [api(cast.validator).post("/api/v1/action-closures/", closure).status_code for _ in "12"] == [201, 400]


@pytest.mark.parametrize("outcome", ["done", "dropped"])
def test_a_closed_action_stays_closed_when_it_is_reworded_or_copied(cast, model, version, row, outcome):
    close_action(cast.viewer, row, {"outcome": outcome, "note": "We said why."})
    copy = start_worksheet(cast.owner, version).rows().get()
    changes = {"action": "Add a rule.", "action_due_on": in_days(90), "new_occurrence": 1}
    change_failure_mode(cast.owner, copy, changes)
    approve_worksheet(cast.approver, copy.worksheet, PASSWORD)
    inherited = start_worksheet(cast.owner, inventory.add_version(cast.owner, model)).rows().get()

    for each in (copy, inherited):
        standing = row_status(each)
        assert standing.action.state == outcome and each.action_taken == ""
        assert standing.action.taken == "We said why. (Viewer)\nIt was closed as “Add a rule”."
        assert (standing.new_risk is None) == (outcome == "dropped")
    assert dates_of(cast.viewer) == []


def test_an_open_action_is_the_same_in_each_revision_and_each_versions_own(cast, model, version, row):
    copy = start_worksheet(cast.owner, version).rows().get()
    change_failure_mode(cast.owner, copy, {"action": "Add two rules"})
    inherited = start_worksheet(cast.owner, inventory.add_version(cast.owner, model)).rows().get()
    close_action(cast.viewer, row, {"note": "Done."})
    assert [row_status(each).action.state for each in (copy, inherited)] == ["done", "open"]


@pytest.mark.parametrize("outcome", ["done", "dropped"])
def test_a_closed_action_cannot_be_rewritten_into_another_at_once_or_bit_by_bit(cast, worksheet, api, outcome):
    def reword(action):
        return api(cast.owner).patch(f"/api/v1/failure-modes/{row.pk}/", {"action": action})

    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", "action": "Add a rule"})
    close_action(cast.owner, row, {"outcome": outcome, "note": "Noted."})
    for other in ("Retrain on this year’s cases", ""):
        assert "Start a new action" in reword(other).json()["detail"]
    assert reword("Add a rule now").status_code == 200
    assert row_status(fresh(row)).action.taken == "Noted. (Owner)\nIt was closed as “Add a rule”."
    assert reword("Add a rule now, or two").status_code == 400


def test_an_open_action_that_a_draft_replaces_is_closed_apart_from_the_one_in_force(cast, version, row):
    copy = start_worksheet(cast.owner, version).rows().get()
    change_failure_mode(cast.owner, copy, {"action": "Write to the vendor"})
    close_action(cast.owner, copy, {"note": "Written."})
    assert [row_status(each).action.state for each in (row, copy)] == ["open", "done"]


def test_an_action_that_was_stored_without_an_identity_keeps_its_state_too(cast, worksheet):
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", "action": "Add a rule"})
    with writing(SYSTEM, "view") as write:
        write.change(row, {"action_identity": ""})
    close_action(cast.owner, row, {"outcome": "dropped", "note": "Too dear."})
    change_failure_mode(cast.owner, row, {"action": "Add a rule."})
    assert row_status(row).action.state == "dropped"


def test_a_new_action_takes_the_place_of_a_closed_one_on_a_draft(cast, version, row, browse, api):
    close_action(cast.viewer, row, {"outcome": "dropped", "note": "Too dear."})
    request = {"action": "Add a check"}
    assert api(cast.owner).post(f"/api/v1/failure-modes/{row.pk}/new-action/", request).status_code == 400
    copy = start_worksheet(cast.owner, version).rows().get()
    change_failure_mode(cast.owner, copy, {"new_occurrence": 1})
    client, address = browse(cast.owner), f"/failure-modes/{copy.pk}/new-action/"
    assert address in client.get(copy.worksheet.url("actions")).text

    form = request | {"action_owner": cast.viewer.pk, "action_due_on": in_days(90), "revision": copy.revision}
    assert address not in client.post(address, form, follow=True).text
    assert "is not closed" in api(cast.owner).post(f"/api/v1{address}", request).json()["detail"]
    standing = row_status(fresh(copy))
    assert (standing.action.text, standing.action.state, standing.new_risk) == ("Add a check", "open", None)
    assert row_status(row).action.state == "dropped"
    approve_worksheet(cast.approver, copy.worksheet, PASSWORD)
    assert dates_of(cast.viewer) == [in_days(90)]


def test_an_action_without_a_date_or_an_owner_waits_in_the_work_of_the_models_owner(cast, version):
    worksheet = start_worksheet(cast.owner, version)
    add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", "action": "Add a rule"})
    assert ["Add a rule" in task.as_task for task in own_tasks(cast.owner)] == [True]


def test_an_owner_with_no_account_is_kept_and_nobody_is_put_in_their_place(cast, worksheet):
    def owner_after(values):
        change_failure_mode(cast.owner, row, values)
        return row_status(row).action.owner

    action = {"action": "Add a rule", "action_due_on": in_days(3)}
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", **action})
    assert owner_after({}) == "Nobody is named (reminders go to Owner)"
    assert owner_after({"action_owner": cast.viewer}) == "Viewer"
    assert owner_after({"action_owner_name": "Sister Jones"}) == "Sister Jones (reminders go to Owner)"
    assert [item.as_due for item in own_items(cast.owner)] == ["FMEA action “Add a rule” (for Sister Jones)"]


def test_a_row_that_is_sent_back_whole_with_another_owner_has_only_the_new_one(cast, worksheet, api):
    row = add_failure_mode(cast.owner, worksheet, {"failure_mode": "Drift", "action_owner": cast.viewer})
    both = {"action_owner": "viewer", "action_owner_name": "Sister Jones"}
    for expected in ((None, "Sister Jones"), ("viewer", "")):
        saved = api(cast.owner).patch(f"/api/v1/failure-modes/{row.pk}/", both).json()
        assert (saved["action_owner"], saved["action_owner_name"]) == expected
