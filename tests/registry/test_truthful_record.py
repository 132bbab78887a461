"""The record says only what happened: approvals, review dates, retired models and typed days."""

from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from registry import facts
from registry.bulk.services import rate_models, reassign_models
from registry.findings import outside_events
from registry.findings import services as findings
from registry.history.as_of import PastInventory
from registry.inventory import services as inventory
from registry.inventory.queries import LACKS_APPROVAL
from registry.lifecycle import services as lifecycle
from registry.lifecycle.clearance import lack_of_approval
from registry.models import Finding, PredictiveModel
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from retraining import services as agreements
from tenure_core.ledger.write import writing
from tenure_core.models import Head
from tenure_core.services import grant_role
from tests.support.audits import run_only
from tests.support.cast import PASSWORD, work
from tests.support.forms import form_on
from tests.support.governance import (
    decide,
    draft_agreement,
    fresh,
    go_live,
    in_days,
    propose_retirement,
    raise_finding,
    retire,
    review,
)
from tests.support.pdfs import text_of
from tests.support.sheets import imported, planned

HIGH = dict.fromkeys(QUESTIONS, 2)


@pytest.fixture
def unapproved(cast):
    imported(cast.admin, "key,name,stage,owner\nold,Old,live,owner\n")
    return PredictiveModel.objects.get().leading


def reads_as_approved(version, client):
    version = fresh(version)
    readings = {
        not version.lacks_approval,
        not lack_of_approval(version),
        not PredictiveModel.objects.filter(LACKS_APPROVAL).exists(),
        bool(client.get(f"/api/v1/versions/{version.pk}/").json()["approved_on"]),
    }
    [reading] = readings
    return reading


@pytest.mark.parametrize("outcome", ["carry_on", "recalibrate", "retrain", "restrict"])
def test_a_review_approves_nothing_by_itself(cast, unapproved, api, outcome):
    decision = review(cast, unapproved, outcome, restrictions="Adults only" if outcome == "restrict" else "")
    assert decision.signature.meaning == "Decided" and fresh(unapproved).approved_on is None
    assert not reads_as_approved(unapproved, api(cast.viewer))


def test_a_review_approves_when_its_signer_says_so(cast, unapproved, api, browse):
    client, address = browse(cast.approver), unapproved.url("registry:review")
    typed = {"problem": "exists", "outcome": "carry_on", "reason": "Fit", "approves": "on", "password": PASSWORD}
    assert (
        "Decided and approved by Approver"
        in client.post(address, form_on(client.get(address), **typed), follow=True).text
    )
    assert reads_as_approved(unapproved, api(cast.viewer))
    assert "approves" not in client.get(address).context["form"].fields


def test_the_inventorys_dossier_knows_of_an_approval_at_a_review(cast, unapproved, api):
    def says_unapproved():
        dossier = script.post("/api/v1/dossiers/", {"scope": "inventory"}).json()["id"]
        run_only("dossier")
        return "No approval" in " ".join(text_of(script.get(f"/api/v1/dossiers/{dossier}/pdf/").getvalue()).split())

    script = api(cast.admin)
    assert says_unapproved()
    review(cast, unapproved, "restrict", restrictions="Adults only", approves=True)
    assert not says_unapproved()


def test_an_approval_is_refused_where_it_makes_no_sense(cast, unapproved):
    with pytest.raises(ValidationError, match="cannot also approve"):
        review(cast, unapproved, "retire", approves=True)
    with pytest.raises(ValidationError, match="Only the review"):
        decide(cast, unapproved, approves=True)


def test_an_approval_that_the_first_release_recorded_for_a_review_does_not_count(cast, unapproved, api, clock):
    review(cast, unapproved, "retrain")
    with writing(cast.approver, "approve", unapproved) as write:
        write.change(unapproved, {"approved_on": in_days(0)}, "approved")
    assert not reads_as_approved(unapproved, api(cast.viewer))
    assert "its signature does not say so" in dict(facts.version_facts(fresh(unapproved)))["Approved"]
    clock(days=10)
    review(cast, unapproved, approves=True)
    assert reads_as_approved(unapproved, api(cast.viewer))
    assert PastInventory(cast.viewer, in_days(-5)).models()[0].leading.lacks_approval


