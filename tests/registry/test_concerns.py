"""The table of concerns is derived, so it must always say what the records do."""

import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.serializers import serialize
from django.db import connection
from django.test.utils import CaptureQueriesContext

from fmea.concerns import top_risks
from fmea.models import FailureMode, Worksheet
from fmea.rows.services import add_failure_mode
from fmea.worksheets.services import start_worksheet
from monitoring.models import Check
from monitoring.services.health import refresh_health
from registry.concerns import table
from registry.concerns.finders import FINDERS, ConcernFinder, find, has_next_steps
from registry.concerns.places import dossier_summary, next_steps, review_evidence
from registry.findings import services as findings
from registry.inventory import services as inventory
from registry.inventory.queries import models_in_use
from registry.lifecycle import services as lifecycle
from registry.lifecycle.concerns import LapsingWaivers
from registry.models import Concern, Finding, Kind, PredictiveModel, Severity, TierPolicy, Waiver
from registry.models.concerns import KINDS
from registry.work import calendar
from registry.work.queries import due_items, own_items, own_tasks, with_reasons
from registry.work.recipients import Audience
from tenure_core import services
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Grant, Reminder, User
from tests.support import audits, governance
from tests.support.cast import MARKUP, PASSWORD, work
from tests.support.furnished import furnish
from tests.support.governance import fresh, in_days, raise_finding
from tests.support.portfolio import loans, send, start_monitoring, work_on_data

SCOPES = ("due", "tasks", "people", "steps")
COMPARED = ("code", "key", "model_id", "version_id", "record_id", "urgency", "due_on", "since", "owner_id", "link")
COMPARED += ("team_id", "group", "priority")


def described(concerns):
    return sorted(repr([*(getattr(each, name) for name in COMPARED), sorted(each.facts.items())]) for each in concerns)


def stored():
    table.renew(PredictiveModel.objects.all(), *SCOPES)
    return described(Concern.objects.all())


def afresh():
    found = find(models_in_use(), [finder for finder in FINDERS if finder.scope], has_next_steps)
    return described(filter(table.is_stored, found))


def codes(concerns):
    return [each.code for each in concerns]


class Life:
    """What people, data and time do to a few models. Whatever Tenure refuses is passed over."""

    def __init__(self, cast, clock, seed):
        self.cast = cast
        self.clock = clock
        self.random = random.Random(seed)
        self.models = [inventory.register_model(cast.owner, {"name": name}, stage="validation") for name in "ABC"]
        start_monitoring(self.models[0].leading, "calibration")
        self.month = 0

    def days(self):
        return [
            *(self.raise_finding, self.raise_finding, self.answer, self.accept, self.rate_a_risk, self.rate_a_risk),
            *(self.go_live, self.go_live, self.add_version, self.describe, self.agree, self.retrain, self.suspend),
            *(self.send, self.send, self.wait, self.wait, self.wait, self.change_policy, self.leave, self.hand_over),
            *(self.propose_retirement, self.leave, self.audit),
        ]

    def live(self):
        days = self.days()
        self.random.shuffle(days)
        for happen in [*days, self.retire]:
            model = fresh(self.random.choice(self.models))
            with suppress(ValidationError, PermissionDenied):
                happen(self.random.choice(list(model.versions.all())))
            yield happen.__name__

    def raise_finding(self, version):
        owner = self.random.choice([self.cast.owner, self.cast.teammate])
        severity = self.random.choice(["high", "low"])
        raise_finding(self.cast, version, owner=owner, severity=severity, due_on=in_days(self.random.randrange(20)))

    def answer(self, version):
        for finding in Finding.objects.filter(closed_at=None)[:1]:
            governance.decide(self.cast, finding.version, finding=finding)

    def accept(self, version):
        for finding in Finding.objects.filter(closed_at=None)[:1]:
            findings.accept_risk(self.cast.approver, finding, {"reason": "Small", "expires_on": in_days(25)}, PASSWORD)

    def rate_a_risk(self, version):
        worksheet = Worksheet.objects.filter(version=version).first() or start_worksheet(self.cast.admin, version)
        ratings = {name: self.random.randint(1, 10) for name in ("severity", "occurrence", "detection")}
        action = {"action": "Mend it", "action_due_on": self.random.choice([None, in_days(5)])}
        add_failure_mode(self.cast.admin, worksheet, {"failure_mode": "Drift", **ratings, **action})

    def go_live(self, version):
        for gate, state in governance.gates_of(version).items():
            if state == "blocked":
                governance.waive(self.cast, version, gate, self.random.choice([10, 300]))
        lifecycle.move_version(self.cast.approver, version, "live", "Needed", PASSWORD)

    def add_version(self, version):
        inventory.add_version(self.cast.admin, version.model, "Retrained", "validation")

    def describe(self, version):
        governance.describe(self.cast, version.model)

    def agree(self, version):
        governance.agree(self.cast, version.model, retrain_months=1)

    def audit(self, version):
        governance.sign_audit(self.cast, version)

    def retrain(self, version):
        governance.decide(self.cast, version, "retrain")

    def suspend(self, version):
        lifecycle.move_version(self.cast.admin, version.model.leading, "suspended", "Doubts", fallback="By hand")

    def send(self, version):
        self.month += 1
        first = fresh(self.models[0]).versions.last()
        send(first, loans(f"2025-{self.month:02}", worse_by=self.random.choice([0, 2])))
        work_on_data()

    def wait(self, version):
        self.clock(hours=self.random.choice([5, 24 * 9, 24 * 45]))

    def change_policy(self, version):
        with writing(SYSTEM, "administer") as write:
            policy = TierPolicy.of("high")
            policy.required_evidence = []
            write.add(policy)

    def leave(self, version):
        person = fresh(self.random.choice([self.cast.teammate, self.cast.viewer]))
        services.administer(self.cast.admin, person, {"is_active": not person.is_active})

    def hand_over(self, version):
        inventory.change_model(self.cast.admin, version.model, {"owner": fresh(self.cast.teammate)})

    def propose_retirement(self, version):
        governance.propose_retirement(self.cast, version.model, last_day=in_days(30))

    def retire(self, version):
        governance.retire(self.cast, fresh(self.models[2]))


