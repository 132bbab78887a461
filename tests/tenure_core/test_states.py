"""Records that were stored before a kind's fields changed."""

import json

import pytest

from tenure.upgrades import FIRST_VERSION, upgraded
from tenure_core.backups.layout import tables_after
from tenure_core.ledger.events import WORDS, EventCode
from tenure_core.ledger.history import describe, with_previous_body
from tenure_core.models import Entry
from tenure_core.models.first_format import EVENTS
from tenure_core.models.governed import governed_models, kind_named
from tests.support.stored import FULL, SMALL, STORED

# The columns of each governed table of format 1, whose names are those of its kinds of record.
RELEASED = {
    model._meta.label_lower: {field.name: None for field in model._meta.concrete_fields}
    for model in tables_after(map(tuple, json.loads(SMALL.member("manifest.json"))["migrations"])).values()
    if hasattr(model, "revision")
}
STATES = {
    content["record_type"]: content["state"]
    for content in (json.loads(row["body"]) for row in FULL.rows("tenure_core.entry"))
}


def test_each_kind_of_record_has_a_name_of_its_own():
    names = [vars(kind).get("record_name") for kind in governed_models()]
    assert all(names) and len(set(names)) == len(names)


@pytest.mark.parametrize("record_name", sorted(RELEASED))
def test_upgrades_lead_from_a_released_state_to_todays_fields(record_name):
    """If this fails, add `Added`, `Renamed` or `Removed` to the end of that model's `upgrades`."""
    kind = kind_named(record_name)
    state = upgraded(STATES.get(record_name, RELEASED[record_name]), FIRST_VERSION, kind.upgrades)
    assert state.keys() | kind.working_fields == {field.name for field in kind._meta.concrete_fields}


@pytest.mark.parametrize("kind", governed_models())
def test_what_a_strike_is_told_of_a_kind_names_its_fields(kind):
    assert {*kind.code_fields, *kind.text_files} <= {field.name for field in kind._meta.concrete_fields}


def test_every_released_verb_has_a_code():
    entries = [Entry(body=row["body"]) for stored in STORED for row in stored.rows("tenure_core.entry")]
    assert {entry.event for entry in entries} | {*EVENTS.values(), *WORDS} <= set(EventCode.__args__)


def test_an_entry_of_a_kind_that_is_gone_still_reads(model, monkeypatch):
    monkeypatch.setattr("tenure_core.models.ledger.kind_named", lambda name: None)
    [event] = describe(with_previous_body(Entry.objects.about(model).order_by("sequence"))[:1])
    assert (event.code, event.what, event.label) == ("registered", "Registered", "Loan default")
