"""Lays a dependency graph out in columns, upstream on the left."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from .graph import Graph, Key, Node

BOX_WIDTH = 210
BOX_HEIGHT = 52
COLUMN = 270
ROW = 66
MARGIN = 4
Place = tuple[int, int]


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    boxes: list[tuple[Node, int, int]]
    # SVG paths, each with whether trouble flows along it.
    arrows: list[tuple[str, bool]]


def draw(graph: Graph) -> Drawing:
    depths: dict[Hashable, int] = dict(_depths(graph).items())
    # An arrow that skips columns takes a row of its own in each, so that it passes behind no box.
    routes: list[list[Hashable]] = []
    for start, end in graph.edges:
        between = {(start, end, depth): depth for depth in range(depths[start] + 1, depths[end])}
        depths.update(between.items())
        routes.append([start, *between, end])
    places = _places(depths, [pair for route in routes for pair in pairwise(route)])
    troubled = {node.key for node in graph.nodes if node.trouble}
    return Drawing(
        width=max(x for x, _ in places.values()) + BOX_WIDTH + MARGIN,
        height=max(y for _, y in places.values()) + BOX_HEIGHT + MARGIN,
        boxes=[(node, *places[node.key]) for node in graph.nodes],
        arrows=[(_path([places[key] for key in route]), route[0] in troubled) for route in routes],
    )


def _depths(graph: Graph) -> dict[Key, int]:
    """Each is left of all that depend on it. In a feedback loop that cannot be, so the nearest way decides."""
    depths = {node.key: node.depth for node in graph.nodes}
    dependants = defaultdict(list)
    for start, end in graph.edges:
        dependants[start].append(end)
    with suppress(CycleError):
        for key in list(TopologicalSorter(dependants).static_order()):
            depths[key] = min([depths[key], *(depths[each] - 1 for each in dependants[key])])
    return depths


def _places(depths: dict[Hashable, int], links: list[tuple[Hashable, Hashable]]) -> dict[Hashable, Place]:
    columns = defaultdict(list)
    for key, depth in depths.items():
        columns[depth].append(key)
    tallest = max(map(len, columns.values()))
    places = dict[Hashable, Place]()

    def level_of_neighbours(key: Hashable) -> float:
        levels = [places[each][1] for link in links if key in link for each in link if each in places]
        return sum(levels) / len(levels) if levels else 0

    for depth in sorted(columns, reverse=True):
        ordered = sorted(columns[depth], key=level_of_neighbours)
        x = MARGIN + (depth - min(columns)) * COLUMN
        top = MARGIN + (tallest - len(ordered)) * ROW // 2
        places |= {key: (x, top + row * ROW) for row, key in enumerate(ordered)}
    return places


def _path(places: list[Place]) -> str:
    bend = (COLUMN - BOX_WIDTH) // 2
    curves = []
    for (left, y1), (x2, y2) in pairwise((x, y + BOX_HEIGHT // 2) for x, y in places):
        x1 = left + BOX_WIDTH
        curves.append(f"{x1} {y1} C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}")
    return "M" + " L".join(curves)
