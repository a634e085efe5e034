"""The skeleton as an image: white on black, or a label image's own ids."""

from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from ...geometry.skeleton import Skeleton


def png_bytes(pixels: np.ndarray) -> bytes:
    """A grey or RGB array, encoded."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1].tobytes()


def write_png(skeleton: "Skeleton", path: Path) -> None:
    pixels = _pixels(skeleton)
    if pixels.dtype == np.uint32:
        raise ValueError(f"PNG holds ids up to 65,535, and these reach {pixels.max():,}. Save as TIFF.")
    path.write_bytes(png_bytes(pixels))


def write_tiff(skeleton: "Skeleton", path: Path) -> None:
    import tifffile

    tifffile.imwrite(path, _pixels(skeleton), photometric="minisblack", compression="zlib", maxworkers=1)


def write_npy(skeleton: "Skeleton", path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, skeleton.label_image if _has_ids(skeleton) else skeleton.image)


def _has_ids(skeleton: "Skeleton") -> bool:
    """Whether it came from a label image, even one whose only id is 1."""
    return skeleton.label_image.dtype == np.int32


def _pixels(skeleton: "Skeleton") -> np.ndarray:
    ids = skeleton.label_image
    if ids.size == 0:
        raise ValueError("An image file cannot have a height or width of zero.")
    if _has_ids(skeleton):
        return ids.astype(np.uint16 if ids.max() < 2**16 else np.uint32)
    return skeleton.image * np.uint8(255)
