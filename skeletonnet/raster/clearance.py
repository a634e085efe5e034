"""How far pixels lie from the outline of their object, without a distance transform of the whole image."""

from functools import cache, lru_cache
from itertools import product

import numpy as np

from skeletonnet.compiled import compiled, read_only

_NEAR = {2: 8, 3: 4}  # pixels within which every one is looked at
_GROWTH, _FURTHEST = 1.04, 40_000  # of the shells on which the rest are sampled


def clearance(ids: np.ndarray, cells: np.ndarray, metric: np.ndarray, open_border: bool = False) -> np.ndarray:
    """The radius of the largest ball around each of the (N, D) `cells` that stays within the pixels of its label.

    Past a few pixels it may be some percent too large. At an open border, the object goes on beyond the frame.
    It is quickest if each cell lies beside the one before.
    """
    offsets, distances, extents = _probes(metric.tobytes(), ids.ndim)
    flat = read_only(ids.reshape(-1))
    if open_border:  # with no outline in sight, a ball is as large as the image
        distances = distances[: np.searchsorted(distances, np.linalg.norm(ids.shape @ abs(metric)) / 2) + 1]
    return _search(flat, ids.shape, cells, offsets, distances, extents, metric @ metric.T, open_border)


def balls_at(ids: np.ndarray, points: np.ndarray, labels: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """The `clearance` of the pixel under each point, or 0 if that does not have the point's label."""
    cells = (points + 0.5).astype(np.int64).clip(0, np.array(ids.shape) - 1)
    is_inside = ids[*cells.T] == labels
    balls = np.zeros(len(points))
    balls[is_inside] = clearance(ids, cells[is_inside], metric)
    return balls


@cache
def fan(ndim: int) -> np.ndarray:
    """About a hundred unit vectors, no two of them parallel."""
    reach = max(1, round(300 ** (1 / ndim) / 2))
    offsets = np.array(list(product(range(-reach, reach + 1), repeat=ndim)))
    half = offsets[: len(offsets) // 2]
    half = half[np.gcd.reduce(half, axis=1) == 1]
    return half / np.linalg.norm(half, axis=1, keepdims=True)


@lru_cache(maxsize=8)
def _probes(stored_metric: bytes, ndim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets to look at, nearest first; how far the near side of each of those pixels is; and their box so far."""
    metric, near = np.frombuffer(stored_metric).reshape(ndim, ndim), _NEAR[ndim]
    shells = near * _GROWTH ** np.arange(np.log(_FURTHEST / near) / np.log(_GROWTH))
    rays = np.concatenate([fan(ndim), -fan(ndim)]) @ np.linalg.inv(metric)
    far = np.rint(shells[:, None, None] * rays).astype(int).reshape(-1, ndim)
    offsets = np.concatenate(
        [np.indices((2 * near + 1,) * ndim).reshape(ndim, -1).T - near, far[abs(far).max(axis=1) > near]]
    )
    distances = np.linalg.norm((offsets - 0.5 * np.sign(offsets)) @ metric, axis=1)
    order = np.argsort(distances, kind="stable")[1:]
    return offsets[order], distances[order], np.maximum.accumulate(abs(offsets[order]).max(axis=1))


@compiled
def _search(
    flat: np.ndarray,
    shape: tuple[int, ...],
    cells: np.ndarray,
    offsets: np.ndarray,
    distances: np.ndarray,
    extents: np.ndarray,
    gram: np.ndarray,
    open_border: bool,
) -> np.ndarray:
    radii = np.empty(len(cells))
    for row in range(len(cells)):
        centre = 0
        squared = 0.0
        margin = len(flat)
        for axis in range(len(shape)):
            centre = centre * shape[axis] + cells[row, axis]
            margin = min(margin, cells[row, axis], shape[axis] - 1 - cells[row, axis])
            for other in range(len(shape)):
                move = (cells[row, axis] - cells[row - 1, axis]) * (cells[row, other] - cells[row - 1, other])
                squared += gram[axis, other] * move
        label = flat[centre]
        # What lies within the last cell's ball need not be looked at again.
        probe = _count_below(distances, radii[row - 1] / _GROWTH**2 - np.sqrt(squared)) if row else 0
        while probe < len(distances) - 1:
            step = 0
            for axis in range(len(shape)):
                step = step * shape[axis] + offsets[np.uint64(probe), axis]
            is_outside = False
            if extents[np.uint64(probe)] > margin:
                for axis in range(len(shape)):
                    cell = cells[row, axis] + offsets[np.uint64(probe), axis]
                    is_outside |= (cell < 0) | (cell >= shape[axis])
            if is_outside and not open_border:
                break
            if not is_outside and flat[np.uint64(centre + step)] != label:
                break
            probe += 1
        radii[row] = distances[probe]
    return radii


@compiled
def _count_below(distances: np.ndarray, least: float) -> int:
    """How many of the sorted distances are less; or 0, if so few are that it is quicker to try them."""
    first = 0
    last = len(distances) - 1
    while least > 2 and first < last:
        middle = (first + last) // 2
        if distances[middle] < least:
            first = middle + 1
        else:
            last = middle
    return first
