"""How far a straight line stays within an object, in any number of dimensions (after Amanatides and Woo 1987)."""

import numpy as np

from skeletonnet.compiled import compiled, inlined, read_only

_BEYOND = 1e-7  # a ray that meets a corner exactly goes on in the pixel across it


def cast(
    ids: np.ndarray, origins: np.ndarray, directions: np.ndarray, labels: np.ndarray, open_border: bool = False
) -> np.ndarray:
    """For each ray, the multiple of its direction at which it first leaves the pixels of its label, or the image.

    One that reaches an open border never leaves.
    """
    origins, directions = (np.array(part, float, order="C") for part in (origins, directions))
    lengths = _cast_all(read_only(ids.reshape(-1)), ids.shape, origins, directions, np.array(labels, np.int32))
    return np.where(lengths < 0, np.inf, lengths) if open_border else np.abs(lengths)


@inlined
def leave(
    flat: np.ndarray,
    shape: tuple[int, ...],
    origin: np.ndarray,
    direction: np.ndarray,
    label: int,
    at: float,
    limit: float,
) -> float:
    """Follow one ray through a flattened image, from the multiple `at` of its direction.

    Gives the multiple at which it leaves `label`; negated if it leaves the image there; infinite past `limit`.
    """
    while at < limit:
        pixel, wall = 0, np.inf
        for axis in range(len(shape)):
            step = direction[axis]
            cell = np.floor(origin[axis] + (at + _BEYOND) * step + 0.5)
            if not 0 <= cell < shape[axis]:
                return -at
            pixel = pixel * shape[axis] + int(cell)
            ahead = (cell + (0.5 if step > 0 else -0.5) - origin[axis]) / step
            if step != 0 and ahead > at:  # a ray that runs along a wall never crosses it
                wall = min(wall, ahead)
        if flat[pixel] != label:
            return at
        at = max(wall, at + _BEYOND)
    return np.inf


@compiled
def _cast_all(
    flat: np.ndarray, shape: tuple[int, ...], origins: np.ndarray, directions: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    lengths = np.empty(len(origins))
    for ray in range(len(origins)):
        lengths[ray] = leave(flat, shape, origins[ray], directions[ray], labels[ray], 0.0, np.inf)
    return lengths
