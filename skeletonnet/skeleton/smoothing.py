"""Take the steps of the pixel grid out of branches."""

import numpy as np

from skeletonnet.compiled import compiled

from .paths import Paths, steps

_PASSES = 8  # of the kernel (1, 2, 1) / 4: a Gaussian of two pixels
_COURSE_PASSES = 4  # more would shorten tight bends, and fewer leave steps in thin lines
_FURTHEST_MOVE = 0.9  # radii; no point leaves its own disc, so a sharp turn in a thin line is not cut off


def smooth(paths: Paths, metric: np.ndarray) -> Paths:
    """Each branch resampled to a point a pixel, and smoothed between its fixed ends.

    A blur alone would shorten every bend. So what it takes away is blurred too, and put back (Tukey's twicing).
    """
    moves, grain = steps(paths, metric), np.linalg.norm(metric, axis=1).max()
    apart = max(1.0, grain / 2)  # long pixels make long steps, which take more smoothing
    passes = round(_COURSE_PASSES * (grain / apart) ** 2)
    lengths = np.add.reduceat(moves, paths.offsets[:-1])
    counts = np.maximum((lengths / apart + 0.5).astype(int), 1) + 1
    offsets = np.append(0, np.cumsum(np.where(paths.sizes == 1, 1, counts)))
    raw = _resample(np.column_stack([paths.points, paths.radii]), moves, lengths, paths.offsets, offsets)
    lost = raw[:, :-1] - blur(raw[:, :-1], offsets, passes)
    shift = blur(lost, offsets, passes) - lost
    moved, allowed = np.linalg.norm(shift @ metric, axis=1), _FURTHEST_MOVE * np.fmax(raw[:, -1], grain / 2)
    far = moved > allowed
    shift[far] *= (allowed[far] / moved[far])[:, None]
    return Paths(raw[:, :-1] + shift, blur(raw[:, -1:], offsets)[:, 0], offsets, paths.labels, paths.ends)


def blur(samples: np.ndarray, offsets: np.ndarray, passes: int = _PASSES) -> np.ndarray:
    """A copy in which each column is blurred along each branch. The branches' ends stay."""
    return _blur(np.array(samples, order="C"), offsets.copy(), passes)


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
