"""Find the square grid of a cloud that has one point in each of its cells.

Pixels turned into points, regular scans and jittered grids are all such clouds. Binned on its own grid, a cloud
gives back its shape exactly, where any other grid blurs the outline.
"""

import numpy as np

from skeletonnet.skeleton.transform import Transform

from .spacing import shifted

_MOST_POINTS = 300_000  # past this, half a cell no longer matters beside the shape
_WIDEST = 4000  # cells
_MOST_MARKS = 1500
_BINS = 4  # to a cell
_ANGLES_AT_ONCE = 16  # few enough to stay in the processor's cache


def find_lattice(points: np.ndarray, spacing: float) -> Transform | None:
    """The grid whose cell centres are whole numbers, if there is one. Neighbours must be near in the order."""
    if len(points) > _MOST_POINTS:
        return None
    centre = points[len(points) // 2]
    local = shifted(points, centre) / spacing
    if np.abs(local).max() > _WIDEST:
        return None
    gaps = np.diff(local, axis=0)
    close = np.flatnonzero(np.einsum("ij,ij->i", gaps, gaps) < 0.45**2)
    if len(close) > 0.15 * len(points):  # scattered at random, a third of the points would be this close
        return None
    # Jitter can hide the grid from the points themselves. But two close points have a cell's wall between them.
    jittered = len(close) > 0.02 * len(points)
    marks = local[close] + gaps[close] / 2 if jittered else local
    chosen = np.arange(len(marks)) * 0.618034 % 1 < _MOST_MARKS / len(marks)
    marks, across = marks[chosen], gaps[close][chosen] if jittered else None

    for search in (False, True):
        axes = _axes(_strongest_angle(marks, across) if search else np.zeros(()))
        positions, weights = axes @ marks.T, _weights(axes, marks, across)
        frequency = _strongest_frequency(positions, weights)
        phase = np.angle((weights * np.exp(2j * np.pi * frequency * positions)).sum(axis=1)) / (2 * np.pi)
        origin = centre + spacing * ((phase + 0.5 * jittered) / frequency) @ axes
        grid = Transform(origin, axes[::-1] * spacing / frequency)
        rows, cols = np.rint(grid.to_pixels(points)).astype(np.int64).T
        cells = np.sort(rows * 2**32 + cols)
        if np.count_nonzero(np.diff(cells) == 0) < 0.08 * len(points):  # any other grid doubles up a quarter
            return grid
    return None


def _axes(angles: np.ndarray) -> np.ndarray:
    """The two unit vectors of a grid at each angle, (..., 2, 2)."""
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack([cos, sin, -sin, cos], axis=-1).reshape(*angles.shape, 2, 2)


def _weights(axes: np.ndarray, marks: np.ndarray, across: np.ndarray | None) -> np.ndarray:
    """How much each mark says about the walls across each axis."""
    if across is None:
        return np.ones((len(axes), len(marks)))
    return (axes @ (across.T / np.hypot(*across.T))) ** 2


def _power(positions: np.ndarray, weights: np.ndarray, padding: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies near 1, and for each pair of axes how strongly the marks repeat along both at each."""
    bins = ((positions - positions.min(axis=1, keepdims=True)) * _BINS).astype(np.int64)
    size = 1 << int(padding * (bins.max() + 1)).bit_length()
    bins += size * np.arange(len(bins))[:, None]
    counts = np.bincount(bins.ravel(), weights.ravel(), size * len(bins)).reshape(-1, 2, size)
    near = np.arange(int(0.85 * size / _BINS), int(1.15 * size / _BINS) + 3)
    return near * _BINS / size, (np.abs(np.fft.rfft(counts)[..., near]) ** 2).sum(axis=1)


def _strongest_frequency(positions: np.ndarray, weights: np.ndarray) -> float:
    frequencies, (power,) = _power(positions, weights, padding=8)
    peak = 1 + power[1:-1].argmax()
    before, top, after = power[peak - 1 : peak + 2]
    between = np.clip((before - after) / (2 * min(before - 2 * top + after, -1e-12)), -0.5, 0.5)
    return frequencies[peak] + between * (frequencies[1] - frequencies[0])


def _strongest_angle(marks: np.ndarray, across: np.ndarray | None) -> np.ndarray:
    """Search all angles on the marks nearest the middle, then ever finer on more of them."""
    distance = np.hypot(*(marks - np.median(marks, axis=0)).T)
    angle, span = np.array(np.pi / 4), np.pi / 4
    radius = min(distance.max(), max(40, np.percentile(distance, 15)))
    for _ in range(5):
        near = distance <= radius
        angles = np.linspace(angle - span, angle + span, min(int(span * radius * 8), 600) + 9)
        trials = np.array_split(_axes(angles), -(-len(angles) // _ANGLES_AT_ONCE))
        chosen, gaps = marks[near], None if across is None else across[near]
        powers = [
            _power(axes @ chosen.T, _weights(axes, chosen, gaps), padding=2)[1][:, 1:-1].max(axis=1)
            for axes in (some.reshape(-1, 2) for some in trials)
        ]
        best = np.concatenate(powers).argmax()
        angle, span, radius = angles[best], angles[1] - angles[0], min(3 * radius, distance.max())
    return angle
