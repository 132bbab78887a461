from datetime import UTC, date, datetime

import pytest

from registry.services import agreements, inventory, policies
from registry.work import visible_items
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support import governance
from tests.support.cast import PASSWORD


@pytest.fixture
def audited(cast, version, clock):
    clock(to=datetime(2032, 2, 29, 9, tzinfo=UTC))
    governance.sign_audit(cast, version)


def audit_dates(cast):
    return [item.due_on for item in visible_items(cast.owner) if item.kind == "Audit"]


def test_an_audit_is_due_again_after_a_year_in_service_and_then_by_the_tiers_interval(cast, version, audited, clock):
    policies.change_policy(cast.admin, "high", {"review_months": 24})
    assert audit_dates(cast) == []
    governance.go_live(cast, version)
    assert audit_dates(cast) == [date(2033, 2, 28)]
    clock(to=datetime(2033, 3, 5, 9, tzinfo=UTC))
    governance.sign_audit(cast, version)
    assert audit_dates(cast) == [date(2035, 3, 5)]


def test_an_inherited_audit_keeps_its_date_for_as_long_as_the_change_review_holds(cast, model, version, audited, clock):
    record = {"architecture": "Trees", "training_data": "2031"}
    inventory.change_version(cast.owner, version, record)
    governance.agree(cast, model, other_criteria="Looks right", allowed_changes=["training_data"])
    governance.approve_fmea(cast, version)
    governance.go_live(cast, version)
    clock(days=100)
    second = inventory.add_version(cast.owner, model, "Retrained", "validation", **record | {"training_data": "2032"})
    agreements.review_change(cast.validator, second, "The same model.", PASSWORD)
    governance.go_live(cast, second)
    assert audit_dates(cast) == [date(2033, 2, 28)]

    with writing(SYSTEM, "edit") as write:
        write.change(second, {"architecture": "A network"})
    assert audit_dates(cast) == []
