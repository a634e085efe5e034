"""Where a TIFF lies on the Earth, through rasterio."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from skeletonnet.skeleton.ground import placement
from skeletonnet.skeleton.transform import Transform

_SIDECARS = (".tfw", ".tifw", ".wld")
_MODEL_TAGS = (33550, 33922, 34264)  # a pixel's scale, tie points, a matrix


def is_georeferenced(path: Path) -> bool:
    """Whether a file is a TIFF that says where it lies, by itself or in a file beside it."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return False
    if any(path.with_suffix(suffix).exists() for suffix in (*_SIDECARS, f"{path.suffix}.aux.xml")):
        return True
    import tifffile

    with suppress(Exception), tifffile.TiffFile(path) as tiff:  # the file's reader names any damage
        return any(tag in tiff.pages.first.tags for tag in _MODEL_TAGS)
    return False


def georeference(path: Path) -> tuple[Transform | None, np.ndarray | None]:
    """The file's transform with its CRS, if it has one; and where GDAL finds no data in it, if anywhere."""
    import rasterio

    with warnings.catch_warnings(action="ignore"), rasterio.open(path.absolute(), driver="GTiff") as file:
        is_masked = not {rasterio.enums.MaskFlags.all_valid, rasterio.enums.MaskFlags.alpha} & {
            *file.mask_flag_enums[0]
        }
        missing = file.dataset_mask() == 0 if is_masked else None
        if file.transform.is_identity:
            return None, missing
        corners = np.array(
            [file.transform * place for place in [(0.5, 0.5), (0.5, 0.5 + file.height), (0.5 + file.width, 0.5)]]
        )
        placed = placement(
            file.crs.to_wkt() if file.crs else None,
            np.array([file.transform * (0, 0), file.transform * file.shape[::-1]]),
            is_grid=True,
        )
        corners = placed["ground"].to_plane(corners) if "ground" in placed else corners
        return Transform(
            corners[0], (corners[1:] - corners[0]) / np.reshape(file.shape, (2, 1)), is_map=True, **placed
        ), missing