def test_being_replaced_approves_nothing(cast, unapproved):
    successor = inventory.add_version(cast.owner, unapproved.model, stage="validation")
    go_live(cast, successor)
    assert fresh(unapproved).stage == "validation" and successor.predecessor() is None


def import_low_risk(cast, clock, tier="low"):
    clock(to=datetime(2030, 6, 1, 12, tzinfo=UTC))
    header = "key,name,stage,owner,tier,last_review_on,next_review_on\n"
    plan = imported(cast.admin, f"{header}old,Old,live,owner,{tier},2030-01-15,2032-12-15\n")
    return PredictiveModel.objects.get(), plan.outcomes[0].notes


@pytest.mark.parametrize(
    "tighten",
    [
        lambda cast, model: policies.rate_model(cast.owner, model, HIGH),
        lambda cast, model: rate_models(cast.owner, [model], answers=HIGH),
        lambda cast, model: policies.change_policy(cast.admin, "low", {"review_months": 12}),
    ],
)
def test_a_planned_review_comes_forward_when_the_policy_asks_for_an_earlier_one(cast, clock, tighten):
    model, notes = import_low_risk(cast, clock)
    assert (model.next_review_on, notes) == (date(2032, 12, 15), [])
    tighten(cast, model)
    assert fresh(model).next_review_on == date(2031, 1, 15)


def test_an_import_says_when_the_policy_overrules_its_day_and_a_later_tier_counts(cast, clock):
    model, notes = import_low_risk(cast, clock, tier="")
    assert model.next_review_on == date(2031, 1, 15) and "forward to 15 Jan 2031" in notes[0]
    grant_role(cast.admin, {"user": cast.admin, "role": "validator"})
    imported(cast.admin, "key,tier\nold,medium\n")
    assert fresh(model).next_review_on == date(2032, 1, 15)


def test_a_review_that_the_first_release_left_too_late_is_brought_forward(cast, clock):
    model, _ = import_low_risk(cast, clock, tier="high")
    with writing(cast.admin, "edit", model) as write:
        write.change(model, {"next_review_on": model.planned_review_on})
    work()
    assert fresh(model).next_review_on == date(2031, 1, 15)


@pytest.mark.parametrize("end", ["retired", "void"])
def test_nothing_changes_a_model_that_is_retired_or_void(cast, model, version, api, browse, end):
    draft = draft_agreement(cast, model)
    retire(cast, model) if end == "retired" else lifecycle.void_model(cast.owner, model, "A duplicate")
    script, client, before = api(cast.owner), browse(cast.owner), Head.objects.get().sequence
    refusal = f"is {end}. Its record stays as it is."
    pages = ("edit", "edit-custom", "add-version", "tier", "add-dependency", "list-user", "retire")
    for page in (*(f"registry:{page}" for page in pages), "retraining:agreement"):
        assert refusal in client.get(version.url(page)).text
        assert refusal in client.post(version.url(page), {"name": "New"}).text
    handing = {"models": [model.key], "owner": "teammate", "reason": "Moved"}
    for answer in (
        script.patch(f"/api/v1/models/{model.key}/", {"name": "New"}),
        script.patch(f"/api/v1/agreements/{draft.pk}/", {"rollback": "New"}),
        script.post("/api/v1/versions/", {"model": model.key}),
        script.post("/api/v1/inventory/reassign/", handing),
    ):
        assert refusal in answer.json()["detail"]
    assert (
        refusal
        in client.post(reverse("registry:reassign"), handing | {"models": model.pk, "owner": cast.teammate.pk}).text
    )
    assert refusal in planned(cast.admin, f"key,purpose\n{model.key},New\n").all_problems[0]
    assert Head.objects.get().sequence == before


