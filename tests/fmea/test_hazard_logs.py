import io

import pytest
from django.core.exceptions import ValidationError
from python_calamine import CalamineWorkbook

from fmea import rating
from fmea.concerns import RatingRisks
from fmea.exporting.files import file_of
from fmea.exporting.pdf import gather, section_html
from fmea.hooks import ApprovedFmea
from fmea.rows.services import add_failure_mode, change_failure_mode, close_action, justify
from fmea.status.worksheets import worksheet_status
from fmea.worksheets import charts
from fmea.worksheets.services import approve_worksheet, start_worksheet
from tenure_core.ledger.signatures import is_as_signed
from tenure_core.ledger.verify import verify_ledger
from tests.support.cast import PASSWORD
from tests.support.governance import fresh

WORST = {"failure_mode": "An infarct is missed", "hazard_severity": 5, "hazard_likelihood": 4}


@pytest.fixture
def log(cast, version):
    return start_worksheet(cast.owner, version, {"method": "hazard"})


@pytest.fixture
def hazard(cast, log):
    return add_failure_mode(cast.owner, log, WORST | {"action": "TBC", "hazard_id": "H-2"})


def blocking(version):
    return [each.text for each in ApprovedFmea().obstacles(version)]


def test_each_risk_goes_by_the_word_of_the_nhs_guidance():
    judge, steps = rating.METHODS["hazard"].judge, range(1, 6)
    risks = {(risk.score, risk.name) for risk in (judge(bad, likely) for bad in steps for likely in steps)}
    assert [name for _, name in sorted(risks)] == ["Acceptable"] * 2 + ["Undesirable"] + ["Unacceptable"] * 2


@pytest.mark.parametrize(
    ("values", "stopped_by"),
    [
        ({}, "Its risk of 5 is not rated after its action"),
        ({"new_hazard_likelihood": 2}, "Its risk is 4, unacceptable, after its action"),
        ({"new_hazard_likelihood": 1}, None),
        ({"new_hazard_likelihood": 1, "action": ""}, "Its risk is 5, unacceptable, with no action"),
        ({"hazard_status": "closed"}, "not rated after its action"),
        ({"hazard_likelihood": 1}, "Its risk of 3 is not rated after its action"),
        ({"hazard_likelihood": 1, "action": ""}, "A risk of 3 or more needs an action or a signed justification"),
        ({"hazard_severity": 1}, None),
    ],
)
def test_a_residual_risk_that_is_unacceptable_or_unrated_stops_approval(cast, log, hazard, values, stopped_by):
    change_failure_mode(cast.owner, hazard, values)
    if stopped_by:
        with pytest.raises(ValidationError, match=stopped_by):
            approve_worksheet(cast.approver, log, PASSWORD, reasons={hazard.key: " "})
    else:
        assert approve_worksheet(cast.approver, log, PASSWORD).frozen


def test_the_approver_accepts_a_hazard_under_the_signature_and_the_gate_says_so(cast, version, log, hazard, browse):
    client, address = browse(cast.approver), log.url("approve")
    page = client.get(address)
    assert "Approve the hazard log" in page.text and "Reason for accepting hazard H-2" in page.text
    signed = {"password": PASSWORD, "content": log.seen_digest()}
    assert client.post(address, signed).context["form"].errors.keys() == {f"reason-{hazard.key}"}
    signed[f"reason-{hazard.key}"] = "Every patient is seen anyway."
    assert "changed after you opened it" in client.post(address, signed | {"content": "Other"}).text
    client.post(address, signed)

    log = fresh(log)
    said = [
        "Hazard H-2, “An infarct is missed”, has an unacceptable risk of 5. "
        "Its approver accepted this: Every patient is seen anyway."
    ]
    assert (blocking(version), ApprovedFmea().remarks(version), worksheet_status(log).unacceptable) == ([], said, said)
    assert "Every patient is seen anyway." in section_html(gather(version)) and verify_ledger() == []
    log.acceptances[hazard.key]["reason"] = "Other words"
    assert not is_as_signed(log)
    assert "needs its risk accepted" in worksheet_status(start_worksheet(cast.owner, version)).unaccepted[0]


