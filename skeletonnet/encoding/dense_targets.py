"""From a labelled image to the tiles that the full-size form learns from."""

from typing import Any

import cv2
import numpy as np

from skeletonnet.raster.thinning import as_lines

from . import tiles, tones
from .dense import Dense

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_CANDIDATES = 4  # places drawn for each tile that is taken
_LEAST_INTEREST = 0.15  # of a tile with no line, beside one that a line crosses


def examples(encoding: Dense, image: np.ndarray, label: np.ndarray, rng: Any, weight: Any = None) -> list[tuple]:
    """``(inputs, target)`` for tiles that cover the image; with `rng`, for as many that lie anywhere.

    A `weight` for each pixel is cut up likewise and comes third.
    """
    target = lines = as_lines(label)
    if encoding.reads == "lines":
        inputs = {"image": tones.with_dark_lines(image, lines)[..., None]}  # the network knows no others
        target = cv2.dilate(lines.view(np.uint8), _CROSS)  # no one places a line in an image to the pixel
    else:
        inputs = encoding.inputs(image)
    every = tiles.windows(label.shape, encoding.tile)
    chosen = [window for window in every if not tiles.is_blank(inputs, window)] or every[:1]
    if rng is not None and len(every) > 1:
        chosen = _at_random(lines, lines[every[0]].shape, len(chosen), rng)
    rest = [target.astype(np.float32)[..., None], *([] if weight is None else [weight])]
    return [
        ({name: plane[window].copy() for name, plane in inputs.items()}, *(one[window].copy() for one in rest))
        for window in chosen
    ]


def _at_random(lines: np.ndarray, size: tuple[int, ...], count: int, rng: np.random.Generator) -> list[tiles.Window]:
    """Mostly where there are lines. Places are drawn past the frame and moved in, so that its edge gets its share."""
    room = np.subtract(lines.shape, size)
    places = rng.integers(-np.array(size) // 4, room + np.array(size) // 4 + 1, (_CANDIDATES * count, 2)).clip(0, room)
    windows = [np.s_[top : top + size[0], left : left + size[1]] for top, left in places.tolist()]
    interest = np.clip([np.count_nonzero(lines[window]) / min(size) for window in windows], _LEAST_INTEREST, 1) ** 2
    return [windows[index] for index in rng.choice(len(windows), count, replace=False, p=interest / interest.sum())]
