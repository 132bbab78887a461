"""An audit ends in an outcome that its signer chooses, and a failed one blocks."""

from unittest.mock import patch

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from audits.auditing import services
from audits.evidence import VersionEvidence
from audits.models import Audit
from audits.schedule import repeat_dates
from registry.concerns.places import dossier_summary, next_steps
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.lifecycle.clearance import clearance_of
from registry.lifecycle.gates import gate_statuses
from registry.models import Finding, PredictiveModel
from registry.policies import services as policies
from retraining import services as agreements
from tenure.client.clearance import Clearance
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Entry
from tenure_core.notices import inbox
from tenure_core.signing import sign_record
from tests.support import governance
from tests.support.audits import sign, sign_audit
from tests.support.cast import PASSWORD
from tests.support.governance import fresh

CONDITIONS = "Check calibration weekly."


def answered(cast, version, not_met, not_applicable=0):
    """A draft of the 24 questions of CRISP-DM, of which the rest are met."""
    audit = services.start_audit(cast.validator, version)
    given = ["not_met"] * not_met + ["not_applicable"] * not_applicable
    for answer, value in zip(audit.asked(), given + ["met"] * (24 - len(given)), strict=True):
        services.answer_question(cast.validator, answer, {"answer": value, "notes": "As found."})
    return services.change_audit(cast.validator, audit, {"conclusion": "Rejected" if not_met > 12 else "Fit"})


def sign_with_no_outcome(cast, audit):
    """As release 0.1.0 did."""
    with patch.object(Audit, "unfinished", Audit.left_to_do):
        return sign_record(cast.validator, audit, PASSWORD)


def gate(version):
    [found] = gate_statuses(fresh(version), only=["audit"])
    return found


def offer(version):
    [found] = VersionEvidence(fresh(version)).on(["audit"])
    return found


def waive(cast, version):
    terms = {"reason": "The old model is worse.", "expires_on": governance.in_days(30)}
    lifecycle.waive_gate(cast.approver, fresh(version), "audit", terms, PASSWORD)


def test_a_rejected_audit_cannot_pass_and_blocks_wherever_it_shows(cast, model, version, browse, composed):
    audit = answered(cast, version, not_met=24)
    for outcome, conditions in (("passed", ""), ("passed_with_conditions", CONDITIONS)):
        with pytest.raises(ValidationError, match="cannot pass"):
            sign(cast.validator, audit, outcome, conditions)
    sign(cast.validator, audit, "failed")

    said = "“CRISP-DM audit” failed."
    assert gate(version).state == "blocked" and said in gate(version).obstacles[0].text
    assert said in repr(Clearance.of(clearance_of(fresh(version))))
    assert next_steps(fresh(version))[0].as_step.startswith("“CRISP-DM audit” failed")
    assert (offer(version).stance, offer(version).text[:7]) == ("against", "Failed.")
    assert dossier_summary(fresh(model))[0].text == f"{said} Conclusion: Rejected"
    assert "Audit Failed" in composed(cast.viewer, model).text
    assert "Outcome Failed" in composed(cast.viewer, model, scope="audit", audit=audit).text
    assert "With a failed audit: 1 model (Loan default)" in composed(cast.admin, scope="inventory").concerns
    for address in (audit.get_absolute_url(), version.url("audits:tab")):
        assert "Failed</span>" in browse(cast.viewer).get(address).text
    assert [each.title for each in inbox(cast.owner)] == ["Loan default: “CRISP-DM audit” failed"]
    assert not Finding.objects.exists() and verify_ledger() == []


@pytest.mark.parametrize(("not_met", "not_applicable", "can_pass"), [(12, 0, True), (13, 0, False), (3, 19, False)])
def test_only_the_questions_that_apply_decide_whether_it_can_pass(cast, version, not_met, not_applicable, can_pass):
    audit = answered(cast, version, not_met, not_applicable)
    if can_pass:
        assert sign(cast.validator, audit).counts_as == "passed"
    else:
        with pytest.raises(ValidationError, match="cannot pass"):
            sign(cast.validator, audit)


def test_an_audit_of_which_nothing_applies_is_not_full_evidence(cast, version):
    sign(cast.validator, answered(cast, version, not_met=0, not_applicable=24))
    assert offer(version).stance == "mixed" and "No question was found to apply." in gate(version).cautions[0]


def test_conditions_are_stated_and_reach_the_approver_the_pipeline_and_the_dossier(cast, model, version, browse):
    audit = answered(cast, version, not_met=0)
    with pytest.raises(ValidationError, match="State the conditions"):
        sign(cast.validator, audit, "passed_with_conditions", " ")
    with pytest.raises(ValidationError, match="Only an audit that passes with conditions"):
        sign(cast.validator, audit, "passed", CONDITIONS)
    sign(cast.validator, audit, "passed_with_conditions", CONDITIONS)

    said = f"“CRISP-DM audit” passed with conditions: {CONDITIONS}"
    assert (gate(version).state, gate(version).cautions) == ("passed", [said])
    assert said in browse(cast.approver).get(version.url("registry:release")).text
    assert said in repr(Clearance.of(clearance_of(fresh(version))))
    assert said in [each.text for each in dossier_summary(fresh(model))]
    assert offer(version).stance == "mixed" and CONDITIONS in offer(version).text


