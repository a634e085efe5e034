"""What counts as the foreground of an array, and how large an array may be."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .dimness import dim_structures
from .errors import UnclearForeground, WrongType

# Within these two, the geometry's integer arithmetic cannot overflow.
MAX_PIXELS = 400_000_000
MAX_SIDE = 65_535
MAX_VOXELS = 2_000_000_000  # with its border, a volume is indexed in 32 bits
MAX_FOREGROUND = 250_000_000  # voxels, each of which takes about 16 bytes while it is thinned

_PHOTO_MIDTONES = 0.35  # of all pixels; a probability map has mid-tones only along its outlines
_FLAT = 0.7  # of the pixels between the extremes
_SENTINEL = -9999
_SAY_DETECT = "Raw images are for `skeletonnet.detect` (`--model lines` on the command line); or segment it first."
_SAY_LEVEL = "Say above which value the shape lies: `level=` (`--level` on the command line)."


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse an image of this (height, width, ...) if it is past the size limit."""
    height, width = shape[:2]
    if height * width > MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise ValueError(
            f"The image is {height:,} by {width:,} pixels; the limit is {MAX_PIXELS:,} pixels "
            f"and {MAX_SIDE:,} a side. Crop it or scale it down."
        )


def check_volume(shape: tuple[int, ...]) -> None:
    """Refuse a volume, or a stack of frames, of this shape if it is past the size limit."""
    if math.prod(shape) > MAX_VOXELS or max(shape) > MAX_SIDE:
        raise ValueError(
            f"The stack is {' by '.join(f'{side:,}' for side in shape)} voxels; the limit is {MAX_VOXELS:,} voxels "
            f"and {MAX_SIDE:,} a side. Crop it or scale it down."
        )


def check_foreground(ids: np.ndarray) -> None:
    """Refuse a volume with more foreground than the limit."""
    if ids.size > MAX_FOREGROUND and ids.ndim == 3 and (count := np.count_nonzero(ids)) > MAX_FOREGROUND:
        raise ValueError(
            f"The volume has {count:,} voxels of foreground; the limit is {MAX_FOREGROUND:,}. If that is its "
            "background, say `foreground='dark'` (`--foreground dark`); otherwise split it or scale it down."
        )


def as_mask(array: ArrayLike, *, level: float | None = None, dark: bool = False, stack: bool = False) -> np.ndarray:
    """The foreground of a 2D array or a stack, as booleans.

    Of two values, the higher is the shape. Flat regions on 0, such as ids, all count. Logits are cut at 0, and
    probabilities and greys halfway from their background to full scale. What a masked array hides is background.

    Parameters
    ----------
    array : array_like
    level : float, optional
        The foreground is what lies above this value, whatever the rule would say. Booleans stay as they are.
    dark : bool
        Take the other side of the cut.
    stack : bool
        The array has three axes or more, and none of them holds colours.

    Returns
    -------
    bool ndarray

    Raises
    ------
    ValueError
        If the array is not 2D, is too large, holds NaN, looks like a photo, or can be read in two ways.

    Examples
    --------
    >>> as_mask([[0.1, 0.4, 0.9]]).tolist(), as_mask([[0.1, 0.4, 0.9]], level=0.2).tolist()
    ([[False, False, True]], [[False, True, True]])
    """
    image, hidden = _checked(array, stack)
    if level is not None and not np.isfinite(level):
        raise ValueError(f"level is a number, not {level!r}.")
    if image.dtype == bool or image.size == 0:
        mask = image if image.dtype == bool else image != 0
    else:
        mask = _above(image, level)
    mask = ~mask if dark else mask
    return mask if hidden is None else mask & ~hidden


def as_labels(array: ArrayLike, *, stack: bool = False) -> np.ndarray:
    """An array of object ids as int32, with 0 for the background and for what a masked array hides.

    Parameters
    ----------
    array : array_like
    stack : bool
        As for `as_mask`.

    Returns
    -------
    int32 ndarray

    Examples
    --------
    >>> as_labels([[0.0, 7.0]]).tolist()
    [[0, 7]]
    """
    image, hidden = _checked(array, stack)
    image = image if hidden is None else image * ~hidden
    if image.size and (image.min() < 0 or float(image.max()) > np.iinfo(np.int32).max):
        raise ValueError("Labels must lie between 0, the background, and 2,147,483,647.")
    labels = image.astype(np.int32, copy=False)
    if image.dtype.kind == "f" and not np.array_equal(labels, image):
        raise ValueError("Labels must be whole numbers. For a probability map, leave `labels` off.")
    return labels


def has_two_values(image: np.ndarray) -> bool:
    """Whether an array holds no more than two different values."""
    low, high = image.min(), image.max()
    return low == high or np.count_nonzero(image == low) + np.count_nonzero(image == high) == image.size


