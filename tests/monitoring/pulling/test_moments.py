"""Which version a location's rows belong to."""

from datetime import UTC, datetime

import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from monitoring.concerns import SharedSources
from monitoring.hooks import WorkingMonitoring
from monitoring.models import Dataset, Source, Taking
from monitoring.placements import Placements
from monitoring.services import sources
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Entry
from tenure_core.notices import inbox
from tests.support.governance import fresh, gates_of, go_live
from tests.support.places import attach, held, ids, pull, remove, sizes, stored
from tests.support.portfolio import ROLES, as_shown, loans, start_monitoring, verdicts, work_on_data

JANUARY, FEBRUARY, MARCH = (loans(f"2025-0{month}") for month in (1, 2, 3))


def first_of(month):
    return datetime(2025, month, 1, tzinfo=UTC)


@pytest.fixture
def second(cast, model):
    return inventory.add_version(cast.owner, model, stage="validation")


def move(actor, version, moment):
    sources.change_source(actor, Source.objects.filter(version=version).last(), {"starts_at": moment})


def retire(version):
    with writing(SYSTEM, "administer") as write:
        lifecycle.record_move(write, version, "retired", "No longer needed")


def test_each_version_takes_only_its_own_and_the_gate_waits_for_those(version, second, place, clock):
    clock(to=first_of(2))
    attach(version)
    place.append(JANUARY[:300])
    pull()
    attach(second, "quality")
    pull()
    work_on_data()
    assert sizes(second) == [] and gates_of(second)["monitoring"] == "blocked"

    clock(to=first_of(3).replace(day=3))
    place.append(pd.concat([FEBRUARY, JANUARY[300:]]))
    if hasattr(place, "bucket"):
        # The store dates its objects by the real clock.
        clock(days=3650)
    pull()
    assert (held(version), held(second)) == (ids(JANUARY), ids(FEBRUARY))


def test_a_moment_in_the_past_moves_rows_even_if_their_file_is_gone(cast, version, second, drop):
    [check] = attach(version, "calibration")
    drop.write("both.csv", pd.concat([JANUARY, FEBRUARY]))
    pull()
    work_on_data()
    drop.remove("both.csv")
    sources.change_source(cast.owner, Source.objects.get(), {"enabled": False})
    attach(second, starts_at=first_of(2))
    pull()
    work_on_data()
    assert (held(version), held(second), list(verdicts(check))) == (ids(JANUARY), ids(FEBRUARY), ["January 2025"])
    set_aside = Entry.objects.about(Dataset.objects.get(name="both.csv")).latest("sequence")
    assert (set_aside.event, set_aside.content["actor"]) == ("superseded", str(SYSTEM))


def test_a_changed_moment_moves_rows_either_way_and_no_erased_one(cast, version, second, place):
    attach(version)
    attach(second, starts_at=first_of(2))
    for rows in (pd.concat([JANUARY, FEBRUARY[:300]]), FEBRUARY[300:], MARCH):
        place.append(rows)
        pull()
    remove(cast, stored(second)[1], "erased")
    move(cast.owner, second, first_of(3))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY, FEBRUARY[:300]), ids(MARCH))
    move(cast.owner, second, first_of(1))
    pull()
    assert (held(version), held(second)) == ([], ids(JANUARY, FEBRUARY[:300], MARCH))


def test_a_rollback_gives_the_location_back_from_its_own_moment(cast, version, second, drop):
    attach(version)
    attach(second, starts_at=first_of(2))
    sources.add_source(cast.owner, version, "drop", {"starts_at": first_of(3)})
    drop.append(pd.concat([JANUARY, FEBRUARY, MARCH]))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY, MARCH), ids(FEBRUARY))
    with pytest.raises(ValidationError, match="already pulls"):
        sources.add_source(cast.owner, version, "drop", {})


