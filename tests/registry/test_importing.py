from datetime import date

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from registry.importing.services import import_models
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import CustomField, PredictiveModel
from registry.policies import services as policies
from registry.policies.questionnaire import QUESTIONS
from registry.work.queries import due_items
from tenure.errors import Refused
from tenure_core import services
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import SYSTEM, Entry, Head, Notice, Team, User
from tests.support.cast import PASSWORD
from tests.support.governance import fresh, in_days
from tests.support.sheets import imported, planned


def by_key():
    return {model.key: model for model in PredictiveModel.objects.all()}


def ledger_length():
    return Head.objects.get().sequence


def test_usual_headers_and_words_are_understood(cast):
    imported(
        cast.admin,
        "Model ID;Model name;Status;Risk rating;Model owner;Supplier;Build or buy;Last validated;Keywords\n"
        'MRM/007;Scorecard;In production;Tier 1 - High;OWNER@example.org;Acme;Third party;13/02/2025;"retail; IRB"\n',
    )
    model = by_key()["mrm-007"]
    assert (model.name, model.tier, model.owner, model.team) == ("Scorecard", "high", cast.owner, cast.team)
    assert (model.vendor, model.origin, model.tags) == ("Acme", "vendor", "retail, IRB")
    assert (model.last_review_on, model.next_review_on) == (date(2025, 2, 13), date(2026, 2, 13))
    assert lifecycle.live_at(model, timezone.now()) == model.leading
    assert "“In production”" in Entry.objects.filter(subject_id=model.pk).last().content["reason"]
    assert verify_ledger() == []


def test_only_a_live_model_with_no_approval_or_review_is_flagged(cast):
    imported(
        cast.admin,
        "name,stage,approval date,last review,approved\n"
        "A,live,2024-01-05,,\nB,live,,2024-01-05,\nC,live,,,yes\nD,live,N/A,,\nE,in development,,,\n",
    )
    assert [key for key, model in by_key().items() if model.leading.lacks_approval] == ["d"]
    assert [key for key, model in by_key().items() if model.leading.approved_before_tenure] == ["a", "b", "c"]


def test_no_review_date_is_made_up_from_a_day_of_deployment(cast):
    text = "name,stage,deployed\nOld,live,1996-01-01\nUndated,live,\nShelved,in development,2001-01-01\n"
    assert any("First review of 2 models" in note for note in planned(cast.admin, text).notes)
    assert planned(cast.admin, text).outcomes[0].status["next_review_on"] == in_days(90)
    imported(cast.admin, text, first_review=in_days(40))
    assert [model.next_review_on for model in by_key().values()] == [in_days(40), None, in_days(40)]


def test_every_faulty_row_is_named_and_nothing_is_imported(cast):
    before = ledger_length()
    with pytest.raises(Refused) as refusal:
        imported(
            cast.admin,
            "name,stage,owner,last review,team,depends on,Cost\nGood,,,,,,1\n,live,,,,,\nB,sort of,,,,,\n"
            f"C,,nobody,,,,\nD,,,soon,,,\nE,,,{in_days(9)},,,\nF,,,,Nowhere,,\nG,,,,,Z,\nH,,viewer,,,,\n"
            f"I,,outsider,,Modelling,,\n{'x' * 301},,,,,,\n",
        )
    places = [line.split(":")[0] for line in str(refusal.value).splitlines()[1:]]
    assert places == [f"In 1 row (line {n})" for n in range(3, 13)]
    assert ledger_length() == before


def test_a_refusal_while_saving_undoes_the_rows_before_it(cast):
    plan, before = planned(cast.admin, "name,Cost\nA,1\nB,2\n"), ledger_length()
    plan.outcomes[1].key = "a"
    with pytest.raises(Refused, match="Line 3: That key is taken"):
        import_models(cast.admin, plan)
    assert (ledger_length(), by_key(), CustomField.objects.count()) == (before, {}, 0)


def test_two_imports_of_one_file_at_once_do_not_double_it(cast):
    slower = planned(cast.admin, "name\nA\n")
    imported(cast.admin, "name\nA\n")
    with pytest.raises(Refused, match="changed while"):
        import_models(cast.admin, slower)


def test_repeating_an_import_changes_nothing_even_after_edits(cast):
    text = "name,purpose,Cost\nTwin,One,1\nTwin,Two,2\nTwin,Two,2\n"
    assert "3 rows have this name" in imported(cast.admin, text).outcomes[0].notes[0]
    inventory.change_model(cast.admin, by_key()["twin"], {"name": "Renamed", "purpose": "Edited"})
    before = ledger_length(), Notice.objects.count()
    assert imported(cast.admin, text).counts == {"add": 0, "change": 0, "unchanged": 3}
    assert (ledger_length(), Notice.objects.count()) == before


