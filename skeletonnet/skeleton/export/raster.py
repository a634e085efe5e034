"""The skeleton as an image: white on black, or a label image's own ids."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..parts import Parts
from ..transform import Transform
from .maps import write_geotiff


def png_bytes(pixels: np.ndarray) -> bytes:
    """A grey or RGB array, encoded."""
    if pixels.ndim == 3:
        return cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()
    return cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].tobytes()


def write_png(skeleton: Parts, path: Path) -> None:
    pixels = pixel_values(skeleton)
    if pixels.ndim != 2:
        raise ValueError(f"PNG holds two dimensions, and this skeleton has {pixels.ndim}. Save as TIFF.")
    if pixels.dtype == np.uint32:
        raise ValueError(f"PNG holds ids up to 65,535, and these reach {pixels.max():,}. Save as TIFF.")
    path.write_bytes(png_bytes(pixels))


def write_tiff(skeleton: Parts, path: Path) -> list[str]:
    transform = skeleton.transform
    if len(skeleton.shape) == 2 and (transform.is_map or transform.crs is not None):
        write_geotiff(pixel_values(skeleton), transform, path)
        return []
    return write_stack(pixel_values(skeleton), transform, path)


def write_stack(pixels: np.ndarray, transform: Transform, path: Path) -> list[str]:
    """A TIFF file with its pixel size, as ImageJ states it, or for ids past 16 bits, OME. An extra axis is time."""
    import tifffile

    spacing, unit = transform.spacing, transform.unit and "".join(transform.unit.split())
    axes = "T" * (pixels.ndim - len(spacing)) + "ZYX"[-len(spacing) :]
    options: dict[str, Any] = {}
    if len(axes) == pixels.ndim and (pixels.ndim > 2 or (unit and transform.is_array)):
        if pixels.dtype == np.uint32:
            sizes = {f"PhysicalSize{axis}": size for axis, size in zip(axes[::-1], spacing[::-1], strict=False)}
            stated = sizes | {f"{name}Unit": unit for name in sizes} if unit else {}
            options = {"ome": True, "metadata": {"axes": axes, **stated}}
        else:
            stated = {"unit": unit.replace("µ", "u").encode("ascii", "backslashreplace").decode()} if unit else {}
            stated |= {"spacing": spacing[0]} if "Z" in axes else {}
            options = {
                "imagej": True,
                "metadata": {"axes": axes, **stated},
                "resolution": (1 / spacing[-1], 1 / spacing[-2]),
            }
    tifffile.imwrite(path, pixels, photometric="minisblack", compression="zlib", maxworkers=1, **options)
    return ["TIFF holds the voxels' size, but not where they lie. NIfTI and NRRD do."] * bool(transform.space)


def write_npy(skeleton: Parts, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, skeleton.label_image if _has_ids(skeleton) else skeleton.label_image != 0)


def _has_ids(skeleton: Parts) -> bool:
    """Whether it came from a label image, even one whose only id is 1."""
    return skeleton.label_image.dtype == np.int32


def pixel_values(skeleton: Parts, white: int = 255) -> np.ndarray:
    """The ids in as few bits as image files have, or a plain mask's lines as `white`."""
    ids = skeleton.label_image
    if ids.size == 0:
        raise ValueError("An image file cannot have a height or width of zero.")
    if _has_ids(skeleton):
        return ids.astype(np.uint16 if ids.max() < 2**16 else np.uint32)
    return ids if white == 1 else ids * np.uint8(white)
