"""Pictures of a skeleton over its mask or photo."""

from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from .colours import SHAPE_GREY, colour_of
from .export.raster import png_bytes
from .images import as_photo

if TYPE_CHECKING:
    from ..geometry.skeleton import Skeleton

_SMALLEST_SIDE = 512  # a smaller image is enlarged, to show the lines' sub-pixel course
_NOTEBOOK_SIDE = 768
_PLOTTED_SIDE = 4096  # Matplotlib holds several float copies of an image
_FRACTION_BITS = 4


def plot(skeleton: "Skeleton", ax: Any = None, background: np.ndarray | None = None) -> Any:
    """Draw the branches and nodes on Matplotlib axes, in pixel coordinates as `imshow` has them.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure. They are returned.
    background : (H, W) or (H, W, 3) array, optional
        What to draw over; by default the mask, if there is one.
    """
    from matplotlib import pyplot
    from matplotlib.collections import LineCollection

    height, width = skeleton.image.shape
    backdrop = _backdrop(skeleton, background, min(1, _PLOTTED_SIDE / max(height, width, 1)))
    ax = ax or pyplot.subplots()[1]
    down, across = skeleton.spacing
    ax.imshow(backdrop, extent=(-0.5, width - 0.5, height - 0.5, -0.5), aspect=down / across)
    lines = [branch.points[:, ::-1] for branch in skeleton.branches]
    colours = [colour_of(branch.label) / 255 for branch in skeleton.branches]
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.5), autolim=False)
    ax.scatter(*skeleton.nodes.T[::-1], s=min(9, 900 / max(len(skeleton.nodes), 1)), c="black", linewidths=0, zorder=3)
    ax.set(xticks=[], yticks=[])
    return ax


def overlay(skeleton: "Skeleton", background: np.ndarray | None = None, *, max_side: int | None = None) -> np.ndarray:
    """The skeleton drawn over its mask or `background`, as a uint8 RGB array.

    A small image is enlarged by a whole factor, and one past `max_side` is shrunk.
    """
    side = max(*skeleton.image.shape, 1)
    scale = min(max(1, _SMALLEST_SIDE // side), (max_side or np.inf) / side)
    picture = _backdrop(skeleton, background, scale)
    stretch = np.divide(picture.shape[:2], np.maximum(skeleton.image.shape, 1))
    thickness = 1 if scale == 1 and skeleton.mask is not None else max(2, round(side * scale / 600))
    for branch in skeleton.branches:
        points = ((branch.points + 0.5) * stretch - 0.5)[:, ::-1] * 2**_FRACTION_BITS
        line = np.rint(np.vstack([points, points[-1]])).astype(np.int32)  # a dot, too, needs two points
        cv2.polylines(picture, [line], False, colour_of(branch.label).tolist(), thickness, cv2.LINE_AA, _FRACTION_BITS)
    return picture


def png(skeleton: "Skeleton") -> bytes:
    """The picture that a notebook shows."""
    return png_bytes(overlay(skeleton, max_side=_NOTEBOOK_SIDE))


def _backdrop(skeleton: "Skeleton", background: np.ndarray | None, scale: float) -> np.ndarray:
    shape = skeleton.image.shape
    if background is not None:
        pixels = as_photo(background)
        if pixels.shape[:2] != shape:
            raise ValueError(f"The background has shape {pixels.shape[:2]}, but the skeleton's image has {shape}.")
    else:
        pixels = np.full(np.maximum(shape, 1), 255, np.uint8)
        if skeleton.mask is not None and skeleton.mask.size:
            pixels[skeleton.mask] = SHAPE_GREY
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