def test_a_row_named_like_a_registered_model_waits_for_a_decision(cast, model):
    text = "name,purpose\nloan  default,Other\n"
    assert "also the name of loan-default" in planned(cast.owner, text).all_problems[0]
    assert planned(cast.owner, text, same_name="add").outcomes[0].key == "loan-default-2"
    imported(cast.owner, text, same_name="update")
    assert fresh(model).purpose == "Other"
    assert imported(cast.owner, text).counts["unchanged"] == 1


def test_an_edited_row_finds_its_own_model_among_namesakes(cast):
    imported(cast.owner, "name,purpose\nTwin,One\nTwin,Two\n")
    imported(cast.owner, "name,purpose\nTwin,Two revised\nTwin,One\n", same_name="update")
    assert {key: model.purpose for key, model in by_key().items()} == {"twin": "One", "twin-2": "Two revised"}
    assert planned(cast.owner, "name,purpose\nTwin,Three\n", same_name="update").all_problems


def test_only_the_command_may_hold_the_ledger_for_over_a_thousand_models(cast):
    text = "name\n" + "模型\n" * 1001
    assert "can add or change 1,000 models" in planned(cast.admin, text).all_problems[0]
    plan = planned(SYSTEM, text)
    assert (plan.all_problems, plan.outcomes[-1].key) == ([], "model-1001")


def test_two_rows_cannot_share_a_key(cast):
    assert "and so is line 2" in planned(cast.owner, "key,name\nm1,A\nM1,B\n").all_problems[0]


def test_another_teams_model_is_neither_matched_nor_named(cast, model):
    assert planned(cast.outsider, "key,name\nloan-default,Mine\n").all_problems == [
        "In 1 row (line 2): The key loan-default is taken."
    ]
    assert planned(cast.outsider, "name,depends on\nMine,Loan default\n").all_problems
    assert imported(cast.outsider, "name\nLoan default\n").outcomes[0].model.team == cast.other_team


def test_an_import_leaves_a_registered_models_stage_tier_and_reviews_alone(cast, model):
    policies.rate_model(cast.owner, model, dict.fromkeys(QUESTIONS, 2))
    plan = imported(
        SYSTEM,
        "key,name,purpose,stage,tier,approved_on,next_review_on\nloan-default,,New,live,low,2024-01-01,2040-01-01\n",
    )
    model = fresh(model)
    assert (model.name, model.purpose, model.tier, model.next_review_on) == ("Loan default", "New", "high", None)
    assert (model.leading.stage, model.leading.approved_on) == ("validation", None)
    assert "Stage; Risk tier; Date of approval; Next review" in plan.outcomes[0].notes[0]


def test_only_a_reviewer_can_import_a_lower_tier_for_a_model_that_is_not_rated(cast, model):
    text = "key,tier\nloan-default,low\n"
    assert imported(cast.owner, text).counts["unchanged"] == 1
    services.grant_role(cast.admin, {"user": cast.owner, "role": "validator", "team": cast.team})
    imported(cast.owner, text)
    assert (fresh(model).tier, fresh(model).tier_reason) == ("low", "Rated before Tenure.")


@pytest.mark.parametrize("text", ["name,stage\nA,live\n", "name,last review\nA,2024-01-01\n", "name,tier\nA,low\n"])
def test_an_owner_cannot_vouch_for_the_past_unless_also_an_approver(cast, text):
    assert "Only an administrator" in planned(cast.owner, text).all_problems[0]
    services.grant_role(cast.admin, {"user": cast.owner, "role": "approver", "team": cast.team})
    assert imported(cast.owner, text).counts["add"] == 1
    with pytest.raises(PermissionDenied):
        planned(cast.validator, text)


def test_other_columns_are_never_dropped_unasked(cast):
    text = "name,Cost centre,Empty\nA,00012,\n"
    assert "only an administrator can add custom fields" in planned(cast.owner, text).all_problems[0]
    assert not planned(cast.owner, text, leave_out_extra=True).all_problems
    imported(cast.admin, text)
    imported(cast.owner, "name,COST CENTRE\nB,NA\n")
    assert [model.custom for model in by_key().values()] == [{"Cost centre": "00012"}, {"Cost centre": "NA"}]
    assert CustomField.objects.count() == 1


def test_columns_and_values_can_be_mapped(cast):
    text = "Thing,Name,Band,Who,Unit,Checked,next review\nScorecard,Not this,1,The desk,Retail,x,03/04/2031\n"
    choices = {"fields": ["name=thing", "tier=Band", "owner=Who", "team=Unit"]}
    assert len(planned(cast.admin, text, **choices).all_problems) == 4
    values = ["tier:1=high", "owner:the desk=outsider", "team:Retail=Other team"]
    imported(cast.admin, text, **choices, values=values, first="month")
    model = by_key()["scorecard"]
    assert (model.tier, model.owner, model.team) == ("high", cast.outsider, cast.other_team)
    assert (model.next_review_on, model.custom) == (date(2031, 3, 4), {"Name": "Not this", "Checked": "x"})


