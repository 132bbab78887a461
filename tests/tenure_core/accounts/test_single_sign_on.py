import socket
import time

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.management import call_command
from django.test import Client

from registry.models import Decision
from registry.reviews import services as decisions
from tenure_core import services
from tenure_core.accounts import oidc
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import GroupRule, User
from tests.support.accounts import is_signed_in, log_in, logged
from tests.support.cast import PASSWORD
from tests.support.provider import new_key
from tests.support.servers import HOST

DISCOVERY = "/.well-known/openid-configuration"


@pytest.fixture(autouse=True)
def rules(cast, provider):
    services.add_group_rule(cast.admin, {"group": "risk-committee", "role": "approver", "team": cast.team})
    services.add_group_rule(cast.admin, {"group": "auditors", "role": "viewer"})
    provider.has("chair", groups=["risk-committee", "canteen"])


def come_in(client, provider, sub="chair", **form):
    return client.get(provider.log_in(client.get("/sso/?next=/inbox/").url, sub, **form))


def roles_of(username):
    return sorted(
        (each.role, str(each.team)) for each in User.objects.get(username=username).grants.filter(is_active=True)
    )


def test_a_first_sign_in_makes_the_person_with_the_roles_of_their_groups(client, provider, model):
    assert come_in(client, provider).url == "/inbox/"
    assert client.get(model.leading.get_absolute_url()).status_code == 200

    chair = User.objects.get(username="chair")
    assert (chair.name, chair.email, chair.has_usable_password()) == ("Chair", "chair@example.org", False)
    assert roles_of("chair") == [("approver", "Modelling")]
    assert logged("sign_in") == [("chair", "By single sign-on")] and verify_ledger() == []
    assert provider.asked["code_challenge_method"] == "S256" and "max_age" not in provider.asked


def test_roles_follow_the_groups_and_those_given_by_hand_stay(cast, client, provider):
    come_in(client, provider)
    services.grant_role(cast.admin, {"user": User.objects.get(username="chair"), "role": "owner", "team": cast.team})
    provider.has("chair", groups="auditors", preferred_username="renamed", name="New name")
    come_in(Client(), provider)

    assert roles_of("chair") == [("owner", "Modelling"), ("viewer", "None")]
    assert User.objects.get(username="chair").name == "New name"
    assert any("No longer in the group risk-committee" in detail for _, detail in logged("role"))


def test_someone_in_no_known_group_gets_no_account_or_loses_their_roles(client, provider, model):
    provider.has("visitor", groups=["canteen"])
    assert "None of your groups" in come_in(client, provider, "visitor").text
    assert not User.objects.filter(username="visitor").exists()

    come_in(client, provider)
    provider.has("chair")
    assert come_in(Client(), provider).status_code == 403
    assert client.get(model.leading.get_absolute_url()).status_code == 404


def test_a_role_from_a_group_ends_with_its_rule_and_is_not_edited_by_hand(cast, client, provider):
    come_in(client, provider)
    with pytest.raises(ValidationError, match="comes from the group"):
        services.administer(cast.admin, User.objects.get(username="chair").grants.get(), {"role": "owner"})
    services.administer(cast.admin, GroupRule.objects.get(role="approver"), {"team": cast.other_team})
    assert roles_of("chair") == []
    come_in(client, provider)
    assert roles_of("chair") == [("approver", "Other team")]


def test_the_provider_cannot_leave_tenure_without_an_administrator(cast, client, provider):
    services.add_group_rule(cast.admin, {"group": "canteen", "role": "administrator"})
    come_in(client, provider)
    with pytest.raises(ValidationError, match="not from a group"):
        services.administer(cast.admin, cast.admin, {"is_active": False})


def test_an_account_is_taken_over_only_once_an_administrator_has_switched_it(cast, client, provider):
    for sub in ("first", "second"):
        provider.has(sub, preferred_username="Owner", email=cast.owner.email, groups=["auditors"])
    assert "is taken" in come_in(client, provider, "first").text

    services.administer(cast.admin, cast.owner, {"single_sign_on": True})
    assert log_in(client, "owner").status_code == 200
    come_in(client, provider, "first")
    assert client.get("/inbox/").context["user"] == cast.owner
    assert "is taken" in come_in(Client(), provider, "second").text


