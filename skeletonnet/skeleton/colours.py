"""The colours that skeletons are drawn in."""

import numpy as np
from numpy.typing import ArrayLike

SHAPE_GREY = 210
_CYCLE = np.array(
    [
        (228, 26, 28),
        (0, 114, 178),
        (0, 158, 115),
        (230, 130, 0),
        (152, 78, 163),
        (0, 170, 220),
        (140, 86, 75),
        (227, 80, 180),
    ],
    np.uint8,
)


def colour_of(label: ArrayLike) -> np.ndarray:
    """The RGB colour of each id. A plain mask's id, 1, is red."""
    return _CYCLE[(np.asarray(label) - 1) % len(_CYCLE)]