def test_reassigning_all_that_are_listed_leaves_the_retired_out(cast, model, browse):
    other = inventory.register_model(cast.owner, {"name": "Other"})
    retire(cast, model)
    assert list(browse(cast.admin).get(reverse("registry:reassign")).context["shown"]) == [other]
    with pytest.raises(ValidationError, match="Nothing is reassigned"):
        reassign_models(cast.admin, [other, model], "Moved", cast.teammate)


def test_an_incident_is_not_reported_before_it_was_known(cast, version, browse):
    client, address = browse(cast.owner), version.url("registry:raise-incident")
    client.post(address, form_on(client.get(address), title="Missed", known_on=in_days(-3), days=15))
    incident = Finding.objects.get()
    with pytest.raises(ValidationError, match="before it became known"):
        findings.record_report(cast.owner, incident, in_days(-4), "The regulator")
    findings.record_report(cast.owner, incident, in_days(-3), "The regulator")
    with pytest.raises(ValidationError, match="before it became known"):
        findings.change_finding(cast.validator, incident, {"known_on": in_days(-1)})


@pytest.mark.parametrize(
    ("field", "days"),
    [
        ("due_on", {"due_on": -1}),
        ("known_on", {"known_on": 1}),
        ("known_on", {"occurred_on": -2, "known_on": -3}),
        ("report_by", {"known_on": -2, "report_by": -3}),
        ("report_by", {"report_by": -1}),
    ],
)
def test_a_findings_days_come_in_order(cast, version, api, field, days):
    script, given = api(cast.validator), {name: in_days(count) for name, count in days.items()}
    new = {"version": "loan-default", "title": "Gap", "due_on": in_days(5)}
    assert list(script.post("/api/v1/findings/", new | given).json()["fields"]) == [field]
    address = f"/api/v1/findings/{raise_finding(cast, version).pk}/"
    assert list(script.patch(address, given | {"reason": "Corrected"}).json()["fields"]) == [field]


def test_an_overdue_finding_can_still_be_edited(cast, version):
    late = raise_finding(cast, version, due_on=in_days(-5))
    assert findings.change_finding(cast.validator, late, {"title": "Renamed", "due_on": late.due_on}).title == "Renamed"


def test_no_other_deadline_is_set_in_the_past(cast, model, version):
    event = {
        "title": "A law",
        "kind": "law",
        "description": "New",
        "happened_on": in_days(-9),
        "review_by": in_days(-1),
    }
    with pytest.raises(ValidationError, match="is past"):
        outside_events.record_event(cast.owner, event, [model])
    with pytest.raises(ValidationError, match="is past"):
        draft_agreement(cast, model, first_review_on=in_days(-1))
    with pytest.raises(ValidationError, match="is past"):
        agreements.change_agreement(cast.owner, draft_agreement(cast, model), {"first_review_on": in_days(-1)})
    assert "is past" in planned(cast.admin, "name,stage\nNew,live\n", first_review=in_days(-1)).all_problems[0]
    go_live(cast, version, waiving=["agreement"])
    with pytest.raises(ValidationError, match="before version 1 was first deployed"):
        propose_retirement(cast, model, last_day=in_days(-1))


def test_the_inventory_of_a_day_to_come_is_refused(cast, model, api, browse):
    for route in ("as-of", "export"):
        assert "still to come" in api(cast.viewer).get(f"/api/v1/inventory/{route}/?day={in_days(1)}").json()["detail"]
    page = browse(cast.viewer).get(reverse("registry:as-of"), {"day": in_days(1), "export": "csv"})
    assert "still to come" in page.text and "Loan default" not in page.text


def test_a_findings_owner_is_offered_only_what_they_may_do(cast, version, browse):
    finding = raise_finding(cast, version, owner=cast.approver)
    client = browse(cast.approver)
    page = client.get(finding.get_absolute_url()).text
    assert "Record a decision" in page and "Give the root cause" in page
    for route in ("registry:accept-risk", "registry:close-finding"):
        address = reverse(route, args=[finding.pk])
        assert address not in page and "someone else must sign it off" in client.get(address).text
    assert "severity" not in client.get(reverse("registry:edit-finding", args=[finding.pk])).context["form"].fields
