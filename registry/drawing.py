"""Lays a dependency graph out in columns, upstream on the left."""

from collections import defaultdict
from dataclasses import dataclass

from .dependencies import Graph, Key, Node

BOX_WIDTH, BOX_HEIGHT = 210, 52
COLUMN, ROW = 270, 66
MARGIN = 4


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    boxes: list[tuple[Node, int, int]]
    # SVG paths, each with whether trouble flows along it.
    arrows: list[tuple[str, bool]]


def draw(graph: Graph) -> Drawing:
    columns: dict[int, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        columns[node.depth].append(node)
    tallest = max(map(len, columns.values()))
    places: dict[Key, tuple[int, int]] = {}
    # Outwards from the middle, so that each box can be put level with those that lead to it.
    for depth in sorted(columns, key=abs):
        ordered = sorted(columns[depth], key=lambda node: (_level_of_neighbours(node, graph, places), node.name))
        top = MARGIN + (tallest - len(ordered)) * ROW // 2
        places |= {
            node.key: (MARGIN + (depth - min(columns)) * COLUMN, top + row * ROW) for row, node in enumerate(ordered)
        }
    troubled = {node.key for node in graph.nodes if node.trouble}
    return Drawing(
        width=2 * MARGIN + (len(columns) - 1) * COLUMN + BOX_WIDTH,
        height=2 * MARGIN + (tallest - 1) * ROW + BOX_HEIGHT,
        boxes=[(node, *places[node.key]) for node in graph.nodes],
        arrows=[(_curve(places[start], places[end]), start in troubled) for start, end in graph.edges],
    )


def _level_of_neighbours(node: Node, graph: Graph, places: dict[Key, tuple[int, int]]) -> float:
    levels = [places[key][1] for edge in graph.edges if node.key in edge for key in edge if key in places]
    return sum(levels) / len(levels) if levels else 0


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    (x1, y1), (x2, y2) = (start[0] + BOX_WIDTH, start[1] + BOX_HEIGHT // 2), (end[0], end[1] + BOX_HEIGHT // 2)
    bend = (COLUMN - BOX_WIDTH) // 2
    return f"M{x1} {y1} C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}"
