import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from audits.hooks import SignedAudit
from diagnostics.services import setups
from monitoring.models import Check
from monitoring.services import checks
from registry.concerns.places import dossier_summary
from registry.dependencies import services as relations
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import PredictiveModel, Version
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from registry.work.queries import due_items
from tenure_core import services
from tenure_core.ledger.verify import verify_ledger
from tests.support.assessed import assess, model_file, only
from tests.support.cast import PASSWORD, work
from tests.support.governance import (
    about,
    agree,
    approve_fmea,
    describe,
    fresh,
    gates_of,
    go_live,
    in_days,
    raise_finding,
    sign_audit,
    waive,
)
from tests.support.portfolio import loans, send, start_monitoring, verdicts


def release(cast, version):
    return lifecycle.move_version(cast.approver, version, "live", "Ready", PASSWORD)


@pytest.fixture
def ready(cast, model, version):
    describe(cast, model)
    policies.change_policy(cast.admin, "high", {"required_evidence": ["audit", "fmea", "monitoring", "agreement"]})
    sign_audit(cast, version)
    approve_fmea(cast, version)
    agree(cast, model)
    start_monitoring(version, "calibration")
    send(version, loans("2025-01"))
    work()
    return version


def test_a_version_with_nothing_is_blocked_by_each_gate_by_name(cast, version):
    with pytest.raises(ValidationError) as refusal:
        release(cast, version)
    assert [message.split(":")[0] for message in refusal.value.messages] == [
        *["Stated purpose and risk tier"] * 2,
        "Signed audit",
        "Approved FMEA",
        "Diagnostics on held-out cases",
        "Working monitoring",
        "Signed retraining agreement",
    ]
    assert (fresh(version).stage, fresh(version).approved_on) == ("validation", None)


def test_a_version_with_everything_goes_live_and_the_gates_are_signed_with_it(cast, ready):
    change = release(cast, ready)
    assert [gate["state"] for gate in change.gates] == [*["passed"] * 3, *["not_required"] * 2, *["passed"] * 3]
    assert (ready.deployed_on, change.signature.signer, verify_ledger()) == (in_days(0), cast.approver, [])


def test_gates_are_judged_again_at_the_moment_of_signing(cast, ready, browse):
    client, address = browse(cast.approver), ready.url("registry:release")
    assert "Sign it live" in client.get(address).text
    raise_finding(cast, ready, severity="high")
    assert "It cannot go live" in client.post(address, {"reason": "Ready", "password": PASSWORD}).text
    assert fresh(ready).stage == "validation"


def test_monitoring_must_be_fresh_and_must_pass(cast, ready, clock):
    clock(days=60)
    assert gates_of(ready)["monitoring"] == "blocked"
    send(ready, loans("2025-02"))
    work()
    assert gates_of(ready)["monitoring"] == "passed"
    send(ready, loans("2025-03", worse_by=2))
    work()
    assert gates_of(ready)["monitoring"] == "blocked"


def test_the_reference_sent_again_is_no_held_out_batch(version):
    [check] = start_monitoring(version, "calibration")
    send(version, loans("2024-12", 2000))
    work()
    assert (verdicts(check), gates_of(version)["monitoring"]) == ({"December 2024": "pass"}, "blocked")


def test_a_required_gate_that_is_missing_or_raises_blocks(cast, ready, monkeypatch):
    monkeypatch.setattr(SignedAudit, "obstacles", lambda *_: 1 / 0)
    monkeypatch.setattr("registry.lifecycle.gates.GATES", [SignedAudit()])
    assert gates_of(ready) == {"record": "passed", "findings": "passed"} | dict.fromkeys(
        ["audit", "fmea", "monitoring", "agreement"], "blocked"
    )


def test_a_waiver_needs_an_approver_an_expiry_within_a_year_and_something_to_waive(cast, version):
    terms = {"reason": "Urgent", "expires_on": in_days(10)}
    with pytest.raises(PermissionDenied):
        lifecycle.waive_gate(cast.validator, version, "audit", terms, PASSWORD)
    for gate, days in [("audit", 367), ("audit", -1), ("findings", 10), ("absent", 10)]:
        with pytest.raises(ValidationError):
            waive(cast, version, gate, days)
    assert not version.waivers.exists()


