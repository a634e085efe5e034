"""Read masks, label images, skeleton images and photos, however they were saved.

Each reader raises FileNotFoundError, or a ValueError that names the file and the cause.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from skeletonnet.masks import as_labels, as_mask, check_size
from skeletonnet.raster.rgb import as_rgb

from .decode import Picture, decode, from_pillow, stack_error
from .errors import reading
from .tones import edge, is_textured, negative, shape_tones, split_alpha

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm", ".npy")

_PHOTO_ADVICE = "Segment it first, or use `skeletonnet.detect` (`--photo` on the command line)."
_BLACK, _WHITE, _CLEAR = 0, 0xFFFFFF, 0x1000000


class MaskFile(NamedTuple):
    """A file's mask, and whether its dark pixels were taken as the shape."""

    mask: np.ndarray
    dark: bool


def read_mask(path: str | os.PathLike[str], *, dark: bool | None = None) -> np.ndarray:
    """Read a mask as an (H, W) bool array.

    Parameters
    ----------
    path
        A PNG, TIFF, JPEG, BMP, GIF, WebP, PNM or .npy file.
    dark
        Whether the shape is darker than its background. By default the frame's edge decides, except in
        .npy files and files of values up to 1, where high is the shape. On a transparent background,
        the shape is what is opaque.
    """
    return inspect_mask(path, dark=dark).mask


def inspect_mask(path: str | os.PathLike[str], *, dark: bool | None = None) -> MaskFile:
    """Read a mask as `read_mask` does, and tell whether the dark pixels were taken."""
    with reading(path) as file:
        picture = _decode_plane(file)
        if dark is None and picture.format == "NPY":
            dark = False
        # Where zero is shown as white, the values still follow the usual rule; only the words swap.
        mask, low = _mask_of(picture, dark if dark is None else dark != picture.zero_is_white)
        return MaskFile(mask, low and not picture.zero_is_white if dark is None else dark)


def read_labels(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a label image as an (H, W) int32 array of ids, with 0 for the background.

    Grey values and palette indices are the ids. Plain colours are numbered from 1 in RGB order, on a
    background that is transparent, or else black or white, or else the commonest colour of the edge.
    """
    with reading(path) as file:
        picture = _decode_plane(file)
        if picture.format == "JPEG":
            raise ValueError("JPEG changes pixel values, so it cannot hold ids. Save the labels as PNG or TIFF.")
        if _indices_are_ids(picture):
            return as_labels(picture.pixels)
        colours, alpha = split_alpha(picture.colours())
        if colours.ndim == 2 and (alpha is None or colours[alpha > 0].all()):
            return as_labels(colours if alpha is None else colours * (alpha > 0))
        return _number_colours(as_photo(colours), alpha)


def read_skeleton(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a drawn skeleton as an (H, W) array that is 0 off the lines and keeps its values on them."""
    with reading(path) as file:
        picture = _decode_plane(file)
        colours, alpha = split_alpha(picture.colours())
        on_paper = np.count_nonzero(colours) > 0.75 * colours.size  # lines are thin, so this is no zero background
        lines, _ = shape_tones(colours, alpha, bool(on_paper) and alpha is None)
        return as_mask(lines) if picture.format == "JPEG" else lines


def read_photo(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a photo as an (H, W, 3) uint8 RGB array, turned upright as its EXIF data says."""
    with reading(path) as file:
        picture = decode(file)
        return as_photo(negative(picture.pixels) if picture.zero_is_white else picture.colours())


def as_photo(photo: ArrayLike | Image.Image) -> np.ndarray:
    """A grey, RGB or RGBA array, or a Pillow image, as an (H, W, 3) uint8 RGB array.

    Floats run to 1, or to 255 if any is well above 1. Deeper values are scaled by the bits that they use,
    so that 12 bits stored in 16 do not come out black. What is transparent becomes white.
    """
    pixels = from_pillow(photo).colours() if isinstance(photo, Image.Image) else np.asarray(photo)
    if pixels.dtype.kind not in "biuf":
        raise TypeError(f"A photo is an array of numbers, not {type(photo).__name__}. For a file, use `read_photo`.")
    check_size(np.atleast_2d(pixels).shape)
    return as_rgb(pixels)


def as_tones(image: ArrayLike | Image.Image) -> np.ndarray:
    """An image at its own depth: (H, W) grey or (H, W, 3) RGB; or bool, if it has two values and so is a mask."""
    pixels = from_pillow(image).colours() if isinstance(image, Image.Image) else np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise TypeError(f"An image is an array of numbers, not {type(image).__name__}.")
    if pixels.ndim not in (2, 3) or np.atleast_3d(pixels).shape[2] > 4 or pixels.size == 0:
        raise ValueError(f"An image has shape (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    check_size(pixels.shape)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("The image holds NaN or infinite values.")
    colours, alpha = split_alpha(pixels)
    colours = colours if alpha is None else split_alpha(as_rgb(pixels))[0]
    two_valued = colours.ndim == 2 and ((colours == colours.min()) | (colours == colours.max())).all()
    return as_mask(colours) if two_valued else colours


def _decode_plane(file: Path) -> Picture:
    picture = decode(file)
    pixels = picture.pixels
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("The image holds NaN or infinite values. Set them to 0 if they are background.")
    if picture.may_be_stack and (pixels != pixels[..., :1]).any():
        raise stack_error(f"{pixels.shape[2]} slices or channels")
    return picture


def _mask_of(picture: Picture, dark: bool | None) -> tuple[np.ndarray, bool]:
    colours, alpha = split_alpha(picture.colours())
    tones, dark = shape_tones(colours, alpha, dark)
    mask = as_mask(tones)
    if alpha is None and (colours.ndim == 3 or picture.format == "JPEG") and is_textured(colours, mask):
        raise ValueError(f"This looks like a photo, not a mask: its regions are not flat. {_PHOTO_ADVICE}")
    return mask, dark


def _indices_are_ids(picture: Picture) -> bool:
    """Not where a colour quantiser chose them, which GIF always does and which puts the background anywhere."""
    if picture.palette is None or picture.format == "GIF":
        return False
    blank = ~picture.palette[:, :3].any(axis=1) | (picture.palette[:, 3] == 0)
    return bool(blank[0] or not blank[picture.pixels].any())


def _number_colours(rgb: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    codes = rgb[..., 0].astype(np.int32) << 16 | rgb[..., 1].astype(np.int32) << 8 | rgb[..., 2]
    if alpha is not None:
        codes[alpha == 0] = _CLEAR
    after_changes = codes[:, 1:][codes[:, 1:] != codes[:, :-1]]
    if after_changes.size > max(0.5 * codes.size, 256):
        raise ValueError(f"This looks like a photo, not labels: its regions are not flat. {_PHOTO_ADVICE}")
    used = np.union1d(codes[:, 0], after_changes)
    rim, counts = np.unique(edge(codes), return_counts=True)
    commonest = rim[counts.argmax()]
    candidates = (_CLEAR, _WHITE) if commonest == _WHITE else (_CLEAR, _BLACK, _WHITE, commonest)
    objects = used[used != next(code for code in candidates if code in used)]
    ids = np.zeros(_CLEAR + 1, np.int32)
    ids[objects] = np.arange(1, len(objects) + 1)
    return ids[codes]
