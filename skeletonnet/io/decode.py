"""Image files to arrays, with the size checked before a pixel is decoded."""

import threading
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from skeletonnet.masks import check_size

from .errors import decoding
from .npy import map_npy
from .picture import ORIENTATION_TAG, Picture, stack_error, upright

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm", ".npy")

_TYPES = "PNG, TIFF, JPEG, BMP, GIF, WebP, PNM and .npy"
_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_STRIP_ROWS = 512
_opening = threading.Lock()


def decode(path: Path) -> Picture:
    """Decode an image file, upright. Its contents tell the format, whatever its extension."""
    with path.open("rb") as file:
        start = file.read(6)
        if start == np.lib.format.MAGIC_PREFIX:
            return _from_npy(path)
        if start.startswith(_TIFF_STARTS):
            from .tiff import decode_tiff  # slow to import, and most masks are PNG

            return decode_tiff(path)
        if image := _open(file):
            return _from_deep_png(image, path) if _is_deep_colour_png(image) else from_pillow(image)
    if not start or path.suffix.lower() in IMAGE_SUFFIXES:
        raise ValueError(
            f"This file is damaged, or is not what its name says. The images that can be read are {_TYPES}."
        )
    raise ValueError(f"This type of file cannot be read. The images that can are {_TYPES}.")


def _open(file: BinaryIO) -> Image.Image | None:
    """Only the header is read. Pillow's size limit is below ours, and can be lifted only for the whole process."""
    with _opening, decoding("image"):
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(file, formats=_PILLOW_FORMATS)
        except UnidentifiedImageError:
            return None
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def from_pillow(image: Image.Image) -> Picture:
    """The picture in a Pillow image."""
    check_size((image.height, image.width))
    kind = image.format or "image"
    with decoding(kind):
        animated = kind != "MPO" and getattr(image, "is_animated", False)  # MPO: a photo with its previews
    if animated:
        raise stack_error("several frames")
    with decoding(kind):
        step = _step(image)
        image.load()  # for a TIFF this also turns it upright, and drops the tag
        orientation = image.getexif().get(ORIENTATION_TAG)
        palette = _palette(image) if image.mode == "P" else None
        pixels = _pixels(image)
    return Picture(upright(pixels, orientation), kind, palette, step=step)


def _step(image: Any) -> float:
    """By how much Pillow multiplies the stored values, to stretch a shallow PNG or a PGM over its full range."""
    for tile in getattr(image, "tile", ()):
        if image.format == "PPM" and tile.codec_name.startswith("ppm") and image.mode in ("L", "I"):
            return (255 if image.mode == "L" else 65535) / tile.args[-1]
        if image.format == "PNG" and image.mode == "L":
            return {"L;2": 85, "L;4": 17}.get(tile.args, 1)
    return 1


def _is_deep_colour_png(image: Any) -> bool:
    """Pillow keeps only the high byte of these, which would turn a mask of 0 and 1 black."""
    return image.format == "PNG" and any(tile.args in ("RGB;16B", "RGBA;16B", "LA;16B") for tile in image.tile)


def _from_deep_png(image: Image.Image, path: Path) -> Picture:
    import imagecodecs

    check_size((image.height, image.width))
    with decoding("PNG"):
        return Picture(upright(imagecodecs.png_decode(path.read_bytes()), image.getexif().get(ORIENTATION_TAG)), "PNG")


def _pixels(image: Image.Image) -> np.ndarray:
    mode = image.mode
    if mode in ("CMYK", "YCbCr", "HSV"):
        mode = "RGB"
    elif mode == "PA" or (mode == "RGB" and image.has_transparency_data):
        mode = "RGBA"
    elif mode == "L" and image.has_transparency_data:
        mode = "LA"

    def rows(top: int) -> np.ndarray:
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        array = np.asarray(strip if mode == image.mode else strip.convert(mode))
        return array.view(np.uint8) > 0 if mode == "1" else array  # Pillow stores True as 255

    # By strips, since Pillow hands over a whole image through two more copies of it.
    first = rows(0)
    pixels = np.empty((image.height, *first.shape[1:]), first.dtype.newbyteorder("="))
    for top in range(0, image.height, _STRIP_ROWS):
        pixels[top : top + _STRIP_ROWS] = rows(top) if top else first
    return pixels


def _palette(image: Image.Image) -> np.ndarray:
    swatches = image.crop((0, 0, 256, 1))
    swatches.frombytes(bytes(range(256)))
    return np.asarray(swatches.convert("RGBA"))[0]


def _from_npy(path: Path) -> Picture:
    array = map_npy(path)
    if array.ndim > 2:
        array = array.reshape([side for side in array.shape if side != 1] or [1, 1])
    if array.ndim > 3 or (array.ndim == 3 and array.shape[2] not in (3, 4)):
        raise stack_error(f"shape {array.shape}")
    if array.ndim < 2 or array.size == 0:
        raise ValueError(f"An image has rows and columns, but this array has shape {array.shape}.")
    check_size(array.shape)
    return Picture(np.array(array, dtype=array.dtype.newbyteorder("=")), "NPY")
