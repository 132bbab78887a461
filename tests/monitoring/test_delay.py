"""The days until an outcome is known are never assumed."""

from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from audits.evidence.base import Holdings
from audits.evidence.descriptions import TOPICS
from audits.models import Stance
from diagnostics.services.assessments import request_assessment
from fmea.drills.supply import supply_of
from fmea.library.traits import traits_of
from monitoring.hooks import WorkingMonitoring
from monitoring.models import Baseline, Feed
from monitoring.retention.schedule import expired
from monitoring.services import datasets
from monitoring.unchecked import not_checked
from registry.concerns.places import next_steps
from registry.inventory.services import add_version
from registry.models import Health
from registry.work.queries import own_tasks
from tenure.checks.calibration import Calibration
from tenure.checks.quality import Quality
from tenure.drills.drill import Driller
from tenure.drills.faults.feed import Duplicates
from tenure.drills.faults.outcomes import OutcomeRate
from tenure.drills.series import Exercise
from tenure.drills.trials import Watch
from tenure.errors import Refused
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Entry
from tests.support.governance import fresh, go_live
from tests.support.portfolio import ROLES, as_shown, loans, send, start_monitoring, upload, work_on_data


def as_released(version, *kinds):
    """As the first release stored a version whose script left the days out."""
    checks = start_monitoring(version, *kinds, outcome_days=None)
    with writing(SYSTEM, "administer") as write:
        write.change(Feed.of(version), {"outcome_days": 0})
    return checks


def places_that_ask(version):
    address = version.url("monitoring:delay")
    found = {
        "step": address in [step.link for step in next_steps(version)],
        "work": address in [task.link for task in own_tasks(version.model.owner)],
        "gate": "delay" in [obstacle.key for obstacle in WorkingMonitoring().obstacles(version)],
        "unchecked": "delay" in [gap.key for gap in not_checked(version)],
        "retention": not list(expired(1, timezone.now() + timedelta(days=4000))),
    }
    return {place for place, asks in found.items() if asks}


EVERYWHERE = {"step", "work", "gate", "unchecked", "retention"}


def test_a_script_that_leaves_the_days_out_is_asked_until_it_runs_with_them(cast, api):
    def register(**fields):
        with upload(loans("2024-12")).path.open("rb") as file:
            body = {"name": "Scripted", "file": file, **ROLES, **fields}
            return api(cast.owner).post("/api/v1/datasets/register-version/", body, format="multipart").status_code

    assert register() == 201
    feed = Feed.objects.get()
    send(feed.version, loans("2025-01"))
    shown = api(cast.owner).get(f"/api/v1/feeds/{feed.pk}/").json()
    assert (shown["outcome_days"], shown["outcome_days_confirmed"]) == (None, False)
    assert places_that_ask(feed.version) == EVERYWHERE

    assert register(outcome_days=365) == 200
    assert places_that_ask(feed.version) == set()
    assert register(outcome_days=7) == 200
    assert fresh(feed).outcome_days == 365


def test_data_without_outcomes_needs_no_statement(version):
    roles = {name: column for name, column in ROLES.items() if name != "target"}
    start_monitoring(version, "drift", roles=roles, outcome_days=None)
    send(version, loans("2025-01"))
    assert places_that_ask(version) == set()
    assert "delay" not in traits_of(version)


def test_audits_diagnostics_and_drills_do_not_take_unstated_days_for_none(cast, version):
    start_monitoring(version, outcome_days=None, influence="none")
    send(version, loans("2025-01", 3000))
    assert "delay" in traits_of(version)
    [held] = TOPICS["outcomes"].find(Holdings(version))
    assert (held.stance, "does not show how long" in held.text) == (Stance.MIXED, True)
    with pytest.raises(ValidationError, match="how many days"):
        request_assessment(cast.owner, version, None)

    supply, _ = supply_of(Feed.of(version), Baseline.of(version), None)
    with pytest.raises(Refused, match="how many days"):
        Driller(supply).run(Exercise(fault=OutcomeRate(size=2), watches=[Watch(Calibration(), "day")], period="day"))
    doubled = Exercise(fault=Duplicates(size=0.5), watches=[Watch(Quality(), "day")], period="day", trials=10)
    assert Driller(supply).run(doubled).detection.value == 1


