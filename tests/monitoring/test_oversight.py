from types import SimpleNamespace

import pytest
from django.core.exceptions import PermissionDenied

from monitoring.models import Baseline, Check, Feed
from monitoring.services import checks, datasets
from retraining.adherence import settings_changed_at
from tenure_core.models import Notice
from tenure_core.services import grant_role, set_up
from tests.support.cast import PASSWORD, new_model
from tests.support.governance import agree, fresh, go_live
from tests.support.portfolio import loans, send, start_monitoring, upload, work_on_data


def told(person):
    notices = Notice.objects.filter(user=person, key__startswith="oversight:").order_by("pk")
    return [notice.title.removeprefix("Loan default: ") for notice in notices]


@pytest.fixture
def live(cast, version):
    calibration, quality = start_monitoring(version, "calibration", "quality", reference=loans("2024-12", 500))
    go_live(cast, version)
    return fresh(version), calibration, quality


def test_the_owner_alone_cannot_turn_a_failing_live_model_green(cast, live, browse):
    version, calibration, _ = live
    batch = send(version, loans("2025-01", worse_by=2))
    work_on_data()
    for attempt in (
        lambda: datasets.withdraw_dataset(cast.owner, batch, "Unrepresentative"),
        lambda: datasets.withdraw_dataset(cast.owner, Baseline.of(version).dataset, "Old"),
        lambda: datasets.set_reference(cast.owner, version, upload(loans("2025-01", worse_by=2)), reason="Newer"),
        lambda: datasets.change_feed(cast.owner, Feed.of(version), {"outcome_days": 3000}),
        lambda: checks.change_check(cast.owner, calibration, {"parameters": {"ratio_limit": 10}}),
        lambda: checks.change_check(cast.owner, calibration, {"period": "day"}),
        lambda: checks.change_check(cast.owner, calibration, {"enabled": False}),
    ):
        with pytest.raises(PermissionDenied, match=r"validator or approver has to do it\. Ask one: .*Approver"):
            attempt()
    page = browse(cast.owner).get(f"/datasets/{batch.pk}/withdraw/")
    assert (page.status_code, fresh(version).health) == (403, "fail") and "A check failed on loans.csv" in page.text

    browse(cast.validator).post(f"/datasets/{batch.pk}/withdraw/", {"reason": "Another model’s file"})
    assert fresh(batch).withdrawn_at
    assert told(cast.owner) == told(cast.approver) == ["Validator withdrew loans.csv"]


def test_other_changes_to_a_live_version_are_the_owners_and_reviewers_hear_of_them(cast, live):
    version, _, quality = live
    datasets.withdraw_dataset(cast.owner, send(version, loans("2025-01")), "Sent twice")
    checks.change_check(cast.owner, quality, {"parameters": {}})
    checks.change_check(cast.owner, quality, {"enabled": False})
    assert told(cast.validator) == ["Owner withdrew loans.csv", "Owner switched off the check “Data quality”"]
    assert told(cast.owner) == told(cast.viewer) == []


def test_a_trigger_needs_a_reviewer_who_is_not_the_owner(cast, model, live):
    _, calibration, _ = live
    agree(cast, model, trigger_checks=["Calibration"])
    looser = {"parameters": {"ratio_limit": 10}}
    with pytest.raises(PermissionDenied, match="is a trigger"):
        checks.change_check(cast.owner, calibration, looser)
    grant_role(cast.admin, {"user": cast.owner, "role": "validator", "team": cast.team})
    with pytest.raises(PermissionDenied, match="your own model"):
        checks.change_check(cast.owner, calibration, looser)
    assert checks.change_check(cast.approver, calibration, looser).parameters["ratio_limit"] == 10
    assert [each.name for each in Check.enabled_for(calibration.version) if settings_changed_at(each)] == [
        "Calibration"
    ]


def test_before_it_is_live_the_checks_are_the_owners_alone(cast, version):
    [check] = start_monitoring(version, "calibration", reference=loans("2024-12", 500))
    with pytest.raises(PermissionDenied):
        checks.change_check(cast.validator, check, {"enabled": False})
    checks.change_check(cast.owner, check, {"enabled": False})
    assert told(cast.validator) == []


def test_someone_who_works_alone_is_not_hindered(home):
    me = set_up("A practice", {"username": "me", "name": "Me"}, PASSWORD, alone=True)
    alone = SimpleNamespace(owner=me, validator=me, approver=me, admin=me)
    version = new_model(alone).leading
    start_monitoring(version, reference=loans("2024-12", 500))
    go_live(alone, version, waiving=["agreement"])
    datasets.set_reference(me, fresh(version), upload(loans("2025-01")), reason="Newer")
    assert (Baseline.of(version).reason, told(me)) == ("Newer", [])
