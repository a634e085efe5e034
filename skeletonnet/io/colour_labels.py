"""The ids in a picture of labels: its values, its palette's indices, or its colours, numbered."""

import numpy as np

from skeletonnet.raster.rgb import as_rgb

from .picture import Picture
from .tones import PHOTO_ADVICE, edge, split_alpha

_BLACK, _WHITE, _CLEAR = 0, 0xFFFFFF, 0x1000000


def ids_of(picture: Picture) -> np.ndarray:
    """An id for each pixel, and 0 for the background."""
    if picture.format == "JPEG":
        raise ValueError("JPEG changes pixel values, so it cannot hold ids. Save the labels as PNG or TIFF.")
    if _indices_are_ids(picture):
        return picture.pixels
    colours, alpha = split_alpha(picture.colours())
    if colours.ndim == 2 and (alpha is None or colours[alpha > 0].all()):
        stored = colours if picture.step == 1 else np.rint(colours / picture.step)
        return stored if alpha is None else stored * (alpha > 0)
    return _number_colours(as_rgb(colours), alpha)


def _indices_are_ids(picture: Picture) -> bool:
    """Not where a colour quantiser chose them, which GIF always does and which puts the background anywhere."""
    if picture.palette is None or picture.format == "GIF":
        return False
    blank = ~picture.palette[:, :3].any(axis=1) | (picture.palette[:, 3] == 0)
    return bool(blank[0] or not blank[picture.pixels].any())


def _number_colours(rgb: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    codes = rgb[..., 0].astype(np.int32) << 16 | rgb[..., 1].astype(np.int32) << 8 | rgb[..., 2]
    if alpha is not None:
        codes[alpha == 0] = _CLEAR
    after_changes = codes[:, 1:][codes[:, 1:] != codes[:, :-1]]
    if after_changes.size > max(0.5 * codes.size, 256):
        raise ValueError(f"This looks like a photo, not labels: its regions are not flat. {PHOTO_ADVICE}")
    used = np.union1d(codes[:, 0], after_changes)
    rim, counts = np.unique(edge(codes), return_counts=True)
    commonest = rim[counts.argmax()]
    candidates = (_CLEAR, _WHITE) if commonest == _WHITE else (_CLEAR, _BLACK, _WHITE, commonest)
    objects = used[used != next(code for code in candidates if code in used)]
    ids = np.zeros(_CLEAR + 1, np.int32)
    ids[objects] = np.arange(1, len(objects) + 1)
    return ids[codes]
