"""Run a network for lines on any image. It knows dark lines in one plane, and wide ones fit badly into its tiles."""

from collections.abc import Sequence

import cv2
import numpy as np

from . import tiles, tones
from .network import Arrays, Run

_OVERLAP = 10  # pixels
_SHRINK = 3  # for the second look, at wide lines
_NARROW, _WIDE = 5, 15  # pixels of that look: the squares that close a narrow line and a wide one
_PROBES = 2  # tiles of each look that are tried for dark lines, and as many for light ones
_PLENTY = 0.006  # of those tiles' pixels on lines: with so many, no other colour is tried


def dark_plane(image: np.ndarray, run: Run, tile: int) -> np.ndarray:
    """The plane of an image, or its negative, in which the network finds the deepest lines on a few tiles."""
    best, most = image, -1.0
    for plane in tones.line_planes(image):
        (dark, light), shares = np.sum([_probed(look, run, tile) for look in (plane, _shrunk(plane))], axis=0)
        share = shares[int(light > dark)] / 2
        if share > 3 * most:  # another colour must be clearly better than green
            best, most = 1 - plane if light > dark else plane, share
        if most > _PLENTY:
            break
    return best


def maps(plane: np.ndarray, run: Run, names: Sequence[str], tile: int) -> Arrays:
    """The named outputs. Where the image has a wide dark band, a shrunk copy adds its line, if that is sure."""
    found, small = tiles.blend({"image": plane[..., None]}, run, names, tile, _OVERLAP), _shrunk(plane)
    smooth = cv2.blur(small, (2, 2))
    narrow, wide = (_depth(smooth, side) for side in (_NARROW, _WIDE))
    is_band = cv2.blur(wide - 4 * narrow, (3, 3)) > 0
    for name, coarse in tiles.blend({"image": small[..., None]}, run, names, tile, 2 * _OVERLAP).items():
        np.maximum(found[name], cv2.resize(coarse**4 * is_band, plane.shape[::-1]), out=found[name])
    return found


def _probed(plane: np.ndarray, run: Run, tile: int) -> np.ndarray:
    """For dark lines and light ones: how deep those found are in all, and their share of the pixels.

    Depth decides, since the shine along a vessel is as clear a line as the vessel is, but a shallow one.
    """
    windows, ways, results = tiles.windows(plane.shape, tile), (plane, 1 - plane), np.zeros((2, 2))
    smooth = cv2.blur(plane, (2, 2))
    depths = [_depth(one, _WIDE) for one in (smooth, 1 - smooth)]
    order = np.argsort([np.sum(depths[0][window] ** 2 - depths[1][window] ** 2) for window in windows], kind="stable")
    chosen = [windows[index] for index in dict.fromkeys([*order[:_PROBES], *order[-_PROBES:]])]
    for index, (way, depth) in enumerate(zip(ways, depths, strict=True)):
        for window, outputs in tiles.outputs({"image": way[..., None]}, chosen, run):
            sure = outputs["fused"] ** 4
            results[:, index] += np.mean(sure * depth[window]) / len(chosen), sure.mean() / len(chosen)
    return results


def _depth(plane: np.ndarray, side: int) -> np.ndarray:
    """How far each pixel lies below what a closing leaves."""
    return cv2.morphologyEx(plane, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))


def _shrunk(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, [-(-side // _SHRINK) for side in plane.shape[::-1]], interpolation=cv2.INTER_AREA)
