import pytest
from django.core.exceptions import ValidationError

from diagnostics.services.setups import change_setup
from monitoring.models import Check, Feed
from monitoring.services import checks, datasets
from registry.inventory.services import add_version
from tests.support.governance import fresh
from tests.support.portfolio import loans, send, start_monitoring, work_on_data


def test_one_threshold_serves_the_diagnostics_and_the_checks(cast, version):
    [check], batch = start_monitoring(version, "performance"), loans("2025-01")
    change_setup(cast.validator, version, {"threshold": 0.3})
    send(version, batch)
    work_on_data()
    sensitivity = check.current_runs().get().result.metrics["sensitivity"].value
    assert sensitivity == pytest.approx((batch.risk[batch.defaulted == 1] >= 0.3).mean())

    with pytest.raises(ValidationError, match="one decision threshold"):
        checks.change_check(cast.owner, check, {"parameters": {"threshold": 0.5}})
    checks.change_check(cast.owner, check, {"parameters": {"least_sensitivity": 0.5}})
    with pytest.raises(ValidationError, match="needs a decision threshold"):
        datasets.change_feed(cast.owner, Feed.of(version), {"threshold": None})
    datasets.change_feed(cast.owner, Feed.of(version), {"threshold": 0.2})
    assert fresh(check).parameters["threshold"] == 0.2


def test_a_new_version_takes_over_the_checks_that_suit_it_with_their_settings(cast, model, version):
    performance, drift = start_monitoring(version, "performance", "drift", threshold=0.3, outcome_days=30)
    checks.change_check(cast.owner, performance, {"parameters": {"least_sensitivity": 0.6}, "period": "week"})
    checks.change_check(cast.owner, drift, {"parameters": {"smallest_change": 5}, "enabled": False})
    for statistic, column in (("mean", "income"), ("mean", "risk")):
        checks.add_check(cast.owner, version, "control_chart", {"statistic": statistic, "column": column})

    second = add_version(cast.owner, model)
    start_monitoring(second, reference=loans("2025-01").drop(columns="income"), batch_days=7)
    taken = {check.kind: check for check in checks.add_proposed_checks(cast.owner, second)}
    feed = Feed.of(second)
    assert (feed.threshold, feed.outcome_days, feed.batch_days) == (0.3, 30, 7)
    assert (taken["performance"].parameters, taken["performance"].period) == (fresh(performance).parameters, "week")
    assert taken["drift"].method == type(drift.method)()
    assert Check.objects.get(version=second, kind="control_chart").parameters["column"] == "risk"
