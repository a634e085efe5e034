"""Chords across a volume's object, to a fraction of a voxel."""

import numpy as np

from skeletonnet.compiled import compiled, read_only

_CHORDS = 24  # 7.5° apart, which finds the long axis of an oval of 4 to 1 within 3%
_STEP = 0.5  # of a voxel's shortest side, so that no wall is stepped over


def half_chords(
    ids: np.ndarray, points: np.ndarray, frames: np.ndarray, reaches: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """(P, 2, chords): how far the object goes on from each point both ways, in directions all round a plane.

    `frames` is (P, 2, 3): two steps in each plane, as indices, that are a true unit long and at right angles. The
    outline is where linear interpolation gives a half. A ray that goes past its reach is infinite.
    """
    turns = np.arange(2 * _CHORDS) * np.pi / _CHORDS
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    lengths = _cast_all(read_only(ids), np.array(points), np.array(frames), circle, reaches, np.array(labels))
    return lengths.reshape(len(points), 2, _CHORDS)


@compiled
def _cast_all(
    ids: np.ndarray, points: np.ndarray, frames: np.ndarray, circle: np.ndarray, reaches: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    lengths = np.empty((len(points), len(circle)))
    for row in range(len(points)):
        origin = points[row, 0], points[row, 1], points[row, 2]
        for ray in range(len(circle)):
            direction = (
                circle[ray, 0] * frames[row, 0, 0] + circle[ray, 1] * frames[row, 1, 0],
                circle[ray, 0] * frames[row, 0, 1] + circle[ray, 1] * frames[row, 1, 1],
                circle[ray, 0] * frames[row, 0, 2] + circle[ray, 1] * frames[row, 1, 2],
            )
            lengths[row, ray] = _cast(ids, labels[row], origin, direction, reaches[row])
    return lengths


@compiled
def _cast(ids: np.ndarray, label: int, origin: tuple[float, ...], direction: tuple[float, ...], reach: float) -> float:
    before = _share(ids, label, origin[0], origin[1], origin[2])
    if before < 0.5:
        return 0.0
    at = 0.0
    while at < reach:
        at += _STEP
        share = _share(
            ids, label, origin[0] + at * direction[0], origin[1] + at * direction[1], origin[2] + at * direction[2]
        )
        if share < 0.5:
            return at - _STEP * (0.5 - share) / (before - share)
        before = share
    return np.inf


@compiled
def _share(ids: np.ndarray, label: int, z: float, y: float, x: float) -> float:
    """How much a place lies in the label, by linear interpolation."""
    share = 0.0
    plane = int(np.floor(z))
    row = int(np.floor(y))
    column = int(np.floor(x))
    for k in range(max(plane, 0), min(plane + 2, ids.shape[0])):
        for j in range(max(row, 0), min(row + 2, ids.shape[1])):
            for i in range(max(column, 0), min(column + 2, ids.shape[2])):
                if ids[k, j, i] == label:
                    share += (1 - abs(z - k)) * (1 - abs(y - j)) * (1 - abs(x - i))
    return share
