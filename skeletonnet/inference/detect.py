"""From an image that is no mask to its skeleton."""

from __future__ import annotations

import math
from os import PathLike
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from skeletonnet.geometry.suppress import crest_lines, suppress
from skeletonnet.inference.lines import find_lines
from skeletonnet.inference.masks import as_transform
from skeletonnet.inference.network import open_model, takes
from skeletonnet.io.images import as_photo, as_tones, read_image, read_photo
from skeletonnet.raster.thinning import thin
from skeletonnet.skeleton.skeleton import Skeleton

# About the size of the network's own map. Enlarged, its ridges grow too flat for suppression, which leaves specks.
_SUPPRESSED_PIXELS = 256 * 256
_SPUR = 0.02  # Of the diagonal. Suppression leaves side branches this short at tips and joints.


def detect(
    photo: ArrayLike | Image.Image | str | PathLike[str],
    *,
    model: Any = "photo",
    threshold: float | None = None,
    spacing: ArrayLike | None = None,
    unit: str | None = None,
) -> Skeleton:
    """Find the skeleton of the main object in a photo or, with ``model="lines"``, every line in an image.

    Parameters
    ----------
    photo : array, Pillow image or path
        Grey, RGB or RGBA, of any depth and size. A file is turned upright as its EXIF data says.
    model : ProMask, SkeletonNetV2, str or path
        A model, a preset's name, a ``.keras`` or ``.onnx`` file, or a run folder. A SkeletonNetV2 must be of the
        full-size form.
    threshold : float, optional
        The score from which a pixel belongs to the skeleton. By default, the one stored with the model.
    spacing, unit
        As for `extract`. Only a SkeletonNetV2 takes a file's own calibration.

    Returns
    -------
    Skeleton
        Its `score` is the network's map. Lines have widths; a ProMask's skeleton has none.

    Examples
    --------
    >>> image = np.full((100, 160), 200, np.uint8)
    >>> image[48:53, 20:140] = 90
    >>> table = detect(image, model="lines").table()
    >>> table["kind"].tolist(), table["mean_width"].round().tolist()
    (['line'], [5.0])
    """
    if threshold is not None and not 0 < threshold <= 1:
        raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}.")
    network = photo_model(model)
    threshold = threshold or network.threshold
    if takes(network) == "images":
        pixels, stated = read_image(photo) if isinstance(photo, str | PathLike) else (as_tones(photo), None)
        return find_lines(pixels, network.encoding, network.run, threshold, as_transform(spacing, unit, stated))
    transform = as_transform(spacing, unit, None)
    score = network.maps(read_photo(photo) if isinstance(photo, str | PathLike) else as_photo(photo))["skeleton"]
    skeleton = Skeleton.from_image(_lines(score, threshold), score, spacing=transform)
    return skeleton.prune(_SPUR * math.hypot(*np.multiply(score.shape, skeleton.spacing)))


def photo_model(model: Any) -> Any:
    """The model for images or photos that `model` is or names."""
    network = open_model(model) if isinstance(model, str | PathLike) else model
    if takes(network) not in ("images", "photos"):
        kind = "SkeletonNetV2 for masks" if takes(network) else type(network).__name__
        raise ValueError(f"Photos need a ProMask, such as the preset 'photo', or the preset 'lines'; not a {kind}.")
    return network


def _lines(score: np.ndarray, threshold: float) -> np.ndarray:
    if score.size <= _SUPPRESSED_PIXELS:
        return crest_lines(suppress(score), threshold)
    shrink = math.sqrt(_SUPPRESSED_PIXELS / score.size)
    small = cv2.resize(score, [math.ceil(side * shrink) for side in score.shape[::-1]], interpolation=cv2.INTER_AREA)
    # Enlarged as blurred strokes and thinned again, the lines keep no steps from the coarser pixels.
    strokes = cv2.GaussianBlur(crest_lines(suppress(small), threshold).astype("float32"), (0, 0), 1)
    return thin(cv2.resize(strokes, score.shape[::-1]) > 0.15, keep_lone=False)
