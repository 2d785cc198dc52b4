"""The layout of the graph of what rests on what: premises on the left."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from relubias.verification.result import Result

_WIDTH, _HEIGHT, _COLUMN, _ROW, _LANE = 200, 24, 240, 32, 10

# A claim and a column: its own box, or a lane that carries its edges between other claims' boxes.
Slot = tuple[str, int]


@dataclass(frozen=True)
class Layout:
    """A node is an id, a verdict and a corner. An edge is a premise, its user and an SVG path."""

    width: int
    height: int
    box: tuple[int, int]
    nodes: list[tuple[str, str, int, int]]
    edges: list[tuple[str, str, str]]


def lay_out(results: Sequence[Result]) -> Layout | None:
    """Claims that neither use nor are used by another are left out."""
    nodes: dict[str, Result] = {}
    pending = [result for result in reversed(results) if result.rests_on]
    while pending:
        if (result := pending.pop()).claim.id not in nodes:
            nodes[result.claim.id] = result
            pending += reversed(result.rests_on)
    premises = {name: [used.claim.id for used in node.rests_on] for name, node in nodes.items()}
    depth: dict[str, int] = {}
    for name in TopologicalSorter(premises).static_order():
        depth[name] = 1 + max((depth[used] for used in premises[name]), default=-1)
    if not nodes:
        return None
    routes = {
        (used, name): [*((used, d) for d in range(depth[used], depth[name])), (name, depth[name])]
        for name in nodes
        for used in premises[name]
    }
    middle = _heights(list(routes.values()), depth)
    return Layout(
        width=max(depth.values()) * _COLUMN + _WIDTH + 4,
        height=round(max(middle.values()) + _ROW / 2),
        box=(_WIDTH, _HEIGHT),
        nodes=[
            (name, nodes[name].verdict, d * _COLUMN + 2, round(middle[name, d] - _HEIGHT / 2))
            for name, d in depth.items()
        ],
        edges=[(*ends, _path(route, middle)) for ends, route in routes.items()],
    )


def _heights(routes: list[list[Slot]], depth: dict[str, int]) -> dict[Slot, float]:
    """Each slot drifts toward its neighbours, which untangles most edges."""
    neighbours: dict[Slot, list[Slot]] = defaultdict(list)
    for left, right in dict.fromkeys(link for route in routes for link in pairwise(route)):
        neighbours[left].append(right)
        neighbours[right].append(left)
    size = {slot: _ROW if depth[slot[0]] == slot[1] else _LANE for slot in neighbours}
    columns: list[list[Slot]] = [[] for _ in range(max(depth.values()) + 1)]
    for slot in size:
        columns[slot[1]].append(slot)
    tallest = max(sum(map(size.__getitem__, column)) for column in columns)
    middle = {slot: float(index) for index, slot in enumerate(size)}
    for column in (columns + columns[::-1]) * 6:
        wish = {slot: fmean(middle[other] for other in neighbours[slot]) for slot in column}
        column.sort(key=wish.__getitem__)
        top, room = 0.0, float(tallest - sum(map(size.__getitem__, column)))
        for slot in column:
            gap = min(max(wish[slot] - size[slot] / 2 - top, 0), room)
            middle[slot] = top + gap + size[slot] / 2
            top, room = top + gap + size[slot], room - gap
    return middle


def _path(route: list[Slot], middle: dict[Slot, float]) -> str:
    def right_edge(slot: Slot) -> int:
        return slot[1] * _COLUMN + 2 + _WIDTH

    path = f"M{right_edge(route[0])},{middle[route[0]]:.0f}"
    for left, right in pairwise(route):
        start, end = right_edge(left), right_edge(right) - _WIDTH
        bend, y0, y1 = (start + end) // 2, middle[left], middle[right]
        path += f" H{start} C{bend},{y0:.0f} {bend},{y1:.0f} {end},{y1:.0f}"
    return path
