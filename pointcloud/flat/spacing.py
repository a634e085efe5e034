"""How far apart a cloud's points lie.

A Z curve passes through equal areas in equal steps, so once the points are sorted along one, the step from
each to the next is the area that it stands for. One sort replaces all neighbour searches.
"""

from typing import NamedTuple

import numpy as np

from skeletonnet.axis.exact.delaunay import z_order

FEWEST_POINTS = 100
_GRID = 2**30  # steps across the cloud; points nearer than one are duplicates
_BLOCK = 64
_LEAST_ROUNDNESS = 0.52  # outlines give about 0.15; the sparsest filled training shape gives 0.59
_SPARSEST = 25  # times the usual area for a point; points sparser still are strays


class Survey(NamedTuple):
    """A cloud's distinct points, in an order that depends on their positions alone and without far strays."""

    points: np.ndarray
    spacing: float  # the side of the square that a typical point stands for
    widest_spacing: float  # the same, in the sparsest sizeable part


def survey(points: np.ndarray) -> Survey:
    """Sort and measure an (N, 2) cloud.

    Raises
    ------
    ValueError
        If the points are too few, or lie along curves, so that they fill no shape.
    """
    require_enough(len(points))
    rough = np.sort(points[:: 1 + len(points) // 2000], axis=0)
    (left, top), (right, bottom) = rough[[len(rough) // 20, -1 - len(rough) // 20]]
    reach = 100 * max(right - left, bottom - top)
    points = within(points, (left - reach, top - reach), (right + reach, bottom + reach))
    low, high = bounds(points)
    step = (high - low).max() / _GRID or 1.0
    # The odd offset keeps the rows of a regular grid off the curve's seams, where rounding would decide.
    keys = z_order((shifted(points, low) * (1 / step) + 0.318309886 * _GRID).astype(np.int32))
    order = np.argsort(keys)
    keys = keys[order]
    distinct = np.append(True, keys[1:] != keys[:-1])
    keys, points = keys[distinct], points.take(order[distinct], axis=0)
    require_enough(len(points))

    area = np.median(keys[4:] - keys[:-4]) / 4
    if _roundness(points) < _LEAST_ROUNDNESS:
        raise ValueError(
            "The points lie along lines, like an outline or a few landmarks, and fill no shape. "
            "Fill the outline with points, or draw it into a mask (`skimage.draw.polygon2mask`)."
        )
    gaps = keys[3:] - keys[:-3]
    blocks = np.sort(gaps[: len(gaps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK))[:, _BLOCK // 2 - 1 : _BLOCK // 2 + 1]
    blocks = blocks.mean(axis=1) / 3
    widest = np.percentile(blocks[blocks <= max(_SPARSEST * area, blocks.min())], 97) / 1.5  # chance alone gives 1.5

    # Strays would only make the raster larger: keep the box around the points that have close company.
    company = keys[8:] - keys[:-8] < 8 * _SPARSEST * area
    low, high = bounds(points[4:-4].compress(company, axis=0))
    margin = 24 * step * np.sqrt(max(area, widest))
    return Survey(within(points, low - margin, high + margin), *(step * np.sqrt([area, max(area, widest)])).tolist())


def require_enough(count: int) -> None:
    """Refuse a cloud that has too few points to show a shape."""
    if count < FEWEST_POINTS:
        raise ValueError(
            f"The cloud has too few distinct points ({count}): landmarks or an outline, not a filled shape. "
            f"At least {FEWEST_POINTS} are needed, spread over its inside."
        )


def bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the box around (N, 2) points. Column by column is ten times faster than along an axis."""
    return np.array([column.min() for column in points.T]), np.array([column.max() for column in points.T])


def shifted(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """(N, 2) points minus an origin. As complex numbers, NumPy need not broadcast over rows of two."""
    return (np.ascontiguousarray(points).view(complex) - complex(*origin)).view(float)


def within(points: np.ndarray, low: tuple | np.ndarray, high: tuple | np.ndarray) -> np.ndarray:
    """The points inside a box."""
    x, y = points.T
    inside = (x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])
    return points if inside.all() else points.compress(inside, axis=0)


def _roundness(points: np.ndarray) -> float:
    """The width of a typical point's 16 nearest neighbours over their length. They are near it in the order, too."""
    window = min(len(points), 400)
    probes = np.linspace(0, len(points) - 1, 48).astype(int)
    near = np.clip(probes - window // 2, 0, len(points) - window)[:, None] + np.arange(window)
    plane = np.ascontiguousarray(points).view(complex)[:, 0]
    offsets = plane[near] - plane[probes, None]
    nearest = np.take_along_axis(offsets, np.argpartition(offsets.real**2 + offsets.imag**2, 16)[:, :16], axis=1)
    nearest -= nearest.mean(axis=1, keepdims=True)
    stretch = np.median(np.abs((nearest**2).sum(axis=1)) / (np.abs(nearest) ** 2).sum(axis=1))
    return float(np.sqrt(max(1 - stretch, 0) / (1 + stretch)))
