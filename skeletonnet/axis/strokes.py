"""Lines for strokes and volumes: thinning proposes them, and they are peeled and selected as the exact axis is."""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import Graph, adjacency, chains
from skeletonnet.raster import curves
from skeletonnet.raster.clearance import clearance
from skeletonnet.raster.links import link
from skeletonnet.raster.runs import Runs, coordinates, objects, strides, unpadded
from skeletonnet.raster.voxel_thinning import thin_volume

from .covering import lower_where_covered
from .limbs import Chains, choose_limbs
from .peeling import peel
from .selection import STROKE_OVERHANG, THIN, choose, odds_of, score_by_reach

# A stroke holds no disc of radius _WIDEST × (length / width) ** _WIDENING. That parts worms from thin silhouettes.
_WIDEST, _WIDENING = 2.0, 0.4
_RIM = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(24) * np.pi * 13 / 12])  # far apart, to fail soon
_TAPER = 0.35  # a line that narrows by less for each step runs into no corner, and goes on to its very end
_TYPICAL_RADIUS = 4.0  # pixels


def find_strokes(runs: Runs, ids: np.ndarray) -> np.ndarray:
    """Which runs of a plane belong to strokes: objects with no part that is wide for their length."""
    return _in_strokes(ids, runs.starts, runs.stops, *objects(runs))


def choose_knots(
    points: np.ndarray, radii: np.ndarray, edges: np.ndarray, units: np.ndarray, detail: float
) -> tuple[np.ndarray, np.ndarray]:
    """Peel, score and select a graph of balls, with reach counted in `units`. Gives which stay, and their scores."""
    order, _, parent, continues, _, reach = peeled = peel(points, radii, radii - 0.5, edges)
    if points.shape[1] == 3:
        lower_where_covered(peeled, points, radii, units, edges)
    return _select(order, parent, continues, reach, points, radii, units, odds_of(detail), detail == 1)


class Strokes:
    """The best part of the curves that thinning leaves of some runs.

    Only ends and junctions take part in the peeling, so a chain of pixels between two stays or goes whole.

    Parameters
    ----------
    runs : Runs
    ids : ndarray
        An image that holds those runs, as bytes of 1 or as int32.
    metric : ndarray
        As `Transform.metric`.
    spacing : tuple of float
    detail : float
    open_border : bool
    hollow : ndarray
        The labels that have holes, which in a volume are cavities.
    """

    def __init__(
        self,
        runs: Runs,
        ids: np.ndarray,
        metric: np.ndarray,
        spacing: tuple[float, ...],
        detail: float,
        open_border: bool,
        hollow: np.ndarray,
    ) -> None:
        self._ids = ids
        self._metric = metric
        self._open_border = open_border
        shape = runs.shape
        if len(shape) == 2:
            flat, pixels = curves.thin_plane(runs, spacing)
        else:
            flat, pixels = thin_volume(runs, spacing, open_border, hollow)
        self._pixels = pixels
        self._edges = link(flat, pixels, shape)
        offsets, neighbours, links = adjacency(self._edges, len(pixels))
        path, bounds = chains(offsets, neighbours, links)
        cells, points, ends = _knots(path, bounds, offsets, pixels, shape, metric)
        radii = clearance(ids, cells, metric, open_border)
        if len(shape) == 2:
            # A branch from a wider place must stick out further.
            units = np.maximum(radii / _TYPICAL_RADIUS, 1.0)
            kept, self._scores = choose_knots(points, radii, ends, units, detail)
        else:
            peeled = peel(points, radii, radii - 0.5, ends)
            voxels = Chains(coordinates(pixels[path], shape), bounds, ends)
            kept, self._scores = choose_limbs(peeled, voxels, cells, ids, metric, detail)
        self._chains = path, bounds, ends
        self._kept = _staying(len(pixels), path, bounds, ends, kept)
        curves.shed(flat, pixels[~self._kept], strides(shape))
        self._lines = unpadded(curves.settle(flat, pixels, strides(shape)), shape)

    def graph(self) -> Graph:
        """The chosen pixels and their links, with rough radii."""
        cells, path = coordinates(self._pixels, self._ids.shape), self._chains[0]
        radii, along = np.empty(len(cells)), path[self._kept[path]]
        radii[along] = clearance(self._ids, cells.take(along, axis=0), self._metric, self._open_border)
        return Graph(cells.astype(float), radii, self._ids[*cells.T].astype(np.int32), self._edges).take(self._kept)

    def draw(self, image: np.ndarray) -> None:
        """Add the lines to an image of ids, or of booleans."""
        image.reshape(-1)[self._lines] = True if image.dtype == bool else self._ids.reshape(-1)[self._lines]

    def draw_scores(self, picture: np.ndarray) -> None:
        """Add to a float map the score of every pixel that thinning left."""
        path, bounds, ends = self._chains
        scores = np.repeat(self._scores[ends].min(axis=1, initial=1), np.diff(bounds))
        np.maximum.at(picture.reshape(-1), unpadded(self._pixels[path], picture.shape), scores.astype(picture.dtype))