def is_flat(image: np.ndarray) -> bool:
    """Whether a plane of many values consists of flat regions or lines, as ids do, and not of slopes."""
    if image.dtype.kind == "f" and (image != np.floor(image)).any():
        return False
    low, high, padded = image.min(), image.max(), np.pad(image, 1, mode="edge")
    places = np.flatnonzero((image > low) & (image < high))
    rows, cols = np.divmod(places[:: 1 + len(places) // 200_000], image.shape[1])
    around = np.array([padded[rows + down, cols + across] for down in range(3) for across in range(3)])
    here, same = around[4], around == around[4]
    in_region = same[[[0, 1, 3], [1, 2, 5], [3, 6, 7], [5, 7, 8]]].all(axis=1).any(axis=0)  # in a 2×2 block of its own
    on_line = (same | (around == low)).all(axis=0) & (same.sum(axis=0) > 1)
    if np.count_nonzero(in_region | on_line) < _FLAT * len(here):
        return False
    # Ids meet the background in one step. Gentle greys come down to it by terraces, and take every value.
    beside = cv2.dilate((image == low).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    step, span = float(image[beside].max()) - float(low), float(high) - float(low)
    is_steep = step >= span / 4 and (step > 1 or span <= 2)
    return bool(is_steep or (len(np.unique(here)) < min(span / 8, 32) and here.max() < 0.9 * high))


def _above(image: np.ndarray, level: float | None) -> np.ndarray:
    if level is None and image.dtype.kind in "iu" and image.itemsize == 1 and image.view(np.uint8).max() <= 1:
        return image.view(bool)  # as most large volumes are, and no copy is needed
    if level is None:
        rows = image.T if image.ndim > 2 and image.flags.f_contiguous else image
        level = _cut(rows.reshape(-1, rows.shape[-1]))
        if image.ndim > 2 and (peak := dim_structures(rows, level)) is not None:
            raise UnclearForeground(
                f"This looks like a raw stack, not a mask: a cut at {level:g} would lose structures that reach only "
                f"{peak:g}. {_SAY_DETECT} {_SAY_LEVEL}"
            )
    return image > (math.floor(level) if image.dtype.kind in "iu" else np.float64(level))


def _cut(image: np.ndarray) -> float:
    """The value above which the shape lies."""
    low, high = float(image.min()), float(image.max())
    if low <= _SENTINEL and not (low < image[image < 0]).any():
        raise UnclearForeground(f"The value {low:g} may stand for missing data. {_SAY_LEVEL}")
    if has_two_values(image):
        return 0.499 if low == high else low
    if low >= 0 and is_flat(image):
        if low > 0:
            raise UnclearForeground(
                f"The image has flat regions from {low:g} to {high:g}, and no 0. {_SAY_DETECT} {_SAY_LEVEL}"
            )
        if high in (255, 65535) and image[image < high].max() < high / 8:
            raise UnclearForeground(
                f"{high:g} may be the shape, or mark pixels to ignore beside small classes. Set those to 0, "
                f"or use `labels`. {_SAY_LEVEL}"
            )
        return 0

    sample = image.ravel()[:: 1 + image.size // 100_003].astype(float)
    middle, doubt = (low + high) / 2, 0.3 * (high - low)
    background = float(np.median(np.append(sample[sample <= middle], low)))
    if background < min(-0.3, -0.1 * high):  # logits
        cut = middle = 0.0
        doubt = min(doubt, 1.0)
    elif image.dtype.kind == "f" and high < 4:  # probabilities, perhaps with noise or ringing
        cut, middle, doubt = 0.5, 0.5, 0.3
    else:
        full = _full_scale(image.dtype, high)
        cut, middle = (max(background, 0) + full) / 2, (max(low, 0) + min(high, full)) / 2
        doubt = min(doubt, 0.3 * full)
        if high <= cut:
            raise UnclearForeground(
                f"The image is faint: it reaches only {high:g} of {full:g}. {_SAY_DETECT} {_SAY_LEVEL}"
            )
    if high > cut and np.mean(np.abs(sample - middle) < doubt) > max(_PHOTO_MIDTONES, 256 / image.size):
        raise UnclearForeground(
            "This looks like a photo, not a mask: much of it is mid-grey. Use `skeletonnet.detect` "
            f"(`--model lines` or `--photo` on the command line), or threshold it. {_SAY_LEVEL}"
        )
    return cut


def _full_scale(dtype: np.dtype, high: float) -> float:
    """White, for greys that reach `high`: 8 or 16 bits, unless they fill fewer exactly."""
    if high in (255, 1023, 4095, 16383):
        return high
    return 255 if high < 512 and dtype != np.uint16 else max(65535, high)


def _checked(array: ArrayLike, stack: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """The checked array, and which pixels are hidden, if any. Those take the value of the background."""
    image = np.asarray(array)
    if image.dtype.kind not in "biuf":
        raise WrongType(
            f"A mask is an array of booleans or numbers, not {type(array).__name__} of {image.dtype}. "
            "To read a file, use `skeletonnet.io.images.read_mask`; for polygons, `skeletonnet.extract`."
        )
    if not stack and image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if not stack and image.ndim != 2:
        raise ValueError(
            f"A mask is a 2D array or a (Z, Y, X) volume, but this one has shape {image.shape}. Pass one channel of a "
            "colour mask; for a photo, use `skeletonnet.detect`. If it is a stack, say `stack='depth'` or `'time'`."
        )
    (check_volume if stack else check_size)(image.shape)
    hidden = getattr(array, "mask", None) if hasattr(array, "filled") else None
    hidden = np.reshape(hidden, image.shape) if np.any(hidden) and hidden is not None else None
    if hidden is not None:
        known = image[~hidden]
        lowest = known.min() if known.size else 0
        image = np.where(hidden, lowest if known.size and (lowest < known.max() or lowest < 0) else 0, image).astype(
            image.dtype
        )
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise ValueError("The mask holds NaN or infinite values. Set them to 0 if they are background.")
    return image, hidden
