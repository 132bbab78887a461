"""What rests with someone who has lost access stays in sight until it is given to another."""

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from registry.concerns.places import next_steps
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.work.queries import own_tasks
from retraining import services as agreements
from tenure_core import services
from tenure_core.accounts import federation
from tenure_core.accounts.oidc import Visitor
from tenure_core.notices import inbox
from tests.support.cast import PASSWORD
from tests.support.forms import form_on
from tests.support.governance import draft_agreement, fresh, go_live, raise_finding, retire


def waiting_for(person):
    return [(task.code, task.record, task.owner) for task in own_tasks(person)]


def deactivate(cast, person):
    services.administer(cast.admin, person, {"is_active": False})


def test_deactivating_an_owner_leads_to_reassigning_their_models(cast, model, version, browse):
    go_live(cast, version)
    finding = raise_finding(cast, version)
    kept = inventory.register_model(cast.teammate, {"name": "Kept"})
    retire(cast, inventory.register_model(cast.owner, {"name": "Gone"}))
    client, address = browse(cast.admin), reverse("admin:tenure_core_user_change", args=[cast.owner.pk])
    [duty] = client.post(address, form_on(client.get(address), is_active=[]), follow=True).context["duties"]
    assert duty.what == "Reassign 1 model (1 live)" == inbox(cast.admin).first().body
    assert client.get(reverse("admin:registry_predictivemodel_changelist")).text.count("Has left") == 1
    assert "Give the model a new owner" in client.get(version.get_absolute_url()).text
    assert waiting_for(cast.teammate) == [("owner_left", None, cast.owner)]

    client.post(duty.link, form_on(client.get(duty.link), owner=cast.teammate.pk, reason="They left."))
    assert {fresh(each).owner for each in (model, finding, kept)} == {cast.teammate}
    assert client.get(address).context["duties"] == [] == waiting_for(cast.admin)


def test_the_api_says_what_is_left_behind(cast, model, api):
    script = api(cast.admin)
    [duty] = script.patch("/api/v1/accounts/owner/", {"is_active": False}).json()["left_behind"]
    assert duty["what"] == "Reassign 1 model (0 live)"
    assert [each["key"] for each in script.get("/api/v1/models/?attention=owner_left").json()["results"]] == [model.key]
    script.post("/api/v1/inventory/reassign/", {"models": [model.key], "owner": "teammate", "reason": "They left."})
    assert script.get("/api/v1/accounts/owner/").json()["left_behind"] == []


def test_an_agreement_that_waits_for_a_leaver_is_drafted_anew(cast, model, version, browse):
    agreements.sign_agreement(cast.owner, draft_agreement(cast, model), PASSWORD)
    deactivate(cast, cast.viewer)
    assert "Viewer can no longer sign" in inbox(cast.admin).first().body
    [errand], client = own_tasks(cast.owner), browse(cast.owner)
    client.post(errand.link, form_on(client.get(errand.link), users=cast.validator.pk))
    assert waiting_for(cast.owner) == [("agreement_unsigned", model.agreements.get(signature=None), cast.owner)]


def test_a_draft_that_names_a_leaver_is_not_signed(cast, model):
    draft = draft_agreement(cast, model)
    deactivate(cast, cast.viewer)
    with pytest.raises(ValidationError, match="Viewer can no longer sign"):
        agreements.sign_agreement(cast.owner, draft, PASSWORD)


def test_losing_a_role_leaves_a_finding_to_be_given_away(cast, version):
    finding = raise_finding(cast, version, owner=cast.teammate)
    services.administer(cast.admin, cast.teammate.grants.get(), {"role": "viewer"})
    remedy = ("finding_owner_left", finding, cast.teammate)
    assert remedy in waiting_for(cast.validator)
    assert remedy in [(step.code, step.record, step.owner) for step in next_steps(version)]
    assert inbox(cast.admin).first().title == "Teammate has lost access, and leaves work behind"
    findings.change_finding(cast.validator, finding, {"owner": cast.owner})
    assert remedy not in waiting_for(cast.validator)


def test_leaving_a_group_at_the_provider_is_flagged_and_changing_groups_is_not(cast):
    def comes_in(group):
        return federation.admit(Visitor("issuer subject", "member", "Member", "", frozenset([group]), None))

    for group, role in {"modellers": "owner", "analysts": "owner", "readers": "viewer"}.items():
        services.add_group_rule(cast.admin, {"group": group, "role": role, "team": cast.team})
    inventory.register_model(comes_in("modellers"), {"name": "Theirs"})
    comes_in("analysts")
    assert not inbox(cast.admin).exists()
    comes_in("readers")
    assert inbox(cast.admin).get().body == "Reassign 1 model (0 live)"
