"""From a photo to its skeleton."""

import math
from os import PathLike
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from skeletonnet import models
from skeletonnet.geometry.suppress import crest_lines, suppress
from skeletonnet.inference.network import OnnxNetwork, open_model
from skeletonnet.io.images import as_photo, read_photo
from skeletonnet.raster.thinning import thin
from skeletonnet.skeleton.skeleton import Skeleton

if TYPE_CHECKING:
    from skeletonnet.models import ProMask

# About the size of the network's own map. Enlarged, its ridges grow too flat for suppression, which leaves specks.
_SUPPRESSED_PIXELS = 256 * 256
_SPUR = 0.02  # Of the diagonal. Suppression leaves side branches this short at tips and joints.


def detect(
    photo: ArrayLike | Image.Image | str | PathLike[str],
    *,
    model: "ProMask | str | PathLike[str]" = "photo",
    threshold: float | None = None,
) -> Skeleton:
    """Find the skeleton of the main object in a photo.

    Parameters
    ----------
    photo : array, Pillow image or path
        Grey, RGB or RGBA, of any depth and size. A file is turned upright as its EXIF data says.
    model : ProMask, str or path
        A model, a preset's name, a ``.keras`` file or a run folder.
    threshold : float, optional
        The score from which a crest belongs to the skeleton. By default, the one stored with the model.

    Returns
    -------
    Skeleton
        In the photo's pixels. Its `score` is the network's map before suppression. It has no radii.

    Examples
    --------
    >>> skeleton = detect(skimage.data.astronaut())  # doctest: +SKIP
    >>> skeleton.image.shape  # doctest: +SKIP
    (512, 512)
    """
    if threshold is not None and not 0 < threshold <= 1:
        raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}.")
    pixels = read_photo(photo) if isinstance(photo, str | PathLike) else as_photo(photo)
    network = photo_model(model)
    score = network.maps(pixels)["skeleton"]
    skeleton = Skeleton.from_image(_lines(score, threshold or network.threshold), score=score)
    return skeleton.prune(_SPUR * math.hypot(*score.shape))


def photo_model(model: "ProMask | str | PathLike[str]") -> "ProMask":
    """The ProMask that `model` is or names."""
    network = open_model(model) if isinstance(model, str | PathLike) else model
    if not isinstance(network, models.ProMask):
        kind = "SkeletonNetV2" if isinstance(network, OnnxNetwork) else type(network).__name__
        raise ValueError(f"Photos need a ProMask, such as the preset 'photo', not a {kind}.")
    return network


def _lines(score: np.ndarray, threshold: float) -> np.ndarray:
    if score.size <= _SUPPRESSED_PIXELS:
        return crest_lines(suppress(score), threshold)
    shrink = math.sqrt(_SUPPRESSED_PIXELS / score.size)
    small = cv2.resize(score, [math.ceil(side * shrink) for side in score.shape[::-1]], interpolation=cv2.INTER_AREA)
    # Enlarged as blurred strokes and thinned again, the lines keep no steps from the coarser pixels.
    strokes = cv2.GaussianBlur(crest_lines(suppress(small), threshold).astype("float32"), (0, 0), 1)
    return thin(cv2.resize(strokes, score.shape[::-1]) > 0.15, keep_lone=False)
