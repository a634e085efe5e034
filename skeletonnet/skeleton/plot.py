"""Pictures of a skeleton over its mask or photo."""

from typing import Any

import cv2
import numpy as np

from skeletonnet.raster.rgb import as_rgb

from .colours import SHAPE_GREY, colour_of
from .export.raster import png_bytes
from .parts import Parts, split

_SMALLEST_SIDE = 512  # a smaller image is enlarged, to show the lines' sub-pixel course
_NOTEBOOK_SIDE = 768
_PLOTTED_SIDE = 4096  # Matplotlib holds several float copies of an image
_FRACTION_BITS = 4


def plot(skeleton: Parts, ax: Any = None, background: np.ndarray | None = None) -> Any:
    """Draw the branches and nodes on Matplotlib axes, in pixel coordinates as `Skeleton.plot` describes."""
    from matplotlib import pyplot
    from matplotlib.collections import LineCollection

    paths, (height, width) = skeleton.paths, skeleton.shape[-2:]
    backdrop = _backdrop(skeleton, background, min(1, _PLOTTED_SIDE / max(height, width, 1)))
    ax = ax or pyplot.subplots()[1]
    down, across = skeleton.transform.spacing[-2:]
    ax.imshow(backdrop, extent=(-0.5, width - 0.5, height - 0.5, -0.5), aspect=down / across)
    lines, colours = split(paths, paths.points[:, :-3:-1]), colour_of(paths.labels) / 255
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.5), autolim=False)
    ax.scatter(*paths.nodes.T[:-3:-1], s=min(9, 900 / max(len(paths.degrees), 1)), c="black", linewidths=0, zorder=3)
    ax.set(xticks=[], yticks=[])
    return ax


def overlay(skeleton: Parts, background: np.ndarray | None = None, *, max_side: int | None = None) -> np.ndarray:
    """The skeleton drawn over its mask or `background`, as a uint8 RGB array.

    A small image is enlarged by a whole factor, and one past `max_side` is shrunk.
    """
    paths, side = skeleton.paths, max(*skeleton.shape[-2:], 1)
    scale = min(max(1, _SMALLEST_SIDE // side), (max_side or np.inf) / side)
    picture = _backdrop(skeleton, background, scale)
    stretch = np.divide(picture.shape[:2], np.maximum(skeleton.shape[-2:], 1))
    thickness = 1 if scale == 1 and skeleton.mask is not None else max(2, round(side * scale / 600))
    enlarged = ((paths.points[:, -2:] + 0.5) * stretch - 0.5)[:, ::-1] * 2**_FRACTION_BITS
    for points, colour in zip(split(paths, enlarged), colour_of(paths.labels).tolist(), strict=True):
        line = np.rint(np.vstack([points, points[-1]])).astype(np.int32)  # a dot, too, needs two points
        cv2.polylines(picture, [line], False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
    return picture


def png(skeleton: Parts) -> bytes:
    """The picture that a notebook shows."""
    return png_bytes(overlay(skeleton, max_side=_NOTEBOOK_SIDE))


def _backdrop(skeleton: Parts, background: np.ndarray | None, scale: float) -> np.ndarray:
    shape = skeleton.shape[-2:]
    if background is not None:
        pixels = as_rgb(np.asarray(background))
        if pixels.shape[:2] != shape:
            raise ValueError(f"The background has shape {pixels.shape[:2]}, but the skeleton's image has {shape}.")
    else:
        pixels = np.full(np.maximum(shape, 1), 255, np.uint8)
        if skeleton.mask is not None and skeleton.mask.size:
            pixels[skeleton.mask.reshape(-1, *shape).any(axis=0)] = SHAPE_GREY
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
