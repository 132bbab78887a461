import pytest
from django.core.exceptions import ValidationError

from diagnostics.services.setups import change_setup
from guards import services
from guards.models import GuardRevision
from guards.summary import summary_of
from monitoring.services.datasets import withdraw_dataset
from registry.inventory.services import add_version, change_version
from registry.work.queries import own_tasks
from tenure import Guard
from tenure_core.errors import Conflict
from tenure_core.services import add_person, grant_role
from tests.support.cast import PASSWORD
from tests.support.governance import fresh, gates_of
from tests.support.guards import approve, guarded
from tests.support.portfolio import ROLES, loans, send, start_monitoring, upload


@pytest.fixture
def version(version):
    start_monitoring(version)
    return version


def test_a_drafted_guard_blocks_the_release_until_it_is_approved_or_discarded(cast, version):
    assert gates_of(version)["guard"] == "not_required"
    services.discard_guard(cast.owner, draft := services.fit_guard(cast.owner, version))
    assert gates_of(version)["guard"] == "not_required"
    with pytest.raises(ValidationError, match="discarded"):
        approve(cast, draft)

    draft = services.fit_guard(cast.owner, version)
    assert gates_of(version)["guard"] == "blocked"
    assert ("guard_unapproved", draft) in [(each.code, each.record) for each in own_tasks(cast.approver)]
    approve(cast, draft)
    assert gates_of(version)["guard"] == "passed"
    assert gates_of(add_version(cast.owner, version.model, "Retrained"))["guard"] == "blocked"


def test_changed_limits_are_a_new_revision_that_waits_for_its_own_signature(cast, version):
    first = guarded(cast, version)
    with pytest.raises(ValidationError, match="Say why"):
        services.adjust_guard(cast.owner, first, {"outlier": 3})
    second = services.adjust_guard(cast.owner, first, {"outlier": 3}, reason="Too lax")
    assert (second.number, second.guard.limits.outlier, fresh(first).guard.limits.outlier) == (2, 3, 4)
    assert GuardRevision.in_force(version) == first
    with pytest.raises(ValidationError, match="Revision 2 is being drafted"):
        services.adjust_guard(cast.owner, first, {"outlier": 5}, reason="Again")
    with pytest.raises(ValidationError, match="is signed"):
        services.discard_guard(cast.owner, first)

    approve(cast, second)
    assert [each.state for each in GuardRevision.with_state()] == ["in_force", "superseded"]
    assert summary_of(version).revision == second


def test_a_signature_is_for_the_limits_that_the_approver_saw(cast, version):
    draft = services.fit_guard(cast.owner, version)
    seen, revision = draft.seen_digest(), draft.revision
    services.adjust_guard(cast.teammate, fresh(draft), {"outlier": 10})
    with pytest.raises(ValidationError, match="changed after you opened it"):
        services.approve_guard(cast.approver, draft, PASSWORD, seen)
    with pytest.raises(Conflict) as conflict:
        services.adjust_guard(cast.owner, fresh(draft), {"outlier": 3}, seen_revision=revision)
    assert [(each.saved, each.yours) for each in conflict.value.differences] == [("10", "3")]


def test_whoever_set_the_limits_cannot_approve_them(cast, version):
    both = add_person(cast.admin, {"username": "both", "name": "Both"}, PASSWORD, "owner", cast.team)
    grant_role(cast.admin, {"user": both, "role": "approver", "team": cast.team})
    draft = services.adjust_guard(both, services.fit_guard(cast.owner, version), {"outlier": 10})
    with pytest.raises(ValidationError, match="someone else must sign"):
        services.approve_guard(both, draft, PASSWORD)


def test_a_guard_is_outdated_by_a_change_to_its_version_or_the_loss_of_its_data(cast, version):
    change_version(cast.owner, version, {"training_data": "Loans of 2023"})
    test_set = send(version, loans("2025-01"), "test")
    first = approve(cast, services.fit_guard(cast.owner, version, test_set))
    change_version(cast.owner, version, {"training_data": "Loans of 2024"})
    assert gates_of(version)["guard"] == "blocked"
    approve(cast, services.adjust_guard(cast.owner, first, reason="The record was corrected."))
    assert gates_of(version)["guard"] == "blocked"
    approve(cast, services.fit_guard(cast.owner, version, test_set, reason="It was retrained."))
    assert gates_of(version)["guard"] == "passed"
    withdraw_dataset(cast.owner, test_set, "Wrong file")
    assert gates_of(version)["guard"] == "blocked"


def test_fitting_again_keeps_what_people_chose_and_never_uses_training_data(cast, version):
    draft = services.fit_guard(cast.owner, version)
    services.adjust_guard(
        cast.owner, draft, {"outlier": 3, "most_error": 0.2}, {"names": {"income": "pay", "region": "area"}}
    )
    change_setup(cast.owner, version, {"threshold": 0.3})
    spec = services.fit_guard(cast.owner, version, ignore=["region"]).guard.spec
    # A limit on the Brier score says nothing of an error rate.
    assert (spec.limits.outlier, spec.limits.most_error, spec.error_name) == (3, None, "Error rate")
    assert (spec.columns, spec.wording.names) == (["income", "risk"], {"income": "pay"})
    with pytest.raises(ValidationError, match="test or external"):
        services.fit_guard(cast.owner, version, send(version, loans("2024-01"), "training"))


def test_an_uploaded_guard_must_suit_the_data_and_is_marked_as_the_owners(cast, version):
    guard = Guard.fit(loans("2024-11"), **ROLES)
    guard.suspend()
    record, is_new = services.upload_guard(cast.owner, version, upload(guard.to_json(), "guard.json"))
    assert is_new and record.guard.spec.suspension is None and record.origin.startswith("Supplied by the owner")
    assert services.upload_guard(cast.owner, version, upload(guard.to_json(), "again.json")) == (record, False)
    other = Guard.fit(loans("2024-11").rename(columns={"income": "wage"}), **ROLES)
    with pytest.raises(ValidationError, match="reads wage"):
        services.upload_guard(cast.owner, version, upload(other.to_json(), "guard.json"))
