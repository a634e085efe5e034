"""The skeleton as polylines of (x, y), one for each branch."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..colours import colour_of
from .tables import branch_rows

if TYPE_CHECKING:
    from ...geometry.skeleton import Skeleton


def write_svg(skeleton: "Skeleton", path: Path) -> list[str]:
    """The page is the image's frame, so that the drawing lies exactly over the image."""
    flat = skeleton.to_world(np.zeros((1, 2))).shape[1] == 2

    def on_page(points: np.ndarray) -> np.ndarray:
        return skeleton.to_world(points) if flat else (points * skeleton.spacing)[:, ::-1]

    height, width = skeleton.image.shape
    corners = on_page(np.array([[0, 0], [0, width], [height, 0], [height, width]]) - 0.5)
    origin, size, pixel = corners.min(axis=0), np.ptp(corners, axis=0), min(skeleton.spacing)
    decimals = max(0, 3 - int(np.floor(np.log10(pixel))))  # a thousandth of a pixel, in any unit
    pair = f"%.{decimals}f,%.{decimals}f "
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0] / pixel:.7g}" height="{size[1] / pixel:.7g}" '
        f'viewBox="{origin[0]} {origin[1]} {size[0]} {size[1]}">',
        f'<g fill="none" stroke-width="{pixel}" stroke-linecap="round" stroke-linejoin="round">',
    ]
    for index, branch in enumerate(skeleton.branches):
        points = on_page(branch.points)
        ending = {"loop": "Z", "dot": "h0"}.get(branch.kind, "")  # a line of no length shows as its round cap
        colour = bytes(colour_of(branch.label)).hex()
        steps = pair * len(points) % tuple(points.ravel().tolist()) + ending
        lines.append(f'<path id="branch-{index}" data-label="{branch.label}" stroke="#{colour}" d="M{steps.strip()}"/>')
    path.write_text("\n".join([*lines, "</g>", "</svg>", ""]), encoding="utf-8")
    return [] if flat else ["SVG is 2D: the skeleton is drawn in the cloud's own plane."]


def write_geojson(skeleton: "Skeleton", path: Path) -> None:
    """A LineString for each branch, or a Point for a dot, with its row of the table and its radii."""
    features = []
    for branch, row in zip(skeleton.branches, branch_rows(skeleton), strict=True):
        points, radii = skeleton.to_world(branch.points).tolist(), skeleton.world_radii(branch)
        kind, coordinates = ("Point", points[0]) if len(points) == 1 else ("LineString", points)
        properties = row | {"radii": None if radii is None else radii.tolist()}
        features.append(
            {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}
        )
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False), encoding="utf-8")
