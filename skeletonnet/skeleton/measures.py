"""What is measured on branches, in physical units."""

import numpy as np

from skeletonnet.compiled import compiled

from .paths import Paths, changes, distance, steps, travelled, unit
from .transform import Transform, stretch_at

Table = dict[str, np.ndarray]


def branch_table(paths: Paths, transform: Transform, objects: np.ndarray) -> Table:
    """The columns of `Skeleton.table`, given each branch's object."""
    moves, radii = true_sizes(paths, transform)
    lengths, ends = np.add.reduceat(moves, paths.offsets[:-1]), paths.points[paths.end_points]
    chords = true_lengths(transform, ends[:, 0], ends[:, 1])
    gram, starts, stops = transform.metric @ transform.metric.T, *transform.to_world(ends).transpose(1, 2, 0)
    widths = 2 * _radii(paths.points, paths.radii, radii, moves, paths.offsets, paths.at_junction, gram)
    return {
        "label": paths.labels.astype(int),
        "kind": paths.kinds.copy(),
        "start": paths.ends[:, 0].copy(),
        "end": paths.ends[:, 1].copy(),
        "length": lengths,
        "mean_width": widths[0],
        "max_width": widths[1],
        "tortuosity": lengths / np.where(chords > 0, chords, np.nan),
        "unit": np.full(len(paths), transform.unit_name),
        "object": objects.copy(),
        **coordinate_columns("start_", starts),
        **coordinate_columns("end_", stops),
    }


def point_table(paths: Paths, transform: Transform) -> Table:
    """For each point, its branch, how far along that it lies, and its coordinates."""
    along = travelled(paths, true_sizes(paths, transform)[0])
    places = coordinate_columns("", transform.to_world(paths.points).T)
    return {"branch": paths.owners.copy(), "distance": along, **places}


def true_sizes(paths: Paths, transform: Transform) -> tuple[np.ndarray, np.ndarray]:
    """The step from each point to the next, as `steps` has them, and its radius: both in physical units."""
    radii = paths.radii * transform.pixel
    if (stretch := stretch_at(transform, paths.points)) is None:
        return steps(paths, transform.basis), radii
    moves = np.zeros(len(radii))
    moves[:-1] = np.linalg.norm(
        np.diff(paths.points, axis=0) @ transform.basis * (stretch[1:] + stretch[:-1]) / 2, axis=1
    )
    moves[paths.end_points[:, 1]] = 0
    headings = unit(changes(paths.points, paths.offsets) @ transform.basis + 1e-12)
    across = stretch[:, :2].prod(axis=1) / np.linalg.norm(headings * stretch, axis=1)  # an area over a length
    return moves, radii * across


def true_lengths(transform: Transform, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The straight distances between positions in the array, in physical units."""
    stretch = stretch_at(transform, (starts + ends) / 2)
    return np.sqrt((((ends - starts) @ transform.basis * (1 if stretch is None else stretch)) ** 2).sum(axis=1))


def coordinate_columns(prefix: str, coordinates: np.ndarray) -> Table:
    """A column for each row of `coordinates`: x, y and z."""
    return {f"{prefix}{'xyz'[axis] if axis < 3 else axis}": column for axis, column in enumerate(coordinates)}


def intensities(points: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The image at each point, interpolated linearly. Axes past the points' own are channels."""
    ndim, last = points.shape[1], np.array(image.shape[: points.shape[1]]) - 1
    low = np.floor(within := points.clip(0, last)).astype(int)
    values = np.zeros((len(points), *image.shape[ndim:]))
    for corner in np.ndindex((2,) * ndim):
        weights = np.where(corner, within - low, 1 - within + low).prod(axis=1)
        used = weights > 0  # a NaN that has no weight does not spread
        values[used] += (weights[used] * image[*(low[used] + corner).T].T).T
    return values


@compiled
def _radii(
    points: np.ndarray,
    discs: np.ndarray,
    radii: np.ndarray,
    moves: np.ndarray,
    offsets: np.ndarray,
    met: np.ndarray,
    gram: np.ndarray,
) -> np.ndarray:
    """(2, B): each branch's mean and greatest radius, outside the `discs`, in pixels, of junctions that it has `met`.

    A branch that lies wholly within them has the radius of its narrowest place.
    """
    result = np.empty((2, len(met)))
    for branch in range(len(met)):
        first, last = offsets[branch], offsets[branch + 1] - 1
        total, weights, least, most = 0.0, 0.0, radii[first], 0.0
        for row in range(first, last + 1):
            least = min(least, radii[row])
            if met[branch, 0] and distance(points, row, first, gram) < discs[first]:
                continue
            if met[branch, 1] and distance(points, row, last, gram) < discs[last]:
                continue
            weight = moves[row] + moves[row - 1] if last > first else 1.0
            total, weights, most = total + weight * radii[row], weights + weight, max(most, radii[row])
        result[0, branch] = total / weights if weights > 0 else least
        result[1, branch] = most if most > result[0, branch] else result[0, branch]
    return result
