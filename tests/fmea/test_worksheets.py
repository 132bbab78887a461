import csv

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.db.models import QuerySet
from django.test.utils import CaptureQueriesContext

from fmea import rating
from fmea.controls.services import add_control, change_control, log_control, set_up_planned_check
from fmea.hooks import ApprovedFmea
from fmea.library.services import change_scale
from fmea.models import Justification, Worksheet
from fmea.rows.services import add_failure_mode, change_failure_mode, close_action, justify
from fmea.status.worksheets import worksheet_status
from fmea.worksheets import charts
from fmea.worksheets.comparison import compare
from fmea.worksheets.services import approve_worksheet, change_worksheet, start_worksheet
from monitoring.services.checks import change_check
from registry.hooks import top_risks
from registry.inventory import services as inventory
from registry.models import Finding, PredictiveModel
from tenure_core.ledger.verify import verify_ledger
from tenure_core.services import grant_role
from tests.support.cast import PASSWORD, work
from tests.support.portfolio import loans, send, start_monitoring

RATED = {"failure_mode": "Risk is understated", "severity": 8, "occurrence": 6, "detection": 3}
ACTION = {"action": "Recalibrate every quarter"}


@pytest.fixture
def row(cast, worksheet):
    return add_failure_mode(cast.owner, worksheet, RATED | ACTION)


@pytest.fixture
def check(version):
    return start_monitoring(version, "calibration")[0]


def control(cast, row, check, reaction="Stop lending", **more):
    return add_control(cast.owner, {"failure_mode": row, "by_check": check, "reaction": reaction} | more)


def fail(version):
    send(version, loans("2025-01", worse_by=2))
    work()
    return Finding.objects.get()


def test_all_1000_action_priorities_match_the_published_table(shared):
    with (shared / "data/fmea/action_priority.csv").open() as file:
        table = {(int(s), int(o), int(d)): priority for s, o, d, priority in list(csv.reader(file))[1:]}
    assert len(table) == 1000
    assert {ratings: rating.action_priority(*ratings) for ratings in table} == table
    assert rating.METHODS["sod"].table() == [(s * o * d, table[s, o, d]) for s, o, d in sorted(table)]


@pytest.mark.parametrize("severity", [0, 11])
def test_a_rating_outside_1_to_10_is_refused(cast, worksheet, severity):
    with pytest.raises(ValidationError, match="from 1 to 10"):
        add_failure_mode(cast.owner, worksheet, RATED | {"severity": severity})


def test_risks_are_ranked_by_priority_before_rpn(cast, worksheet):
    for name, ratings in {"Low at 210": (3, 7, 10), "Unrated": (9, None, None), "High at 54": (9, 6, 1)}.items():
        add_failure_mode(cast.owner, worksheet, dict(zip(RATED, (name, *ratings), strict=True)))
    assert [str(row) for row in sorted(worksheet.rows(), key=lambda row: row.rank, reverse=True)] == [
        "High at 54",
        "Low at 210",
        "Unrated",
    ]


def test_an_unrated_row_can_be_saved_but_not_approved(cast, worksheet):
    add_failure_mode(cast.owner, worksheet, {"failure_mode": "An idea"})
    with pytest.raises(ValidationError, match="An idea"):
        approve_worksheet(cast.approver, worksheet, PASSWORD)


def test_approval_freezes_rows_and_controls_and_a_new_revision_copies_them(cast, version, worksheet, row, check):
    tied = control(cast, row, check)
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    for change in (
        lambda: change_failure_mode(cast.owner, row, {"severity": 1}),
        lambda: add_failure_mode(cast.owner, worksheet, RATED),
        lambda: change_control(cast.owner, tied, {"removed": True}),
        lambda: control(cast, row, check),
    ):
        with pytest.raises(ValidationError, match="can no longer change"):
            change()

    draft = start_worksheet(cast.owner, version)
    assert (draft.rows().get().rpn, draft.controls().get().failure_mode) == (144, draft.rows().get())
    assert Worksheet.in_force(version) == worksheet
    assert verify_ledger() == []


