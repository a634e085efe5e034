"""Take the steps of the pixel grid out of branches."""

import numpy as np

from skeletonnet.compiled import compiled

from .paths import Paths, grain_of, steps

_PASSES = 8  # of the kernel (1, 2, 1) / 4: a Gaussian of two pixels
_COURSE_PASSES = 4  # more would shorten tight bends, and fewer leave steps in thin lines
_SPAN = 0.25  # of a branch: the most that the deviation of its blur may be
_FURTHEST_MOVE = 0.9  # radii; no point leaves its own disc, so a sharp turn in a thin line is not cut off


def smooth(paths: Paths, metric: np.ndarray, strength: np.ndarray | float = 1.0) -> Paths:
    """Each branch resampled to a point a pixel, and smoothed between its fixed ends, `strength` times as much as usual.

    A blur alone would shorten every bend. So what it takes away is blurred too, and put back (Tukey's twicing).
    """
    grain = grain_of(metric)
    points, radii, offsets = _even(paths, metric)
    counts = offsets[1:] - offsets[:-1]
    # A tiny loop would vanish.
    most = np.where(paths.ends[:, 0] == paths.ends[:, 1], (counts - 6) // 2, (2 * (_SPAN * counts) ** 2).astype(int))
    # Long pixels make long steps, which take more smoothing.
    passes = np.minimum(np.rint(_COURSE_PASSES * (grain / step_of(metric)) ** 2 * strength).astype(int), most)
    lost = points - _blur(points.copy(), offsets, passes)
    _move(points, _blur(lost.copy(), offsets, passes) - lost, radii, grain, metric @ metric.T)
    return Paths(points, blur(radii[:, None], offsets)[:, 0], offsets, paths.labels, paths.ends)


def resampled(paths: Paths, metric: np.ndarray) -> Paths:
    """With the points of each branch equally far apart, by about `step_of`."""
    return Paths(*_even(paths, metric), paths.labels, paths.ends)


def step_of(metric: np.ndarray) -> float:
    """How far apart the points of a branch lie: a pixel's shortest side, or half of its longest."""
    return max(1.0, grain_of(metric) / 2)


def _even(paths: Paths, metric: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points, radii and offsets of `resampled`."""
    moves = steps(paths, metric)
    lengths = np.add.reduceat(moves, paths.offsets[:-1])
    counts = np.where(paths.sizes == 1, 1, np.maximum((lengths / step_of(metric) + 0.5).astype(int), 1) + 1)
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return *_resample(paths.points, paths.radii, moves, lengths, paths.offsets, offsets), offsets


def blur(samples: np.ndarray, offsets: np.ndarray, passes: int = _PASSES) -> np.ndarray:
    """A copy in which each column is blurred along each branch, and a short one less. The branches' ends stay."""
    return blur_each(samples, offsets, np.minimum(passes, (offsets[1:] - offsets[:-1] - 7) // 2))


def blur_each(samples: np.ndarray, offsets: np.ndarray, passes: np.ndarray) -> np.ndarray:
    """The same, with so many `passes` for each branch."""
    return _blur(np.array(samples, order="C"), offsets.copy(), passes)


def at_nodes(paths: Paths, values: np.ndarray) -> np.ndarray:
    """For each node, the mean of the (B, 2, K) values at the branches' ends that lie on it."""
    sums = [np.bincount(paths.ends.ravel(), column) for column in values.reshape(-1, values.shape[2]).T]
    return np.array(sums).T / paths.degrees[:, None]


@compiled
def _move(points: np.ndarray, shifts: np.ndarray, radii: np.ndarray, grain: float, gram: np.ndarray) -> None:
    """Shift the points in place, but none out of its own disc."""
    for row in range(len(points)):
        squared, allowed = 1e-30, _FURTHEST_MOVE * (radii[row] if radii[row] > grain / 2 else grain / 2)
        for i in range(len(gram)):
            for j in range(len(gram)):
                squared += shifts[row, i] * gram[i, j] * shifts[row, j]
        for axis in range(len(gram)):
            points[row, axis] += shifts[row, axis] * min(1.0, allowed / np.sqrt(squared))


@compiled
def _resample(
    points: np.ndarray, radii: np.ndarray, moves: np.ndarray, lengths: np.ndarray, old: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points and radii at equal distances along each branch. `old` and `new` are offsets, and `moves` the old steps."""
    even, between = np.empty((new[-1], points.shape[1])), np.empty(new[-1])
    for branch in range(len(lengths)):
        row, last, passed, count = old[branch], old[branch + 1] - 1, 0.0, new[branch + 1] - new[branch] - 1
        for step in range(count + 1):
            target = lengths[branch] * step / max(count, 1)
            while row < last and (passed + moves[row] < target or step == count):
                row, passed = row + 1, passed + moves[row]
            share, ahead = (target - passed) / max(moves[row], 1e-12), min(row + 1, last)
            between[new[branch] + step] = radii[row] + share * (radii[ahead] - radii[row])
            for k in range(points.shape[1]):
                even[new[branch] + step, k] = points[row, k] + share * (points[ahead, k] - points[row, k])
    return even, between


@compiled
def _blur(samples: np.ndarray, offsets: np.ndarray, passes: np.ndarray) -> np.ndarray:
    """In place, with so many `passes` for each branch."""
    width, flat = samples.shape[1], samples.reshape(-1)
    spare = np.empty(len(flat))
    for branch in range(len(passes)):
        own = flat[offsets[branch] * width : offsets[branch + 1] * width]
        inner, after = own[width:], own[2 * width :]
        for _ in range(passes[branch]):
            for index in range(len(after)):
                spare[index] = (own[index] + 2 * inner[index] + after[index]) / 4
            for index in range(len(after)):
                inner[index] = spare[index]
    return samples
