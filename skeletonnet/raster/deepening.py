"""Move points sideways to where a volume's object is thickest."""

import numpy as np

from skeletonnet.compiled import compiled, read_only

_PROBES = 13  # pairs of places on the ball in each step; a Fibonacci number spreads them evenly
_STEPS = 6  # more move the points no further
_STRIDE = 1.5  # voxels that a point would move in a step if every probe pulled the same way


def _directions() -> np.ndarray:
    """For each step, unit vectors spread over a sphere as a sunflower's seeds are. No two steps share one."""
    seeds = np.arange(_STEPS * _PROBES)
    heights = (seeds + 0.5) / len(seeds)
    turns = seeds * np.pi * (3 - np.sqrt(5))
    rings = np.sqrt(1 - heights**2)
    half = np.column_stack([heights, rings * np.cos(turns), rings * np.sin(turns)])
    return np.ascontiguousarray(half.reshape(_PROBES, _STEPS, 3).transpose(1, 0, 2))


_DIRECTIONS = _directions()


def deepened(
    ids: np.ndarray, points: np.ndarray, headings: np.ndarray, radii: np.ndarray, labels: np.ndarray, metric: np.ndarray
) -> np.ndarray:
    """Each point, moved across its true unit heading until a ball of its radius around it is as full as it can be."""
    to_voxels = np.linalg.inv(metric)
    flat = read_only(ids.reshape(-1))
    return _climb(
        flat, ids.shape, np.array(points), headings, radii, labels, _DIRECTIONS, _DIRECTIONS @ to_voxels, to_voxels
    )


@compiled
def _climb(
    flat: np.ndarray,
    shape: tuple[int, ...],
    points: np.ndarray,
    headings: np.ndarray,
    radii: np.ndarray,
    labels: np.ndarray,
    directions: np.ndarray,
    offsets: np.ndarray,
    to_voxels: np.ndarray,
) -> np.ndarray:
    """In place. Of two opposite places on a ball's surface, one inside and one not, the first pulls.

    `offsets` are the true `directions` as indices.
    """
    for row in range(len(points)):
        label = labels[row]
        for step in range(directions.shape[0]):
            z, y, x = points[row, 0], points[row, 1], points[row, 2]
            pull_z = pull_y = pull_x = 0.0
            for probe in range(directions.shape[1]):
                dz = radii[row] * offsets[step, probe, 0]
                dy = radii[row] * offsets[step, probe, 1]
                dx = radii[row] * offsets[step, probe, 2]
                ahead = _is_inside(flat, shape, label, z + dz, y + dy, x + dx)
                behind = _is_inside(flat, shape, label, z - dz, y - dy, x - dx)
                pull = np.int64(ahead) - np.int64(behind)
                pull_z += pull * directions[step, probe, 0]
                pull_y += pull * directions[step, probe, 1]
                pull_x += pull * directions[step, probe, 2]
            along = pull_z * headings[row, 0] + pull_y * headings[row, 1] + pull_x * headings[row, 2]
            pull_z -= along * headings[row, 0]
            pull_y -= along * headings[row, 1]
            pull_x -= along * headings[row, 2]
            for axis in range(3):
                move = pull_z * to_voxels[0, axis] + pull_y * to_voxels[1, axis] + pull_x * to_voxels[2, axis]
                points[row, axis] += _STRIDE * move / _PROBES
    return points


@compiled
def _is_inside(flat: np.ndarray, shape: tuple[int, ...], label: int, z: float, y: float, x: float) -> bool:
    """Whether the voxel under a place has this label."""
    plane = np.int64(np.floor(z + 0.5))
    row = np.int64(np.floor(y + 0.5))
    column = np.int64(np.floor(x + 0.5))
    if min(plane, row, column, shape[0] - 1 - plane, shape[1] - 1 - row, shape[2] - 1 - column) < 0:
        return False
    return flat[np.uint64((plane * shape[1] + row) * shape[2] + column)] == label
