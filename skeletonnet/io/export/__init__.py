"""Write a skeleton in the format that a file's extension names."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from ..atomic import atomic_path
from .raster import write_npy, write_png, write_tiff
from .swc import write_swc
from .tables import write_branches
from .vector import write_geojson, write_svg

if TYPE_CHECKING:
    from ...geometry.skeleton import Skeleton

_WRITERS = {
    ".png": write_png,
    ".tif": write_tiff,
    ".tiff": write_tiff,
    ".npy": write_npy,
    ".svg": write_svg,
    ".geojson": write_geojson,
    ".swc": write_swc,
    ".csv": write_branches,
}
SKELETON_SUFFIXES = tuple(_WRITERS)


def save(skeleton: "Skeleton", path: str | os.PathLike[str]) -> None:
    """Write a PNG, TIFF, .npy, SVG, GeoJSON, SWC or CSV file, and warn of what the format cannot hold."""
    for loss in write(skeleton, path):
        warnings.warn(loss, stacklevel=3)


def write(skeleton: "Skeleton", path: str | os.PathLike[str]) -> list[str]:
    """Write the file as `save` does, and return its warnings instead."""
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise ValueError(f"Cannot save to {path}: the extension must be one of {', '.join(SKELETON_SUFFIXES)}.")
    with atomic_path(path) as temporary:
        return writer(skeleton, temporary) or []
