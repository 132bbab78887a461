import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from registry.inventory import services as inventory
from registry.models import PredictiveModel
from retraining import services as agreements
from tenure_core import services
from tenure_core.access import restrict
from tenure_core.models import Installation, Team, User
from tenure_core.notices import inbox, notify
from tests.support.cast import PASSWORD

FIRST_ACCOUNT = {
    "organisation": "Clinic",
    "name": "First",
    "username": "first",
    "password": PASSWORD,
    "repeated": PASSWORD,
}


def visible_to(person):
    return list(restrict(PredictiveModel.objects.all(), person))


def test_the_setup_link_works_once_and_only_with_its_code(home, client):
    link = f"/setup/{services.setup_code()}/"
    assert client.post("/setup/guess/", FIRST_ACCOUNT | {"mode": "team"}).status_code == 404
    assert client.post(link, FIRST_ACCOUNT | {"mode": "team"}).status_code == 302

    assert client.post(link, FIRST_ACCOUNT | {"mode": "team", "username": "second"}).status_code == 404
    assert [grant.role for grant in User.objects.get().grants.all()] == ["administrator"]
    assert not Installation.get().allows_self_approval


def test_the_first_person_names_their_team_and_their_own_further_roles(home, client):
    chosen = {"mode": "team", "first_team": "Credit risk", "own_roles": ["approver"]}
    client.post(f"/setup/{services.setup_code()}/", FIRST_ACCOUNT | chosen)
    assert [grant.role for grant in User.objects.get().grants.all()] == ["administrator", "approver"]
    assert Team.objects.get().name == "Credit risk"


def test_alone_one_account_holds_every_role_and_its_approvals_read_self_approved(home, client):
    client.post(f"/setup/{services.setup_code()}/", FIRST_ACCOUNT | {"mode": "alone"})
    me = User.objects.get()
    agreement = agreements.draft_agreement(
        me, inventory.register_model(me, {"name": "Mine"}), {"retrain_when": "Yearly"}
    )

    assert me.grants.count() == 5
    assert str(agreements.sign_agreement(me, agreement, PASSWORD).signature).endswith("(self-approved)")


def test_a_short_password_is_refused_at_setup(home, client):
    page = client.post(
        f"/setup/{services.setup_code()}/", FIRST_ACCOUNT | {"mode": "alone", "password": "abc", "repeated": "abc"}
    )
    assert "too short" in page.text
    assert not User.objects.exists()


def test_a_model_is_seen_by_its_team_and_administrators_only(cast, model):
    for person in (cast.owner, cast.viewer, cast.admin):
        assert visible_to(person) == [model]
    assert visible_to(cast.outsider) == []


def test_a_role_in_every_team_reaches_every_model(cast, model):
    services.grant_role(cast.admin, {"user": cast.outsider, "role": "viewer"})
    assert visible_to(cast.outsider) == [model]
    with pytest.raises(PermissionDenied):
        inventory.change_model(cast.outsider, model, {"name": "Taken"})


def test_taking_a_role_away_hides_the_model_at_once(cast, model):
    services.administer(cast.admin, cast.viewer.grants.get(), {"is_active": False})
    assert visible_to(cast.viewer) == []


def test_a_deactivated_person_loses_both_session_and_token(cast, browse, api):
    pages, script = browse(cast.viewer), api(cast.viewer)
    services.administer(cast.admin, cast.viewer, {"is_active": False})

    assert pages.get("/").status_code == 302
    assert script.get("/api/v1/models/").status_code == 401


def test_the_last_administrator_cannot_be_removed(cast):
    for record in (cast.admin.grants.get(), cast.admin):
        with pytest.raises(ValidationError, match="at least one active administrator"):
            services.administer(cast.admin, record, {"is_active": False})


def test_only_an_administrator_grants_roles_or_sets_anothers_password(cast):
    with pytest.raises(PermissionDenied):
        services.grant_role(cast.owner, {"user": cast.owner, "role": "approver"})
    with pytest.raises(PermissionDenied):
        services.set_password(cast.owner, cast.approver, "one that I know well")


def test_a_script_administers_teams_roles_and_settings(cast, model, api, session_api):
    script = api(cast.admin)
    team = script.post("/api/v1/teams/", {"name": "Fraud"}).json()
    assert script.patch(f"/api/v1/teams/{team['id']}/", {"name": "Crime"}).json()["name"] == "Crime"
    assert script.patch(f"/api/v1/teams/{team['id']}/", {"name": "Late", "revision": 1}).status_code == 409
    assert [each["name"] for each in api(cast.owner).get("/api/v1/teams/").json()["results"]] == ["Modelling"]

    role = (
        session_api(cast.admin)
        .post("/api/v1/roles/", {"user": "outsider", "role": "viewer", "team": "Modelling"})
        .json()
    )
    assert visible_to(cast.outsider) == [model]
    script.patch(f"/api/v1/roles/{role['id']}/", {"is_active": False})
    script.patch("/api/v1/accounts/viewer/", {"is_active": False})
    assert visible_to(cast.outsider) == visible_to(cast.viewer) == []

    script.patch("/api/v1/settings/organisation/", {"organisation": "Renamed"})
    assert Installation.get().organisation == "Renamed"


def test_a_script_marks_its_own_notices_read(cast, model, api):
    for key in ("first", "second"):
        notify([cast.owner], model, key=key, title=key, body="", link="/")
    unread, address = inbox(cast.owner).filter(read_at=None), f"/api/v1/inbox/{inbox(cast.owner).first().pk}/read/"
    assert api(cast.viewer).post(address).status_code == 404
    api(cast.owner).post(address)
    assert unread.count() == 1
    api(cast.owner).post("/api/v1/inbox/read-all/")
    assert unread.count() == 0


def test_changing_ones_password_needs_the_present_one_and_keeps_the_session(cast, browse):
    client, change = browse(cast.viewer), {"password": "a new long password", "repeated": "a new long password"}
    assert "not your password" in client.post("/password_change/", change | {"present": "wrong"}).text
    client.post("/password_change/", change | {"present": PASSWORD})

    assert User.objects.get(username="viewer").check_password("a new long password")
    assert client.get("/").status_code == 200
