"""Seeded random lives of a model. Whatever is tried, by whoever, the lifecycle's and the ledger's rules hold."""

import random
from contextlib import suppress

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import Stage, StageChange, Version
from tenure_core.ledger.verify import verify_ledger
from tenure_core.models import Entry, Head
from tests.support import governance
from tests.support.cast import PASSWORD

STEPS = 50
TEXTS = ["", "é€😀", "1e22", "<b>", "=1+1", "a\nb", '"\\']


def seeds(count):
    return [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, count))]


def one_step(chance, cast, model):
    version = chance.choice(list(model.versions.all()))
    anyone = chance.choice([cast.owner, cast.approver, cast.approver, cast.viewer, cast.outsider])
    # A model whose last version is retired takes no more steps, and so would test nothing.
    may_retire = model.versions.exclude(pk=version.pk).exclude(stage="retired").exists()
    steps = {
        lambda: lifecycle.move_version(anyone, version, chance.choice(Stage.values), "Why", PASSWORD, "By hand"): 8,
        lambda: lifecycle.move_version(anyone, model.leading, "suspended", "Why", fallback="By hand"): 2,
        lambda: governance.go_live(cast, version, waiving=governance.gates_of(version)): 3,
        lambda: inventory.add_version(cast.owner, model, chance.choice(TEXTS), "validation"): 2,
        lambda: inventory.change_model(anyone, model, {"purpose": chance.choice(TEXTS)}, reason="Why"): 2,
        lambda: governance.raise_finding(cast, version, severity=chance.choice(["high", "low"])): 1,
        lambda: governance.retire(cast, model, version=version): int(may_retire),
    }
    [step] = chance.choices(list(steps), list(steps.values()))
    with suppress(ValidationError, PermissionDenied):
        step()
    model.refresh_from_db()


@pytest.mark.parametrize("seed", seeds(4))
def test_any_life_keeps_the_lifecycles_rules(cast, model, seed):
    chance, live_at = random.Random(seed), {}
    for _ in range(STEPS):
        before = dict(model.versions.values_list("pk", "stage"))
        one_step(chance, cast, model)
        versions = list(model.versions.all())
        live = [each for each in versions if each.stage == "live"]
        assert live in ([], [model.leading])
        assert all(each.is_retired for each in versions if before.get(each.pk) == "retired")
        live_at[timezone.now()] = live[0] if live else None
    for version in Version.objects.all():
        moves = list(version.stage_changes.order_by("pk"))
        assert [*(move.from_stage for move in moves), version.stage] == [
            "validation",
            *(move.to_stage for move in moves),
        ]
    releases = StageChange.objects.filter(to_stage="live")
    assert releases and all(move.signature.signer == cast.approver for move in releases)
    assert all(gate["state"] != "blocked" for move in releases for gate in move.gates)
    assert {moment: lifecycle.live_at(model, moment) for moment in live_at} == live_at


@pytest.mark.parametrize("seed", seeds(2))
def test_any_life_verifies_and_any_altered_entry_does_not(without_triggers, cast, model, seed):
    chance, checkpoints = random.Random(seed), []
    for _ in range(STEPS // 2):
        one_step(chance, cast, model)
        checkpoints.append(Head.objects.get().checkpoint)
    assert verify_ledger(chance.choice(checkpoints)) == []
    for column in ("body", "previous", "digest", "body_digest", "record_type", "record_id", None):
        entry = chance.choice(list(Entry.objects.all()))
        with transaction.atomic():
            if column is None:
                entry.delete()
            else:
                Entry.objects.filter(pk=entry.pk).update(**{column: altered(getattr(entry, column), chance)})
            assert verify_ledger(checkpoints[-1]), column
            transaction.set_rollback(True)


def altered(value, chance):
    if isinstance(value, int):
        return value + 1
    at = chance.randrange(len(value))
    return value[:at] + ("0" if value[at] != "0" else "1") + value[at + 1 :]