@pytest.mark.parametrize("seed", range(3))
def test_the_table_says_what_the_records_do_after_every_step(cast, clock, seed):
    clock(to=datetime(2025, 3, 5, 9, tzinfo=UTC))
    seen = set()
    for step in Life(cast, clock, seed).live():
        assert stored() == afresh(), step
        seen.update(codes(Concern.objects.all()))
    assert len(seen) >= 20

    everything = list(due_items())
    for person in User.objects.filter(is_active=True):
        told = {item: Audience().of(item, in_days(0)).get(person) for item in everything}
        assert dict(with_reasons(own_items(person), person)) == {k: why for k, why in told.items() if why is not None}
    rows = FailureMode.objects.filter(worksheet__version__in=models_in_use().values("leading_version"))
    worst = sorted((row.rank for row in rows), reverse=True)[:1]
    assert [risk.rank for risk in top_risks(models_in_use(), 1)] == worst


def test_each_place_has_its_own_words_for_a_concern(cast, version):
    finding = raise_finding(cast, version)

    def of(code, record=finding, **facts):
        return KINDS[code](version, record, **facts)

    waiver = Waiver(version=version, title="Signed audit")
    assert of("live_on_waiver", waiver).as_due == "Waived gate “Signed audit”"
    assert of("finding_due").as_due == "Finding “Gap”"
    assert of("acceptance_expires").as_due == "Finding “Gap”, whose accepted risk expires"
    assert of("incident_unreported").as_due == "Report of the incident “Gap”"
    assert (of("review_due").as_due, of("retraining_due").as_due) == ("Periodic review", "Retraining")
    assert of("finding_undecided").as_task == "Decide on “Gap”"
    assert of("finding_closable").as_task == "Close the finding “Gap” once it is resolved"
    assert of("audit_unsigned", verb="Finish").as_task == "Finish the audit of version 1"
    assert of("worksheet_unapproved", noun="FMEA").as_task == "Approve the FMEA of version 1"
    assert of("ready_to_go_live").as_task == "Sign version 1 live: no gate blocks it"
    assert of("retirement_unsigned").as_task == "Sign the retirement decision"
    assert of("review_awaited").as_task == "Hold the periodic review"
    assert of("owner_left").as_task == "Give the model a new owner: Owner can no longer look after it"
    left = of("finding_owner_left", owner=cast.teammate)
    assert left.as_task == left.as_step == "Give the finding “Gap” a new owner: Teammate can no longer work on it"
    assert of("finding_to_answer", noun="finding").as_step == "Answer the finding “Gap”"
    assert of("finding_to_close", noun="finding").as_step == "Close the finding “Gap” once it is resolved"
    assert of("replaced", number=1).as_step == "Retire version 1 once it is no longer wanted for a rollback"
    assert of("may_roll_back").as_step == "Or roll back to it"


