"""Every role against every route. Routes come from the URL configuration, so a new one cannot be left out.

The tables in `roles/` say who may use each method of each route: A administrator, O owner, V validator, P approver,
and * all of these and viewers too. A `body` is sent where the route reads it before it asks for a role. In it, $file
is an upload, $password the caller's, and $Name the id of a record of that kind.

Regulators and limited tokens need no letters, since what they may do follows from the tables and the views.
"""

import os
import re
from functools import cache

import pytest
from django.contrib.contenttypes.models import ContentType
from django.urls import reverse
from rest_framework.test import APIClient

from registry.dependencies import services as relations
from registry.inventory import services as inventory
from tenure_core.models import Head
from tenure_core.services import issue_token
from tests.support import audits
from tests.support.accounts import add_regulator
from tests.support.furnished import furnish
from tests.support.portfolio import loans
from tests.support.routes import ELSEWHERE, PUBLIC, TABLE, address_of, all_routes, filled_in, undone_afterwards

ROLES = {"A": "admin", "O": "owner", "V": "validator", "P": "approver", "viewer": "viewer"}
# `named` fills parts of the address, and `shared` marks what belongs to no model or to the caller alone.
NOTES = {"body", "named", "shared"}
ALLOWED = (200, 201, 202, 204, 302, 400)
METHODS = ("get", "post", "put", "patch", "delete")
# Rows of these belong to no model, so an outsider may know of them.
SHARED = ("admin:tenure_core", "admin:registry_customfield", "api:custom-fields")
# The id of one of the loans.
A_CASE = rb"20\d\d-\d\d-\d-\d+"
# Whether a regulator may use these. Otherwise they read what viewers do, except uploads.
FOR_REGULATORS = {
    "admin:logout": True,
    "admin:password_change": True,
    "api:calendar-list": False,
    # Named like an upload, but worked out by Tenure.
    "api:downloads-file": True,
    "api:models-review-evidence": True,
}


@cache
def one_client():
    """A new client would load the middleware again, and with it list every static file."""
    return APIClient()


def attempt(person, method, name, address, row):
    """The response, and whether it wrote to the ledger. `person` may be a token."""
    client, before = one_client(), Head.objects.get().sequence
    client.cookies.clear()
    client.credentials()
    body = {} if method == "get" else {field: filled_in(value) for field, value in row.get("body", {}).items()}
    as_json = name.startswith("api:") and "file" not in body
    with undone_afterwards():
        if isinstance(person, str):
            client.credentials(HTTP_AUTHORIZATION=f"Bearer {person}")
        elif person:
            client.force_login(person)
        response = getattr(client, method)(address, body, format="json" if as_json else "multipart")
        return response, Head.objects.get().sequence != before


class Limited:
    """Those whose access is narrower than a team's. The neighbour is of the same team, and our model depends on it."""

    def __init__(self, cast, model, neighbour):
        relations.add_dependency(cast.owner, model, {"upstream": neighbour})
        self.regulator = add_regulator(cast, model.key)
        self.neighbours_regulator = add_regulator(cast, neighbour.key, username="another")
        self.neighbours_token = issue_token(cast.admin, cast.admin, model=neighbour.key)
        self.sending_token = issue_token(cast.owner, cast.owner, sends_only=True)

    def faults(self, view, is_ours, method, name, address, row):
        asked = (method, name, address, row)
        yield from self._of_a_regulator(view, *asked)
        kept_out = {"neighbour's regulator": self.neighbours_regulator} if method == "get" else {}
        if name.startswith("api:"):
            kept_out["neighbour's token"] = self.neighbours_token
            yield from self._of_a_sending_token(view, *asked)
        for who, person in kept_out.items():
            response, wrote = attempt(person, *asked)
            leak = b"Loan default|Outsider|Other team" + (b"|loan-default" if method == "get" else b"")
            if wrote or (is_ours and response.status_code != 404) or re.search(leak, response.getvalue()):
                yield who, response.status_code

    def _of_a_regulator(self, view, method, name, address, row):
        response, wrote = attempt(self.regulator, method, name, address, row)
        page = getattr(view, "view_class", None)
        is_upload = re.search("[:-](evidence|file)$", name) or getattr(page, "action", "") == "download_files"
        opened = getattr(page or getattr(view, "cls", None), "open_to_regulators", False)
        is_open = method == "get" or opened is True or (opened and view.actions[method] in opened)
        may = FOR_REGULATORS.get(name, row[method] == "*" and is_open and not is_upload)
        expected = ALLOWED if may else (403,)
        if response.status_code not in expected or (wrote and not re.search("dossier|audits:export", name)):
            yield "regulator", response.status_code
        if leak := re.search(A_CASE + b"|Neighbour|Outsider|Other team|Teammate", response.getvalue()):
            yield "regulator", leak[0]

    def _of_a_sending_token(self, view, method, name, address, row):
        response, _ = attempt(self.sending_token, method, name, address, row)
        is_listed = getattr(view, "actions", {}).get(method, method) in getattr(view.cls, "sending_actions", ())
        if response.status_code not in (ALLOWED if is_listed else (403,)) or re.search(A_CASE, response.getvalue()):
            yield "sending token", response.status_code