@pytest.mark.parametrize("year", [25, 2205])
def test_a_mistyped_year_is_refused(version, drop, year):
    with pytest.raises(ValidationError, match="Give a moment between"):
        attach(version, starts_at=datetime(year, 1, 1, tzinfo=UTC))


def test_a_retired_version_keeps_its_record_and_its_turn(cast, version, second, drop):
    attach(version)
    drop.append(pd.concat([JANUARY[:300], FEBRUARY]))
    pull()
    retire(version)
    attach(second, starts_at=first_of(2))
    drop.append(JANUARY[300:])
    pull()
    assert (held(version), held(second)) == (ids(JANUARY[:300], FEBRUARY), ids(FEBRUARY))


def test_rows_dated_ahead_stay_with_the_version_that_had_them_before_the_moment(version, second, drop, clock):
    clock(to=first_of(2))
    attach(version)
    drop.append(FEBRUARY)
    pull()
    clock(hours=1)
    attach(second)
    drop.append(MARCH)
    pull()
    assert (held(version), held(second)) == (ids(FEBRUARY), ids(MARCH))


@pytest.mark.parametrize("kind", ["folder", "sqlite", "postgres"])
def test_rows_without_times_go_by_when_they_were_written(cast, version, second, make_place, kind, clock):
    place = make_place(kind)
    attach(version, without=["applied"])
    place.append(JANUARY.drop(columns="applied"))
    pull()
    clock(hours=1)
    attach(second, without=["applied"])
    clock(hours=1)
    place.append(FEBRUARY.drop(columns="applied"))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY), ids(FEBRUARY))

    clock(hours=1)
    move(cast.owner, second, timezone.now())
    clock(hours=1)
    pull()
    place.append(MARCH.drop(columns="applied"))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY, FEBRUARY), ids(MARCH))
    assert Placements(second.pk).vacant == []


def test_a_watermark_that_is_a_time_places_rows_that_have_none(version, second, warehouse):
    warehouse.publish(watermark="applied")
    attach(version, without=["applied"])
    attach(second, without=["applied"], starts_at=first_of(2))
    warehouse.append(pd.concat([JANUARY, FEBRUARY]))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY), ids(FEBRUARY))


def test_a_version_is_not_told_of_faults_in_the_others_rows(version, second, drop):
    attach(version)
    attach(second, starts_at=first_of(2))
    drop.append(pd.concat([JANUARY, FEBRUARY.assign(risk="high")]))
    pull()
    assert held(version) == ids(JANUARY)
    assert [bool(source.refused) for source in Source.objects.all()] == [False, True]


def test_outcomes_keep_reaching_the_version_that_was_replaced(cast, version, second, drop):
    for each in (version, second):
        attach(each, holds="outcomes")
    drop.append(JANUARY[["loan_id", "defaulted"]])
    pull()
    assert sizes(version, "outcomes") == sizes(second, "outcomes") == [400]


def test_versions_with_a_column_each_score_side_by_side(cast, version, second, drop):
    attach(version)
    reference = loans("2024-12").rename(columns={"risk": "new_risk"})
    start_monitoring(second, roles=ROLES | {"prediction": "new_risk"}, reference=reference)
    sources.add_source(cast.owner, second, "drop", {})
    drop.write("january.csv", JANUARY)
    drop.write("february.csv", FEBRUARY.assign(new_risk=0.5))
    drop.write("march.csv", MARCH.rename(columns={"risk": "new_risk"}))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY, FEBRUARY), ids(FEBRUARY, MARCH))
    assert [source.refused for source in Source.objects.all()] == [{}, {}]


def test_two_models_share_a_location_and_know_nothing_of_each_other(cast, version, drop):
    other = inventory.register_model(cast.outsider, {"name": "Other"}).leading
    drop.publish(models=["loan-default", "other"])
    attach(version)
    drop.append(JANUARY)
    pull()
    remove(cast, stored(version).get(), "erased")
    attach(other)
    pull()
    assert held(other) == ids(JANUARY)