class Licences(ConcernFinder):
    """All that a new kind of due item takes, in any app's `concerns.py`."""

    licence_expires = Kind(
        "The vendor’s licence ends on {due_on}.",
        Severity.WRONG,
        key="licence:{model.pk}",
        page="registry:record",
        step="Renew the vendor’s licence by {due_on}",
        due="Vendor’s licence",
        group="Licence",
        topic="Licence",
        section="inventory",
    )

    def among(self, models):
        for model in models.exclude(vendor=""):
            yield self.licence_expires(model, due_on=in_days(7))


def test_a_new_kind_of_due_item_appears_in_all_seven_places(cast, model, browse, api, monkeypatch):
    inventory.change_model(cast.owner, model, {"vendor": "Scores Ltd"})
    assert not due_items()
    monkeypatch.setattr(FINDERS, "_entries", list(FINDERS._entries))
    FINDERS.add(Licences())
    work()

    client = browse(cast.owner)
    version = fresh(model).leading
    assert "Renew the vendor’s licence" in client.get(version.get_absolute_url()).text
    assert codes(client.get("/work/").context["rows"]) == ["licence_expires"]
    assert Reminder.objects.get(user=cast.owner).item == f"licence:{model.pk}:{in_days(7)}"
    assert "Vendor’s licence" in calendar.calendar_of(cast.owner).decode()
    assert codes(client.get("/").context["due"]) == ["licence_expires"]
    assert "The vendor’s licence ends" in client.get(version.url("registry:review")).text
    assert codes(dossier_summary(fresh(model)))[0] == "licence_expires"
    assert "The vendor’s licence ends" in audits.dossier_text(api(cast.owner), model.key)


def test_the_table_holds_nothing_that_anyone_typed(cast, model, monkeypatch):
    audits.skip_typesetting(monkeypatch)
    furnish(cast, model)
    assert stored() == afresh()
    assert Concern.objects.count() > 20
    assert "script" not in json.dumps(serialize("python", Concern.objects.all()), default=str)
    assert any(MARKUP in step.as_step for step in next_steps(fresh(model).leading))


def test_a_write_while_they_are_being_found_is_not_missed(cast, version, monkeypatch):
    def overtaken(self, models):
        monkeypatch.undo()
        yield from ()
        raise_finding(cast, version)

    monkeypatch.setattr(type([each for each in FINDERS if each.scope == "due"][-1]), "among", overtaken)
    assert codes(due_items()) == []
    assert codes(due_items()) == ["finding_due"]