def test_an_unacceptable_hazard_blocks_the_gate_until_its_action_is_done(cast, version, log, hazard):
    change_failure_mode(cast.owner, hazard, {"new_hazard_likelihood": 1})
    approve_worksheet(cast.approver, log, PASSWORD)
    assert blocking(version) == [
        "Hazard H-2, “An infarct is missed”, has an unacceptable risk of 5 until its action is done."
    ]
    assert not ApprovedFmea().may_inherit(version) and list(RatingRisks().of_version(version)) == []
    close_action(cast.owner, hazard, {"note": "It is in place."})
    assert blocking(version) == [] == worksheet_status(log).unacceptable


def test_an_acceptance_covers_no_more_risk_than_was_accepted(cast, version, log, hazard, session_api):
    change_failure_mode(cast.owner, hazard, {"action": ""})
    justify(cast.owner, hazard, "priority", "Nothing can be done.", PASSWORD)
    change_failure_mode(cast.owner, hazard, {"action": "A second reader", "new_hazard_likelihood": 2})
    client, address = session_api(cast.approver), f"/api/v1/worksheets/{log.pk}/sign/"
    assert client.post(address, {"password": PASSWORD}).status_code == 400
    signed = client.post(address, {"password": PASSWORD, "reasons": {hazard.key: "It is the least."}}).json()
    assert signed["acceptances"] == {hazard.key: {"risk": 4, "reason": "It is the least."}}
    assert "until its action is done" in blocking(version)[0]

    close_action(cast.owner, hazard, {"outcome": "dropped", "note": "Too dear."})
    assert blocking(version)[0].endswith("risk of 5, which nobody has accepted.")


def test_a_hazard_logs_pages_use_its_words_and_say_who_approves(cast, log, hazard, browse):
    client = browse(cast.owner)
    page = client.get(log.url("worksheet"))
    assert "Add a hazard" in page.text and "goes to Approver for approval" in page.text
    assert {"Hazard", "Initial risk", "Residual risk"} <= {each["label"] for each in page.context["grid"]["columns"]}
    for address in (hazard.get_absolute_url(), *map(log.url, ("actions", "plan", "drills", "add-control"))):
        shown = client.get(address).text.split('id="below-heading"')[1]
        assert "FMEA" not in shown and "ailure mode" not in shown, address


def test_the_risks_of_hazards_are_counted_and_never_added_up(cast, log, hazard):
    change_failure_mode(cast.owner, hazard, {"new_hazard_likelihood": 1})
    pareto = charts.pareto(worksheet_status(log))
    assert (pareto.totals, pareto.tally) == ([], "Unacceptable: 1 → 0 · Undesirable: 0 → 1 · Acceptable: 0 → 0")


def test_the_workbook_is_the_log_as_shown_with_its_approval(cast, log, hazard):
    more = {"new_hazard_likelihood": 1, "action_owner": cast.viewer, "hazard_status": "open", "effect": "=1+1"}
    change_failure_mode(cast.owner, hazard, more)
    approve_worksheet(cast.approver, log, PASSWORD)
    book = CalamineWorkbook.from_filelike(io.BytesIO(file_of(log, "workbook")))
    title, approval, _, headers, cells = book.get_sheet_by_name("Hazard log", load_merged_cells=False).to_python()
    assert title[0].endswith("revision 1") and approval[0].startswith("Approved by Approver")
    assert {header: cell for header, cell in zip(headers, cells, strict=True) if cell} == {
        "No.": 1,
        "Hazard ID": "H-2",
        "Hazard": "An infarct is missed",
        "Effect": "=1+1",
        "Severity": "Catastrophic",
        "Likelihood": "High",
        "Initial risk": "5 Unacceptable",
        "Action": "TBC",
        "Action owner": "Viewer",
        "Action state": "Open",
        "Residual likelihood": "Very low",
        "Residual risk": "3 Undesirable",
        "Status": "Open",
        "Way to rate": "hazard",
        "Row key": hazard.key,
    }


def test_the_gate_speaks_of_a_hazard_log_once_there_is_one(cast, version):
    assert ApprovedFmea().title_for(version) == "Approved FMEA"
    start_worksheet(cast.owner, version, {"method": "hazard"})
    assert ApprovedFmea().title_for(version) == "Approved hazard log"
