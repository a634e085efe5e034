"""Maps. Coordinates in degrees are measured on a plane in metres, whose scale is known at every place."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

_UNITS = {"metre": "m", "meter": "m", "kilometre": "km", "foot": "ft", "US survey foot": "US ft"}


@dataclass(frozen=True, eq=False)
class Ground:
    """A plane in metres under longitudes and latitudes. Any heights pass through as they are.

    It is conformal (the oblique stereographic), or for a raster, a plain stretch that keeps its grid.
    """

    crs: Any
    centre: tuple[float, float]  # in degrees
    is_grid: bool = False

    def to_plane(self, world: np.ndarray) -> np.ndarray:
        """From the CRS's coordinates, (..., 2 or 3)."""
        plane, degrees = np.array(world, float), np.asarray(world)[..., :2] * self._degrees
        if self.is_grid:
            plane[..., :2] = (degrees - self.centre) * self._metres(np.array(self.centre[1]))
        else:
            plane[..., 0], plane[..., 1] = self.projection(degrees[..., 0], degrees[..., 1])
        return plane

    def to_world(self, plane: np.ndarray) -> np.ndarray:
        """The inverse of `to_plane`."""
        world = np.array(plane, float)
        if self.is_grid:
            world[..., :2] = world[..., :2] / self._metres(np.array(self.centre[1])) + self.centre
        else:
            world[..., 0], world[..., 1] = self.projection(plane[..., 0], plane[..., 1], inverse=True)
            world[..., 0] += 360 * (world[..., 0] < 0) * (self.centre[0] > 180)  # as data from 0 to 360 has them
        world[..., :2] /= self._degrees
        return world

    def stretch(self, plane: np.ndarray) -> np.ndarray:
        """For each of (K, 2 or 3) points of the plane, the true length of a metre along each of its axes."""
        stretch, (east, north) = np.ones(plane.shape), (self.to_world(plane)[:, :2] * self._degrees).T
        if self.is_grid:
            stretch[:, :2] = self._metres(north) / self._metres(np.array(self.centre[1]))
        elif len(plane):
            stretch[:, :2] = 1 / np.reshape(self.projection.get_factors(east, north).parallel_scale, (-1, 1))
        return stretch

    @cached_property
    def projection(self) -> Any:
        """The conformal plane, as a `pyproj.Proj`."""
        import pyproj

        shape = self.crs.get_geod()
        return pyproj.Proj(proj="stere", lon_0=self.centre[0], lat_0=self.centre[1], a=shape.a, b=shape.b)

    @cached_property
    def _degrees(self) -> float:
        return _degrees_in_unit(self.crs)

    def _metres(self, latitudes: np.ndarray) -> np.ndarray:
        """In a degree to the east, and to the north."""
        shape, angles = self.crs.get_geod(), np.radians(latitudes)
        across = shape.a / np.sqrt(1 - shape.es * np.sin(angles) ** 2)
        return np.radians(np.stack([across * np.cos(angles), across**3 * (1 - shape.es) / shape.a**2], axis=-1))


def placement(crs: Any, points: np.ndarray, is_grid: bool = False) -> dict[str, Any]:
    """The `unit`, `crs` and `ground` of a transform, for data in this CRS that has these points."""
    if crs is None:
        return {}
    import pyproj

    try:
        crs = pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise ValueError(f"This is no coordinate reference system: {str(error)[:200]}") from None
    if not crs.is_geographic:
        name = crs.axis_info[0].unit_name if crs.axis_info else None
        return {"crs": crs, "unit": _UNITS.get(name or "", None if name == "unknown" else name)}
    degrees = points[:: 1 + len(points) // 100_000, :2] * _degrees_in_unit(crs)
    if (abs(degrees) > [361, 91]).any():
        raise ValueError(
            f"The CRS, {crs.name}, is in degrees, but the coordinates reach {abs(degrees).max():g}. Set the right one."
        )
    if is_grid:
        centre = degrees.mean(axis=0)
    else:  # of directions, so that the antimeridian and the poles are places like any other
        east, north = np.radians(degrees).T
        x, y, z = (np.cos(north) @ np.cos(east), np.cos(north) @ np.sin(east), np.sin(north).sum())
        centre = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        centre[0] += 360 * (degrees[:, 0].max(initial=0) > 180.001 and centre[0] <= 180)
    return {"crs": crs, "unit": "m", "ground": Ground(crs, (float(centre[0]), float(centre[1])), is_grid)}


def on_ground(crs: Any, points: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    """The points in a plane that has one unit of length, and their `placement`."""
    placed = placement(crs, points)
    return placed["ground"].to_plane(points) if "ground" in placed else points, placed


def _degrees_in_unit(crs: Any) -> float:
    return round(float(np.degrees(crs.axis_info[0].unit_conversion_factor)), 12)