def test_two_who_find_them_at_once_share_a_claim_so_that_neither_undoes_the_other(cast, version, monkeypatch):
    def joined_by_another(self, models):
        monkeypatch.setattr(type(self), "among", lambda self, models: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            due_items()
        return ()

    monkeypatch.setattr(type([each for each in FINDERS if each.scope == "due"][-1]), "among", joined_by_another)
    due_items()
    assert table.current_marks().filter(scope="due").exists()


def test_a_model_that_moves_takes_its_items_to_the_other_teams_people(cast, version):
    raise_finding(cast, version)
    assert codes(own_items(cast.owner)) == ["finding_due"]
    team = Grant.objects.get(user=cast.outsider).team
    inventory.change_model(cast.admin, version.model, {"team": team, "owner": cast.outsider})
    assert not own_items(cast.owner)
    assert codes(own_items(cast.outsider)) == ["finding_due"]


@pytest.fixture
def passing(cast, version, clock):
    """Live, on a waiver of a check that has since passed."""
    clock(to=datetime(2025, 3, 5, 9, tzinfo=UTC))
    [check] = start_monitoring(version, "drift")
    send(version, loans("2025-01"))
    work_on_data()
    clock(to=fresh(check).health_expires_at)
    governance.go_live(cast, version)
    send(version, loans("2025-02"))
    work_on_data()
    assert "monitoring" not in waived_gates()
    return fresh(check)


def waived_gates():
    return [each.record.gate for each in due_items() if each.kind is LapsingWaivers.live_on_waiver]


def test_a_check_that_turns_stale_within_the_day_is_noticed_with_no_worker(passing, clock):
    clock(to=passing.health_expires_at - timedelta(minutes=1))
    assert "monitoring" not in waived_gates()
    clock(minutes=2)
    assert "monitoring" in waived_gates()


def test_a_change_of_health_needs_no_ledger_entry_to_be_noticed(passing):
    Check.objects.update(health="fail", health_expires_at=None)
    with writing(SYSTEM, "administer"):
        refresh_health(passing.version)
    assert not table.current_marks().exists()


def test_a_waiver_stays_due_while_its_gate_cannot_be_judged(cast, version, monkeypatch):
    governance.go_live(cast, version)
    monkeypatch.setattr("monitoring.hooks.WorkingMonitoring.obstacles", lambda self, version: 1 / 0)
    assert "monitoring" in waived_gates()


def test_rows_of_another_release_are_not_believed(cast, version, monkeypatch):
    raise_finding(cast, version)
    assert codes(due_items()) == ["finding_due"]
    Concern.objects.all().delete()
    monkeypatch.setattr(table, "_finding_with", lambda finders: "another")
    assert codes(due_items()) == ["finding_due"]


def test_a_change_of_people_leaves_what_is_due_standing(cast, version):
    stored()
    services.administer(cast.admin, cast.owner, {"is_active": False})
    assert set(table.current_marks().values_list("scope", flat=True)) == {"due", "tasks", "steps"}
    assert codes(own_tasks(cast.teammate)) == ["owner_left"]


def test_a_role_that_ends_takes_its_rows_out_of_sight_at_once(cast, version):
    raise_finding(cast, version, owner=cast.teammate)
    assert codes(due_items(cast.teammate)) == codes(own_items(cast.teammate)) == ["finding_due"]
    assert not due_items(cast.outsider)
    services.administer(cast.admin, Grant.objects.get(user=cast.teammate), {"is_active": False})
    assert not due_items(cast.teammate) and not own_items(cast.teammate) and not own_tasks(cast.teammate)


def test_signed_documents_never_read_the_table(cast, version):
    raise_finding(cast, version)
    stored()
    with CaptureQueriesContext(connection) as queries:
        found = codes([*review_evidence(version), *dossier_summary(version.model)])
    assert {"finding_in_period", "finding_open"} <= set(found)
    assert not any("registry_concern" in query["sql"] for query in queries)


def test_a_versions_steps_are_the_same_before_and_after_the_worker_and_need_no_write(cast, version):
    raise_finding(cast, version)
    with CaptureQueriesContext(connection) as queries:
        before = next_steps(fresh(version))
    assert all(query["sql"].startswith("SELECT") for query in queries)
    work()
    after = next_steps(fresh(version))
    assert described(before) == described(after)
    assert [each.as_step for each in before] == [each.as_step for each in after]
    assert all(each.pk for each in after)


def test_a_step_is_a_link_only_for_those_who_may_take_it(cast, version, browse):
    link = f'<a href="{version.url("registry:edit")}">Say what the model is for'
    assert link in browse(cast.owner).get(version.get_absolute_url()).text
    page = browse(cast.viewer).get(version.get_absolute_url()).text
    assert link not in page and "For the owner" in page


def test_a_fed_models_pages_are_prepared_in_the_morning_and_not_after_each_file(version, clock):
    clock(to=datetime(2025, 3, 5, 2, tzinfo=UTC))
    start_monitoring(version, "drift")
    work()
    clock(days=1)
    send(version, loans("2025-01"))
    work()
    clock(hours=1)
    work()
    assert set(table.current_marks().values_list("scope", flat=True)) == {"due"}
    clock(hours=3)
    work()
    assert set(table.current_marks().values_list("scope", flat=True)) == set(SCOPES)


def test_one_models_fault_does_not_stop_the_reminders(cast, version, monkeypatch):
    def broken(self, version):
        raise FileNotFoundError

    monkeypatch.setattr("diagnostics.concerns.Assessing.of_version", broken)
    work()
    assert not table.current_marks().filter(scope="steps").exists()
