from django.urls import reverse

from registry.dependencies import services as relations
from registry.history.as_of import PastInventory
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from tenure_core import services
from tests.support.governance import go_live, in_days
from tests.support.sheets import rows_of


def test_the_inventory_is_shown_as_it_stood_on_an_earlier_day(cast, clock, model, browse, api):
    go_live(cast, model.leading)
    mistake = inventory.register_model(cast.owner, {"name": "Mistake"})
    source = relations.add_dependency(cast.owner, model, {"source": "Bureau"})
    clock(days=2)
    go_live(cast, inventory.add_version(cast.owner, model, stage="validation"))
    inventory.change_model(cast.owner, model, {"name": "Renamed", "owner": cast.teammate})
    services.administer(cast.admin, cast.owner, {"name": "New name"})
    relations.remove(cast.owner, source)
    lifecycle.void_model(cast.owner, mistake, "A duplicate")

    def stood(days):
        models = PastInventory(cast.viewer, in_days(days)).models()
        return [(each.name, each.owner.name, each.leading.number, each.leading.stage) for each in models]

    assert stood(-3) == []
    assert stood(-2) == [("Loan default", "Owner", 1, "live"), ("Mistake", "Owner", 1, "development")]
    assert stood(0) == [("Renamed", "Teammate", 2, "live")]
    client, address = browse(cast.viewer), f"{reverse('registry:as-of')}?day={in_days(-1)}"
    assert "Loan default" in client.get(address).text
    assert rows_of(client.get(f"{address}&export=csv").content)[0]["data_sources"] == "Bureau"
    then = api(cast.viewer).get(f"/api/v1/inventory/as-of/?day={in_days(-1)}").json()["results"][0]
    assert (then["name"], then["owner"], then["version"]) == ("Loan default", "owner", "loan-default/1")


def test_the_past_of_a_model_is_for_those_who_may_see_it_today(cast, clock, model):
    clock(days=1)
    inventory.change_model(cast.admin, model, {"team": cast.other_team, "owner": cast.outsider})
    assert PastInventory(cast.owner, in_days(-1)).models() == []
    assert [each.team.name for each in PastInventory(cast.outsider, in_days(-1)).models()] == ["Modelling"]


def test_any_day_or_none_gets_an_answer(cast, model, browse):
    for day, text in {"0001-01-01": "No models", "9999-12-31": "still to come", "soon": "Enter a valid date"}.items():
        assert text in browse(cast.viewer).get(reverse("registry:as-of"), {"day": day}).text
