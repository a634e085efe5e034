"""Read masks, label images, skeleton images and photos, however they were saved.

Each reader raises FileNotFoundError, or a ValueError that names the file and the cause.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from skeletonnet.errors import WrongType
from skeletonnet.masks import as_labels, as_mask, check_size, has_two_values, is_flat
from skeletonnet.raster.rgb import as_rgb
from skeletonnet.skeleton.transform import Transform

from .colour_labels import ids_of
from .decode import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from .decode import decode, from_pillow
from .errors import reading
from .picture import Calibration, Picture, stack_error
from .stacks import decode_stack, is_stack
from .tones import PHOTO_ADVICE, at_full_strength, is_textured, negative, shape_tones, split_alpha


class Shape(NamedTuple):
    """What a file of a mask or of labels holds."""

    pixels: np.ndarray
    dark: bool  # whether its dark pixels were taken
    calibration: Calibration | Transform | None
    has_ids: bool  # whether a mask's regions have several values
    is_timed: bool = False  # whether the first axis is time


def read_mask(path: str | os.PathLike[str], *, dark: bool | None = None, level: float | None = None) -> np.ndarray:
    """Read a mask. What the file marks as nodata is background.

    Parameters
    ----------
    path : str or path
        A PNG, TIFF, JPEG, BMP, GIF, WebP, PNM or .npy file; or a volume, as NIfTI, NRRD, TIFF or .npy.
    dark : bool, optional
        Whether the shape is darker than its background. By default the frame's edge decides, except in
        .npy files and files of small values, where high is the shape. On a transparent background,
        the shape is what is opaque.
    level : float, optional
        The shape is what lies above this value or, if it is `dark`, not above it.

    Returns
    -------
    (H, W) or (Z, Y, X) bool ndarray

    Examples
    --------
    >>> np.save("greys.npy", np.uint8([[0, 2, 200, 255]]))
    >>> read_mask("greys.npy").tolist(), read_mask("greys.npy", level=1).tolist()
    ([[False, False, True, True]], [[False, True, True, True]])
    """
    return read_shape(path, dark=dark, level=level).pixels


def read_labels(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a label image.

    Grey values and palette indices are the ids. Plain colours are numbered from 1 in RGB order, on a
    background that is transparent, or else black or white, or else the commonest colour of the edge.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    (H, W) or (Z, Y, X) int32 ndarray
        0 on the background, and where the file has no data.

    Examples
    --------
    >>> np.save("ids.npy", [[0, 7, 300]])
    >>> read_labels("ids.npy").tolist()
    [[0, 7, 300]]
    """
    return read_shape(path, labels=True).pixels


def read_shape(
    path: str | os.PathLike[str],
    *,
    labels: bool = False,
    dark: bool | None = None,
    level: float | None = None,
    stack: str | None = None,
) -> Shape:
    """What `read_mask` or `read_labels` gives, with what else the file tells.

    Parameters
    ----------
    path, dark, level
        As for `read_mask`.
    labels : bool
    stack : {"depth", "time"}, optional
        What the planes of a stack are, if the file does not say.

    Returns
    -------
    Shape

    Examples
    --------
    >>> np.save("ids.npy", [[0, 7, 7, 300, 300]])
    >>> read_shape("ids.npy").has_ids
    True
    """
    with reading(path) as file:
        if is_stack(file, bool(stack)):
            values, is_timed, transform = decode_stack(file, stack)
            pixels = (
                as_labels(values, stack=True) if labels else as_mask(values, level=level, dark=bool(dark), stack=True)
            )
            has_ids = (
                not labels
                and level is None
                and values.dtype.kind in "iu"
                and values.max() > 1
                and _has_several(values, pixels)
            )
            return Shape(pixels, bool(dark), transform, has_ids, is_timed)
        picture = _decode_plane(file)
        if labels:
            ids = ids_of(picture)
            shape = Shape(as_labels(ids if picture.missing is None else ids * ~picture.missing), False, None, False)
        else:
            shape = _mask_of(picture, dark, level)
        return shape._replace(calibration=picture.calibration)


