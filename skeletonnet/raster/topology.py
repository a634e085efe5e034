"""Which pixels can change without changing a shape's components (8-connected) or holes."""

import numpy as np

from skeletonnet.compiled import inlined


def _simple_neighbourhoods() -> np.ndarray:
    """The connectivity number of Yokoi et al. (1975) is 1, for each of the 256 rings of neighbours."""
    empty = (np.arange(256)[:, None] >> np.arange(10) % 8 & 1) == 0
    return (empty[:, 0:8:2] & ~(empty[:, 1:9:2] & empty[:, 2:10:2])).sum(axis=1) == 1


SIMPLE = _simple_neighbourhoods()


@inlined
def ring_steps(width: int) -> tuple[int, ...]:
    """From a pixel of a flattened image to its eight neighbours, in order around it."""
    return 1, width + 1, width, width - 1, -1, -width - 1, -width, -width + 1


@inlined
def ring(flat: np.ndarray, pixel: int, width: int, label: int) -> int:
    """One bit for each neighbour that has this label: an index into `SIMPLE`."""
    return (
        (flat[pixel + 1] == label)
        | (flat[pixel + width + 1] == label) << 1
        | (flat[pixel + width] == label) << 2
        | (flat[pixel + width - 1] == label) << 3
        | (flat[pixel - 1] == label) << 4
        | (flat[pixel - width - 1] == label) << 5
        | (flat[pixel - width] == label) << 6
        | (flat[pixel - width + 1] == label) << 7
    )
