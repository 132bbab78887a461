import pytest
from click.testing import CliRunner
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from rest_framework.test import APIClient

from registry.dependencies import services as relations
from registry.inventory import services as inventory
from tenure_core import services
from tenure_core.models import Signature, Token
from tenure_core.notices import notify
from tenure_site.cli import people
from tests.support.accounts import logged
from tests.support.cast import PASSWORD
from tests.support.governance import draft_agreement
from tests.support.portfolio import loans, start_monitoring


def carrying(secret):
    return APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}")


def keys(client):
    return [model["key"] for model in client.get("/api/v1/models/").json()["results"]]


def test_a_token_is_shown_once_and_listed_with_its_last_use(cast, model, browse):
    pages = browse(cast.owner)
    shown = pages.post("/tokens/", {"name": "Nightly", "days": 30, "model": "loan-default"})
    secret = shown.context["secret"]
    assert f"export TENURE_TOKEN={secret}" in shown.text
    listed = pages.get("/tokens/").text
    assert all(text in listed for text in ("Nightly", "The model loan-default", "Never")) and secret not in listed
    assert secret.removeprefix("tenure_") not in str(Token.objects.values())

    assert keys(carrying(secret)) == ["loan-default"]
    assert "Never" not in pages.get("/tokens/").text
    assert carrying(secret[:-1]).get("/api/v1/models/").status_code == 401


def test_a_token_expires_and_lasts_a_year_at_most(cast, api, clock):
    script = api(cast.owner, days=2)
    clock(days=1, hours=23)
    assert script.get("/api/v1/models/").status_code == 200
    clock(hours=1, seconds=1)
    assert "expired" in script.get("/api/v1/models/").json()["detail"]
    with pytest.raises(ValidationError, match="between 1 and 365"):
        services.issue_token(cast.owner, cast.owner, days=366)


def test_tokens_are_revoked_one_by_one_by_their_holder_or_an_administrator(cast, api, browse):
    scripts = {name: api(cast.owner, name=name) for name in ("first", "second", "third")}
    first, second, third = Token.objects.order_by("pk")

    def working():
        return [name for name, script in scripts.items() if script.get("/api/v1/models/").status_code == 200]

    assert browse(cast.teammate).post(reverse("core:revoke-token", args=[first.pk])).status_code == 404
    assert api(cast.teammate).delete(f"/api/v1/tokens/{first.pk}/").status_code == 404
    browse(cast.owner).post(reverse("core:revoke-token", args=[first.pk]))
    assert working() == ["second", "third"]
    browse(cast.admin).post(reverse("core:revoke-token", args=[second.pk]))
    assert working() == ["third"]
    assert scripts["third"].delete(f"/api/v1/tokens/{third.pk}/").status_code == 204
    assert working() == []
    assert ("admin", "Revoked “second” of owner") in logged("token")


def test_the_tokens_of_someone_who_left_stay_revoked_if_they_come_back(cast, api):
    script = api(cast.viewer)
    for is_active in (False, True):
        services.administer(cast.admin, cast.viewer, {"is_active": is_active})
    assert script.get("/api/v1/models/").status_code == 401


def test_a_token_cannot_sign_even_with_the_password(cast, model, api, session_api):
    address = f"/api/v1/agreements/{draft_agreement(cast, model).pk}/sign/"
    right, wrong = (api(cast.owner).post(address, {"password": password}) for password in (PASSWORD, "guess"))
    # The same answer, or a token would be a way to try passwords.
    assert (right.status_code, right.json()) == (403, wrong.json())
    assert not Signature.objects.exists()

    assert session_api(cast.owner).post(address, {"password": "guess"}).status_code == 400
    assert session_api(cast.owner).post(address, {"password": PASSWORD}).json()["signature"]["signer_name"] == "Owner"


