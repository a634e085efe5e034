"""Where an image's pixels lie in the user's own coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Placement:
    """Pixel (row, column) lies at ``origin + row * basis[0] + column * basis[1]``, in (x, y) or (x, y, z).

    The two basis vectors are at right angles.
    """

    origin: np.ndarray
    basis: np.ndarray

    @classmethod
    def from_spacing(cls, spacing: ArrayLike) -> Self:
        """An upright image whose pixels have this size: one number, or (row, column)."""
        sizes = np.asarray(spacing, float)
        if sizes.shape not in ((), (2,)) or not (np.isfinite(sizes) & (sizes > 0)).all():
            raise ValueError(f"spacing is a positive number, or two as (row, column), not {spacing!r}.")
        return cls(np.zeros(2), np.diag(np.broadcast_to(sizes, 2))[:, ::-1])

    @cached_property
    def spacing(self) -> tuple[float, float]:
        """The distance between rows, and between columns."""
        down, across = np.linalg.norm(self.basis, axis=1).tolist()
        return down, across

    def to_world(self, pixels: ArrayLike) -> np.ndarray:
        """From (K, 2) pixel positions to the user's coordinates."""
        return self.origin + np.asarray(pixels, float) @ self.basis

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        """The inverse of `to_world`; a point off the image's plane is projected onto it."""
        offsets = np.subtract(np.asarray(points, float), self.origin, order="F")  # by columns: far faster
        return ((self.basis / np.square(self.spacing)[:, None]) @ offsets.T).T
