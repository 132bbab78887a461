"""tests/tenure_site/test_routes.py takes a regulator through every route. These are the cases that need a story."""

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from registry.dependencies import services as relations
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import Finding, PredictiveModel
from tenure_core import services
from tenure_core.access import allowed_actions, colleagues, restrict
from tenure_core.models import Notice
from tests.support import governance
from tests.support.accounts import add_regulator, log_in
from tests.support.cast import PASSWORD, work
from tests.support.governance import in_days
from tests.support.pdfs import text_of


@pytest.fixture
def regulator(cast, model):
    return add_regulator(cast, "loan-default")


def test_an_administrator_invites_a_regulator_to_models_of_two_teams(cast, model, browse, client):
    for owner, name in ((cast.owner, "Pricing"), (cast.outsider, "Fraud")):
        inventory.register_model(owner, {"name": name})
    form = {"username": "inspector", "name": "Inspector", "role": "regulator", "team": cast.team.pk}
    terms = {"model_keys": ["loan-default", "fraud"], "expires_on": in_days(10)}
    assert "Name the models" in browse(cast.admin).post("/tenure_core/user/add/", form).text
    link = browse(cast.admin).post("/tenure_core/user/add/", form | terms).context["issued"].link

    client.logout()
    client.post(link, {"password": PASSWORD, "repeated": PASSWORD})
    log_in(client, "inspector")
    listed = client.get(reverse("admin:registry_predictivemodel_changelist"))
    assert [each.name for each in listed.context["cl"].result_list] == ["Fraud", "Loan default"]
    assert "Read-only until" in listed.text and "What you open is logged" in listed.text


def test_a_regulator_may_view_and_nothing_else(cast, model, regulator):
    assert allowed_actions(regulator, model.team, model.key) == {"view"}
    assert allowed_actions(regulator, model.team) == allowed_actions(regulator) == set()
    assert not colleagues(regulator).exists() and regulator not in colleagues(cast.admin)
    with pytest.raises(PermissionDenied):
        findings.open_finding(regulator, model.leading, {"title": "Gap", "due_on": in_days(30)})


def test_access_lasts_through_its_last_day_and_can_be_extended_or_taken_away(
    cast, model, regulator, browse, api, clock
):
    script = api(regulator)
    clock(days=30)
    assert list(restrict(PredictiveModel.objects.all(), regulator)) == [model]
    clock(days=1)
    assert not restrict(PredictiveModel.objects.all(), regulator).exists()
    for response in (browse(regulator).get(reverse("registry:policies")), script.get("/api/v1/tier-policies/")):
        assert response.status_code == 403 and "Your access has ended" in response.text

    services.administer(cast.admin, regulator.grants.get(), {"expires_on": in_days(1)})
    assert script.get("/api/v1/models/loan-default/").status_code == 200
    services.administer(cast.admin, regulator.grants.get(), {"is_active": False})
    assert script.get("/api/v1/tier-policies/").status_code == 403


def test_each_grant_expires_by_itself(cast, model, regulator, clock):
    pricing = inventory.register_model(cast.owner, {"name": "Pricing"})
    terms = {"model_keys": ["pricing"], "expires_on": in_days(60)}
    services.grant_role(cast.admin, {"user": regulator, "role": "regulator"} | terms)
    clock(days=31)
    assert list(restrict(PredictiveModel.objects.all(), regulator)) == [pricing]


def test_access_is_named_dated_and_never_mixed_with_a_role(cast, regulator):
    sound = {"user": regulator, "role": "regulator", "model_keys": ["loan-default"], "expires_on": in_days(5)}
    for fault, refusal in [
        ({"expires_on": None}, "needs a last day"),
        ({"expires_on": in_days(-1)}, "between today and a year"),
        ({"expires_on": in_days(400)}, "between today and a year"),
        ({"model_keys": ["typo"]}, "No model has the key typo"),
        ({"team": cast.team}, "leave the team empty"),
        ({"user": cast.viewer}, "no other role"),
        ({"role": "validator", "model_keys": [], "expires_on": None}, "no other role"),
        ({"user": cast.viewer, "role": "validator"}, "Only a regulator"),
    ]:
        with pytest.raises(ValidationError, match=refusal):
            services.grant_role(cast.admin, sound | fault)


def test_uploaded_evidence_is_listed_but_not_given_since_it_may_hold_rows(cast, version, regulator, browse, api):
    finding = governance.raise_finding(cast, version)
    findings.comment_on_finding(cast.owner, finding, "The cases", SimpleUploadedFile("cases.csv", b"id\n17"))
    note = finding.notes.get()
    address = reverse("registry:finding-evidence", args=[note.pk])

    page = browse(regulator).get(finding.get_absolute_url()).text
    assert "cases.csv" in page and address not in page
    assert browse(regulator).get(address).status_code == 403
    assert api(regulator).get(f"/api/v1/finding-notes/{note.pk}/file/").status_code == 403
    assert browse(cast.viewer).get(address).getvalue() == b"id\n17"


@pytest.mark.slow
def test_the_teams_other_models_stay_unnamed_even_in_what_was_signed(cast, model, version, regulator, browse, api):
    upstream, downstream = (
        inventory.register_model(cast.owner, {"name": f"Neighbour {n}"}, stage="validation") for n in (1, 2)
    )
    relations.add_dependency(cast.owner, model, {"upstream": upstream})
    relations.add_dependency(cast.owner, downstream, {"upstream": model})
    for each in (upstream, downstream, model):
        governance.go_live(cast, each.leading)
    lifecycle.move_version(cast.owner, upstream.leading, "suspended", "Harm", fallback="The rate card")
    governance.raise_finding(cast, upstream.leading, title="A neighbour's gap", due_on=in_days(0))
    review = governance.review(cast, governance.fresh(version))
    governance.propose_retirement(cast, governance.fresh(model), acknowledged=[downstream.pk])
    assert any(line["topic"] == "Upstream" for line in review.evidence)

    script, pages = api(regulator), browse(regulator)
    dossier = script.post("/api/v1/dossiers/", {"model": "loan-default"}).json()["id"]
    work()
    seen = {"dossier": text_of(script.get(f"/api/v1/dossiers/{dossier}/pdf/").getvalue())}
    routes = ("dependencies", "decisions", "retirements", "due", "inventory/export", "models/loan-default/history")
    addresses = [f"/api/v1/{route}/" for route in routes]
    addresses += [version.url(f"registry:{tab}") for tab in ("overview", "record", "history", "review", "decisions")]
    addresses += ["/", "/due/?export=csv", "/registry/finding/", "/registry/predictivemodel/?export=csv"]
    for address in addresses:
        response = pages.get(address)
        assert response.status_code == 200, address
        seen[address] = response.text
    assert [where for where, text in seen.items() if "neighbour" in text.lower()] == []
    assert "Loan default" in seen["dossier"]


def test_a_regulator_is_sent_no_reminders(cast, version, regulator, mail, clock):
    governance.raise_finding(cast, version, due_on=in_days(0))
    clock(days=29)
    work()
    assert mail.subjects(cast.approver.email) and not mail.subjects(regulator.email)
    assert not Notice.objects.filter(user=regulator).exists()


def test_the_rule_takes_one_query_for_anyone(cast, regulator, django_assert_num_queries):
    for person in (cast.admin, cast.owner, regulator):
        with django_assert_num_queries(1):
            restrict(Finding.objects.all(), person)
