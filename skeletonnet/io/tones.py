"""From a picture's colours to one grey plane in which the shape is bright."""

from functools import reduce

import cv2
import numpy as np


def shape_tones(pixels: np.ndarray, dark: bool | None) -> tuple[np.ndarray, bool]:
    """A plane that is high on the shape, and whether the shape was the darker part. `dark=None` decides that."""
    colours, alpha = split_alpha(pixels)
    if alpha is not None:
        box = _mounted_picture(colours, alpha)
        if box is None:
            return alpha, False
        inner, dark = shape_tones(colours[box], dark)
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
    central = of_edge < 1 / 3 and of_edge < 0.75 * of_image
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