def test_a_deactivated_person_stays_out(cast, client, provider):
    come_in(Client(), provider)
    services.administer(cast.admin, User.objects.get(username="chair"), {"is_active": False})
    assert "deactivated" in come_in(client, provider).text and not is_signed_in(client)
    assert logged("refusal")[0][0] == "chair"


def test_the_tokens_of_someone_who_no_longer_signs_in_pause_except_for_sending(provider, api, clock):
    come_in(Client(), provider)
    chair = User.objects.get(username="chair")
    reading, sending = api(chair), api(chair, sends_only=True)
    clock(days=29)
    assert reading.get("/api/v1/models/").status_code == 200
    clock(days=2)
    assert "has not signed in for 30 days" in reading.get("/api/v1/models/").json()["detail"]
    assert sending.get("/api/v1/runs/").status_code == 200
    come_in(Client(), provider)
    assert reading.get("/api/v1/models/").status_code == 200


def test_no_password_can_be_slipped_in_beside_it_except_from_the_server(cast, client, provider, mail, monkeypatch):
    services.change_sign_in_policy(cast.admin, {"requires_second_factor": True})
    come_in(client, provider)
    chair = User.objects.get(username="chair")
    assert is_signed_in(client) and client.get("/password_change/").status_code == 403
    Client().post("/password/", {"person": "chair"})
    assert not any("link" in detail for _, detail in logged("account"))
    with pytest.raises(ValidationError, match="single sign-on"):
        services.set_password(cast.admin, chair, PASSWORD)

    monkeypatch.setattr("click.prompt", lambda *args, **options: PASSWORD)
    call_command("changepassword", "chair")
    assert log_in(Client(), "chair").status_code == 302


def test_an_id_token_that_is_wrong_in_any_way_is_refused(provider):
    faults = [{"iss": f"{provider.issuer}/other"}, {"aud": "another"}, {"nonce": "another"}, {"nonce": None}]
    for fault in [*faults, {"exp": int(time.time()) - 120}, {"sub": None}]:
        provider.altered = fault
        assert come_in(Client(), provider).status_code == 403, fault
    provider.altered, provider.signing_key = {}, new_key()
    assert come_in(Client(), provider).status_code == 403
    provider.answers["/oauth2/token"] = {"id_token": None, "userinfo": {"iss": provider.issuer, "sub": "chair"}}
    assert come_in(Client(), provider).status_code == 403
    assert not User.objects.filter(username="chair").exists()
    provider.altered, provider.signing_key, provider.answers = {"name": "Harmless"}, None, {}
    assert come_in(Client(), provider).status_code == 302


def test_an_answer_works_once_and_only_in_the_browser_that_asked(client, provider, clock):
    answer, other = provider.log_in(client.get("/sso/").url, "chair"), Client()
    assert other.get(answer).status_code == 400 and not is_signed_in(other)
    assert [client.get(answer).status_code for _ in range(2)] == [302, 400]

    late = provider.log_in(other.get("/sso/").url, "chair")
    clock(minutes=16)
    assert other.get(late).status_code == 400


def test_a_new_signing_key_works_at_once(provider):
    come_in(Client(), provider)
    provider.rotate_key()
    assert come_in(Client(), provider).status_code == 302


def test_claims_are_found_where_providers_put_them(provider, settings):
    provider.altered = {"groups": None, "preferred_username": None}
    come_in(Client(), provider)
    assert roles_of("chair") == [("approver", "Modelling")]

    settings.TENURE_OIDC |= {"groups_claim": "realm_access.roles"}
    provider.has("nested", realm_access={"roles": ["auditors"]}, preferred_username=None)
    come_in(Client(), provider, "nested")
    assert roles_of("nested@example.org") == [("viewer", "None")]


