"""The skeleton as SVG: a path for each branch."""

from itertools import product
from pathlib import Path

import numpy as np

from ..colours import colour_of
from ..parts import Parts, split


def write_svg(skeleton: Parts, path: Path) -> list[str]:
    """The page is the image's frame, so that the drawing lies exactly over the image."""
    paths, transform = skeleton.paths, skeleton.transform
    flat = len(transform.origin) == 2
    in_world = flat and not transform.is_map and transform.crs is None  # on a map, y runs up the page

    def on_page(points: np.ndarray) -> np.ndarray:
        return transform.to_world(points) if in_world else (points * transform.spacing)[:, :-3:-1]

    corners = on_page(np.array(list(product(*((0, side) for side in skeleton.shape)))) - 0.5)
    origin, size, pixel = corners.min(axis=0), np.ptp(corners, axis=0), transform.pixel
    decimals = max(0, 3 - int(np.floor(np.log10(pixel))))  # a thousandth of a pixel, in any unit
    pair = f"%.{decimals}f,%.{decimals}f "
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0] / pixel:.7g}" height="{size[1] / pixel:.7g}" '
        f'viewBox="{origin[0]} {origin[1]} {size[0]} {size[1]}">',
        f'<g fill="none" stroke-width="{pixel}" stroke-linecap="round" stroke-linejoin="round">',
    ]
    columns = split(paths, on_page(paths.points)), paths.kinds.tolist(), paths.labels.tolist(), colour_of(paths.labels)
    for index, (points, kind, label, colour) in enumerate(zip(*columns, strict=True)):
        ending = {"loop": "Z", "dot": "h0"}.get(kind, "")  # a line of no length shows as its round cap
        steps = (pair * len(points) % tuple(points.ravel().tolist()) + ending).strip()
        lines.append(f'<path id="branch-{index}" data-label="{label}" stroke="#{bytes(colour).hex()}" d="M{steps}"/>')
    path.write_text("\n".join([*lines, "</g>", "</svg>", ""]), encoding="utf-8")
    return [] if flat else ["SVG is 2D: the skeleton is drawn in the plane of its image."]
