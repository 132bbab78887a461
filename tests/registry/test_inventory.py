import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from registry.hooks import next_steps
from registry.models import PredictiveModel, Version
from registry.services import inventory, lifecycle
from tenure_core import services
from tests.support.cast import PASSWORD


def go_live(cast, version):
    return lifecycle.move_version(cast.approver, version, "live", "Ready", PASSWORD)


def test_a_name_is_enough_to_register_a_model_with_its_first_version(cast):
    model = inventory.register_model(cast.owner, {"name": "Crédit scoring"})
    assert (model.key, model.team, model.owner, model.leading.number) == ("credit-scoring", cast.team, cast.owner, 1)


def test_models_that_share_a_name_get_different_keys(cast):
    keys = [inventory.register_model(cast.owner, {"name": name}).key for name in ("Risk", "risk", "风险", "信用")]
    assert keys == ["risk", "risk-2", "model", "model-2"]


def test_a_model_cannot_be_put_into_another_teams_inventory(cast, model):
    with pytest.raises(PermissionDenied):
        inventory.register_model(cast.owner, {"name": "Gift", "team": cast.other_team})
    with pytest.raises(PermissionDenied):
        inventory.change_model(cast.owner, model, {"team": cast.other_team, "owner": cast.outsider})


def test_a_version_cannot_be_registered_as_live(cast, model):
    with pytest.raises(ValidationError):
        inventory.add_version(cast.owner, model, stage="live")


def test_the_review_date_cannot_be_typed_in(cast, model):
    with pytest.raises(ValidationError):
        inventory.change_model(cast.owner, model, {"next_review_on": None})


def test_going_live_needs_an_approver_and_their_password(cast, version):
    with pytest.raises(PermissionDenied):
        lifecycle.move_version(cast.owner, version, "live", "Ready", PASSWORD)
    with pytest.raises(ValidationError, match="not your password"):
        lifecycle.move_version(cast.approver, version, "live", "Ready", "guess")
    assert Version.objects.get().stage == "validation"


def test_an_owner_who_is_also_an_approver_cannot_release_their_own_model(cast, version):
    services.grant_role(cast.admin, {"user": cast.owner, "role": "approver"})
    with pytest.raises(ValidationError, match="someone else must sign"):
        lifecycle.move_version(cast.owner, version, "live", "Ready", PASSWORD)
    assert Version.objects.get().stage == "validation"


def test_a_release_records_what_was_still_undone(cast, version):
    assert "Record a retraining agreement" in go_live(cast, version).outstanding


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


def test_a_new_version_is_told_what_to_do_first(version):
    assert [step.text for step in next_steps(version)] == [
        "Upload reference data to start monitoring",
        "Audit the version against CRISP-DM",
        "List how the model could fail, in an FMEA",
        "Record a retraining agreement",
        "Approve the version for live use",
    ]


def test_a_conflict_on_the_page_keeps_both_texts_and_a_second_save_goes_through(cast, model, version, browse):
    mine = {"name": model.name, "purpose": "Mine", "team": cast.team.pk, "owner": cast.owner.pk, "origin": "in_house"}
    seen = model.revision
    inventory.change_model(cast.teammate, model, {"purpose": "Theirs"})
    client = browse(cast.owner)

    page = client.post(version.url("registry:edit"), mine | {"revision": seen})
    assert "Theirs" in page.text and "Mine</textarea>" in page.text
    client.post(version.url("registry:edit"), mine | {"revision": page.context["form"]["revision"].value()})
    assert PredictiveModel.objects.get().purpose == "Mine"


@pytest.mark.parametrize("address", ["/", "/registry/predictivemodel/", "/api/v1/models/"])
def test_lists_take_no_more_queries_with_more_models(cast, model, browse, address, django_assert_num_queries):
    client = browse(cast.owner)
    with CaptureQueriesContext(connection) as with_one:
        client.get(address)
    expected = len(with_one)
    for number in range(5):
        inventory.register_model(cast.teammate, {"name": f"Model {number}"})
    with django_assert_num_queries(expected):
        assert "Model 4" in client.get(address).text


def test_search_and_filters_show_nothing_of_another_team(cast, model, browse):
    for name in ("Theirs", "Also theirs"):
        inventory.register_model(cast.outsider, {"name": name})
    for address in ("/", "/registry/predictivemodel/", "/registry/predictivemodel/?q=loan", "/search/?s=loan&extended"):
        text = browse(cast.outsider).get(address).text
        assert "Loan default" not in text and "Modelling" not in text