def test_a_list_of_groups_that_was_cut_short_takes_no_role_away(client, provider):
    come_in(Client(), provider)
    provider.has("chair", _claim_names={"groups": "elsewhere"})
    assert "more groups than" in come_in(client, provider).text
    assert roles_of("chair") == [("approver", "Modelling")]


def test_an_unverified_address_is_neither_a_username_nor_mailed(client, provider):
    provider.has("unsure", groups=["auditors"], email_verified=False, preferred_username=None)
    assert "verified email" in come_in(client, provider, "unsure").text
    provider.has("unsure", groups=["auditors"], email_verified=False)
    come_in(client, provider, "unsure")
    assert User.objects.get(username="unsure").email == ""


def test_the_secret_is_sent_in_the_way_that_the_provider_takes_it(client, provider, settings):
    settings.TENURE_OIDC |= provider.register(settings.TENURE_URL, token_endpoint_auth_method="client_secret_post")
    provider.answers[DISCOVERY] = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    assert come_in(client, provider).status_code == 302


def test_a_provider_that_refuses_misdescribes_itself_or_is_silent_gives_a_plain_page(
    client, provider, settings, monkeypatch
):
    assert "cancelled" in come_in(client, provider, action="deny").text
    for fault in ({"issuer": f"{provider.issuer}/other"}, {"token_endpoint": "ftp://127.0.0.1/"}):
        provider.answers[DISCOVERY] = fault
        assert client.get("/sso/").status_code == 502

    monkeypatch.setattr(oidc, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server((HOST, 0)) as silent:
        settings.TENURE_OIDC |= {"issuer": f"http://{HOST}:{silent.getsockname()[1]}"}
        assert "no usable answer" in client.get("/sso/").text
    assert log_in(client, "admin").status_code == 302


@pytest.fixture
def try_to_sign(client, provider, version):
    """Presses the button as the chair, logs in at the provider as `sub`, and gives the page that Tenure then shows."""
    come_in(client, provider)
    address = version.url("registry:decide")

    def press(sub="chair"):
        page = client.get(address)
        assert 'type="password"' not in page.text
        typed = {
            "outcome": "carry_on",
            "reason": "Typed before leaving",
            "content": page.context["form"]["content"].value() or "",
        }
        return client.get(provider.log_in(client.post(address, typed).context["address"], sub))

    return press


def test_signing_takes_a_fresh_login_which_is_good_for_one_signature(client, provider, try_to_sign):
    back = try_to_sign().context
    assert (provider.asked["prompt"], provider.asked["max_age"]) == ("login", "0") and not Decision.objects.exists()

    assert client.post(back["address"], dict(back["fields"])).status_code == 302
    assert "Confirm that it is you" in client.post(back["address"], dict(back["fields"])).text
    decision = Decision.objects.get()
    assert (decision.reason, decision.signature.signer_name) == ("Typed before leaving", "Chair")


def test_a_fresh_login_goes_stale_and_nothing_stands_in_for_it(version, try_to_sign, clock):
    proof = dict(try_to_sign().context["fields"])["password"]
    clock(minutes=6)
    for password in (proof, "", PASSWORD):
        with pytest.raises(PermissionDenied, match="fresh login"):
            decisions.decide(
                User.objects.get(username="chair"), version, {"outcome": "carry_on", "reason": "Fine"}, password
            )


def test_an_old_login_an_undated_one_or_someone_elses_does_not_sign(provider, try_to_sign):
    provider.has("deputy", groups=["risk-committee"])
    assert "as someone else" in try_to_sign("deputy").text
    for moment, refusal in ((int(time.time()) - 300, "did not ask you to log in again"), (None, "auth_time")):
        provider.altered = {"auth_time": moment}
        assert refusal in try_to_sign().text


def test_someone_who_has_left_the_group_since_signing_in_cannot_sign(client, provider, try_to_sign):
    provider.has("chair", groups=["auditors"])
    back = try_to_sign().context
    assert client.post(back["address"], dict(back["fields"])).status_code == 403
