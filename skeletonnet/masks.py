"""What counts as the foreground of an array, and how large an array may be."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

# Within these two, the geometry's integer arithmetic cannot overflow.
MAX_PIXELS = 400_000_000
MAX_SIDE = 65_535

_FEW_IDS = 32  # integers up to here are ids, not greys
_PHOTO_MIDTONES = 0.35  # of all pixels; a probability map has mid-tones only along its outlines
_FAINTEST_COVER = 1.5 / 255


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse an image of this (height, width, ...) if it is past the size limit."""
    height, width = shape[:2]
    if height * width > MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise ValueError(
            f"The image is {height:,} by {width:,} pixels; the limit is {MAX_PIXELS:,} pixels "
            f"and {MAX_SIDE:,} a side. Crop it or scale it down."
        )


def as_mask(array: ArrayLike) -> np.ndarray:
    """The foreground of a 2D array, as booleans.

    Of two values, the higher is the shape. Ids, and other flat regions on zero, all count. Logits are cut
    at 0, probabilities at 0.5, and greys halfway, but an anti-aliased outline keeps each pixel it touches.

    Raises
    ------
    ValueError
        If the array is not 2D, is too large, holds NaN, or looks like a photo.
    """
    image = _as_plane(array)
    if image.dtype == bool or image.size == 0:
        return image.astype(bool, copy=False)
    low, high = float(image.min()), float(image.max())
    if low == high:
        return image >= 0.5
    brightest = image == image.max()
    if np.count_nonzero(brightest) + np.count_nonzero(image == image.min()) == image.size:
        return brightest
    if low < 0 or (low == 0 and _holds_ids(image, high)):
        return image > 0
    if image.dtype.kind == "f" and high <= 1:
        low, high = 0.0, 1.0

    def above(fraction: float) -> np.ndarray:
        return image > low + fraction * (high - low)

    if np.count_nonzero(above(0.2) & ~above(0.8)) > max(_PHOTO_MIDTONES * image.size, 256):
        raise ValueError(
            "This looks like a photo, not a mask: much of it is mid-grey. "
            "Threshold it first, or use `skeletonnet.detect` (`--photo` on the command line)."
        )
    solid, touched = above(0.5), above(_FAINTEST_COVER)
    return touched if _is_antialiased(solid, touched) else solid


def as_labels(array: ArrayLike) -> np.ndarray:
    """A 2D array of object ids, with 0 for the background, as int32."""
    image = _as_plane(array)
    if image.size and (image.min() < 0 or float(image.max()) > np.iinfo(np.int32).max):
        raise ValueError("Labels must lie between 0, the background, and 2,147,483,647.")
    labels = image.astype(np.int32, copy=False)
    if image.dtype.kind == "f" and not np.array_equal(labels, image):
        raise ValueError("Labels must be whole numbers. For a probability map, leave `labels` off.")
    return labels


def _as_plane(array: ArrayLike) -> np.ndarray:
    image = np.asarray(array)
    if image.dtype.kind not in "biuf":
        raise TypeError(
            f"A mask is an array of booleans or numbers, not {type(array).__name__} of {image.dtype}. "
            "To read a file, use `skeletonnet.io.images.read_mask`."
        )
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim != 2:
        raise ValueError(
            f"A mask is a 2D array, but this one has shape {image.shape}. Pass one channel of a colour mask, "
            "or one slice of a 3D stack at a time; for a photo, use `skeletonnet.detect`."
        )
    check_size(image.shape)
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise ValueError("The mask holds NaN or infinite values.")
    return image


def _holds_ids(image: np.ndarray, high: float) -> bool:
    if image.dtype.kind == "f" and (image != np.floor(image)).any():
        return False
    if high <= _FEW_IDS:
        return True
    # Ids fill flat regions that meet the background in one step; greys ramp down to it.
    here, right, below = image[:-1, :-1], image[:-1, 1:], image[1:, :-1]
    grey = (here > 0) & (here < 0.9 * high)
    flat = grey & (here == right) & (here == below)
    rim = here[(here > 0) & (right == 0)]
    steep = rim.size == 0 or rim.mean() > 0.25 * here[here > 0].mean()
    return bool(np.count_nonzero(flat) > 0.5 * np.count_nonzero(grey) and steep)


def _is_antialiased(solid: np.ndarray, touched: np.ndarray) -> bool:
    """Whether the faint pixels are a rim one pixel wide, which joins no objects; not blur, noise or ringing."""
    faint = touched & ~solid
    beside = cv2.dilate(solid.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    if np.count_nonzero(faint & ~beside) > 0.05 * np.count_nonzero(faint):
        return False
    return cv2.connectedComponents(touched.view(np.uint8))[0] == cv2.connectedComponents(solid.view(np.uint8))[0]
