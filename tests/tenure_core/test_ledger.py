import json

import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, connection, transaction

from monitoring.models import Dataset
from monitoring.services.checks import add_check
from registry.inventory import services as inventory
from registry.models import PredictiveModel
from tenure.errors import Refused
from tenure_core import files, services
from tenure_core.errors import Conflict, UngovernedWrite
from tenure_core.ledger.history import _setting_changes, describe, with_previous_body
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Entry, Head, Team, User
from tenure_core.models.governed import governed_models
from tests.support.cast import PASSWORD
from tests.support.governance import agree
from tests.support.portfolio import start_monitoring


def sql(statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


@pytest.mark.parametrize(
    "write",
    [
        lambda model: model.save(),
        lambda model: model.save(update_fields=["name"]),
        lambda model: model.delete(),
        lambda model: model.owner.save(),
        lambda model: model.versions.update(stage="live"),
        lambda model: model.versions.all().delete(),
        lambda model: PredictiveModel._base_manager.update(name="Other"),
        lambda model: PredictiveModel.objects.bulk_update([model], ["name"]),
        lambda model: User.objects.update(is_active=False),
        lambda model: Team.objects.create(name="New"),
        lambda model: Team.objects.bulk_create([Team(name="New")]),
    ],
)
def test_a_governed_row_cannot_be_written_outside_a_service(model, write):
    with pytest.raises(UngovernedWrite):
        write(model)


@pytest.mark.parametrize("record_type", governed_models())
def test_every_governed_table_refuses_a_bulk_update(db, record_type):
    for manager in (record_type.objects, record_type._base_manager):
        with pytest.raises(UngovernedWrite):
            manager.update(revision=7)


@pytest.mark.parametrize("statement", ["UPDATE tenure_core_entry SET body = '{}'", "DELETE FROM tenure_core_entry"])
def test_the_database_itself_refuses_to_change_the_ledger(cast, statement):
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
        sql(statement)


def test_a_change_records_the_actor_and_the_whole_new_state(cast, model):
    inventory.change_model(cast.teammate, model, {"purpose": "Pricing"})

    entry = Entry.objects.first()
    assert (entry.actor_id, entry.subject_id) == (cast.teammate.pk, model.pk)
    assert entry.content["state"].items() >= {"name": "Loan default", "purpose": "Pricing"}.items()
    assert verify_ledger() == []


def test_history_says_what_changed_from_what_in_words(cast, model):
    inventory.change_model(cast.owner, model, {"owner": cast.teammate, "origin": "vendor"})

    [event] = describe(with_previous_body(Entry.objects.all())[:1])
    assert (event.actor, event.what) == ("Owner", "Changed model")
    assert [(change.label, change.before, change.after) for change in event.changes] == [
        ("Owner", "Owner", "Teammate"),
        ("Origin", "(empty)", "From a vendor"),
    ]


def test_history_names_the_one_column_that_changed_among_many():
    before = [{"name": name, "role": "input"} for name in "abc"]
    [change] = _setting_changes("columns", before, [*before[:2], {"name": "c", "role": "group"}])
    assert (change.label, change.before, change.after) == ("C: role", "input", "group")


def test_history_loses_no_change_among_items_that_share_a_name():
    before = [{"name": "a", "least": 1}, {"name": "a", "least": 2}]
    assert _setting_changes("limits", before, [{"name": "a", "least": 0}, before[1]])


def test_a_refused_change_leaves_neither_row_nor_entry(cast, model):
    before = Head.objects.get().checkpoint
    with pytest.raises(ValidationError):
        inventory.change_model(cast.owner, model, {"name": "Renamed", "owner": cast.viewer})

    assert PredictiveModel.objects.get().name == "Loan default"
    assert Head.objects.get().checkpoint == before


def test_the_ledger_holds_no_password_or_token(cast):
    token = services.issue_token(cast.owner, cast.owner)
    services.set_password(cast.owner, cast.owner, "another long password")

    ledger = " ".join(Entry.objects.values_list("body", flat=True))
    assert "token_issued" in ledger
    assert not any(secret in ledger for secret in (token, "md5$", "another long password", PASSWORD))


def test_two_people_editing_at_once_get_a_conflict_with_both_texts(cast, model):
    seen = model.revision
    inventory.change_model(cast.teammate, model, {"purpose": "Theirs"}, seen)

    with pytest.raises(Conflict) as raised:
        inventory.change_model(cast.owner, model, {"purpose": "Mine"}, seen)
    assert [(each.saved, each.yours) for each in raised.value.differences] == [("Theirs", "Mine")]


def test_a_stale_copy_does_not_undo_another_persons_change(cast, model):
    stale = PredictiveModel.objects.get()
    inventory.change_model(cast.teammate, model, {"purpose": "Theirs"})
    inventory.change_model(cast.owner, stale, {"vendor": "Acme"})

    assert PredictiveModel.objects.values_list("purpose", "vendor").get() == ("Theirs", "Acme")


def test_numbers_that_postgres_rewrites_in_json_still_verify(cast, version):
    add_check(cast.owner, version, "typed_metric", {"metric": "Loss", "least": -0.0, "most": 1e23})
    assert verify_ledger() == []


def test_an_edited_entry_is_caught(model, without_triggers):
    body = Entry.objects.get(sequence=2).content | {"actor": "Someone else"}
    sql("UPDATE tenure_core_entry SET body = %s WHERE sequence = 2", json.dumps(body))
    assert verify_ledger() == ["Entry 2 was altered."]


def test_an_entry_hidden_from_a_models_history_is_caught(model, without_triggers):
    sql("UPDATE tenure_core_entry SET subject_id = NULL WHERE subject_id = %s", model.pk)
    *altered, head = verify_ledger()
    assert len(altered) == 2 and "does not end where its head says" in head


def test_a_removed_entry_is_caught(model, without_triggers):
    sql("DELETE FROM tenure_core_entry WHERE sequence = 3")
    assert "Entries are missing before entry 4." in verify_ledger()


def test_a_shortened_ledger_is_caught_only_by_a_kept_checkpoint(cast, without_triggers):
    earlier = Head.objects.get()
    services.issue_token(cast.owner, cast.owner)
    kept = Head.objects.get().checkpoint
    assert verify_ledger(kept) == []
    sql("DELETE FROM tenure_core_entry WHERE sequence > %s", earlier.sequence)
    earlier.save()

    assert verify_ledger() == []
    assert "shortened or rewritten" in verify_ledger(kept)[0]


def test_a_mistyped_checkpoint_is_refused_and_not_taken_for_tampering(cast):
    with pytest.raises(Refused):
        verify_ledger("12:abc")


def test_a_signed_record_edited_in_the_database_is_caught(cast, model):
    agreement = agree(cast, model)
    sql("UPDATE registry_agreement SET retrain_when = 'Never'")

    assert [problem.split(f"{agreement.pk} ")[1] for problem in verify_ledger()] == [
        "differs from the ledger.",
        "is not what was signed.",
    ]


def test_a_deleted_record_is_caught(cast):
    grant = cast.viewer.grants.get()
    sql("DELETE FROM tenure_core_grant WHERE id = %s", grant.pk)
    assert verify_ledger() == [f"The role with id {grant.pk} was deleted."]


@pytest.mark.parametrize(
    ("spoil", "problem"), [(lambda path: path.write_text("x"), "replaced"), (lambda path: path.unlink(), "missing")]
)
def test_a_replaced_or_missing_file_is_caught(version, spoil, problem):
    start_monitoring(version)
    spoil(files.path(Dataset.objects.get().original))
    [found] = verify_ledger()
    assert problem in found
