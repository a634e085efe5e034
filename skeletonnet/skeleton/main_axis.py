"""One line for each object."""

import numpy as np

from skeletonnet.graph import spanning_forest

from .paths import Paths, gather, ranges, take
from .routes import longest_routes
from .tips import BLUNT, blunt_depths, free_ends, shorten

_FULL = 0.25  # pixels; a disc this near to the largest of a blunt end counts as full


def main_axis(paths: Paths, metric: np.ndarray) -> Paths:
    """Each object's longest route as one branch, which stops before the corners of a blunt end."""
    body = take(paths, ~_corners(paths, metric))
    branches, starts, offsets = longest_routes(body, metric)
    backwards = (body.ends[branches, 0] != starts).astype(int)
    ways, repeated = 1 - 2 * backwards, np.ones(len(branches), int)  # each branch starts on the last one's end
    repeated[offsets[:-1]] = 0
    sizes = body.sizes[branches] - repeated
    rows = ranges(body.end_points[branches, backwards] + ways * repeated, sizes, ways)
    ends = np.column_stack([starts[offsets[:-1]], body.ends[branches, 1 - backwards][offsets[1:] - 1]])
    lines = gather(body, rows, np.add.reduceat(sizes, offsets[:-1]), body.labels[branches[offsets[:-1]]], ends)
    return _without_hooks(lines, metric) if lines.has_radii else lines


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
