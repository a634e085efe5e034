"""One line for each object."""

import numpy as np

from skeletonnet.graph import spanning_forest

from .paths import Paths, cut, gather, greatest, ranges, steps, take
from .rooting import shortest_ways
from .routes import Routes, longest_routes
from .tips import BLUNT, blunt_depths, free_ends, shorten

_CREEK = 0.25  # of the usual width along the main channel
_FULL = 0.25  # pixels; a disc this near to the largest of a blunt end counts as full


def main_axis(paths: Paths, metric: np.ndarray, by_width: bool = False) -> Paths:
    """Each object's longest route, or its widest, as one branch, which stops before the corners of a blunt end."""
    body = take(paths, ~_corners(paths, metric))
    if not by_width or not len(body):
        lines = _joined(body, longest_routes(body, metric))
    else:
        # A first route tells how wide the main channel is. The second counts only what is wider than a creek.
        body = take(body, _widest_ways(body, metric))
        moves = steps(body, metric)
        first = _joined(
            body, longest_routes(body, metric, np.add.reduceat(moves * np.sqrt(body.radii), body.offsets[:-1]))
        )
        creeks = _CREEK * middle(first, first.radii, steps(first, metric) * np.sqrt(first.radii), 0.35)
        gains = np.maximum(body.radii - creeks[body.pieces[body.ends[body.owners, 0]]], 1e-3 * body.radii)
        lines = _joined(body, longest_routes(body, metric, np.add.reduceat(moves * np.sqrt(gains), body.offsets[:-1])))
        lines = shorten(lines, _creek_depths(lines, metric, creeks))
    return _without_hooks(lines, metric) if lines.has_radii else lines


def route_between(paths: Paths, metric: np.ndarray, places: np.ndarray, by_width: bool) -> Paths:
    """The shortest way, or the widest, between the points of the paths that are nearest to two places."""
    if not len(paths):
        raise ValueError("The skeleton is empty, so there is no route.")
    rows = np.array([(((paths.points - place) @ metric) ** 2).sum(axis=1).argmin() for place in places])
    split, (start, end), _ = cut(paths, rows)
    if split.pieces[start] != split.pieces[end] or start == end:
        raise ValueError("The two points are nearest to one place, or to lines that are not joined.")
    cost = steps(split, metric) * ((split.radii.max() / np.maximum(split.radii, 1e-9)) ** 2 if by_width else 1)
    ends, parents, _, arriving = shortest_ways(split, np.add.reduceat(cost, split.offsets[:-1]), np.array([start]))
    way = [arriving[end]]
    while parents[way[-1]] >= 0:
        way.append(parents[way[-1]])
    return _joined(split, Routes(np.array(way[::-1]), ends[way[::-1], 0], np.array([0, len(way)])))


def middle(paths: Paths, values: np.ndarray, moves: np.ndarray, share: float = 0.5) -> np.ndarray:
    """The median, or another quantile, of one value for each point, along each branch's length."""
    order = np.lexsort((values, paths.owners))
    passed = np.cumsum((moves + np.roll(moves, 1))[order])
    halves = (1 - share) * np.append(0, passed)[paths.offsets[:-1]] + share * passed[paths.offsets[1:] - 1]
    return values[order[np.searchsorted(passed, halves).clip(*paths.end_points.T)]]


def _joined(paths: Paths, routes: Routes) -> Paths:
    """Each route as one branch."""
    branches, starts, offsets = routes
    backwards = (paths.ends[branches, 0] != starts).astype(int)
    ways, repeated = 1 - 2 * backwards, np.ones(len(branches), int)  # each branch starts on the last one's end
    repeated[offsets[:-1]] = 0
    sizes = paths.sizes[branches] - repeated
    rows = ranges(paths.end_points[branches, backwards] + ways * repeated, sizes, ways)
    ends = np.column_stack([starts[offsets[:-1]], paths.ends[branches, 1 - backwards][offsets[1:] - 1]])
    return gather(paths, rows, np.add.reduceat(sizes, offsets[:-1]), paths.labels[branches[offsets[:-1]]], ends)


def _widest_ways(paths: Paths, metric: np.ndarray) -> np.ndarray:
    """The branches of the trees that pass each island on its wider side; and each loop that is most of its object."""
    moves, kept = steps(paths, metric), np.zeros(len(paths), bool)
    sizes, pieces = np.add.reduceat(moves, paths.offsets[:-1]), paths.pieces[paths.ends[:, 0]]
    order = np.argsort(
        -middle(paths, paths.radii, moves) - np.minimum.reduceat(paths.radii, paths.offsets[:-1]), kind="stable"
    )
    kept[order] = spanning_forest(paths.ends[order].astype(np.int32), len(paths.degrees))[0]
    return kept | ((paths.ends[:, 0] == paths.ends[:, 1]) & (2 * sizes >= np.bincount(pieces, sizes)[pieces]))


def _creek_depths(lines: Paths, metric: np.ndarray, creeks: np.ndarray) -> np.ndarray:
    """(B, 2): how many points at each free end are, on the whole, narrower than a creek."""
    gains = steps(lines, metric) * (lines.radii - creeks[lines.owners])
    passed, (first, last) = np.cumsum(gains) - gains, lines.end_points.T
    start = greatest(-passed, lines.owners)
    stop = greatest(np.where(np.arange(len(passed)) >= start[lines.owners], passed, -np.inf), lines.owners)
    return np.column_stack([start - first, last - stop]) * free_ends(lines) * (stop > start)[:, None]


def _corners(paths: Paths, metric: np.ndarray) -> np.ndarray:
    """The limbs that only run into a corner, in objects that have more than such limbs."""
    first, last = paths.end_points.T
    span = np.linalg.norm((paths.points[last] - paths.points[first]) @ metric, axis=1)
    corners = (paths.kinds == "limb") & (span + paths.radii[last] < (1 + BLUNT) * paths.radii[first])
    objects = spanning_forest(paths.ends.astype(np.int32), len(paths.degrees))[1][paths.ends[:, 0]]
    return corners & np.isin(objects, objects[~corners])


def _without_hooks(lines: Paths, metric: np.ndarray) -> Paths:
    """Stop each free end at the last full disc of a blunt end, before it bends towards a corner."""
    free = free_ends(lines)
    depths = blunt_depths(lines, metric) * free
    sizes = depths.ravel() + 1
    rows, firsts = ranges(lines.end_points.ravel(), sizes, np.tile([1, -1], len(lines))), np.cumsum(sizes) - sizes
    full = lines.radii[rows] > np.repeat(np.maximum.reduceat(lines.radii[rows], firsts), sizes) - _FULL
    hooks = np.minimum.reduceat(np.where(full, np.arange(len(rows)), len(rows)), firsts) - firsts
    return shorten(lines, hooks.reshape(-1, 2))
