from datetime import UTC, date, datetime
from urllib.parse import urlsplit

import pytest
from django.test import Client
from icalendar import Calendar

from audits.auditing import services as audits
from fmea.rows.services import add_failure_mode, change_failure_mode
from fmea.worksheets.services import start_worksheet
from registry.inventory import services as inventory
from registry.policies import services as policies
from registry.work.calendar import feed_address
from registry.work.queries import own_tasks
from retraining import services as agreements
from tenure_core import services
from tenure_core.models import Entry
from tests.support import governance
from tests.support.cast import PASSWORD
from tests.support.governance import about, in_days, raise_finding


def waiting_for(person):
    return about(own_tasks(person))


def test_my_work_lists_what_i_own_and_what_is_escalated_to_me(cast, version, browse, clock):
    mine = raise_finding(cast, version, title="Mine", due_on=in_days(200))
    late = raise_finding(cast, version, title="Late", owner=cast.teammate, due_on=in_days(0))
    raise_finding(cast, version, title="Theirs", owner=cast.teammate)
    governance.decide(cast, version, "retrain")
    clock(days=9)

    def listed(query=""):
        return about(browse(cast.owner).get(f"/work/{query}").context["rows"])

    assert listed() == [("finding_due", late), ("retraining_due", version.open_retraining_task), ("finding_due", mine)]
    assert listed("?when=overdue") == [("finding_due", late)]
    assert listed("?when=later&kind=Finding") == [("finding_due", mine)]
    assert "9 days late" in browse(cast.owner).get("/work/").text


def test_due_items_export_as_filtered(cast, model, version, browse):
    raise_finding(cast, version, due_on=in_days(-1))
    governance.draft_agreement(cast, model, first_review_on=in_days(100))
    [_, line] = browse(cast.viewer).get("/due/?when=overdue&export=csv").text.splitlines()
    assert all(cell in line for cell in ("loan-default", "Finding “Gap”", str(in_days(-1))))


def test_the_api_gives_due_items_and_what_waits_for_the_caller(cast, model, version, api):
    finding = raise_finding(cast, version, owner=cast.teammate)
    governance.draft_agreement(cast, model, first_review_on=in_days(100))

    def keys(person, query=""):
        return [item["key"] for item in api(person).get(f"/api/v1/due/{query}").json()["results"]]

    assert keys(cast.viewer) == [f"finding:{finding.pk}", f"review:{model.pk}"]
    assert keys(cast.viewer, f"?until={in_days(30)}") == keys(cast.teammate, "?mine=true") == [f"finding:{finding.pk}"]
    assert keys(cast.outsider) == keys(cast.viewer, "?model=another") == []
    assert api(cast.viewer).get("/api/v1/due/?until=soon").status_code == 400
    [errand] = api(cast.owner).get("/api/v1/waiting/").json()["results"]
    assert (errand["what"], errand["model"]) == ("Sign the retraining agreement as owner", "loan-default")


def test_an_agreement_waits_for_the_owner_and_then_for_each_user_that_it_names(cast, model):
    agreement = governance.draft_agreement(cast, model, users=[cast.viewer.pk, cast.teammate.pk])
    signers = [cast.owner, cast.viewer, cast.teammate]
    for signer, expected in zip(signers, ([1, 0, 0], [0, 1, 1], [0, 0, 1]), strict=True):
        assert [len(waiting_for(person)) for person in signers] == expected
        agreements.sign_agreement(signer, agreement, PASSWORD)
    assert not any(map(waiting_for, signers))


def test_validators_and_approvers_each_see_what_their_role_can_sign(cast, model, version):
    audit = audits.start_audit(cast.validator, version)
    row = add_failure_mode(cast.owner, start_worksheet(cast.owner, version), {"failure_mode": "Drift"})
    assert waiting_for(cast.approver) == []

    change_failure_mode(cast.owner, row, {"severity": 5, "occurrence": 5, "detection": 5})
    governance.agree(cast, model, first_review_on=in_days(30))
    retirement = governance.propose_retirement(cast, model)
    governance.decide(cast, version, finding=(finding := raise_finding(cast, version)))
    for gate in ("record", "audit", "fmea", "diagnostics", "monitoring"):
        governance.waive(cast, version, gate)

    assert waiting_for(cast.validator) == [("audit_unsigned", audit), ("finding_closable", finding)]
    assert own_tasks(cast.validator)[0].facts == {"verb": "Finish"}
    assert waiting_for(cast.approver) == [
        ("worksheet_unapproved", row.worksheet),
        ("ready_to_go_live", None),
        ("retirement_unsigned", retirement),
        ("finding_closable", finding),
        ("review_awaited", None),
    ]
    assert [task.version for task in own_tasks(cast.approver)] == [version, version, None, version, None]
    assert own_tasks(cast.approver)[0].facts == {"noun": "FMEA"}
    assert waiting_for(cast.viewer) == waiting_for(cast.outsider) == []
    raise_finding(cast, version, severity="high")
    assert ("ready_to_go_live", None) not in waiting_for(cast.approver)


def test_ones_own_model_waits_for_ones_signature_only_where_the_policy_allows_it(cast, model):
    services.grant_role(cast.admin, {"user": cast.owner, "role": "approver", "team": cast.team})
    retirement = governance.propose_retirement(cast, model)
    assert waiting_for(cast.owner) == []
    policies.change_policy(cast.admin, "high", {"needs_second_person": False})
    assert waiting_for(cast.owner) == [("retirement_unsigned", retirement)]


@pytest.fixture
def feed(cast, browse, clock):
    clock(to=datetime(2030, 1, 1, 9, tzinfo=UTC))
    page = browse(cast.owner).post("/work/calendar/", follow=True)
    assert feed_address(cast.owner) in page.text
    return urlsplit(feed_address(cast.owner)).path


def events_at(feed):
    return Calendar.from_ical(Client().get(feed).content).walk("VEVENT")


def test_the_calendar_needs_no_login_and_keeps_a_title_as_text(cast, version, feed):
    raise_finding(cast, version, title="Café; a, b\r\nEND:VEVENT", due_on=date(2030, 3, 31))
    raise_finding(cast, version, title="Someone else’s", owner=cast.teammate)
    [event] = events_at(feed)
    assert event["summary"] == "Loan default: Finding “Café; a, b END:VEVENT”"
    assert event.decoded("dtstart") == date(2030, 3, 31)


def test_a_new_date_moves_the_event_and_losing_the_model_removes_it(cast, model, feed):
    agreement = governance.draft_agreement(cast, model, first_review_on=date(2030, 3, 1))
    [before] = events_at(feed)
    agreements.change_agreement(cast.owner, agreement, {"first_review_on": date(2030, 4, 1)})
    [after] = events_at(feed)
    assert (after["uid"], after.decoded("dtstart")) == (before["uid"], date(2030, 4, 1))
    inventory.change_model(cast.admin, model, {"team": cast.other_team, "owner": cast.outsider})
    assert events_at(feed) == []


@pytest.mark.parametrize("ending", ["/work/calendar/", "/work/calendar/revoke/", "leaving"])
def test_a_calendars_address_stops_working_when_replaced_or_revoked_or_its_person_leaves(cast, feed, client, ending):
    assert Client().get(feed).status_code == 200
    assert Client().get(feed.replace(".ics", "x.ics")).status_code == 404
    if ending == "leaving":
        services.administer(cast.admin, cast.owner, {"is_active": False})
    else:
        client.post(ending)
    assert Client().get(feed).status_code == 404
    assert not Entry.objects.filter(body__contains=feed.removeprefix("/calendar/")[:32]).exists()
