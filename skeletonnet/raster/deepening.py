"""Move points sideways to where a volume's object is thickest."""

import numpy as np

from skeletonnet.compiled import compiled, inlined, read_only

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
    pull = np.empty(3)
    for row in range(len(points)):
        z, y, x = points[row, 0], points[row, 1], points[row, 2]
        for step in range(directions.shape[0]):
            pull[:] = 0
            for probe in range(directions.shape[1]):
                dz = radii[row] * offsets[step, probe, 0]
                dy = radii[row] * offsets[step, probe, 1]
                dx = radii[row] * offsets[step, probe, 2]
                ahead = _label_at(flat, shape, z + dz, y + dy, x + dx) == labels[row]
                behind = _label_at(flat, shape, z - dz, y - dy, x - dx) == labels[row]
                for axis in range(3):
                    pull[axis] += (int(ahead) - int(behind)) * directions[step, probe, axis]
            along = pull[0] * headings[row, 0] + pull[1] * headings[row, 1] + pull[2] * headings[row, 2]
            for axis in range(3):
                move = _STRIDE * (pull[axis] - along * headings[row, axis]) / directions.shape[1]
                z += move * to_voxels[axis, 0]
                y += move * to_voxels[axis, 1]
                x += move * to_voxels[axis, 2]
        points[row, 0] = z
        points[row, 1] = y
        points[row, 2] = x
    return points


@inlined
def _label_at(flat: np.ndarray, shape: tuple[int, ...], z: float, y: float, x: float) -> int:
    """That of the voxel under a point; 0 beyond the frame."""
    if not (-0.5 < z < shape[0] - 0.5 and -0.5 < y < shape[1] - 0.5 and -0.5 < x < shape[2] - 0.5):
        return 0
    return np.int64(flat[np.uint64((int(z + 0.5) * shape[1] + int(y + 0.5)) * shape[2] + int(x + 0.5))])
