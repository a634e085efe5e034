"""Edits to a list of branches. Tracing the result again rejoins what no longer meets at a junction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from heapq import heapify, heappop, heappush
from itertools import pairwise

import numpy as np

from .branch import Branch

# A right-angled corner sticks out of the disc that it starts from by 0.41 radii: it is part of a blunt end.
_BLUNT = 0.5
_NEAR = 1.3  # times the sum of two junctions' radii: enough for strokes that cross at 40°


def prune(branches: Sequence[Branch], length: float) -> list[Branch]:
    """Drop limbs shorter than `length`, shortest first. A limb left alone at its junction grows into the next."""
    meeting: dict[int, set[int]] = defaultdict(set)
    for index, branch in enumerate(branches):
        meeting[branch.start].add(index)
        meeting[branch.end].add(index)
    # Each limb as its length, the node it hangs from, its last branch, and all its branches.
    limbs = [(one.length, one.start, index, [index]) for index, one in enumerate(branches) if one.kind == "limb"]
    hanging = {limb[2]: limb for limb in limbs}
    dropped: set[int] = set()
    heapify(limbs)

    def degree(node: int) -> int:
        return sum(1 + (branches[index].kind == "loop") for index in meeting[node])

    while limbs and limbs[0][0] < length:
        reach, node, last, members = heappop(limbs)
        if last not in hanging:
            continue
        del hanging[last]
        if degree(node) > 2:
            meeting[node].remove(last)
            dropped.update(members)
        elif degree(node) == 2:
            (onward,) = meeting[node] - {last}
            if hanging.pop(onward, None) is None:  # two limbs that meet are a whole line, and stay
                link = branches[onward]
                hanging[onward] = (reach + link.length, link.start + link.end - node, onward, [*members, onward])
                heappush(limbs, hanging[onward])
    return [branch for index, branch in enumerate(branches) if index not in dropped]


def main_axis(branches: Sequence[Branch]) -> list[Branch]:
    """The longest path through each component, or its longest loop if that is longer."""
    import networkx as nx

    graph, loops = nx.Graph(), defaultdict(list)
    for branch in sorted(branches, key=lambda branch: -branch.length):  # of parallel branches, the shortest stays
        graph.add_edge(branch.start, branch.end, branch=branch, weight=branch.length)
        if branch.start == branch.end:
            loops[branch.start].append(branch)
    corners = {branch.end for branch in branches if _is_corner(branch)}

    def longest_path(nodes: set[int]) -> list[Branch]:
        node = min(nodes)
        for _ in range(2):  # the furthest node from anywhere is one end; the furthest from there is the other
            before, distances = nx.dijkstra_predecessor_and_distance(graph, start := node)
            node = max((other for other in distances if other in nodes), key=distances.__getitem__)
        path = [node]
        while path[-1] != start:
            path.append(before[path[-1]][0])
        return [graph.edges[step]["branch"] for step in pairwise(path)]

    chosen: list[Branch] = []
    for nodes in nx.connected_components(graph):
        body = nodes - corners
        options = [[loop] for node in nodes for loop in loops[node]] + [longest_path(body if len(body) > 1 else nodes)]
        chosen += max(options, key=lambda path: sum(branch.length for branch in path))
    return chosen


def without_hooks(branches: Sequence[Branch]) -> list[Branch]:
    """Stop each line at the last full disc of a blunt end, before it bends towards a corner."""

    def trim(samples: np.ndarray) -> np.ndarray:
        radii = samples[_blunt_from(samples) :, 2]
        return samples[: len(samples) - np.argmax(radii[::-1] > radii.max() - 0.25)]

    return [
        _with_samples(one, trim(trim(_samples(one))[::-1])[::-1]) if one.kind == "line" else one for one in branches
    ]


def merge_junctions(branches: Sequence[Branch], distance: float | None) -> list[Branch]:
    """Shrink to a point each link shorter than `distance`, or by default each whose end discs nearly touch."""
    links = [branch for branch in branches if branch.kind == "link" and _is_short(branch, distance)]
    if not links:
        return list(branches)
    from networkx.utils import UnionFind

    groups, shrunk, places = UnionFind(), set(), {}
    for link in sorted(links, key=lambda link: link.length):
        if groups[link.start] != groups[link.end]:  # a link that closes a loop stays, as that loop
            groups.union(link.start, link.end)
            shrunk.add(link)
            places[link.start], places[link.end] = _samples(link)[[0, -1]]
    merged: dict[int, tuple[int, np.ndarray]] = {}
    for group in groups.to_sets():
        merged |= dict.fromkeys(group, (min(group), np.mean([places[node] for node in sorted(group)], axis=0)))

    def moved(branch: Branch) -> Branch:
        samples, nodes = _samples(branch), [branch.start, branch.end]
        for side in (0, -1):
            if nodes[side] in merged:
                nodes[side], samples[side] = merged[nodes[side]]
        return replace(_with_samples(branch, samples), start=nodes[0], end=nodes[1])

    return [moved(one) if one.start in merged or one.end in merged else one for one in branches if one not in shrunk]


def extend_tips(branches: Sequence[Branch], framed: np.ndarray) -> list[Branch]:
    """Carry each free end straight on to the outline of its object in `framed`."""
    extended = []
    for branch in branches:
        samples = _samples(branch)
        if branch.kind in ("line", "limb"):
            samples = _extend(samples, framed, branch.label)
        if branch.kind == "line":
            samples = _extend(samples[::-1], framed, branch.label)[::-1]
        extended.append(_with_samples(branch, samples))
    return extended


def _extend(samples: np.ndarray, framed: np.ndarray, label: int) -> np.ndarray:
    # Inside a blunt end the axis may already bend towards a corner, so aim from just before it.
    samples = samples[: _blunt_from(samples) + 1]
    tip, radius = samples[-1, :2], samples[-1, 2]
    heading = tip - samples[max(0, len(samples) - 1 - int(max(4, radius))), :2]
    if not heading.any():
        return samples
    heading, distance = heading / np.hypot(*heading), 0.0
    while True:  # the frame is background, so every ray ends
        distances = distance + np.arange(0.025, radius + 8, 0.05)
        rows, cols = np.clip(tip + distances[:, None] * heading + 1.5, 0, np.array(framed.shape) - 1).astype(int).T
        outside = np.flatnonzero(framed[rows, cols] != label)
        if len(outside):
            distance = distances[outside[0]] - 0.05
            break
        distance = distances[-1]
    shares = np.linspace(0, 1, int(np.ceil(distance)) + 1)[1:, None]
    return np.vstack([samples, samples[-1] + shares * np.append(distance * heading, -radius)])


def _blunt_from(samples: np.ndarray) -> int:
    """Where the blunt end of a line begins; its last point, if that would take half of the line."""
    clear = np.flatnonzero(_overhang(samples) > _BLUNT * samples[:, 2])
    return clear[-1] if len(clear) and clear[-1] >= len(samples) / 2 else len(samples) - 1


def _overhang(samples: np.ndarray) -> np.ndarray:
    """How far the last disc sticks out of each of the others."""
    return np.hypot(*(samples[:, :2] - samples[-1, :2]).T) + samples[-1, 2] - samples[:, 2]


def _is_corner(branch: Branch) -> bool:
    return (
        branch.kind == "limb" and branch.radii is not None and _overhang(_samples(branch))[0] < _BLUNT * branch.radii[0]
    )


def _is_short(link: Branch, distance: float | None) -> bool:
    if distance is not None:
        return link.length < distance
    if link.radii is None:
        raise ValueError("This skeleton has no widths, so say within what distance junctions should merge.")
    return np.hypot(*np.diff(link.points, axis=0).T).sum() < _NEAR * (link.radii[0] + link.radii[-1])


def _samples(branch: Branch) -> np.ndarray:
    return np.column_stack([branch.points, np.zeros(len(branch.points)) if branch.radii is None else branch.radii])


def _with_samples(branch: Branch, samples: np.ndarray) -> Branch:
    return replace(branch, points=samples[:, :2], radii=None if branch.radii is None else samples[:, 2])
