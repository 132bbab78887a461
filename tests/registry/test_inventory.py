from itertools import product

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from registry.concerns.places import next_steps
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import PredictiveModel
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS, tier_from, tiers_by_harm_and_total
from tenure_core import services
from tenure_core.notices import inbox
from tests.support.cast import work
from tests.support.governance import agree, draft_agreement, fresh, in_days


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


def test_a_new_version_is_told_what_to_do_first(version):
    assert [step.as_step for step in next_steps(version)] == [
        "Rate the model’s risk",
        "Say what the model is for",
        "Upload reference data to start monitoring",
        "Audit the version against CRISP-DM",
        "List how the model could fail, in an FMEA or hazard log",
        "Record a retraining agreement",
        "See what it needs to go live",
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
    # Each count is of a visit after a change, which finds the new models' concerns.
    client.get(address)
    inventory.register_model(cast.teammate, {"name": "Pricing"})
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


def scores(**raised):
    return dict.fromkeys(QUESTIONS, 0) | raised


@pytest.mark.parametrize(
    ("answers", "tier"),
    [
        (scores(), "low"),
        (scores(reach=2, oversight=1), "low"),
        (scores(reach=2, oversight=2), "medium"),
        (scores(harm=1), "medium"),
        (scores(harm=1, reach=2, oversight=2, opacity=2), "high"),
        (scores(harm=2), "high"),
    ],
)
def test_the_answers_give_the_tier(answers, tier):
    assert tier_from(answers) == tier


def test_a_riskier_answer_never_lowers_the_tier():
    rank = ["low", "medium", "high"].index
    for answers in (dict(zip(QUESTIONS, each, strict=True)) for each in product(range(3), repeat=len(QUESTIONS))):
        for key in (key for key, score in answers.items() if score < 2):
            assert rank(tier_from(answers | {key: answers[key] + 1})) >= rank(tier_from(answers))
        assert tiers_by_harm_and_total()[answers["harm"]][sum(answers.values())] == tier_from(answers)


def test_overriding_the_tier_needs_a_reason_and_lowering_it_a_reviewer(cast, model):
    with pytest.raises(ValidationError, match="answers give low"):
        policies.rate_model(cast.owner, model, scores(), "high")
    with pytest.raises(ValidationError, match="can lower"):
        policies.rate_model(cast.owner, model, scores(harm=2), "low", "It suits me.")
    assert policies.rate_model(cast.owner, model, scores(), "high", "The regulator asks.").tier == "high"
    with pytest.raises(ValidationError, match="can lower"):
        policies.rate_model(cast.owner, model, scores())
    with pytest.raises(ValidationError, match="cannot be set"):
        inventory.change_model(cast.owner, model, {"tier": "low"})
    assert fresh(model).tier == "high"
    assert (policies.rate_model(cast.validator, model, scores()).tier, model.tier_reason) == ("low", "")


def test_custom_fields_are_typed_and_keep_their_values_when_switched_off(cast, model, version, browse):
    since = policies.add_custom_field(cast.admin, "In the register since", "date")
    policies.add_custom_field(cast.admin, "Desk", "choice", options="Retail\nWholesale")
    for wrong in ({"Desk": "Other"}, {"In the register since": "soon"}, {"Absent": "x"}):
        with pytest.raises(ValidationError, match="custom"):
            inventory.change_model(cast.owner, model, {"custom": wrong})
    inventory.change_model(cast.owner, model, {"custom": {"In the register since": "2020-02-29"}})
    services.administer(cast.admin, since, {"is_active": False})
    inventory.change_model(cast.owner, model, {"custom": {"Desk": "Retail"}, "tags": " credit,,Retail  bank, credit"})

    assert (model.custom, model.tags) == (
        {"In the register since": "2020-02-29", "Desk": "Retail"},
        "credit, Retail bank",
    )
    assert "2020-02-29" in browse(cast.viewer).get(version.url("registry:record")).text


def test_custom_fields_have_a_form_of_their_own(cast, model, version, browse):
    field, client = policies.add_custom_field(cast.admin, "Cost centre"), browse(cast.owner)
    assert "Cost centre" not in client.get(version.url("registry:edit")).text
    client.post(version.url("registry:edit-custom"), {f"custom_{field.pk}": "00012"})
    assert (fresh(model).custom, fresh(model).name) == ({"Cost centre": "00012"}, "Loan default")


def test_models_are_listed_by_name_whatever_its_case(cast, browse):
    for name in ("API", "adobe", "Census", "CVI"):
        inventory.register_model(cast.owner, {"name": name})
    listed = browse(cast.viewer).get("/registry/predictivemodel/").context["cl"].result_list
    assert list(map(str, listed)) == ["adobe", "API", "Census", "CVI"]


def test_the_history_says_who_changed_what_from_what_and_why(cast, model, api):
    api(cast.teammate).patch("/api/v1/models/loan-default/", {"vendor": "Acme", "reason": "It was bought in."})
    event = api(cast.viewer).get("/api/v1/models/loan-default/history/").json()["results"][0]
    assert (event["actor"], event["reason"], event["changes"]) == (
        "Teammate",
        "It was bought in.",
        [{"field": "Vendor", "before": "(empty)", "after": "Acme"}],
    )


def test_a_voided_registration_leaves_the_inventory_and_reminds_nobody_but_is_kept(cast, model, api):
    draft_agreement(cast, model, first_review_on=in_days(1))
    lifecycle.void_model(cast.owner, model, "A duplicate.")
    work()
    assert not inbox(cast.owner).exists()
    assert api(cast.owner).get("/api/v1/models/").json()["count"] == 0
    assert api(cast.owner).get("/api/v1/models/loan-default/").json()["voided_at"]
    with pytest.raises(ValidationError, match="void"):
        inventory.add_version(cast.owner, model)


def test_a_model_that_people_have_signed_for_cannot_be_voided(cast, model):
    agree(cast, model)
    with pytest.raises(ValidationError, match="Retire it"):
        lifecycle.void_model(cast.owner, model, "Inconvenient.")
