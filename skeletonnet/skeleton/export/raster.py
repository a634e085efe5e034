"""The skeleton as an image: white on black, or a label image's own ids."""

from pathlib import Path

import cv2
import numpy as np

from ..parts import Parts


def png_bytes(pixels: np.ndarray) -> bytes:
    """A grey or RGB array, encoded."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1].tobytes()


def write_png(skeleton: Parts, path: Path) -> None:
    pixels = _pixels(skeleton)
    if pixels.ndim != 2:
        raise ValueError(f"PNG holds two dimensions, and this skeleton has {pixels.ndim}. Save as TIFF.")
    if pixels.dtype == np.uint32:
        raise ValueError(f"PNG holds ids up to 65,535, and these reach {pixels.max():,}. Save as TIFF.")
    path.write_bytes(png_bytes(pixels))


def write_tiff(skeleton: Parts, path: Path) -> None:
    import tifffile

    tifffile.imwrite(path, _pixels(skeleton), photometric="minisblack", compression="zlib", maxworkers=1)


def write_npy(skeleton: Parts, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, skeleton.label_image if _has_ids(skeleton) else skeleton.label_image != 0)


def _has_ids(skeleton: Parts) -> bool:
    """Whether it came from a label image, even one whose only id is 1."""
    return skeleton.label_image.dtype == np.int32


def _pixels(skeleton: Parts) -> np.ndarray:
    ids = skeleton.label_image
    if ids.size == 0:
        raise ValueError("An image file cannot have a height or width of zero.")
    if _has_ids(skeleton):
        return ids.astype(np.uint16 if ids.max() < 2**16 else np.uint32)
    return (ids != 0) * np.uint8(255)