def test_an_approver_who_wrote_a_row_cannot_approve_the_worksheet(cast, worksheet, row):
    with pytest.raises(PermissionDenied):
        change_failure_mode(cast.approver, row, {"severity": 2})
    grant_role(cast.admin, {"user": cast.approver, "role": "validator"})
    change_failure_mode(cast.approver, row, {"severity": 2})
    with pytest.raises(ValidationError, match="someone else"):
        approve_worksheet(cast.approver, worksheet, PASSWORD)


def test_a_failed_check_tells_both_owners_what_it_watches_for_and_the_reaction(cast, version, row, check, mail):
    control(cast, row, check, owner=cast.teammate)
    finding = fail(version)

    assert [(mode["failure_mode"], mode["reaction"]) for mode in finding.modes] == [
        ("Risk is understated", "Stop lending")
    ]
    assert finding.severity == "high"
    assert sorted(message["To"] for message in mail.messages) == ["owner@example.org", "teammate@example.org"]
    assert all("Agreed reaction: Stop lending" in message.get_content() for message in mail.messages)


def test_the_approved_reaction_applies_and_not_a_drafts(cast, version, worksheet, row, check):
    control(cast, row, check)
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    draft = start_worksheet(cast.owner, version)
    change_control(cast.owner, draft.controls().get(), {"reaction": "Ignore it"})
    assert fail(version).modes[0]["reaction"] == "Stop lending"


def test_a_removed_failure_mode_takes_its_controls_with_it(cast, version, row, check):
    control(cast, row, check)
    change_failure_mode(cast.owner, row, {"removed": True})
    assert fail(version).failure_modes == []


def test_a_control_cannot_use_another_models_check(cast, row):
    [theirs] = start_monitoring(inventory.register_model(cast.owner, {"name": "Other"}).leading, "calibration")
    with pytest.raises(ValidationError, match="another model"):
        control(cast, row, theirs)


def test_the_hazard_matrix_is_that_of_the_nhs_standards():
    by_likelihood = {5: "3 4 4 5 5", 4: "2 3 3 4 5", 3: "2 2 3 3 4", 2: "1 2 2 3 4", 1: "1 1 2 2 3"}
    judge = rating.METHODS["hazard"].judge
    assert {at: " ".join(str(judge(bad, at).score) for bad in range(1, 6)) for at in range(1, 6)} == by_likelihood


def test_each_way_to_rate_has_its_own_ratings_and_the_dashboard_ranks_them_together(cast, worksheet, row):
    change_worksheet(cast.owner, worksheet, {"method": "priority"})
    assert worksheet_status(worksheet).obstacles == ["Rate row 1, “Risk is understated”."]
    change_failure_mode(cast.owner, row, {"overall_priority": 5})
    log = start_worksheet(
        cast.owner, inventory.register_model(cast.owner, {"name": "Sepsis"}).leading, {"method": "hazard"}
    )
    add_failure_mode(cast.owner, log, {"failure_mode": "Missed", "hazard_severity": 4, "hazard_likelihood": 2})

    assert [(risk.priority, risk.rating) for risk in top_risks(PredictiveModel.objects.all(), 5)] == [
        ("Undesirable", "Major, low likelihood: risk 3"),
        ("Medium", "5 out of 10"),
    ]
    change_worksheet(cast.owner, worksheet, {"method": "sod"})
    assert worksheet.rows().get().rpn == 144


def test_a_high_priority_needs_an_action_or_a_justification_signed_for_these_very_ratings(cast, version, worksheet):
    row = add_failure_mode(cast.owner, worksheet, RATED | {"priority_justification": "Only typed"})
    with pytest.raises(ValidationError, match="needs an action or a signed justification"):
        approve_worksheet(cast.approver, worksheet, PASSWORD)
    with pytest.raises(ValidationError, match="password"):
        justify(cast.owner, row, "priority", "Each loan is reviewed.", "wrong")

    justify(cast.owner, row, "priority", "Each loan is reviewed.", PASSWORD)
    for change, undo in (({"severity": 9}, {"severity": 8}), ({"priority_justification": "Other words"}, None)):
        assert worksheet_status(worksheet).obstacles == []
        change_failure_mode(cast.owner, row, change)
        assert worksheet_status(worksheet).obstacles
        change_failure_mode(cast.owner, row, undo or {"priority_justification": "Each loan is reviewed."})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    assert worksheet_status(start_worksheet(cast.owner, version)).obstacles == []
    assert str(Justification.objects.get().signature).startswith("Justified by Owner")
    assert verify_ledger() == []


