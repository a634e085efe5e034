"""Write a skeleton in the format that a file's extension names."""

import os
from collections.abc import Callable
from pathlib import Path

from skeletonnet.atomic import atomic_path, suffix_of

from ..parts import Parts
from .maps import as_geodataframe as as_geodataframe
from .maps import write_geojson, write_geopackage
from .polylines import write_ply, write_vtk
from .raster import write_npy, write_png, write_tiff
from .scans import write_nifti, write_nrrd
from .swc import write_swc
from .tables import write_branches
from .vector import write_svg

WRITERS: dict[str, Callable[[Parts, Path], list[str] | None]] = {
    ".png": write_png,
    ".tif": write_tiff,
    ".tiff": write_tiff,
    ".npy": write_npy,
    ".nii": write_nifti,
    ".nii.gz": write_nifti,
    ".nrrd": write_nrrd,
    ".svg": write_svg,
    ".geojson": write_geojson,
    ".gpkg": write_geopackage,
    ".swc": write_swc,
    ".vtk": write_vtk,
    ".ply": write_ply,
    ".csv": write_branches,
}
SKELETON_SUFFIXES = tuple(WRITERS)


def write(skeleton: Parts, path: str | os.PathLike[str]) -> list[str]:
    """Write the file whole or not at all, and say what its format could not hold."""
    writer = WRITERS.get(suffix_of(path))
    if writer is None:
        raise ValueError(f"Cannot save to {path}: the extension must be one of {', '.join(SKELETON_SUFFIXES)}.")
    with atomic_path(path) as temporary:
        return writer(skeleton, temporary) or []
