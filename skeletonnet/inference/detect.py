"""From an image that is no mask to its skeleton."""

from __future__ import annotations

from os import PathLike
from typing import Any

from numpy.typing import ArrayLike
from PIL import Image

from skeletonnet.inference.lines import find_lines
from skeletonnet.inference.masks import as_transform
from skeletonnet.inference.network import open_model, takes
from skeletonnet.inference.photos import skeleton_of
from skeletonnet.io.images import as_photo, as_tones, read_image, read_photo
from skeletonnet.skeleton.skeleton import Skeleton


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
        Its `score` is the network's map. It has widths, unless it is from a ProMask that learnt no mask.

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
    pixels = read_photo(photo) if isinstance(photo, str | PathLike) else as_photo(photo)
    return skeleton_of(network.maps(pixels), threshold, transform)


def photo_model(model: Any) -> Any:
    """The model for images or photos that `model` is or names."""
    network = open_model(model) if isinstance(model, str | PathLike) else model
    if takes(network) not in ("images", "photos"):
        kind = "SkeletonNetV2 for masks" if takes(network) else type(network).__name__
        raise ValueError(f"Photos need a ProMask, such as the preset 'photo', or the preset 'lines'; not a {kind}.")
    return network
