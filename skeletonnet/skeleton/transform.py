"""Where an array's pixels lie in the user's own coordinates."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .ground import Ground


@dataclass(frozen=True, eq=False)
class Transform:
    """An affine map: the pixel at `index` lies at ``origin + index @ basis``.

    Parameters
    ----------
    origin : (W,) array_like
        Where the centre of the first pixel lies, as (x, y) or (x, y, z).
    basis : (D, W) array_like
        The step along each of the array's axes. It may turn, stretch and shear, and may lay a plane into space.
    unit : str, optional
        Of the coordinates, and so of lengths and widths.
    crs : optional
        Their coordinate reference system.
    space : (str, int), optional
        For a scan: where its x, y and z point in the patient, such as ``"RAS"``, and NIfTI's code for its frame.
    is_array : bool
        False if the array only stands in for a cloud or a polygon: its border then means nothing to the user, who
        gives places as coordinates.
    is_map : bool
        Whether y points north, and the main axis is by default the widest route.
    ground : Ground, optional
        For a CRS in degrees. `origin` and `basis` then lie in its plane, in metres.

    Examples
    --------
    >>> sheared = Transform([100, 0], [[1, 2], [2, 0]], unit="m")
    >>> sheared.to_world([[1, 1]])
    array([[103.,   2.]])
    """

    origin: np.ndarray
    basis: np.ndarray
    unit: str | None = None
    crs: Any = None
    space: tuple[str, int] | None = None
    is_array: bool = True
    is_map: bool = False
    ground: Ground | None = None

    def __post_init__(self) -> None:
        for name in ("origin", "basis"):
            values = np.array(getattr(self, name), float)
            values.flags.writeable = False
            object.__setattr__(self, name, values)
        if self.basis.ndim != 2 or self.origin.shape != self.basis.shape[1:]:
            raise ValueError(f"A basis of shape {self.basis.shape} does not suit an origin of {self.origin.shape}.")
        if not np.isfinite(self.origin + self.basis).all() or np.linalg.matrix_rank(self.basis) < len(self.basis):
            raise ValueError("A transform must be finite, and its basis must have independent rows.")

    @classmethod
    def from_spacing(cls, spacing: ArrayLike = 1.0, ndim: int = 2, unit: str | None = None) -> Self:
        """The transform of an upright array, whose last axis is x.

        Parameters
        ----------
        spacing : float or sequence of float
            The size of a pixel: one number, or one for each axis of the array.
        ndim : int
            The array's number of axes.
        unit : str, optional

        Returns
        -------
        Transform

        Examples
        --------
        >>> Transform.from_spacing((2, 0.5)).to_world([[10, 10]])
        array([[ 5., 20.]])
        """
        sizes = np.asarray(spacing, float)
        if sizes.shape not in ((), (ndim,)) or not (np.isfinite(sizes) & (sizes > 0)).all():
            raise ValueError(f"spacing is a positive number, or one for each of the {ndim} axes, not {spacing!r}.")
        return cls(np.zeros(ndim), (np.eye(ndim) * sizes)[:, ::-1], unit)

    @cached_property
    def spacing(self) -> tuple[float, ...]:
        """The length of a step along each of the array's axes."""
        return tuple(np.linalg.norm(self.basis, axis=1).tolist())

    @cached_property
    def unit_name(self) -> str:
        """What a table says of its unit: the name; ``"px"`` if nothing was scaled; or else ``"unknown"``."""
        in_pixels = self.basis.shape[0] == self.basis.shape[1] and (self.basis == np.eye(len(self.basis))[::-1]).all()
        return self.unit or ("px" if in_pixels and not self.origin.any() else "unknown")

    @cached_property
    def pixel(self) -> float:
        """The shortest side of a pixel: what radii in pixels are counted in."""
        return min(self.spacing)

    @cached_property
    def metric(self) -> np.ndarray:
        """A (D, D) matrix: ``points @ metric`` have their true distances and angles, counted in `pixel`."""
        scaled = self.basis / self.pixel
        return np.linalg.cholesky(scaled @ scaled.T)

    def plane(self) -> Self:
        """That of a volume's first slice, with no z if it lies flat at 0.

        Returns
        -------
        Transform

        Examples
        --------
        >>> Transform.from_spacing((9, 2, 1), 3).plane().spacing
        (2.0, 1.0)
        """
        basis = self.basis[-2:]
        width = None if self.space or basis[:, 2:].any() or self.origin[2:].any() else 2
        return replace(self, origin=self.origin[:width], basis=basis[:, :width])

    def to_world(self, pixels: ArrayLike) -> np.ndarray:
        """From positions in the array to the user's coordinates.

        Parameters
        ----------
        pixels : (..., D) array_like
            In the array's index order.

        Returns
        -------
        (..., W) ndarray

        Examples
        --------
        >>> Transform.from_spacing(0.5).to_world([4, 10])
        array([5., 2.])
        """
        plane = self.origin + np.asarray(pixels, float) @ self.basis
        return self.ground.to_world(plane) if self.ground else plane

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        """The inverse of `to_world`. A point off the array's plane is projected onto it.

        Parameters
        ----------
        points : (K, W) array_like

        Returns
        -------
        (K, D) ndarray

        Examples
        --------
        >>> Transform.from_spacing(0.5).to_pixels([[5, 2]])
        array([[ 4., 10.]])
        """
        plane = self.ground.to_plane(np.asarray(points, float)) if self.ground else np.asarray(points, float)
        offsets = np.subtract(plane, self.origin, order="F")  # by columns: far faster
        return (np.linalg.solve(self.basis @ self.basis.T, self.basis) @ offsets.T).T


def stretch_at(transform: Transform, pixels: np.ndarray) -> np.ndarray | None:
    """At each position, the true length of a unit along x, y and z; None if that is 1 everywhere."""
    return transform.ground.stretch(transform.origin + pixels @ transform.basis) if transform.ground else None