def test_a_waiver_ends_with_its_last_day_and_covers_nothing_that_comes_later(cast, version, clock):
    raise_finding(cast, version, severity="high")
    waive(cast, version, "audit", 10)
    waive(cast, version, "findings")
    clock(days=10)
    assert (gates_of(version)["audit"], gates_of(version)["findings"]) == ("waived", "waived")
    clock(days=1)
    raise_finding(cast, version, severity="high")
    assert (gates_of(version)["audit"], gates_of(version)["findings"]) == ("blocked", "blocked")


def test_a_live_versions_waiver_is_due_until_the_gap_is_made_good(cast, version):
    def waived_and_due():
        return about(due_items(until=in_days(30)))

    waiver = waive(cast, version, "audit", 10)
    go_live(cast, version)
    assert waived_and_due() == [("live_on_waiver", waiver)]
    assert waiver.title == "Signed audit"
    sign_audit(cast, version)
    assert waived_and_due() == []


def test_the_tiers_policy_says_what_is_required_and_whether_an_owner_may_sign(cast, model, version):
    services.grant_role(cast.admin, {"user": cast.owner, "role": "approver"})
    describe(cast, model)
    policies.change_policy(cast.admin, "low", {"required_evidence": [], "needs_second_person": False})
    policies.change_policy(cast.admin, "high", {"required_evidence": []})
    with pytest.raises(ValidationError, match="someone else must sign"):
        lifecycle.move_version(cast.owner, version, "live", "Ready", PASSWORD)
    policies.rate_model(cast.validator, model, dict.fromkeys(["harm", "reach", "oversight", "opacity", "feedback"], 0))
    change = lifecycle.move_version(cast.owner, fresh(version), "live", "Ready", PASSWORD)
    assert str(change.signature).endswith("(self-approved)")


def test_a_lower_tier_asks_for_less(cast, model, version):
    def blocked(harm):
        policies.rate_model(cast.validator, model, dict.fromkeys(QUESTIONS, 0) | {"harm": harm})
        return [key for key, state in gates_of(version).items() if state == "blocked"]

    assert blocked(2) == blocked(1) == ["record", "audit", "fmea", "diagnostics", "monitoring", "agreement"]
    assert blocked(0) == ["record", "audit", "monitoring"]


def test_a_waiver_is_renewed_only_for_longer(cast, version):
    waive(cast, version, "audit", 10)
    with pytest.raises(ValidationError, match="already waived"):
        waive(cast, version, "audit", 10)
    assert (waive(cast, version, "audit", 11).expires_on, version.waivers.count()) == (in_days(11), 2)


def test_suspending_says_whom_tenure_can_tell_and_the_overview_says_why(cast, model, version, browse):
    relations.list_user(cast.owner, model, {"name": "Lending desk", "email": "desk@example.org"})
    go_live(cast, version)
    client, address = browse(cast.approver), version.url("registry:suspend")
    assert "Live on a waiver" in client.get(version.get_absolute_url()).text
    shown = client.get(address).text
    assert "does not switch the model off" in shown and "tell these yourself: Lending desk" in shown
    after = client.post(address, {"reason": "It missed a case", "fallback": "By hand"}, follow=True).text
    assert all(words in after for words in ("Tenure told Owner.", "It missed a case", "Sign it live again"))


def test_diagnostics_are_required_by_default(cast, version):
    start_monitoring(version)
    only(version, "performance")
    assert gates_of(version)["diagnostics"] == "blocked"
    assess(version)
    assert gates_of(version)["diagnostics"] == "passed"


def test_suspension_names_the_fallback_and_reaches_users_without_an_account(cast, model, version, mail):
    relations.list_user(cast.owner, model, {"name": "Lending desk", "email": "desk@example.org"})
    go_live(cast, version)
    with pytest.raises(ValidationError, match="in its place"):
        lifecycle.move_version(cast.owner, version, "suspended", "Prices are wrong.")
    inventory.change_model(cast.owner, model, {"fallback": "The rate card"})
    lifecycle.move_version(cast.owner, version, "suspended", "Prices are wrong.")
    go_live(cast, version)
    work()

    suspended, resumed = (message for message in mail.messages if message["To"] == "desk@example.org")
    assert (suspended["Subject"][-12:], resumed["Subject"][-7:]) == ("is suspended", "is live")
    assert "The rate card" in suspended.get_content() and "http" not in suspended.get_content()


