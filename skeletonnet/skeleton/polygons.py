"""Polygons as a skeleton's outline, where others have a mask."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

_FIRST_REACH = 8.0  # pixels


@dataclass(frozen=True, eq=False)
class Polygons:
    """Shapely geometries in the array's coordinates, and their attributes. Label L is row L − 1 of each."""

    shapes: np.ndarray
    attributes: dict[str, np.ndarray]

    def cast(self, origins: np.ndarray, directions: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For each ray from within its polygon, the multiple of its direction at which it meets the outline."""
        import shapely

        walls, owners, tree = self._walls
        lengths, reach = np.full(len(origins), np.inf), _FIRST_REACH
        furthest = 4 * np.ptp(walls.reshape(-1, 2), axis=0).max() if len(walls) else 0
        while len(rays := np.flatnonzero(np.isinf(lengths))) and reach < max(furthest, 2 * _FIRST_REACH):
            near, found = tree.query(shapely.linestrings(origins[rays, None] + [[0], [reach]] * directions[rays, None]))
            ray, found = rays[near][owners[found] == labels[rays[near]]], found[owners[found] == labels[rays[near]]]
            offset, side = walls[found, 0] - origins[ray], walls[found, 1] - walls[found, 0]
            with np.errstate(divide="ignore", invalid="ignore"):
                along, share = (
                    _cross(offset, other) / _cross(directions[ray], side) for other in (side, directions[ray])
                )
            hits = (along >= 0) & (along <= reach) & (abs(share - 0.5) <= 0.5 + 1e-9)
            np.minimum.at(lengths, ray[hits], along[hits])
            reach *= 4
        return np.where(np.isinf(lengths), 0, lengths)

    def cover(self, points: np.ndarray, offsets: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Whether each of the branches with these columns lies within its polygon."""
        import shapely

        shapely.prepare(self.shapes)
        return shapely.covers(self.shapes[labels - 1], as_lines(points, offsets))

    def rings(self) -> list[np.ndarray]:
        """The points of each shore and island."""
        import shapely

        return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(self.shapes))]

    @cached_property
    def _walls(self) -> tuple[np.ndarray, np.ndarray, Any]:
        """(W, 2, 2) segments, their labels, and a tree to find them by."""
        import shapely

        parts, features = shapely.get_parts(self.shapes, return_index=True)
        rings, of_rings = shapely.get_rings(parts, return_index=True)
        points, ring = shapely.get_coordinates(rings, return_index=True)
        starts = np.flatnonzero(ring[1:] == ring[:-1])
        walls = np.stack([points[starts], points[starts + 1]], axis=1)
        return walls, features[of_rings[ring[starts]]] + 1, shapely.STRtree(shapely.linestrings(walls))


Outline = np.ndarray | Polygons


def as_lines(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A Shapely LineString for each branch, or a Point for a dot."""
    import shapely

    sizes = np.diff(offsets)
    owners, lines = np.repeat(np.arange(len(sizes)), sizes), shapely.points(points[offsets[:-1]])
    drawn = sizes[owners] > 1
    return shapely.linestrings(points[drawn], indices=owners[drawn], out=lines) if drawn.any() else lines


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
