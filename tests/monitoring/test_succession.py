"""What a new reference takes over, and what it starts."""

import pytest

from diagnostics.hooks import Diagnostics
from diagnostics.models import Assessment
from monitoring.models import Baseline, Feed
from monitoring.services import datasets
from monitoring.services.columns import change_columns
from registry.inventory.services import add_version
from tenure_core.models import Entry
from tests.support.cast import work
from tests.support.portfolio import ROLES, as_shown, loans, start_monitoring, upload

STATED = {
    **ROLES,
    "positive": "0",
    "higher_is_safer": True,
    "favourable": "above",
    "group": ["region"],
    "protected": ["sex"],
    "categorical": ["branch"],
    "ignore": ["clerk"],
    "aside": ["old_risk"],
    "weight": "share",
    "zone": "Europe/Paris",
}


def rich(month):
    rows = loans(month, 600)
    place = rows.index
    return rows.assign(sex=place % 2, branch=100 + place % 30, clerk=place % 7, old_risk=0.5, share=1 + place % 3)


def post(api, user, route, rows, **fields):
    with upload(rows).path.open("rb") as file:
        return api(user).post(f"/api/v1/datasets/{route}/", {"file": file, **fields}, format="multipart")


@pytest.fixture
def first(version):
    start_monitoring(version, roles=STATED, reference=rich("2024-12"))
    return Feed.of(version).schema


def test_the_page_shows_and_keeps_the_columns_of_the_version_before(cast, client, model, first):
    second = add_version(cast.owner, model)
    client.force_login(cast.owner)
    with upload(rich("2025-01")).path.open("rb") as file:
        address = client.post(second.url("monitoring:reference"), {"file": file}).url
    assert client.post(address, as_shown(client.get(address).context["form"])).status_code == 302
    assert Feed.of(second).schema == first


@pytest.mark.parametrize("said", [{}, ROLES])
@pytest.mark.parametrize("route", ["reference", "register-version"])
def test_the_api_takes_over_whatever_is_not_stated(cast, api, model, first, route, said):
    where = {"name": model.key}
    if route == "reference":
        where = {"version": f"{model.key}/{add_version(cast.owner, model).number}"}
    for _ in range(2):
        assert post(api, cast.owner, route, rich("2025-01"), **where, **said).status_code in (200, 201)
    assert [feed.schema for feed in Feed.objects.all()] == [first, first]


def test_what_is_stated_replaces_what_was(cast, api, model, first):
    said = {"group": "", "weight": "", "zone": "UTC", "protected": "branch"}
    post(api, cast.owner, "register-version", rich("2025-01").drop(columns="clerk"), name=model.key, **said)
    schema = Feed.objects.latest("pk").schema
    roles = [schema.column(name).role for name in ("region", "share", "sex", "branch")]
    assert (roles, schema.zone, schema.positive) == (["input", "aside", "aside", "protected"], "UTC", "0")


def on_the_overview(version):
    return [each.dataset for card in Diagnostics().cards(version) for each in card.context["assessments"]]


def test_each_new_reference_is_diagnosed_and_the_old_one_leaves_the_overview(cast, api, client, model, version):
    assert post(api, cast.owner, "reference", loans("2024-10"), version=f"{model.key}/1", **ROLES).status_code == 201
    work()
    assert on_the_overview(version) == [Baseline.of(version).dataset]

    post(api, cast.owner, "reference", loans("2024-11"), version=f"{model.key}/1", reason="Newer")
    assert on_the_overview(version) == []
    client.force_login(cast.owner)
    with upload(loans("2024-12")).path.open("rb") as file:
        client.post(version.url("monitoring:reference"), {"file": file, "reason": "Newer still"})
    datasets.set_reference(cast.owner, version, upload(loans("2024-12")), reason="Once more")
    work()
    assert on_the_overview(version) == [Baseline.of(version).dataset]
    assert list(Assessment.objects.values_list("state", flat=True)) == ["done", "cancelled", "done"]
    assert not Entry.objects.of_kind(Assessment).exclude(actor_id=None).exists()

    change_columns(cast.owner, version, Feed.of(version).schema.changed(zone="Asia/Tokyo"), "The office is there")
    assert Assessment.pending(version).get().dataset == Baseline.of(version).dataset