def test_going_live_needs_an_approver_and_their_password(cast, version):
    with pytest.raises(PermissionDenied):
        lifecycle.move_version(cast.owner, version, "live", "Ready", PASSWORD)
    with pytest.raises(ValidationError, match="not your password"):
        lifecycle.move_version(cast.approver, version, "live", "Ready", "guess")
    assert Version.objects.get().stage == "validation"


def test_a_version_cannot_skip_validation_or_retire_without_a_decision(cast, model):
    second = inventory.add_version(cast.owner, model)
    for stage in ("live", "retired"):
        with pytest.raises(ValidationError, match="cannot move"):
            lifecycle.move_version(cast.approver, second, stage, "Hurry", PASSWORD)


def test_promoting_version_2_leaves_one_live_and_yesterday_still_answers_version_1(cast, model, version, clock, api):
    go_live(cast, version)
    second = inventory.add_version(cast.owner, model, stage="validation")
    assert PredictiveModel.objects.get().leading == version
    yesterday = timezone.now()
    clock(days=1)
    go_live(cast, second)

    assert dict(model.versions.values_list("number", "stage")) == {1: "approved", 2: "live"}
    live = api(cast.viewer).get
    assert live("/api/v1/models/loan-default/live/").json()["number"] == 2
    assert live("/api/v1/models/loan-default/live/", {"at": yesterday.isoformat()}).json()["number"] == 1


def test_the_database_refuses_two_live_versions(cast, model):
    inventory.add_version(cast.owner, model)
    with pytest.raises(IntegrityError), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("UPDATE registry_version SET stage = 'live'")


def test_a_version_that_changes_after_its_audit_no_longer_passes_on_it(cast, model, version):
    inventory.change_version(cast.owner, version, {"architecture": "Logistic regression"})
    sign_audit(cast, version)
    inventory.change_version(cast.owner, version, {"seeds": "0"})
    setups.attach_model(cast.owner, version, model_file())
    assert gates_of(version)["audit"] == "passed"
    sign_audit(cast, version)
    go_live(cast, version)
    setups.attach_model(cast.owner, version, model_file(slope=-2.0), "Retrained on the quiet.")
    assert gates_of(version)["audit"] == "blocked"
    assert "Signed audit: Since it was signed, this version has changed in its model file." in [
        each.text for each in dossier_summary(fresh(model))
    ]


def test_switching_off_a_failing_check_does_not_clear_the_gate(cast, ready):
    checks.add_check(cast.owner, ready, "quality")
    send(ready, loans("2025-02", worse_by=2))
    work()
    checks.change_check(cast.owner, Check.objects.get(kind="calibration"), {"enabled": False})
    assert gates_of(ready)["monitoring"] == "blocked"


def test_lending_the_model_to_a_colleague_does_not_make_its_owner_a_second_person(cast, model, version):
    services.grant_role(cast.admin, {"user": cast.owner, "role": "approver"})
    inventory.change_model(cast.owner, model, {"owner": cast.teammate})
    with pytest.raises(ValidationError, match="someone else must sign"):
        lifecycle.move_version(cast.owner, version, "approved", "Ready", PASSWORD)
    theirs = inventory.add_version(cast.teammate, model, stage="validation")
    assert not lifecycle.move_version(cast.owner, theirs, "approved", "Ready", PASSWORD).signature.self_approved


def test_a_waiver_is_refused_if_more_is_missing_than_its_page_showed(cast, version, browse):
    raise_finding(cast, version, severity="high")
    client, address = browse(cast.approver), version.url("registry:release") + "waive/findings/"
    shown = client.get(address).context["form"]["content"].value()
    raise_finding(cast, version, severity="high")
    typed = {"reason": "Urgent", "expires_on": in_days(5), "password": PASSWORD, "content": shown}
    assert "changed after you opened it" in client.post(address, typed).text
    assert not version.waivers.exists()


def test_a_gate_and_its_waiver_take_the_title_that_the_gate_gives_for_the_version(cast, version, monkeypatch):
    monkeypatch.setattr("retraining.hooks.SignedAgreement.title_for", lambda _, version: f"Terms of {version.number}")
    assert waive(cast, version, "agreement").title == "Terms of 1"