@compiled
def _in_strokes(
    ids: np.ndarray, starts: np.ndarray, stops: np.ndarray, leaders: np.ndarray, overlaps: np.ndarray
) -> np.ndarray:
    """An object's length over its width is its outline squared over four times its area."""
    count, height, width = len(starts), ids.shape[0], ids.shape[1]
    areas, outlines, limits, found = np.zeros(count), np.zeros(count), np.empty(count), np.empty(count, np.bool_)
    for run in range(count):
        areas[leaders[run]] += stops[run] - starts[run]
        outlines[leaders[run]] += 2 * (stops[run] - starts[run] + 1 - overlaps[run])
    for run in range(count):
        leader = leaders[run]
        if leader == run:
            limits[run], found[run] = _WIDEST * (outlines[run] ** 2 / (4 * areas[run])) ** _WIDENING, True
        radius = limits[leader]
        if stops[run] - starts[run] > 2 * radius and found[leader]:
            row, first = starts[run] // (width + 2) - 1, starts[run] % (width + 2) - 1
            for col in range(first + int(radius + 0.5), first + stops[run] - starts[run] - int(radius + 0.5)):
                fits = radius - 0.5 < row < height - radius - 0.5
                for probe in range(len(_RIM)):
                    down, across = int(np.rint(radius * _RIM[probe, 0])), int(np.rint(radius * _RIM[probe, 1]))
                    if not fits or ids[row + down, col + across] != ids[row, col]:
                        break
                else:
                    found[leader] = False
                    break
    for run in range(count):
        found[run] = found[leaders[run]]
    return found


@compiled
def _knots(
    path: np.ndarray,
    bounds: np.ndarray,
    offsets: np.ndarray,
    pixels: np.ndarray,
    shape: tuple[int, ...],
    metric: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The graph whose edges are the chains of `pixels`.

    Returns
    -------
    cells : (K, D) int
        The pixel of each knot: an end or a junction.
    points : (K, D) float
        Where it lies, at true distances. A limb's end counts as its middle if that lies further out, as on a hook.
    ends : (chains, 2) int32
    """
    count = len(bounds) - 1
    numbers, knots, found = np.zeros(len(pixels), np.int32), np.empty(3 * count, np.uint32), 0
    ends = np.empty((count, 2), np.int32)
    for chain in range(count):
        for side in range(2):
            node = path[bounds[chain + side] - side]
            if not numbers[node]:
                knots[found], numbers[node], found = pixels[node], found + 1, found + 1
            ends[chain, side] = numbers[node] - 1
    for chain in range(count):
        knots[found + chain] = pixels[path[(bounds[chain] + bounds[chain + 1]) // 2]]
    cells, points = coordinates(knots[: found + count], shape), np.zeros((found + count, len(shape)))
    for knot in range(found + count):
        for axis in range(len(shape)):
            for other in range(len(shape)):
                points[knot, axis] += cells[knot, other] * metric[other, axis]
    for chain in range(count):
        first, last, tip, further = ends[chain, 0], ends[chain, 1], path[bounds[chain + 1] - 1], 0.0
        for axis in range(len(shape)):
            further += (points[found + chain, axis] - points[first, axis]) ** 2
            further -= (points[last, axis] - points[first, axis]) ** 2
        for axis in range(len(shape) * (further > 0 and offsets[tip + 1] - offsets[tip] == 1)):
            points[last, axis] = points[found + chain, axis]
    return cells[:found], points[:found], ends


@compiled
def _select(
    order: np.ndarray,
    parent: np.ndarray,
    continues: np.ndarray,
    reach: np.ndarray,
    points: np.ndarray,
    radii: np.ndarray,
    units: np.ndarray,
    odds: float,
    keep_thin: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each knot stays, and its score. The first four are columns of `Peeled`."""
    count = len(order)
    own, steps, unit, overhang = np.empty(count), np.zeros(count), np.empty(count), np.empty(count)
    sure = np.empty(count, np.bool_)
    for node in range(count):
        knot, above = order[node], order[parent[node] if parent[node] >= 0 else node]
        for axis in range(points.shape[1]):
            steps[node] = max(steps[node], abs(points[knot, axis] - points[above, axis]))
        own[node], unit[node] = (radii[knot] + radii[above]) / 2, units[above]
        keeps_width = radii[above] - radii[knot] < _TAPER * steps[node] + 0.01 * radii[above]
        overhang[node], sure[node] = -np.inf if keeps_width else STROKE_OVERHANG, keep_thin and radii[above] < THIN
    scores = score_by_reach(reach, unit)
    chosen = choose(parent, continues, reach, own, steps, unit, overhang, sure, scores, 0.5, odds)
    kept, in_place = np.empty(count, np.bool_), np.empty(count)
    for node in range(count):
        kept[order[node]], in_place[order[node]] = chosen[node], scores[node]
    return kept, in_place


@compiled
def _staying(count: int, path: np.ndarray, bounds: np.ndarray, ends: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Which of `count` pixels lie on no chain to a knot that goes."""
    staying = np.ones(count, np.bool_)
    for chain in range(len(ends)):
        first, last = kept[ends[chain, 0]], kept[ends[chain, 1]]
        if not (first and last):
            for step in range(bounds[chain] + first, bounds[chain + 1] - last):
                staying[path[step]] = False
    return staying
