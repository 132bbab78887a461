"""A dossier's extract is its model's whole history, and nothing of any other."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from registry.findings import services as findings
from registry.inventory import services as inventory
from tenure.errors import Refused
from tenure.sealing.chain import HeadTree, root_from
from tenure.sealing.extract import BrokenChain, check_extract, write_extract
from tenure_core.ledger import extracts
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Entry, ModelHead
from tests.support import governance


@pytest.fixture
def lines(cast, model, version, composed):
    inventory.register_model(cast.owner, {"name": "Neighbour"})
    finding = governance.raise_finding(cast, version, title="Fall of Zed")
    governance.waive(cast, version, "audit")
    findings.comment_on_finding(cast.owner, finding, "Looked into")
    governance.strike(cast, model, "Zed")
    return [json.loads(line) for line in composed(cast.viewer, model).extract.splitlines()]


def kind_of(line):
    return json.loads(line.get("body", "{}")).get("record_type")


def test_it_holds_every_entry_of_its_model_and_no_other(model, lines):
    found = check_extract(write_extract(lines))
    own = Entry.objects.filter(subject_id=model.pk).exclude(record_type="audits.dossier")
    assert found.is_whole_history and found.shown == set(own.values_list("sequence", flat=True))
    assert (len(lines) - 2, found.struck, found.withheld, found.attested_at) == (own.count(), 1, 0, None)
    assert verify_ledger(found.checkpoint) == []


def test_other_models_entries_add_nothing_but_a_path(cast, model, composed):
    before = composed(cast.viewer, model).extract
    for number in range(8):
        other = inventory.register_model(cast.outsider, {"name": f"Other {number}"})
        for purpose in range(10):
            inventory.change_model(cast.outsider, other, {"purpose": str(purpose)})
    after = composed(cast.viewer, model).extract
    assert after.splitlines()[2:] == before.splitlines()[2:] and len(after) - len(before) < 6 * 70


def test_leaving_out_or_changing_any_one_entry_is_caught(lines):
    for place in range(2, len(lines)):
        edited = lines[place] | {"body": lines[place]["body"].replace('"reason":"', '"reason":"x')}
        for instead in ([], [edited], [lines[place]] * 2):
            with pytest.raises(BrokenChain):
                check_extract(write_extract([*lines[:place], *instead, *lines[place + 1 :]]))


def test_an_entry_cannot_be_hidden_behind_its_true_digest(model, lines):
    for kind in ("registry.waiver", "registry.finding"):
        place = next(place for place, line in enumerate(lines) if kind_of(line) == kind)
        hidden = extracts._withheld(Entry.objects.get(pk=lines[place]["sequence"]))
        with pytest.raises(BrokenChain, match="withholds a part"):
            check_extract(write_extract([*lines[:place], hidden, *lines[place + 1 :]]))


def test_a_whole_kind_cannot_be_left_out_behind_its_true_digest(model, lines):
    lines[1]["left_out"]["registry.waiver"] = ModelHead.objects.get(pk=model.pk).strands["registry.waiver"]
    shorter = [line for line in lines if kind_of(line) != "registry.waiver"]
    with pytest.raises(BrokenChain, match="leaves out a part"):
        check_extract(write_extract(shorter))
    lines[0]["scope"] = "inventory"
    assert not check_extract(write_extract(shorter)).is_whole_history


def test_a_dossier_of_an_earlier_day_accounts_for_what_came_later_and_heeds_a_later_strike(
    cast, model, version, clock, composed
):
    governance.raise_finding(cast, version, title="Fall of Zed")
    day = timezone.localdate()
    clock(days=2)
    governance.strike(cast, model, "Zed")
    dossier = composed(cast.viewer, model, as_of=day)
    found = check_extract(dossier.extract)
    assert found.is_whole_history and found.later and found.as_of < timezone.now() - timedelta(1)
    assert "Zed" not in dossier.everything and "Words struck out by Approver" in dossier.text


@pytest.mark.parametrize("change", [{"record_type": "audits.dossier"}, {"subject_id": 99}])
def test_an_entry_that_was_taken_from_the_models_history_stops_its_dossier(
    cast, model, version, composed, without_triggers, change
):
    Entry.objects.about(governance.waive(cast, version, "audit")).update(**change)
    with pytest.raises(Refused, match="altered"):
        composed(cast.viewer, model)


def test_a_checkpoint_that_misstates_a_head_is_caught_in_the_ledger(model):
    ModelHead.objects.update(digest="0" * 64)
    entry = extracts.take_checkpoint([model.pk]).entry
    assert f"The checkpoint in entry {entry.pk} misstates a model's history." in verify_ledger()


def test_a_head_has_one_place_in_the_tree():
    tree, heads = HeadTree(), {model: f"head {model}" for model in (1, 2, 3, 8, 5000)}
    tree.update(heads)
    for model, head in heads.items():
        assert root_from(model, head, tree.path(model)) == tree.root
        assert root_from(model + 1, head, tree.path(model)) != tree.root


def test_a_strike_just_after_the_checkpoint_is_not_taken_for_tampering(cast, model, version, composed, monkeypatch):
    governance.raise_finding(cast, version, title="Fall of Zed")

    def overtaken(models):
        checkpoint = extracts.take_checkpoint(models)
        if not model.strikes.exists():
            governance.strike(cast, model, "Zed")
        return checkpoint

    monkeypatch.setattr("audits.dossier.sources.take_checkpoint", overtaken)
    assert check_extract(composed(cast.viewer, model).extract).struck == 1


def test_words_cannot_be_put_into_an_entry_whose_words_are_withheld(cast, model, version, composed):
    finding = governance.raise_finding(cast, version, title="Fall of Zed")
    findings.change_finding(cast.validator, finding, {"title": "A miss"})
    lines = [json.loads(line) for line in composed(cast.viewer, model).extract.splitlines()]
    next(line for line in lines if "frame" in line)["frame"]["state"]["title"] = "All is well"
    with pytest.raises(BrokenChain):
        check_extract(write_extract(lines))
