"""From a picture's colours to one grey plane in which the shape is bright."""

from functools import reduce

import cv2
import numpy as np

from skeletonnet.errors import UnclearForeground
from skeletonnet.masks import as_mask, has_two_values, is_flat

PHOTO_ADVICE = "Segment it first, or use `skeletonnet.detect` (`--model lines` or `--photo` on the command line)."

_FAINTEST_INK = 1 / 6  # of the range from black to white
_LINE = 4  # times as long as wide
_SAMPLED_SIDE = 96
_DITHER_COLOURS = 16  # a palette may mix this many to show one


def shape_tones(colours: np.ndarray, alpha: np.ndarray | None, dark: bool | None) -> tuple[np.ndarray, bool]:
    """A plane that is high on the shape, and whether the shape was the darker part. `dark=None` decides that."""
    if alpha is not None:
        box = _mounted_picture(colours, alpha)
        if box is None:
            return alpha, False
        inner, dark = shape_tones(colours[box], None, dark)
        tones = np.full(alpha.shape, inner.min())
        tones[box] = inner
        return tones, dark

    grey = colours if colours.ndim == 2 else _brightness(colours)
    if dark is None:
        dark = _shows_shades(grey) and is_dark_on_light(grey)
    if colours.ndim == 3:
        return _distance_from_background(colours, grey, dark), dark
    return (negative(grey) if dark else grey), dark


def at_full_strength(tones: np.ndarray) -> np.ndarray:
    """Ink and paint need not be black or white: the strongest tone is all of it, unless it can hardly be seen."""
    high = float(tones.max())
    full = 1 if high <= 1 else 255 if high <= 255 else 65535
    if high < _FAINTEST_INK * full or has_two_values(tones) or (tones.min() == 0 and is_flat(tones)):
        return tones
    return tones / np.float32(high)


