"""Smooth values along branches, trusting some more than others (Whittaker 1923)."""

import numpy as np

from skeletonnet.compiled import compiled, read_only

_LONGEST = 200.0  # points; the equations for a longer span lose too many digits


def fit(samples: np.ndarray, offsets: np.ndarray, weights: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The smoothest curve near each branch's (P, K) samples.

    A bend whose radius is as many points as the `spans` there is half flattened; one twice as wide, by a seventeenth.
    """
    stiffness = np.square(np.square(np.minimum(spans, _LONGEST)))
    return _solve(np.array(samples, float, order="C"), read_only(offsets), np.array(weights, float), stiffness)


@compiled
def _solve(samples: np.ndarray, offsets: np.ndarray, weights: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    """In place. It minimises the weighted squares of the misfits and of the second differences.

    The matrix has five bands: `diagonal`, and on each side `first` and `second`. They become its factors L D Lᵀ.
    """
    count = len(samples)
    diagonal = weights.copy()
    first = np.zeros(count)
    second = np.zeros(count)
    for branch in range(len(offsets) - 1):
        for row in range(offsets[branch] + 1, offsets[branch + 1] - 1):
            diagonal[row - 1] += stiffness[row]
            diagonal[row] += 4 * stiffness[row]
            diagonal[row + 1] += stiffness[row]
            first[row] -= 2 * stiffness[row]
            first[row + 1] -= 2 * stiffness[row]
            second[row + 1] = stiffness[row]

    for row in range(count):
        above = max(row - 1, 0)
        beyond = max(row - 2, 0)
        first[row] = (first[row] - second[row] * first[above]) / diagonal[above]
        second[row] /= diagonal[beyond]
        diagonal[row] -= first[row] ** 2 * diagonal[above] + second[row] ** 2 * diagonal[beyond]
        for column in range(samples.shape[1]):
            known = first[row] * samples[above, column] + second[row] * samples[beyond, column]
            samples[row, column] = weights[row] * samples[row, column] - known

    for row in range(count - 1, -1, -1):
        for column in range(samples.shape[1]):
            value = samples[row, column] / diagonal[row]
            if row + 1 < count:
                value -= first[row + 1] * samples[row + 1, column]
            if row + 2 < count:
                value -= second[row + 2] * samples[row + 2, column]
            samples[row, column] = value
    return samples
