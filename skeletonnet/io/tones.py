"""From a picture's colours to one grey plane in which the shape is bright."""

from functools import reduce

import cv2
import numpy as np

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
        dark = not _is_unit_range(grey) and is_dark_on_light(grey)
    if colours.ndim == 3:
        return _distance_from_background(colours, grey, dark), dark
    return (negative(grey) if dark else grey), dark


def is_dark_on_light(grey: np.ndarray) -> bool:
    """Whether the dark pixels are the shape, judged by how little of the frame's edge they take.

    A light shape can take most of the edge too, but the dark that it leaves then hugs the edge.
    Where neither reading is clear, the light pixels are the shape.
    """
    if min(grey.shape) < 3 or grey.min() == grey.max():
        return False
    dark = grey <= _middle(grey)
    of_edge = np.mean([side.mean() for side in _sides(dark)])
    of_image = np.count_nonzero(dark) / dark.size
    light_corners = not dark[[0, 0, -1, -1], [0, -1, 0, -1]].any()
    framed = of_edge < 1 / 5 and light_corners
    spread_out = of_edge < 1 / 8 and of_edge < 2 * of_image  # lines cross the edge as often as anywhere else
    central = of_edge < 1 / 3 and of_edge < 0.8 * of_image
    return bool(framed or spread_out or central)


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
    if varies_down_to_clear or (alpha.min() != alpha.max() and _is_flat(colours)):
        return colours, alpha
    return (np.zeros_like(alpha) if alpha.max() == 0 and _is_flat(colours) else colours), None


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


def _is_unit_range(grey: np.ndarray) -> bool:
    """Values up to 1 are truths, probabilities or logits rather than shades; a 1-bit picture has shades."""
    return grey.dtype != bool and bool(grey.max() <= 1 or grey.min() < 0)


def _is_flat(colours: np.ndarray) -> bool:
    return all(plane.min() == plane.max() for plane in _planes(colours))


def _middle(grey: np.ndarray) -> float:
    return (float(grey.min()) + float(grey.max())) / 2


def _planes(colours: np.ndarray) -> list[np.ndarray]:
    return list(np.moveaxis(np.atleast_3d(colours), -1, 0))


def _sides(image: np.ndarray) -> list[np.ndarray]:
    return [image[0], image[-1], image[:, 0], image[:, -1]]
