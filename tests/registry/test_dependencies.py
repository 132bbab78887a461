import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from registry.dependencies import services as relations
from registry.dependencies.graph import HIDDEN, downstream_of_trouble, graph_of, trouble_upstream_of
from registry.dependencies.layout import draw
from registry.inventory import services as inventory
from registry.lifecycle import services as lifecycle
from tenure_core.notices import inbox
from tenure_core.quoting import body_of
from tests.support.audits import dossier_text
from tests.support.cast import work
from tests.support.governance import fresh, go_live, retire
from tests.support.portfolio import loans, send, start_monitoring


@pytest.fixture
def chain(cast, model):
    """Reserves depends on Pricing, which depends on the loan model."""
    pricing = inventory.register_model(cast.owner, {"name": "Pricing"})
    reserves = inventory.register_model(cast.owner, {"name": "Reserves"})
    relations.add_dependency(cast.owner, pricing, {"upstream": model})
    relations.add_dependency(cast.owner, reserves, {"upstream": pricing})
    return pricing, reserves


def fail_a_check(version):
    start_monitoring(version, "calibration")
    send(version, loans("2025-01", worse_by=2))
    work()


def test_trouble_shows_two_steps_downstream_until_the_link_is_removed(cast, version, chain, browse):
    pricing, reserves = chain
    assert downstream_of_trouble() == set()
    fail_a_check(version)
    assert downstream_of_trouble() == {pricing.pk, reserves.pk}
    assert "Loan default (Health: fail)" in browse(cast.viewer).get(reserves.leading.get_absolute_url()).text
    relations.remove(cast.owner, pricing.dependencies.get())
    assert downstream_of_trouble() == set() and trouble_upstream_of(reserves, cast.owner) == []


def test_every_arrow_points_right_and_no_two_boxes_overlap(cast, model, chain):
    for each in (model, chain[1]):
        relations.add_dependency(cast.owner, each, {"source": "Credit bureau"})
    graph = graph_of(chain[1], cast.owner)
    places = {node.key: (x, y) for node, x, y in draw(graph).boxes}
    assert all(places[start][0] < places[end][0] for start, end in graph.edges) and len(set(places.values())) == 4


def test_a_feedback_loop_is_drawn_and_a_model_cannot_depend_on_itself(cast, model, version, chain, browse):
    relations.add_dependency(cast.owner, model, {"upstream": chain[1]})
    assert browse(cast.owner).get(version.url("registry:record")).text.count("marker-end") == 3
    for values in ({"upstream": model}, {}, {"upstream": chain[1]}):
        with pytest.raises(ValidationError):
            relations.add_dependency(cast.owner, model, values)


def test_another_teams_model_shows_its_trouble_but_never_its_name(cast, version, chain, browse, api):
    theirs = inventory.register_model(cast.outsider, {"name": "Theirs"})
    with pytest.raises(PermissionDenied):
        relations.add_dependency(cast.outsider, theirs, {"upstream": chain[0]})
    relations.add_dependency(cast.admin, theirs, {"upstream": chain[0]})
    fail_a_check(version)
    retire(cast, chain[0])

    assert [node.name for node in trouble_upstream_of(theirs, cast.outsider)] == [HIDDEN]
    client = api(cast.outsider)
    seen = [body_of(inbox(cast.outsider).get()), dossier_text(client, "theirs")]
    seen += [client.get(f"/api/v1/{route}/").text for route in ("dependencies", "models/theirs/history")]
    for page in ("overview", "record", "history", "review"):
        seen.append(browse(cast.outsider).get(theirs.leading.url(f"registry:{page}")).text)
    assert not any(name in text.lower() for text in seen for name in ("pricing", "loan default"))


def test_a_model_that_has_left_service_is_trouble_until_it_is_live_again(cast, version, chain):
    go_live(cast, version)
    lifecycle.move_version(cast.owner, version, "suspended", "Harm", fallback="The rate card")
    lifecycle.move_version(cast.owner, version, "validation", "To be looked into")
    assert chain[0].pk in downstream_of_trouble()
    go_live(cast, fresh(version))
    assert downstream_of_trouble() == set() and inbox(cast.owner).filter(title__endswith="is live").exists()


def test_the_history_names_a_dependency_to_someone_who_may_see_it(cast, chain, browse):
    assert "Loan default" in browse(cast.viewer).get(chain[0].leading.url("registry:history")).text