def test_a_stored_zero_goes_on_alarming_and_is_confirmed_with_one_click(cast, client, version):
    [check] = as_released(version, "calibration")
    send(version, loans("2025-01", 2000, worse_by=1.5))
    assert places_that_ask(version) == EVERYWHERE
    go_live(cast, version)
    version = fresh(version)
    work_on_data()
    assert fresh(check).health == Health.FAIL
    assert places_that_ask(version) == EVERYWHERE - {"gate"}

    client.force_login(cast.owner)
    form = client.get(version.url("monitoring:feed")).context["form"]
    assert "outcome_days" not in as_shown(form)
    assert client.post(version.url("monitoring:feed"), as_shown(form) | {"influence": "hides"}).status_code == 302
    assert (Feed.of(version).outcome_days, Feed.of(version).stated_days) == (0, None)

    confirm = version.url("monitoring:confirm-delay")
    assert confirm in client.get(version.url("monitoring:delay")).text
    client.post(confirm)
    client.post(confirm)
    [entry] = [each for each in Entry.objects.about(Feed.of(version)) if each.event == "confirmed"]
    assert entry.actor_id == cast.owner.pk
    assert places_that_ask(version) == set()


def test_the_api_confirms_a_zero_and_an_old_button_undoes_nothing(cast, api, client, version):
    as_released(version)
    address = f"/api/v1/feeds/{Feed.of(version).pk}/"
    assert api(cast.owner).patch(address, {"outcome_days": 0}, format="json").json()["outcome_days_confirmed"]
    assert api(cast.owner).patch(address, {"outcome_days": None}, format="json").status_code == 400
    api(cast.owner).patch(address, {"outcome_days": 30}, format="json")
    client.force_login(cast.owner)
    client.post(version.url("monitoring:confirm-delay"))
    assert Feed.of(version).outcome_days == 30


def test_a_zero_that_a_person_changed_to_is_not_asked_about(version):
    as_released(version)
    with writing(SYSTEM, "administer") as write:
        write.change(Feed.of(version), {"outcome_days": 30})
        write.change(Feed.of(version), {"outcome_days": 0})
    assert not Feed.of(version).awaits_delay


def test_a_new_version_takes_over_a_zero_only_once_it_is_confirmed(cast, model, version):
    as_released(version)
    go_live(cast, version)
    second, third = add_version(cast.owner, model), add_version(cast.owner, model)
    start_monitoring(second)
    datasets.confirm_no_delay(cast.owner, Feed.of(version))
    start_monitoring(third)
    assert (Feed.of(second).outcome_days, Feed.of(third).stated_days) == (None, 0)


@pytest.mark.parametrize("in_own_file", [True, False])
def test_an_owner_alone_cannot_put_a_failure_off_by_stating_the_days(cast, version, in_own_file):
    [check] = start_monitoring(version, "calibration", outcome_days=None)
    go_live(cast, version)
    version = fresh(version)
    bad = loans("2025-01", 2000, worse_by=1.5)
    send(version, bad.drop(columns="defaulted") if in_own_file else bad)
    if in_own_file:
        send(version, bad[["loan_id", "defaulted"]], "outcomes")
    work_on_data()
    with pytest.raises(PermissionDenied, match="validator or approver"):
        datasets.change_feed(cast.owner, Feed.of(version), {"outcome_days": 3000})
    datasets.change_feed(cast.owner, Feed.of(version), {"outcome_days": 0})
    work_on_data()
    assert fresh(check).health == Health.FAIL


def test_a_whole_record_that_is_sent_back_confirms_nothing(cast, api, version):
    as_released(version)
    address = f"/api/v1/feeds/{Feed.of(version).pk}/"
    answer = api(cast.owner).patch(address, api(cast.owner).get(address).json() | {"threshold": 0.3}, format="json")
    assert (answer.json()["threshold"], answer.json()["outcome_days_confirmed"]) == (0.3, False)
