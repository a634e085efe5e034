"""Find the square grid of a cloud that has one point in each of its cells.

Pixels turned into points, regular scans and jittered grids are all such clouds. Binned on its own grid, a cloud
gives back its shape exactly, where any other grid blurs the outline.
"""

import numpy as np

from skeletonnet.geometry.placement import Placement

from .spacing import shifted

_MOST_POINTS = 300_000  # past this, half a cell no longer matters beside the shape
_WIDEST = 4000  # cells
_MOST_MARKS = 1500
_BINS = 4  # to a cell


def find_lattice(points: np.ndarray, spacing: float) -> Placement | None:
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
        angle = _strongest_angle(marks, across) if search else 0.0
        axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        positions, weights = axes @ marks.T, _weights(axes, marks, across)
        frequency = _strongest_frequency(positions, weights)[0]
        phase = np.angle((weights * np.exp(2j * np.pi * frequency * positions)).sum(axis=1)) / (2 * np.pi)
        origin = centre + spacing * ((phase + 0.5 * jittered) / frequency) @ axes
        grid = Placement(origin, axes[::-1] * spacing / frequency)
        rows, cols = np.rint(grid.to_pixels(points)).astype(np.int64).T
        cells = np.sort(rows * 2**32 + cols)
        if np.count_nonzero(np.diff(cells) == 0) < 0.08 * len(points):  # any other grid doubles up a quarter
            return grid
    return None


def _weights(axes: np.ndarray, marks: np.ndarray, across: np.ndarray | None) -> np.ndarray:
    """How much each mark says about the walls across each axis."""
    if across is None:
        return np.ones((len(axes), len(marks)))
    return (axes @ across.T) ** 2 / np.einsum("ij,ij->i", across, across)


def _strongest_frequency(positions: np.ndarray, weights: np.ndarray, padding: int = 8) -> tuple[float, float]:
    """The frequency near 1 at which the marks repeat along both axes, and its power."""
    bins = ((positions - positions.min(axis=1, keepdims=True)) * _BINS).astype(int)
    size = 1 << int(padding * (bins.max() + 1)).bit_length()
    counts = [np.bincount(row, weight, size) for row, weight in zip(bins, weights, strict=True)]
    first = int(0.85 * size / _BINS)
    power = (np.abs(np.fft.rfft(counts)[:, first : int(1.15 * size / _BINS) + 3]) ** 2).sum(axis=0)
    peak = 1 + power[1:-1].argmax()
    before, top, after = power[peak - 1 : peak + 2]
    between = np.clip((before - after) / (2 * min(before - 2 * top + after, -1e-12)), -0.5, 0.5)
    return (first + peak + between) * _BINS / size, top


def _strongest_angle(marks: np.ndarray, across: np.ndarray | None) -> float:
    """Search all angles on the marks nearest the middle, then ever finer on more of them."""
    distance = np.hypot(*(marks - np.median(marks, axis=0)).T)
    angle, span = np.pi / 4, np.pi / 4
    radius = min(distance.max(), max(40, np.percentile(distance, 15)))
    for _ in range(5):
        near = distance <= radius
        angles = np.linspace(angle - span, angle + span, min(int(span * radius * 8), 600) + 9)
        powers = []
        for trial in angles:
            axes = np.array([[np.cos(trial), np.sin(trial)], [-np.sin(trial), np.cos(trial)]])
            weights = _weights(axes, marks[near], None if across is None else across[near])
            powers.append(_strongest_frequency(axes @ marks[near].T, weights, padding=2)[1])
        angle, span, radius = angles[np.argmax(powers)], angles[1] - angles[0], min(3 * radius, distance.max())
    return float(angle)
