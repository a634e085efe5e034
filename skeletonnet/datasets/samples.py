"""The sample that ships with the package."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from skeletonnet.io.images import read_mask


def horse() -> np.ndarray:
    """A (328, 400) boolean silhouette of a horse. By Andreas Preuss, CC0, as scikit-image distributes it.

    Returns
    -------
    (328, 400) bool ndarray

    Examples
    --------
    >>> print(horse().sum())
    43412
    """
    return read_mask(Path(__file__).with_name("horse.png"))
