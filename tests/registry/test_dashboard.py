from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import approve_worksheet, start_worksheet
from registry.dependencies import services as relations
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from registry.models import Version
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM
from tests.support import governance
from tests.support.cast import PASSWORD, work
from tests.support.crowd import kinds_fetched
from tests.support.governance import in_days, raise_finding


def register(cast, name, tier="", health="unmonitored", owner=None):
    model = inventory.register_model(owner or cast.owner, {"name": name}, stage="validation")
    with writing(SYSTEM, "edit") as write:
        write.change(model, {"tier": tier})
    Version.objects.filter(model=model).update(health=health)
    return model


def rate(cast, model, **ratings):
    worksheet = start_worksheet(model.owner, model.leading)
    for name, (severity, occurrence, detection) in ratings.items():
        row = {"failure_mode": name, "severity": severity, "occurrence": occurrence, "detection": detection}
        add_failure_mode(model.owner, worksheet, row | {"action": "Mend it", "action_due_on": in_days(3)})
    return worksheet


@pytest.fixture
def portfolio(cast, clock):
    clock(to=datetime(2030, 1, 1, 9, tzinfo=UTC))
    failing, reliant = register(cast, "Failing", "high", "fail"), register(cast, "Reliant", "high", "pass")
    unapproved, void = register(cast, "Unapproved", "low", "stale"), register(cast, "Mistake", "high", "fail")
    retired, foreign = register(cast, "Old", "medium"), register(cast, "Foreign", "high", "fail", cast.outsider)
    register(cast, "Unrated")
    relations.add_dependency(cast.owner, reliant, {"upstream": failing})
    with writing(SYSTEM, "edit") as write:
        write.change(unapproved.leading, {"stage": "live"})
    rate(cast, failing, frequent=(6, 7, 10), grave=(9, 4, 2), slight=(2, 2, 2))
    for hidden in (void, retired, foreign):
        rate(cast, hidden, hidden=(10, 10, 10))
    lifecycle.void_model(cast.owner, void, "Entered twice")
    governance.retire(cast, retired)
    # They end up 181, 180, 31, 30 and 0 days old.
    for severity, wait in (("high", 1), ("low", 149), ("high", 1), ("medium", 30), ("low", 0)):
        raise_finding(cast, failing.leading, severity=severity)
        clock(days=wait)


def counts(figures):
    return {figure.label: figure.count for figure in figures if figure.count}


def test_the_dashboard_counts_only_the_visible_models_in_use(cast, portfolio, browse):
    duplicate = register(cast, "Mistake again")
    raise_finding(cast, duplicate.leading)
    lifecycle.void_model(cast.owner, duplicate, "Entered twice")
    page = browse(cast.viewer).get("/")
    shown = page.context
    assert counts(shown["tiles"]) == {
        "Models": 4,
        "Open findings": 5,
        "Overdue": 6,
        "Failing or stale": 2,
        "Trouble upstream": 1,
        "Live without approval": 1,
    }
    assert counts(shown["tiers"].bars) == {"High": 2, "Low": 1, "Not rated": 1}
    assert counts(shown["health"].bars) == {"Stale": 1}
    assert {bar.label: counts(bar.parts) for bar in shown["ages"].bars} == {
        "0–30": {"Medium": 1, "Low": 1},
        "31–90": {"High": 1},
        "91–180": {"Low": 1},
        "Over 180": {"High": 1},
    }
    assert [risk.what for risk in shown["risks"]] == ["grave", "frequent", "slight"]
    assert "Mistake" not in page.text and "Foreign" not in page.text


def test_each_figure_leads_to_a_list_of_that_many_rows(cast, portfolio, browse):
    client = browse(cast.viewer)
    shown = client.get("/").context
    figures = [
        *shown["tiles"],
        *shown["overdue_kinds"],
        *shown["tiers"].bars,
        *shown["health"].bars,
        *shown["ages"].bars,
    ]
    for figure in (each for whole in figures for each in (whole, *whole.parts) if each.link and each.count):
        listed = client.get(figure.link).context
        assert (listed["cl"].result_count if "cl" in listed else listed["rows"].paginator.count) == figure.count, figure


def test_the_dashboard_and_my_work_ask_no_more_of_the_database_as_models_are_added(cast, browse, clock):
    def add_busy_model(number):
        model = register(cast, f"Model {number}", "high")
        first = model.leading
        governance.agree(cast, model, retrain_months=2, first_review_on=in_days(5), other_criteria="Looks right")
        approve_worksheet(cast.approver, rate(cast, model, drift=(8, 4, 4)), PASSWORD)
        governance.sign_audit(cast, first)
        governance.waive(cast, first, "monitoring", days=10)
        governance.go_live(cast, first)
        raise_finding(cast, first, owner=cast.teammate, due_on=in_days(0))
        governance.retire(cast, model, last_day=in_days(20))
        governance.draft_agreement(cast, model)
        inventory.add_version(cast.owner, model, "Next", "validation")

    def queries():
        clock(days=15)
        work()
        asked = []
        for person, address in ((cast.admin, "/"), (cast.owner, "/work/"), (cast.approver, "/work/")):
            client = browse(person)
            with CaptureQueriesContext(connection) as captured:
                assert client.get(address).status_code == 200
            asked.append(len(captured) - kinds_fetched(captured))
        return asked

    add_busy_model(0)
    with_one = queries()
    add_busy_model(1)
    add_busy_model(2)
    assert queries() == with_one


def test_an_empty_registry_shows_an_owner_the_way_in_for_a_script(cast, browse):
    assert "Register from Python" in browse(cast.owner).get("/").text
    assert "Register from Python" not in browse(cast.viewer).get("/").text