def test_a_justification_holds_when_its_ratings_are_put_in_other_words(cast, worksheet, monkeypatch):
    row = add_failure_mode(cast.owner, worksheet, RATED)
    signed = justify(cast.owner, row, "priority", "Each loan is reviewed.", PASSWORD)
    reworded = row.risk.model_copy(update={"text": "Other words"})
    monkeypatch.setattr(rating.RatingMethod, "risk", lambda *_: reworded)
    [needed] = worksheet_status(worksheet).rows[0].justifications
    assert (needed.basis, needed.signature) == ("Other words", str(signed.signature))


def test_a_justification_of_the_first_release_holds_for_the_ratings_that_it_words(cast, worksheet):
    row = add_failure_mode(cast.owner, worksheet, RATED)
    justify(cast.owner, row, "priority", "Each loan is reviewed.", PASSWORD)
    QuerySet(Justification).update(ratings=[])
    assert not worksheet_status(worksheet).rows[0].unjustified
    change_failure_mode(cast.owner, row, {"severity": 9})
    assert worksheet_status(worksheet).rows[0].unjustified


def test_an_action_that_was_dropped_no_longer_answers_a_high_priority(cast, worksheet, row):
    close_action(cast.owner, row, {"outcome": "dropped", "note": "Too dear."})
    assert "needs an action" in worksheet_status(worksheet).obstacles[0]


def test_the_charts_show_each_row_before_and_after_its_action(cast, worksheet, row):
    change_failure_mode(cast.owner, row, {"new_occurrence": 2})
    add_failure_mode(cast.owner, worksheet, dict(zip(RATED, ("Worse", 8, 6, 5), strict=True)))
    add_failure_mode(cast.owner, worksheet, {"failure_mode": "Unrated"})
    sheet = worksheet_status(worksheet)

    before, after = charts.pareto(sheet).chart.series
    assert (before.x, before.y, after.y) == (["2", "1"], [240, 144], [240, 48])
    filled = [
        {
            (int(label), at, cell.count, cell.priority)
            for label, cells in each.rows
            for at, cell in enumerate(cells, 1)
            if cell.count
        }
        for each in charts.matrices(sheet)
    ]
    assert filled == [{(6, 8, 2, "H")}, {(6, 8, 1, "H"), (2, 8, 1, "L")}]


def test_a_dropped_action_lowers_nothing_and_leaves_no_chart_of_afterwards(cast, worksheet, row):
    change_failure_mode(cast.owner, row, {"new_occurrence": 2})
    close_action(cast.owner, row, {"outcome": "dropped", "note": "Too dear."})
    sheet = worksheet_status(worksheet)
    assert [each.y for each in charts.pareto(sheet).chart.series] == [[144]] and len(charts.matrices(sheet)) == 1


def test_a_comparison_follows_a_row_through_a_change_of_name(cast, version, worksheet, row, check):
    gone = add_failure_mode(cast.owner, worksheet, RATED | ACTION | {"failure_mode": "Obsolete"})
    add_failure_mode(cast.owner, worksheet, RATED | ACTION | {"failure_mode": "Untouched"})
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    draft = start_worksheet(cast.owner, version)
    assert compare(worksheet, draft) == []
    renamed = change_failure_mode(cast.owner, draft.rows().get(key=row.key), {"failure_mode": "Too low"})
    control(cast, renamed, check)
    change_failure_mode(cast.owner, draft.rows().get(key=gone.key), {"removed": True})
    add_failure_mode(cast.owner, draft, {"failure_mode": "New"})

    changes = compare(worksheet, draft)
    assert [(each.failure_mode, each.change) for each in changes] == [
        ("Too low", "changed"),
        ("New", "added"),
        ("Obsolete", "removed"),
    ]
    assert [(field.before, field.after) for field in changes[0].fields] == [
        ("Risk is understated", "Too low"),
        ("", "Calibration (each month; Limit on observed / expected: 1.25; Least cases: 50; Owner): Stop lending"),
    ]


