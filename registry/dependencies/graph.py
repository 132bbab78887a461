"""The graph of what depends on what, and the trouble that flows down it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from registry.models import Dependency, Impact, PredictiveModel, Stage, StageChange
from registry.models.health import TROUBLE, health_now
from registry.models.inventory import IN_SERVICE
from tenure_core.access import restrict
from tenure_core.models import Actor

# A model's id, or a data source's name.
Key = int | str
HIDDEN = "A model that you may not see"


@dataclass(frozen=True)
class Node:
    key: Key
    name: str
    # Steps downstream of the model in question. Upstream is negative.
    depth: int
    link: str = ""
    state: str = ""
    trouble: str = ""


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    # From what is depended on to what depends on it.
    edges: list[tuple[Key, Key]]


def source_names(actor: Actor) -> list[str]:
    named = restrict(Dependency.objects.filter(removed=False).exclude(source=""), actor)
    return sorted(set(named.values_list("source", flat=True)), key=str.casefold)


def known_source(actor: Actor, typed: str) -> str:
    """The name as it is already spelled, if it is."""
    typed = " ".join(typed.split())
    return next((name for name in source_names(actor) if name.casefold() == typed.casefold()), typed)


def graph_of(model: PredictiveModel, actor: Actor | None, directions: Collection[int] = (-1, 1)) -> Graph:
    """Another team's models have no name in it, and it ends at them. Without an actor, it is as the team sees it."""
    depths: dict[Key, int] = {model.pk: 0}
    everything = PredictiveModel.objects.all()
    edges = set()
    visible = restrict(everything, actor) if actor else everything.filter(team=model.team_id)
    behind_hidden: dict[Key, bool] = {}
    for step in directions:
        frontier = [model.pk]
        while frontier:
            links = _links(frontier, step)
            edges |= {(near, far) if step > 0 else (far, near) for near, far in links}
            new = {far: depths[near] + step for near, far in links if far not in depths}
            depths |= new
            reached = [key for key in new if isinstance(key, int)]
            frontier = list(visible.filter(pk__in=reached).values_list("pk", flat=True))
            if step < 0 and (hidden := set(reached) - set(frontier)):
                troubled = downstream_of_trouble()
                behind_hidden |= {key: key in troubled for key in hidden}
    ids = [key for key in depths if isinstance(key, int)]
    is_visible = Exists(visible.filter(pk=OuterRef("pk")))
    models = with_trouble(everything).annotate(is_visible=is_visible).select_related("leading_version").in_bulk(ids)
    seen = {pk for pk, each in models.items() if each.is_visible}
    events = _open_events_by_source(seen)
    nodes = []
    for key, depth in depths.items():
        if isinstance(key, str):
            nodes.append(Node(key, key, depth, state="Data source", trouble=events.get(key, "")))
        elif key in seen:
            each = models[key]
            state = each.leading.get_stage_display()
            nodes.append(Node(key, each.name, depth, each.get_absolute_url(), state, each.trouble))
        else:
            in_trouble = depth < 0 and (models[key].trouble or behind_hidden[key])
            nodes.append(Node(key, HIDDEN, depth, trouble="In trouble" if in_trouble else ""))
    return Graph(nodes, sorted(edges, key=str))


def trouble_upstream_of(model: PredictiveModel, actor: Actor | None) -> list[Node]:
    nodes = graph_of(model, actor, [-1]).nodes if model.dependencies.filter(removed=False).exists() else []
    return [node for node in nodes if node.depth < 0 and node.trouble]


def with_trouble(models: QuerySet[PredictiveModel]) -> QuerySet[Any]:
    """`trouble` says why others should not rely on each model. It is empty if they can."""
    served = StageChange.objects.filter(version__model=OuterRef("pk"), to_stage__in=IN_SERVICE)
    reasons = [
        When(voided_at__isnull=False, then=Value("Void")),
        *(When(leading_version__stage=each, then=Value(each.label)) for each in (Stage.SUSPENDED, Stage.RETIRED)),
        When(~Q(leading_version__stage=Stage.LIVE) & Q(Exists(served)), then=Value("Out of service")),
        *(When(health=each, then=Value(f"Health: {each.label.lower()}")) for each in TROUBLE),
        When(~Q(leading_version__restrictions="", leading_version__restricted_by=None), then=Value("Restricted")),
    ]
    return models.alias(health=health_now("leading_version__")).annotate(trouble=Case(*reasons, default=Value("")))


def downstream_of_trouble() -> set[int]:
    """The ids of all models with trouble somewhere upstream, in three queries."""
    dependants: dict[int, list[int]] = defaultdict(list)
    links = Dependency.objects.filter(removed=False, upstream__isnull=False).order_by()
    for model, upstream in links.values_list("model", "upstream"):
        dependants[upstream].append(model)
    relied_on = with_trouble(PredictiveModel.objects.filter(pk__in=links.values("upstream")).order_by())
    frontier = list(relied_on.exclude(trouble="").values_list("pk", flat=True))
    events = Impact.objects.filter(reviewed_on=None).exclude(event__source="")
    troubled = set(events.exclude(model__leading_version__stage=Stage.RETIRED).values_list("model", flat=True))
    frontier += troubled
    while frontier:
        reached = {model for key in frontier for model in dependants[key]} - troubled
        troubled |= reached
        frontier = list(reached)
    return troubled


def _links(ids: Collection[int], step: int) -> list[tuple[Key, Key]]:
    """Each as the model in `ids` and its neighbour."""
    links = Dependency.objects.filter(removed=False)
    if step > 0:
        links = links.filter(upstream__in=ids).exclude(model__leading_version__stage=Stage.RETIRED)
        return list(links.values_list("upstream", "model"))
    rows = links.filter(model__in=ids).values_list("model", "upstream", "source")
    return [(model, upstream or source) for model, upstream, source in rows]


def _open_events_by_source(models: Collection[int]) -> dict[str, str]:
    impacts = Impact.objects.filter(model__in=models, reviewed_on=None).exclude(event__source="")
    return dict(impacts.values_list("event__source", "event__title"))
