"""Take the steps of the pixel grid out of branches."""

import numpy as np

from skeletonnet.compiled import compiled

from .paths import Paths, steps

_PASSES = 8  # of the kernel (1, 2, 1) / 4: a Gaussian of two pixels
_FURTHEST_MOVE = 0.9  # radii; no point leaves its own disc, so a sharp turn in a thin line is not cut off


def smooth(paths: Paths) -> Paths:
    """Each branch resampled to a point a pixel, and smoothed between its fixed ends."""
    moves = steps(paths, np.eye(paths.points.shape[1]))
    lengths = np.add.reduceat(moves, paths.offsets[:-1])
    offsets = np.append(0, np.cumsum(np.where(paths.sizes == 1, 1, np.maximum((lengths + 0.5).astype(int), 1) + 1)))
    raw = _resample(np.column_stack([paths.points, paths.radii]), moves, lengths, paths.offsets, offsets)
    smoothed = blur(raw, offsets)
    shift = smoothed[:, :-1] - raw[:, :-1]
    moved, allowed = np.sqrt(np.einsum("ij,ij->i", shift, shift)), _FURTHEST_MOVE * raw[:, -1]
    far = moved > allowed
    shift[far] *= (allowed[far] / moved[far])[:, None]
    return Paths(raw[:, :-1] + shift, smoothed[:, -1].copy(), offsets, paths.labels, paths.ends)


def blur(samples: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A copy in which each column is blurred along each branch. The branches' ends stay."""
    return _blur(np.array(samples, order="C"), offsets.copy(), _PASSES)


@compiled
def _resample(
    samples: np.ndarray, moves: np.ndarray, lengths: np.ndarray, old: np.ndarray, new: np.ndarray
) -> np.ndarray:
    """Rows at equal distances along each branch. `old` and `new` are the offsets, and `moves` the old steps."""
    result = np.empty((new[-1], samples.shape[1]))
    for branch in range(len(lengths)):
        row, last, passed, count = old[branch], old[branch + 1] - 1, 0.0, new[branch + 1] - new[branch] - 1
        for step in range(count):
            target = lengths[branch] * step / count
            while row + 1 < last and passed + moves[row] < target:
                row, passed = row + 1, passed + moves[row]
            share = (target - passed) / max(moves[row], 1e-12)
            for k in range(samples.shape[1]):
                result[new[branch] + step, k] = samples[row, k] + share * (samples[row + 1, k] - samples[row, k])
        for k in range(samples.shape[1]):
            result[new[branch] + count, k] = samples[last, k]
    return result


@compiled
def _blur(result: np.ndarray, offsets: np.ndarray, passes: int) -> np.ndarray:
    """In place."""
    for branch in range(len(offsets) - 1):
        first, last = offsets[branch], offsets[branch + 1] - 1
        for _ in range(min(passes, (last - first - 6) // 2)):  # a tiny loop would shrink away
            for k in range(result.shape[1]):
                before = result[first, k]
                for row in range(first + 1, last):
                    before, result[row, k] = result[row, k], (before + 2 * result[row, k] + result[row + 1, k]) / 4
    return result
