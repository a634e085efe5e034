"""Shapes that continue past the frame."""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import Graph, adjacency

_WIDEST_MARGIN = 1024
_DEEPEST_LOOK = 32  # rows in from the frame, over which a run's direction is taken


def continue_outwards(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Carry whatever meets the frame straight on, so far that its new end's fork stays outside.

    Also gives the (top, left) that was added.
    """
    added = np.zeros(2, int)
    for axis in range(2 * bool(image.size)):
        before, after = _beyond_top(image), _beyond_top(image[::-1])
        image, added[axis] = np.vstack([before[::-1], image, after]).T, len(before)
    return image, added


def cut_back(graph: Graph, shape: tuple[int, ...]) -> Graph:
    """The graph of a widened image within `shape`. Lines stop on its border, or run along it to stay connected."""
    last = np.array(shape) - 1
    beyond = np.maximum(-graph.points, graph.points - last).max(axis=1, initial=0)
    kept, inner = _trim(*adjacency(graph.edges, len(beyond))[:2], beyond, np.argsort(-beyond, kind="stable"))
    ends, points = np.flatnonzero(inner >= 0), graph.points.copy()
    start, step = points[inner[ends]], points[ends] - points[inner[ends]]
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.where(step != 0, (np.where(step > 0, last, 0) - start) / step, np.inf).min(axis=1, initial=1)
    points[ends] = start + shares.clip(0, 1)[:, None] * step
    return graph._replace(points=points.clip(0, last)).take(kept)


def _beyond_top(image: np.ndarray) -> np.ndarray:
    """The rows above the first, nearest first."""
    starts, stops = _runs(image[0])
    depths, slopes = np.minimum(stops - starts + 8, _WIDEST_MARGIN), _slopes(image, starts, stops)
    slopes[(starts == 0) | (stops == image.shape[1]) | (np.abs(slopes) > stops - starts - 1)] = 0
    while True:  # neighbours that would meet outside go out at right angles instead
        closing = np.maximum(slopes[:-1] - slopes[1:], 0) * np.minimum(depths[:-1], depths[1:])
        steepest = np.maximum(np.abs(slopes[:-1]), np.abs(slopes[1:]))
        meeting = np.flatnonzero((starts[1:] - stops[:-1] < closing + steepest + 1) & (steepest > 0))
        if not len(meeting):
            break
        slopes[meeting] = slopes[meeting + 1] = 0
    rows = np.zeros((depths.max(initial=0), image.shape[1]), image.dtype)
    _extrude(rows, starts, stops, depths, slopes, image[0, starts])
    return rows


def _runs(row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each stretch of one label starts and stops."""
    changes = np.flatnonzero(np.diff(row, prepend=0, append=0))
    filled = row[changes[:-1]] != 0
    return changes[:-1][filled], changes[1:][filled]


def _slopes(image: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """How far each run of the first row moves with each row outwards: a fit, for as long as it keeps its width."""
    widths, first, alive = stops - starts, (starts + stops) / 2, np.ones(len(starts), bool)
    labels, centres, sums = image[0, starts], first, np.zeros((4, len(starts)))
    for depth in range(1, min(len(image), _DEEPEST_LOOK)):
        lefts, rights = _runs(image[depth])
        if not len(lefts) or not alive.any():
            break
        below = np.searchsorted(rights, centres).clip(max=len(lefts) - 1)
        alive &= (lefts[below] <= centres + 1) & (rights[below] >= centres - 1) & (image[depth, lefts[below]] == labels)
        alive &= (np.abs(rights[below] - lefts[below] - widths) <= 1 + widths / 5) & (depth <= 4 + widths / 2)
        centres = (lefts[below] + rights[below]) / 2
        sums += alive * np.array(
            [np.ones_like(first), centres - first, depth * (centres - first), 0 * first + depth**2]
        )
    count = sums[0] + 1
    middle = (count - 1) / 2
    return np.where(count > 3, -(sums[2] - middle * sums[1]) / np.maximum(sums[3] - count * middle**2, 1), 0)


@compiled
def _extrude(
    rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, depths: np.ndarray, slopes: np.ndarray, labels: np.ndarray
) -> None:
    """Draw each run into `rows`. It ends early where it would touch one that is already there."""
    for run in np.argsort(np.abs(slopes), kind="mergesort"):
        for depth in range(depths[run]):
            shift = int(np.floor(slopes[run] * (depth + 1) + 0.5))
            start, stop = max(starts[run] + shift, 0), max(stops[run] + shift, 0)
            margin = int(np.abs(slopes[run])) + 2
            if slopes[run] != 0 and rows[depth, max(start - margin, 0) : stop + margin].any():
                break
            rows[depth, start:stop] = labels[run]


@compiled
def _trim(
    offsets: np.ndarray, neighbours: np.ndarray, beyond: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Peel the leaves that lie `beyond` the frame, in `order`, but not the first of each line past it.

    Returns
    -------
    kept : (N,) bool
    inner : (N,) int
        For each such first node, its neighbour within the frame; otherwise -1.
    """
    degrees, kept, inner = np.diff(offsets), np.ones(len(beyond), np.bool_), np.full(len(beyond), -1)
    for seed in order:
        node = seed
        while kept[node] and degrees[node] == 1 and beyond[node] > 0:
            onward = node
            for other in neighbours[offsets[node] : offsets[node + 1]]:
                onward = other if kept[other] else onward
            if beyond[onward] <= 0:
                inner[node] = onward
                break
            if degrees[onward] == 1 and beyond[onward] > beyond[node]:  # of the last two, the nearer stays
                node, onward = onward, node
            kept[node], degrees[onward] = False, degrees[onward] - 1
            if beyond[onward] < beyond[seed]:  # its own turn is still to come
                break
            node = onward
    return kept, inner