def test_an_owner_alone_cannot_move_a_failure_off_the_live_version(cast, version, second, drop):
    attach(version, "calibration")
    go_live(cast, version)
    drop.append(loans("2025-02", 2000, worse_by=2))
    work_on_data()
    with pytest.raises(PermissionDenied, match=r"A check failed on log\.csv, which that moment would set aside"):
        attach(second, starts_at=first_of(2))
    sources.add_source(cast.owner, second, "drop", {})
    assert any("changed which rows of drop" in notice.title for notice in inbox(cast.validator))
    move(cast.validator, second, first_of(2))
    pull()
    assert (sizes(version), sizes(second)) == ([], [2000])


def test_a_version_that_goes_live_is_asked_to_take_the_location_over(cast, version, second, drop):
    attach(version)
    start_monitoring(second)
    go_live(cast, version)
    go_live(cast, second)
    assert [step.as_step for step in SharedSources().of_version(second)] == [
        "Take drop over from version 1, which gets its rows"
    ]
    sources.add_source(cast.owner, second, "drop", {})
    assert list(SharedSources().of_version(second)) == []
    go_live(cast, fresh(version))
    assert [step.as_step for step in SharedSources().of_version(fresh(version))] == [
        "Take drop over from version 2, which gets its rows"
    ]


@pytest.mark.parametrize("without", [[], ["applied"]])
def test_two_sources_of_the_first_release_part_when_the_second_was_attached(
    cast, version, second, drop, clock, browse, monkeypatch, without
):
    clock(to=first_of(2))
    with monkeypatch.context() as patch:
        patch.setattr(
            "monitoring.pulling.spans._batch_sources", lambda own, _: list(Source.objects.filter(version=own))
        )
        attach(version, without=without)
        drop.write("january.csv", JANUARY.drop(columns=without))
        pull()
        clock(seconds=5)
        attach(second, "quality", without=without)
        pull()
    Taking.objects.all().delete()
    clock(days=40)
    drop.write("march.csv", MARCH.drop(columns=without))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY), ids(JANUARY, MARCH))
    [obstacle] = [each for each in WorkingMonitoring().obstacles(second) if each.key.startswith("source")]

    client = browse(cast.owner)
    assert "1 of its files holds another version’s rows" in client.get(second.url("monitoring:data")).text
    client.post(obstacle.link, as_shown(client.get(obstacle.link).context["form"]))
    pull()
    assert (held(version), held(second)) == (ids(JANUARY), ids(MARCH))
    assert list(SharedSources().of_version(second)) == []


def test_the_page_shows_the_default_and_then_both_spans(cast, version, second, drop, browse, clock):
    clock(to=first_of(2))
    client = browse(cast.owner)
    for each, default in ((version, "Takes all rows that are there"), (second, "Earlier rows stay with version 1")):
        start_monitoring(each)
        page = client.get(each.url("monitoring:add-source"))
        assert default in page.text
        client.post(each.url("monitoring:add-source"), as_shown(page.context["form"]))
    assert "Later ones go to version 2" in client.get(version.url("monitoring:data")).text
    assert "Takes rows from 1 Feb" in client.get(second.url("monitoring:data")).text


def test_the_api_has_the_same_default_and_spans(cast, version, second, drop, api):
    attach(version)
    start_monitoring(second)
    client = api(cast.owner)
    assert client.get("/api/v1/sources/locations/?version=loan-default/2").json()[0]["starts_at"]
    made = client.post("/api/v1/sources/", {"version": "loan-default/2", "location": "drop"}, format="json").json()
    first = client.get(f"/api/v1/sources/{made['id'] - 1}/").json()
    assert first["span"] == {
        "starts_at": None,
        "ends_at": made["starts_at"],
        "successor": "loan-default/2",
        "strays": [],
    }
    cleared = client.patch(f"/api/v1/sources/{made['id']}/", {"starts_at": None}, format="json")
    assert cleared.status_code == 400 and "a moment is needed" in cleared.text
