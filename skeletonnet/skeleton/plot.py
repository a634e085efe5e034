"""Pictures of a skeleton over its mask or photo. A volume is projected along one of its axes."""

from collections.abc import Sequence
from io import BytesIO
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


def plot(
    skeleton: Parts,
    ax: Any = None,
    background: np.ndarray | None = None,
    color: Any = None,
    cmap: Any = None,
    axis: int = 0,
) -> Any:
    """Draw the branches and nodes on Matplotlib axes, in pixel coordinates as `Skeleton.plot` describes."""
    from matplotlib.collections import LineCollection

    paths, seen, values = skeleton.paths, _seen(skeleton, axis), None if color is None else _values(skeleton, color)
    (height, width), (down, across) = np.take(skeleton.shape, seen), np.take(skeleton.transform.spacing, seen)
    scale = min(
        np.inf if skeleton.polygons else 1, _PLOTTED_SIDE / 2 ** bool(skeleton.polygons) / max(height, width, 1)
    )
    backdrop = _backdrop(skeleton, background, seen, np.array([scale, scale]))
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    ax.imshow(backdrop, extent=(-0.5, width - 0.5, height - 0.5, -0.5), aspect=down / across)
    lines = LineCollection(
        split(paths, paths.points[:, seen[::-1]]), colors=colour_of(paths.labels) / 255, linewidths=1.5
    )
    ax.add_collection(lines, autolim=False)
    if values is not None:
        _colour_by(ax, lines, values, cmap, color if isinstance(color, str) else None)
    ax.scatter(
        *paths.nodes.T[seen[::-1]], s=min(9, 900 / max(len(paths.degrees), 1)), c="black", linewidths=0, zorder=3
    )
    ax.set(xticks=[], yticks=[])
    return ax