def read_skeleton(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a drawn skeleton, light on black or dark on white.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    (H, W) ndarray
        0 off the lines; on them, it keeps the file's values.

    Examples
    --------
    >>> skeletonnet.Skeleton.from_image(np.eye(5)).save("line.png")
    >>> print(np.count_nonzero(read_skeleton("line.png")))
    5
    """
    with reading(path) as file:
        picture = _decode_plane(file)
        colours, alpha = split_alpha(picture.colours())
        on_paper = np.count_nonzero(colours) > 0.75 * colours.size  # lines are thin, so this is no zero background
        middle = (float(colours.min()) + float(colours.max())) / 2
        lines, _ = shape_tones(colours, alpha, bool(on_paper and alpha is None and np.median(colours) > middle))
        return as_mask(at_full_strength(lines)) if picture.format == "JPEG" else lines


def read_photo(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a photo, turned upright as its EXIF data says.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    (H, W, 3) uint8 ndarray
        RGB.

    Examples
    --------
    >>> np.save("grey.npy", np.zeros((4, 5)))
    >>> read_photo("grey.npy").shape
    (4, 5, 3)
    """
    with reading(path) as file:
        return as_photo(_shown(decode(file)))


def read_image(path: str | os.PathLike[str]) -> tuple[np.ndarray, Calibration | Transform | None]:
    """Read a grey or colour image at its own depth.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    pixels : (H, W) or (H, W, 3) ndarray
        As `as_tones` gives them.
    calibration : Calibration, Transform or None

    Examples
    --------
    >>> np.save("deep.npy", np.uint16([[0, 900, 4000]]))
    >>> read_image("deep.npy")
    (array([[   0,  900, 4000]], dtype=uint16), None)
    """
    with reading(path) as file:
        picture = _decode_plane(file, np.median)
        return as_tones(_shown(picture)), picture.calibration


def read_values(path: str | os.PathLike[str], stack: str | None = None) -> np.ndarray:
    """Read the numbers that an image or a stack stores, to measure along a skeleton.

    Parameters
    ----------
    path : str or path
    stack : {"depth", "time"}, optional
        As for `read_shape`.

    Returns
    -------
    ndarray
        Any colours come last.

    Examples
    --------
    >>> np.save("two.npy", [[3, 9]])
    >>> read_values("two.npy").tolist()
    [[3, 9]]
    """
    with reading(path) as file:
        return decode_stack(file, stack).values if is_stack(file, bool(stack)) else decode(file).colours()


def as_photo(photo: ArrayLike | Image.Image) -> np.ndarray:
    """A grey, RGB or RGBA array, or a Pillow image, as an (H, W, 3) uint8 RGB array.

    Floats run to 1, or to 255 if any is well above 1. Deeper values are scaled by the bits that they use,
    so that 12 bits stored in 16 do not come out black. What is transparent becomes white.

    Parameters
    ----------
    photo : array_like or Pillow image

    Returns
    -------
    (H, W, 3) uint8 ndarray

    Examples
    --------
    >>> as_photo([[0.0, 1.0]]).tolist()
    [[[0, 0, 0], [255, 255, 255]]]
    """
    pixels = from_pillow(photo).colours() if isinstance(photo, Image.Image) else np.asarray(photo)
    if pixels.dtype.kind not in "biuf":
        raise WrongType(f"A photo is an array of numbers, not {type(photo).__name__}. For a file, use `read_photo`.")
    check_size(np.atleast_2d(pixels).shape)
    return as_rgb(pixels)


def as_tones(image: ArrayLike | Image.Image) -> np.ndarray:
    """An image at its own depth: (H, W) grey or (H, W, 3) RGB; or bool, if it has two values and so is a mask.

    Parameters
    ----------
    image : array_like or Pillow image

    Returns
    -------
    ndarray

    Examples
    --------
    >>> as_tones([[0, 9]]).tolist(), as_tones([[0, 5, 9]]).tolist()
    ([[False, True]], [[0, 5, 9]])
    """
    pixels = from_pillow(image).colours() if isinstance(image, Image.Image) else np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise WrongType(f"An image is an array of numbers, not {type(image).__name__}.")
    if pixels.ndim not in (2, 3) or np.atleast_3d(pixels).shape[2] > 4 or pixels.size == 0:
        raise ValueError(f"An image has shape (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    check_size(pixels.shape)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("The image holds NaN or infinite values.")
    colours, alpha = split_alpha(pixels)
    colours = colours if alpha is None else split_alpha(as_rgb(pixels))[0]
    return as_mask(colours) if colours.ndim == 2 and has_two_values(colours) else colours


def _has_several(values: np.ndarray, mask: np.ndarray) -> bool:
    """Whether a mask is all that is not 0 of an array with several such values."""
    return np.count_nonzero(values) == np.count_nonzero(mask) and not has_two_values(values)


def _shown(picture: Picture) -> np.ndarray:
    return negative(picture.pixels) if picture.zero_is_white else picture.colours()


def _decode_plane(file: Path, background: Callable[[np.ndarray], Any] = np.min) -> Picture:
    """The picture, with the `background` of its other pixels where it has no data."""
    picture = decode(file)
    pixels, missing = picture.pixels, picture.missing
    if missing is not None:
        known = pixels[~missing]
        is_varied = known.size and (known.min() != known.max() or known.min() < 0)
        pixels[missing] = background(known) if is_varied else 0
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("The image holds NaN or infinite values. Set them to 0, or declare them as its nodata.")
    if picture.may_be_stack and (pixels != pixels[..., :1]).any():
        raise stack_error(f"{pixels.shape[2]} slices or channels")
    return picture


def _mask_of(picture: Picture, dark: bool | None, level: float | None) -> Shape:
    is_map = isinstance(picture.calibration, Transform) and picture.pixels.ndim == 2
    is_data = picture.format == "NPY" or picture.missing is not None or is_map  # no picture, so high is the shape
    if is_data and picture.palette is not None:
        picture = picture._replace(palette=None)
    colours, alpha = split_alpha(picture.colours())
    # Where zero is shown as white, the values still follow the usual rule; only the words swap.
    low = dark != picture.zero_is_white if dark is not None else False if is_data or level is not None else None
    if level is not None:
        plane = alpha if alpha is not None else colours if colours.ndim == 2 else colours.max(axis=2)
        mask, has_ids = as_mask(plane, level=level, dark=bool(low) and alpha is None), False
    else:
        tones, low = shape_tones(colours, alpha, low)
        is_paint = low or colours.ndim == 3 or alpha is not None
        mask = as_mask(at_full_strength(tones) if is_paint else tones)
        has_ids = not has_two_values(tones) and is_flat(tones)
        if alpha is None and (colours.ndim == 3 or picture.format == "JPEG") and is_textured(colours, mask):
            raise ValueError(f"This looks like a photo, not a mask: its regions are not flat. {PHOTO_ADVICE}")
    mask = mask if picture.missing is None else mask & ~picture.missing
    return Shape(mask, bool(low) and not picture.zero_is_white if dark is None else dark, None, has_ids)