def test_rows_with_the_same_problem_share_one_message_with_its_count_and_remedy(cast):
    plan = planned(cast.admin, "name,stage\nA,Trial\nB,trial\nC,Shadow\nD,Trial\n,live\n")
    trial, shadow, nameless = plan.all_problems
    assert trial.startswith("In 3 rows (line 2, line 3 and line 5)") and "--value stage:Trial=" in trial
    assert shadow.startswith("In 1 row (line 4)") and "Fill it in" in nameless
    assert sum(bool(each.problems) for each in plan.outcomes) == 5


def test_a_meaning_holds_even_for_a_word_that_tenure_would_read_by_itself(cast):
    values = ["stage:TBD=Proposed", "owner:admin=outsider", "team:Modelling=other team", "tier:4=low"]
    text = "name,stage,owner,team\nA,TBD,admin,Modelling\n"
    plan = imported(cast.admin, text, values=values)
    model = by_key()["a"]
    assert (model.leading.stage, model.owner, model.team) == ("proposed", cast.outsider, cast.other_team)
    assert [note for note in plan.notes if "Not used" in note] == [
        'Not used, as no row that is read has the word: "tier:4=low".'
    ]
    assert imported(cast.admin, text, values=values).counts["unchanged"] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"values": ["owner:The desk=nobody"], "owner": "owner"}, 'cannot mean "nobody"'),
        ({"values": ["stage:Live=gone"]}, 'cannot mean "gone"'),
        ({"values": ["stage:Live=retired", "stage:live=proposed"]}, "Two meanings"),
        ({"values": ["purpose:A=B"]}, "not for purpose"),
        ({"fields": ["name=name", "name=stage"]}, "Two columns"),
        ({"add_teams": True}, "Only an administrator"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused(cast, options, cause):
    with pytest.raises(Refused, match=cause):
        planned(cast.owner, "name,stage,owner\nA,Live,The desk\n", **options)


def test_an_owner_cannot_be_named_before_anyone_has_an_account(home):
    with pytest.raises(Refused, match="Nobody who can own"):
        planned(SYSTEM, "name\nA\n", owner="me")


def test_a_side_table_and_a_nameless_column_make_no_models_and_no_custom_fields(cast):
    plan = imported(cast.admin, "name,stage,,,Stage,Meaning\nA,live,ask Jo,,Live,In use\n,,,,Retired,Gone\n")
    assert (list(by_key()), CustomField.objects.count()) == (["a"], 0)
    assert plan.notes[:2] == [
        'Left out, having no name: "(column 3)".',
        'Left out, as a side table: "Stage", "Meaning".',
    ]


def test_one_date_settles_the_order_for_every_column(cast):
    imported(cast.admin, "name,last review,next review\nA,01/02/2024,25/12/2031\n")
    assert by_key()["a"].last_review_on == date(2024, 2, 1)


def test_a_date_that_leaves_the_order_open_is_a_problem_of_its_own_row(cast):
    plan = planned(cast.admin, "name,last review,next review\nA,TBD,\nB,,03/04/2031\nC,,\n")
    assert [bool(each.problems) for each in plan.outcomes] == [False, True, False]


def test_someone_can_stand_in_for_owners_without_an_account(cast):
    imported(cast.admin, "name,owner,team\nA,Head of pricing,Pricing\n", owner="admin", add_teams=True)
    model = by_key()["a"]
    assert (model.owner, model.team.name) == (cast.admin, "Pricing")
    assert model.custom == {"Owner before Tenure": "Head of pricing"}


def test_dependencies_may_name_later_rows_and_registered_models(cast, model):
    text = 'name,upstream models,data sources\nA,"B, final; loan-default",Bureau; Core\n"B, final",None,bureau\n'
    imported(cast.owner, text)
    assert [str(each.upstream or each.source) for each in by_key()["a"].dependencies.all()] == [
        "B, final",
        "Loan default",
        "Bureau",
        "Core",
    ]
    assert by_key()["b-final"].dependencies.get().source == "Bureau"


def test_each_person_gets_one_summary_and_reminders_start_after_it(cast):
    rows = "".join(f"M{n},live,owner,{in_days(-n)}\n" for n in range(1, 6))
    imported(cast.admin, "name,stage,owner,next review\n" + rows)
    assert sorted(Notice.objects.values_list("user__username", flat=True)) == ["admin", "owner"]
    assert "Review overdue: 5" in Notice.objects.get(user=cast.owner).body
    assert {item.since for item in due_items(until=in_days(0))} == {in_days(0)}


@pytest.mark.parametrize("alone", [True, False])
def test_the_first_account_takes_over_what_was_imported_before_it(home, client, alone):
    imported(SYSTEM, "name,owner,team\nA,Head of pricing,Pricing\n")
    imported(SYSTEM, "name\nB\n")
    assert services.setup_link() and not User.objects.get().has_usable_password()
    me = services.set_up("Bank", {"username": "me", "name": "Me"}, PASSWORD, alone)
    assert {model.owner for model in by_key().values()} == set(User.objects.all()) == {me}
    assert client.login(username="me", password=PASSWORD)
    assert (services.setup_link(), Team.objects.count(), verify_ledger()) == (None, 1, [])