@pytest.fixture
def neighbour(cast):
    return inventory.register_model(cast.owner, {"name": "Neighbour"})


def test_the_tables_name_every_route_and_every_method():
    routes = dict(all_routes())
    assert TABLE.keys() == routes.keys() - PUBLIC - ELSEWHERE
    for name, row in TABLE.items():
        view = routes[name].callback
        if hasattr(view, "actions"):
            assert row.keys() - NOTES == view.actions.keys() - {"head"}, name
        elif page := getattr(view, "view_class", None):
            assert row.keys() - NOTES == {m for m in METHODS if m in page.http_method_names and hasattr(page, m)}, name


@pytest.mark.slow
def test_each_role_can_do_what_its_table_says_and_no_more(cast, neighbour, model, monkeypatch):
    assert re.search(A_CASE, loans("2025-01", 1).to_csv().encode())
    limited = Limited(cast, model, neighbour)
    furnish(cast, model)
    audits.skip_typesetting(monkeypatch)
    # Rolling an attempt back would not bring an erased file back.
    monkeypatch.setattr("tenure_core.files.erase_unless_needed", lambda digest: True)
    routes, wrong = dict(all_routes()), []
    for name, row in TABLE.items():
        if not re.search(os.environ.get("ROUTES_ONLY", ""), name):
            continue
        address = address_of(name, routes[name])
        for method in row.keys() - NOTES:
            for role, person in ROLES.items():
                response, wrote = attempt(getattr(cast, person), method, name, address, row)
                allowed = row[method] == "*" or role in row[method]
                if (response.status_code not in ALLOWED) if allowed else (response.status_code != 403 or wrote):
                    wrong.append((name, method, person, response.status_code))
                if response.get("Content-Type", "").startswith("text/html") and "<script>x" in response.text:
                    wrong.append((name, method, person, "markup"))

            stranger, wrote = attempt(None, method, name, address, row)
            if wrote or stranger.status_code not in (302, 401):
                wrong.append((name, method, "stranger", stranger.status_code))
            outsider, wrote = attempt(cast.outsider, method, name, address, row)
            is_ours = re.search(r"/(\d+|loan-default)/", address) and not (name.startswith(SHARED) or row.get("shared"))
            # A refusal may repeat the key that the outsider sent.
            leak = b"Loan default" if method != "get" else b"Loan default|loan-default"
            if (is_ours and outsider.status_code != 404) or re.search(leak, outsider.getvalue()):
                wrong.append((name, method, "outsider", outsider.status_code))
            if wrote and not row.get("shared"):
                wrong.append((name, method, "outsider", "wrote"))
            faults = limited.faults(routes[name].callback, is_ours, method, name, address, row)
            wrong += [(name, method, *fault) for fault in faults]
    assert not wrong, "\n".join(map(str, wrong))


def test_the_admins_shortcut_reveals_no_address(cast, model, browse):
    address = reverse("admin:view_on_site", args=[ContentType.objects.get_for_model(model).pk, model.pk])
    assert browse(cast.outsider).get(address).status_code == 404


def test_health_and_the_api_description_answer_without_a_login(db, client):
    assert client.get("/healthz").json() == {"status": "ok"}
    assert "/api/v1/models/{key}/" in client.get("/api/v1/schema/?format=json").json()["paths"]