def is_dark_on_light(grey: np.ndarray) -> bool:
    """Whether the dark pixels are the shape. They are if they keep off the frame's edge, or cross it only as lines.

    They are the background if they are most of the image, or lie around a shape that nearly fills it.

    Raises
    ------
    UnclearForeground
        If neither holds, as for a white solid with pores, which is also black blobs on white.
    """
    if min(grey.shape) < 3 or grey.min() == grey.max():
        return False
    dark = grey <= _middle(grey)
    of_edge, of_image = (
        sum(np.count_nonzero(side) / len(side) for side in _sides(dark)) / 4,
        np.count_nonzero(dark) / dark.size,
    )
    if of_edge < of_image / 8:
        return True
    if of_image >= 1 / 2 or of_edge >= 2 / 3:
        return False
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8))
    touching = np.setdiff1d(edge(pieces), 0)
    areas = stats[touching, cv2.CC_STAT_AREA]
    if of_edge > max(1 / 5, 1.3 * of_image) and areas.sum() > 0.9 * np.count_nonzero(dark):
        return False
    widths, depths = np.zeros(len(stats)), cv2.distanceTransform(dark.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    np.maximum.at(widths, pieces[dark].astype(int), 2 * depths[dark])
    if of_image < 1 / 3 and areas[areas > _LINE * widths[touching] ** 2].sum() >= 0.9 * areas.sum():
        return True
    as_mask(grey)  # which refuses a photo as what it is
    raise UnclearForeground(
        "The shape may be the light pixels or the dark ones. Say which: `--foreground light` or `dark` on the "
        "command line, `foreground=` in `extract`, or `dark=` in `read_mask`."
    )


def split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The colours, as one plane if they are all grey, and the alpha plane if it sets a shape apart."""
    if pixels.ndim == 2:
        return pixels, None
    has_alpha = pixels.shape[2] in (2, 4)
    colours = pixels[..., :-1] if has_alpha else pixels
    if all(np.array_equal(colours[..., 0], plane) for plane in _planes(colours)[1:]):
        colours = np.ascontiguousarray(colours[..., 0])
    if not has_alpha:
        return colours, None
    alpha = np.ascontiguousarray(pixels[..., -1])
    varies_down_to_clear = alpha.min() == 0 < alpha.max()
    if varies_down_to_clear or (alpha.min() != alpha.max() and _is_blank(colours)):
        return colours, alpha
    return (np.zeros_like(alpha) if alpha.max() == 0 and _is_blank(colours) else colours), None


def is_textured(colours: np.ndarray, mask: np.ndarray) -> bool:
    """Whether, away from the outline, the shape or its background changes from pixel to pixel over many shades.

    A mask's regions are flat, and those of a scan or a JPEG are noisy about one shade. A photo's are neither.
    """
    step = max(1, max(mask.shape) // _SAMPLED_SIDE)
    colours = np.atleast_3d(colours)
    here, right = (colours[::step, columns].astype(np.float32) for columns in (np.s_[:-1:step], np.s_[1::step]))
    contrast = np.ptp(here) if here.size else 0
    for region in (mask, ~mask):
        inside = cv2.erode(region.view(np.uint8), np.ones((5, 5), np.uint8))[::step, :-1:step].view(bool)
        if np.count_nonzero(inside) > max(100, 0.02 * inside.size):
            changing = np.abs(here[inside] - right[inside]).max(axis=1) > 0.002 * contrast
            varied = changing.mean() > 0.4 and here[inside].std(axis=0).max() > 0.06 * contrast
            if varied and len(np.unique(here[inside], axis=0)) > _DITHER_COLOURS:
                return True
    return False


def negative(grey: np.ndarray) -> np.ndarray:
    """Light for dark, with the lightest value at zero."""
    if grey.dtype == bool:
        return ~grey
    grey = grey.astype(np.float32) if grey.dtype.kind == "i" and grey.min() < 0 else grey
    return (1 if _is_unit_range(grey) else grey.max()) - grey


def edge(image: np.ndarray) -> np.ndarray:
    """The pixels along the frame's four sides."""
    return np.concatenate(_sides(image))


def _mounted_picture(colours: np.ndarray, alpha: np.ndarray) -> tuple[slice, slice] | None:
    """Where an opaque two-tone picture lies within clear margins, as in a screenshot or a saved figure."""
    opaque = alpha == alpha.max()
    left, top, width, height = cv2.boundingRect(opaque.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    if width * height < 0.4 * alpha.size or not opaque[box].all():
        return None
    contrast = max(float(plane.max()) - float(plane.min()) for plane in _planes(colours[box]))
    return box if contrast > 0.5 * float(alpha.max()) else None


def _distance_from_background(colours: np.ndarray, grey: np.ndarray, dark: bool) -> np.ndarray:
    """Brightness alone would lose blue on black, or yellow beside black on white."""
    rim, behind = edge(colours), (edge(grey) > _middle(grey)) == dark
    if not behind.any():
        rim, behind = colours.reshape(-1, 3), grey.argmax() if dark else grey.argmin()
    background = np.quantile(np.atleast_2d(rim[behind]).astype(float), 0.5, axis=0, method="lower")
    if colours.dtype.kind != "u":
        colours = colours.astype(np.float32)
    levels = background.astype(colours.dtype)
    gaps = (
        np.maximum(plane, level) - np.minimum(plane, level)
        for plane, level in zip(_planes(colours), levels, strict=True)
    )
    return reduce(np.maximum, gaps)


def _brightness(colours: np.ndarray) -> np.ndarray:
    known = colours.dtype in (np.uint8, np.uint16) and colours.max() > 1
    return cv2.cvtColor(colours if known else colours.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _shows_shades(grey: np.ndarray) -> bool:
    """Whether it is a picture, with something near white. In truths, probabilities and classes, high is the shape."""
    return grey.dtype == bool or (not _is_unit_range(grey) and bool(grey.max() >= 64))


def _is_unit_range(grey: np.ndarray) -> bool:
    """Values up to 1 are truths, probabilities or logits rather than shades; a 1-bit picture has shades."""
    return grey.dtype != bool and bool(grey.max() <= 1 or grey.min() < 0)


def _is_blank(colours: np.ndarray) -> bool:
    return all(plane.min() == plane.max() for plane in _planes(colours))


def _middle(grey: np.ndarray) -> float:
    return (float(grey.min()) + float(grey.max())) / 2


def _planes(colours: np.ndarray) -> list[np.ndarray]:
    return list(np.moveaxis(np.atleast_3d(colours), -1, 0))


def _sides(image: np.ndarray) -> list[np.ndarray]:
    return [image[0], image[-1], image[:, 0], image[:, -1]]