def overlay(skeleton: Parts, background: np.ndarray | None = None, *, max_side: int | None = None) -> np.ndarray:
    """The skeleton drawn over its mask or `background`, as a uint8 RGB array; a volume's from three sides.

    A small image is enlarged by a whole factor, and one past `max_side` is shrunk.
    """
    is_volume = len(skeleton.shape) == 3
    sizes = (
        np.array(skeleton.transform.spacing) / skeleton.transform.pixel if is_volume else np.ones(len(skeleton.shape))
    )
    side = max(*(sizes * skeleton.shape)[-3:], 1)
    max_side = max_side or (None if skeleton.transform.is_array else _PLOTTED_SIDE)
    scale = min(max(1, _SMALLEST_SIDE // side), (max_side or np.inf) / side / (1 + is_volume))
    thickness = (
        1
        if scale <= 1 and (is_volume or (scale == 1 and skeleton.mask is not None))
        else max(2, round(side * scale / 600))
    )
    views = [
        _view(skeleton, background, _seen(skeleton, axis), scale * sizes, thickness)
        for axis in range(1 + 2 * is_volume)
    ]
    height = max(len(view) for view in views)
    return np.hstack([np.pad(view, ((0, height - len(view)), (0, 0), (0, 0)), constant_values=255) for view in views])


def png(skeleton: Parts) -> bytes:
    """The picture that a notebook shows."""
    return png_bytes(overlay(skeleton, max_side=_NOTEBOOK_SIDE))


def coloured_png(skeletons: Sequence[Parts], background: np.ndarray | None, color: str) -> bytes:
    """Overlays, one above another, that are coloured by a column and have its key."""
    from matplotlib.figure import Figure

    count, file = 3 if len(skeletons[0].shape) == 3 else 1, BytesIO()
    figure = Figure((8 * count, 7 * len(skeletons)), layout="constrained")
    for (row, axis), ax in np.ndenumerate(figure.subplots(len(skeletons), count, squeeze=False)):
        plot(skeletons[row], ax, background, color, axis=axis)
    figure.savefig(file, format="png", dpi=150)
    return file.getvalue()


def _seen(skeleton: Parts, axis: int) -> list[int]:
    """The array's axes that run down and across the picture."""
    ndim = len(skeleton.shape)
    if axis not in range(-3, 3):
        raise ValueError(f"axis is 0, 1 or 2, not {axis!r}.")
    return [one for one in range(3) if one != axis % 3] if ndim == 3 else [ndim - 2, ndim - 1]


def _values(skeleton: Parts, color: Any) -> np.ndarray:
    """One for each branch."""
    if not isinstance(color, str):
        if np.shape(color) != (len(skeleton.paths),):
            raise ValueError(f"color is a column's name, or a value for each of the {len(skeleton.paths)} branches.")
        return np.asarray(color)
    if color in (table := skeleton.table()):
        return table[color]
    if color in (objects := skeleton.objects()):
        return objects[color][table["object"]]
    raise ValueError(f"There is no column {color!r}. There are {', '.join(table | objects)}; rooting adds more.")


def _colour_by(ax: Any, lines: Any, values: np.ndarray, cmap: Any, title: str | None) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator

    if title in ("label", "object"):
        lines.set_color(colour_of(values + (title == "object")) / 255)
    elif values.dtype.kind in "iuf":
        lines.set(color=None, array=np.ma.masked_invalid(values), cmap=cmap or "turbo")
        lines.set_cmap(lines.get_cmap().with_extremes(bad="0.4"))
        ticks = MaxNLocator(integer=values.dtype.kind != "f")
        ax.figure.colorbar(lines, ax=ax, label=title, ticks=ticks, shrink=0.7)
    else:
        names, which = np.unique(values, return_inverse=True)
        lines.set_color(colour_of(which + 1) / 255)
        keys = [Line2D([], [], color=colour) for colour in colour_of(np.arange(len(names)) + 1) / 255]
        ax.legend(keys, [str(name).replace("$", r"\$") for name in names], title=title)


def _view(
    skeleton: Parts, background: np.ndarray | None, seen: list[int], scales: np.ndarray, thickness: int
) -> np.ndarray:
    paths, picture = skeleton.paths, _backdrop(skeleton, background, seen, scales[seen])
    stretch = np.divide(picture.shape[:2], np.maximum(np.take(skeleton.shape, seen), 1))
    enlarged = ((paths.points[:, seen] + 0.5) * stretch - 0.5)[:, ::-1] * 2**_FRACTION_BITS
    for points, colour in zip(split(paths, enlarged), colour_of(paths.labels).tolist(), strict=True):
        line = np.rint(np.vstack([points, points[-1]])).astype(np.int32)  # a dot, too, needs two points
        cv2.polylines(picture, [line], False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
    return picture


def _backdrop(skeleton: Parts, background: np.ndarray | None, seen: list[int], scales: np.ndarray) -> np.ndarray:
    shape = tuple(skeleton.shape[axis] for axis in seen)
    hidden = tuple(axis for axis in range(len(skeleton.shape)) if axis not in seen)
    size = np.maximum(1, np.rint(np.maximum(shape, 1) * scales)).astype(int)[::-1].tolist()
    if background is not None:
        background = np.asarray(background)
        pixels = as_rgb(background.max(axis=hidden) if hidden and background.shape == skeleton.shape else background)
        if pixels.shape[:2] != shape:
            raise ValueError(f"The background has shape {pixels.shape[:2]}, but the skeleton's image has {shape}.")
    elif skeleton.mask is not None and skeleton.mask.size:
        pixels = np.where(skeleton.mask.any(axis=hidden), np.uint8(SHAPE_GREY), np.uint8(255))
    else:
        pixels = np.full(size[::-1], 255, np.uint8)
        rings = (
            [((ring + 0.5) * scales - 0.5)[:, ::-1] * 2**_FRACTION_BITS for ring in skeleton.polygons.rings()]
            if skeleton.polygons
            else []
        )
        cv2.fillPoly(pixels, [np.rint(ring).astype(np.int32) for ring in rings], (SHAPE_GREY,), shift=_FRACTION_BITS)
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scales.max() < 1 else cv2.INTER_NEAREST)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