def test_an_administrators_token_cannot_be_turned_into_a_way_to_sign_in(cast, api, session_api):
    assert api(cast.admin).patch("/api/v1/accounts/outsider/", {"is_active": False}).status_code == 200
    attempts = [
        ("post", "tokens", {"name": "Another"}),
        ("post", "accounts", {"username": "mine", "name": "Mine"}),
        ("post", "accounts/mine/password-link", {}),
        ("post", "roles", {"user": "mine", "role": "approver"}),
        ("patch", f"roles/{cast.viewer.grants.get().pk}", {"role": "approver"}),
        ("post", "group-rules", {"group": "mine", "role": "approver"}),
        ("patch", "accounts/outsider", {"is_active": True}),
        ("post", "accounts/approver/password-link", {}),
        ("post", "accounts/approver/reset-second-factor", {}),
        ("patch", "accounts/approver", {"email": "mine@example.org"}),
        ("patch", "settings/sign-in", {"idle_minutes": 600}),
    ]
    for method, route, body in attempts:
        assert getattr(api(cast.admin), method)(f"/api/v1/{route}/", body).status_code == 403, route
        assert getattr(session_api(cast.admin), method)(f"/api/v1/{route}/", body).status_code != 403, route
    assert api(cast.admin).get("/inbox/").status_code == 302


def test_a_token_for_one_model_reaches_nothing_else(cast, model, api):
    pricing = inventory.register_model(cast.owner, {"name": "Pricing"})
    relations.add_dependency(cast.owner, model, {"upstream": pricing})
    notify([cast.admin], model, key="upstream", title="Pricing is suspended", body="", link="/")
    services.issue_token(cast.admin, cast.admin, model="pricing")
    script = api(cast.admin, model="loan-default")

    assert keys(script) == ["loan-default"]
    assert script.patch("/api/v1/models/loan-default/", {"purpose": "Lending"}).status_code == 200
    assert script.patch("/api/v1/models/pricing/", {"purpose": "Mine"}).status_code == 404
    assert script.post("/api/v1/models/", {"name": "New"}).status_code == 403
    assert script.get("/api/v1/accounts/").status_code == 403
    for route in ("dependencies", "inbox", "tokens", "people", "teams", "inventory/export"):
        text = script.get(f"/api/v1/{route}/").text.lower()
        assert not any(word in text for word in ("pricing", "outsider", "other team")), route


def test_a_limit_gives_nothing_that_the_holder_lacks(cast, model, api):
    with pytest.raises(ValidationError, match="can see no model"):
        services.issue_token(cast.outsider, cast.outsider, model="loan-default")
    script = api(cast.viewer, model="loan-default")
    assert script.patch("/api/v1/models/loan-default/", {"purpose": "Mine"}).status_code == 403
    services.administer(cast.admin, cast.viewer.grants.get(), {"is_active": False})
    assert keys(script) == []


def test_a_token_for_sending_uploads_but_neither_reads_rows_back_nor_changes_checks(cast, version, api):
    [check] = start_monitoring(version, "calibration")
    script, rows = api(cast.owner, model="loan-default", sends_only=True), loans("2025-01").to_csv(index=False)
    upload = {"version": "loan-default", "file": SimpleUploadedFile("loans.csv", rows.encode())}
    sent = script.post("/api/v1/datasets/", upload, format="multipart")

    assert sent.status_code == 201
    refusal = script.get(f"/api/v1/datasets/{sent.json()['id']}/file/")
    assert refusal.status_code == 403 and "untick “Only for sending data”" in refusal.json()["detail"]
    assert script.patch(f"/api/v1/checks/{check.pk}/", {"enabled": False}).status_code == 403


def test_the_command_issues_lists_and_revokes(cast, model, monkeypatch):
    monkeypatch.setattr(people, "open_installation", lambda: None)

    def run(*arguments):
        return CliRunner().invoke(people.token, ["owner", *arguments])

    secret = run("--name", "Nightly", "--days", "7", "--model", "loan-default", "--sends-only").stdout.strip()
    token = Token.objects.get()
    assert (token.expires_at - token.created_at).days == 7
    assert carrying(secret).get("/api/v1/people/").status_code == 403
    assert f"{token.pk}\tNightly\tactive" in run("--list").stdout and token.limits in run("--list").stdout
    run("--revoke", str(token.pk))
    assert carrying(secret).get("/api/v1/people/").status_code == 401
    assert "no model with the key" in str(run("--model", "typo").exception)