def test_nobody_chooses_the_outcome_but_its_signer_and_the_signature_covers_it(cast, version, api, session_api):
    audit = answered(cast, version, not_met=0)
    address = f"/api/v1/audits/{audit.pk}/"
    for person in (cast.owner, cast.validator):
        assert api(person).patch(address, {"outcome": "passed"}).status_code == 400
    with pytest.raises(PermissionDenied):
        sign(cast.owner, audit)
    with pytest.raises(ValidationError, match="Choose an outcome"):
        sign_record(cast.validator, audit, PASSWORD)
    with pytest.raises(ValidationError, match="outcome"):
        sign(cast.validator, audit, "splendid")

    signer = session_api(cast.validator)
    assert "outcome" in signer.post(f"{address}sign/", {"password": PASSWORD}).json()["fields"]
    signed = signer.post(f"{address}sign/", {"outcome": "failed", "password": PASSWORD}).json()
    assert (signed["outcome"], signed["counts_as"]) == ("failed", "failed")
    covered = Entry.objects.about(audit).get(sequence__in=fresh(audit).signature.entries)
    assert covered.state["outcome"] == "failed"
    again = signer.post(f"{address}sign/", {"outcome": "passed", "password": PASSWORD})
    assert again.json()["detail"] == "This is already signed."


def test_the_newest_audit_of_each_checklist_speaks_and_an_optional_one_blocks_too(cast, version):
    states = []
    for checklist, outcome in (
        ("crisp-dm", "passed"),
        ("crisp-dm", "failed"),
        ("vendor", "passed"),
        ("crisp-dm", "passed"),
        ("vendor", "failed"),
        ("vendor", "passed"),
    ):
        sign_audit(cast, version, checklist, outcome)
        states.append(gate(version).state)
    assert states == ["passed", "blocked", "blocked", "passed", "blocked", "passed"]


def test_a_failure_blocks_where_the_policy_asks_for_no_audit_and_the_next_version_is_flagged(cast, model, version):
    policies.change_policy(cast.admin, "high", {"required_evidence": []})
    assert gate(version).state == "not_required"
    sign_audit(cast, version, outcome="failed")
    assert gate(version).state == "blocked"
    second = inventory.add_version(cast.owner, model)
    assert gate(second).cautions == ["“CRISP-DM audit” of version 1 failed, and has not been repeated for this one."]


def test_a_waiver_covers_only_the_failure_that_its_signer_saw(cast, version):
    waive(cast, version)
    sign_audit(cast, version, outcome="failed")
    assert gate(version).state == "blocked"
    waive(cast, version)
    assert gate(version).state == "waived"
    sign_audit(cast, version, outcome="failed")
    assert gate(version).state == "blocked"


def test_a_live_version_that_fails_gets_a_finding_and_keeps_its_stage_and_its_due_date(cast, model, version, clock):
    def due():
        return dict(repeat_dates(PredictiveModel.objects.all()))[version]

    sign_audit(cast, version)
    governance.go_live(cast, version)
    was_due = due()
    clock(days=350)
    audit = sign_audit(cast, fresh(version), outcome="failed")

    [finding] = Finding.objects.all()
    assert (finding.severity, finding.latest_alarm.link) == ("high", audit.get_absolute_url())
    assert finding.get_absolute_url() in [each.link for each in inbox(cast.approver)]
    assert fresh(version).stage == "live" and due() == was_due
    assert "audit" in [each["key"] for each in clearance_of(fresh(version))["obstacles"]]
    assert "The version has a failed audit." in VersionEvidence(fresh(version)).on(["approval"])[0].text


def test_a_change_review_passes_on_a_failure_and_no_older_pass_overrides_it(cast, model, version):
    def retrained(year):
        record = {"architecture": "Trees", "training_data": year}
        successor = inventory.add_version(cast.owner, model, "Retrained", "validation", **record)
        agreements.review_change(cast.validator, successor, "The same model.", PASSWORD)
        return successor

    inventory.change_version(cast.owner, version, {"architecture": "Trees", "training_data": "2031"})
    sign_audit(cast, version)
    governance.approve_fmea(cast, version)
    governance.agree(cast, model, other_criteria="Looks right", allowed_changes=["training_data"])
    governance.go_live(cast, version)
    second = retrained("2032")
    governance.go_live(cast, second)
    assert gate(second).inherited_from == version
    sign_audit(cast, fresh(second), "debugging", "failed")
    assert gate(second).state == "blocked"

    third = retrained("2033")
    [obstacle] = gate(third).obstacles
    assert "of version 2 failed" in obstacle.text
    sign_audit(cast, third, "debugging")
    assert gate(third).state == "passed"


@pytest.mark.parametrize(("not_met", "counts_as", "state"), [(13, "failed", "blocked"), (2, "passed", "passed")])
def test_an_audit_signed_with_no_outcome_counts_by_its_answers_and_says_so(
    cast, model, version, browse, api, composed, not_met, counts_as, state
):
    audit = sign_with_no_outcome(cast, answered(cast, version, not_met))
    read = api(cast.viewer).get(f"/api/v1/audits/{audit.pk}/").json()
    assert (read["outcome"], read["counts_as"], gate(version).state) == ("", counts_as, state)
    assert "Its signer was not asked for an outcome" in gate(version).recorded()["text"]
    said = f"Counts as {counts_as}. Its signer was not asked for an outcome"
    assert said in browse(cast.viewer).get(audit.get_absolute_url()).text
    assert said in composed(cast.viewer, model).text
    assert ("With a failed audit" in composed(cast.admin, scope="inventory").concerns) == (counts_as == "failed")


def test_an_approval_quotes_the_conditions_and_keeps_no_copy(cast, version):
    sign_audit(cast, version, outcome="passed_with_conditions", conditions=CONDITIONS)
    governance.go_live(cast, version)
    move = version.stage_changes.first()
    assert CONDITIONS in str(move.gates_in_words) and CONDITIONS not in str(move.gates)