def test_a_new_version_starts_from_a_copy_whose_checks_are_set_up_as_they_were(cast, model, worksheet, row, check):
    change_check(cast.owner, check, {"parameters": {"ratio_limit": 1.1}})
    control(cast, row, check)
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    second = inventory.add_version(cast.owner, model)
    copy = start_worksheet(cast.owner, second)

    [copied] = worksheet_status(copy).rows
    assert (copy.number, copied.risk.text, copied.is_unguarded) == (1, "S8 × O6 × D3 = 144", True)
    start_monitoring(second)
    made = set_up_planned_check(cast.owner, copy.controls().get()).by_check
    assert (made.version, made.parameters["ratio_limit"]) == (second, 1.1)


def test_an_edited_scale_shows_on_drafts_and_leaves_an_approved_revision_as_it_was(cast, version, worksheet, row):
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    with pytest.raises(PermissionDenied):
        change_scale(cast.owner, "severity", ["Ours"] * 10)
    with pytest.raises(ValidationError, match="each of the 10"):
        change_scale(cast.admin, "severity", ["Ours"] * 9)
    change_scale(cast.admin, "severity", ["Ours"] * 10)
    draft = start_worksheet(cast.owner, version)
    assert [worksheet_status(each).scales[0].steps[0] for each in (worksheet, draft)] == ["No decision changes", "Ours"]


def test_no_page_asks_more_of_the_database_as_rows_are_added(cast, worksheet, check, browse):
    def queries_after_adding(count):
        for _ in range(count):
            add_failure_mode(cast.owner, worksheet, RATED | {"drill_fault": "duplicates"})
            values = RATED | ACTION | {"action_owner": cast.teammate, "drill_fault": "outcome_rate"}
            row = add_failure_mode(cast.owner, worksheet, values)
            control(cast, row, check)
            log_control(cast.owner, control(cast, row, None, watched="By eye"), {"note": "Seen"})
        asked, client = [], browse(cast.owner)
        pages = [worksheet.url(name) for name in ("worksheet", "actions", "plan", "drills", "export")]
        for address in (*pages, "/api/v1/failure-modes/", "/api/v1/controls/"):
            with CaptureQueriesContext(connection) as captured:
                assert client.get(address).status_code == 200
            asked.append(len(captured))
        return asked

    queries_after_adding(1)
    assert queries_after_adding(1) == queries_after_adding(4)


@pytest.mark.parametrize("field", ["failure_mode", "effect", "cause"])
def test_a_justification_does_not_pass_to_a_row_that_is_rewritten(cast, worksheet, field):
    row = add_failure_mode(cast.owner, worksheet, RATED)
    justify(cast.validator, row, "priority", "It harms nobody.", PASSWORD)
    change_failure_mode(cast.owner, row, {field: "A wrong dose"})
    assert "signed justification" in worksheet_status(worksheet).obstacles[0]


def test_dropping_a_high_prioritys_action_after_approval_blocks_the_gate_until_a_revision_answers_it(
    cast, version, worksheet, row
):
    approve_worksheet(cast.approver, worksheet, PASSWORD)
    close_action(cast.owner, row, {"outcome": "dropped", "note": "Too dear."})
    assert ["was dropped" in each.text for each in ApprovedFmea().obstacles(version)] == [True]
    draft = start_worksheet(cast.owner, version)
    justify(cast.owner, draft.rows().get(), "priority", "Each loan is reviewed.", PASSWORD)
    approve_worksheet(cast.approver, draft, PASSWORD)
    assert list(ApprovedFmea().obstacles(version)) == []
