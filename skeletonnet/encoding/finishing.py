"""From the full-size form's fused map to its own lines."""

import cv2
import numpy as np

from skeletonnet.raster.drawing import thin_onto
from skeletonnet.raster.holes import fill_holes
from skeletonnet.raster.thinning import thin

_WEAK = 0.6  # of the threshold: a line goes on through scores this low (hysteresis, Canny 1986)
_SCRAP = 10  # pixels
_SHORTEST = {"lines": 30, "images": 4, "masks": 1}  # pixels; a smaller piece is a speck


def own_lines(score: np.ndarray, threshold: float, reads: str) -> np.ndarray:
    """The thin boolean lines along the ridges of a map."""
    sure = score >= threshold
    band = marked_pieces(score >= _WEAK * threshold, sure) if reads != "masks" else sure
    lines = thin(fill_holes(band, 4)[0])
    return marked_pieces(lines, lines & sure, _SHORTEST[reads])


def connected_lines(score: np.ndarray, threshold: float, mask: np.ndarray) -> np.ndarray:
    """The map's lines inside a mask, joined up so that they have its components and holes."""
    lines = thin(fill_holes(score >= _WEAK * threshold, 4)[0]) & mask
    # A scrap would be tied on by a long line that the network never drew. It stays only if it is its object's best.
    pieces, objects = (np.asarray(cv2.connectedComponents(one.view(np.uint8))[1], np.int32) for one in (lines, mask))
    sizes, largest = np.bincount(pieces.ravel())[pieces[lines]], np.zeros(objects.max() + 1, int)
    np.maximum.at(largest, objects[lines], sizes)
    lines[lines.copy()] = sizes >= np.minimum(_SCRAP, largest[objects[lines]])
    return thin_onto(mask, lines)


def marked_pieces(image: np.ndarray, marks: np.ndarray, least: int = 1) -> np.ndarray:
    """The components of an image that hold at least this many marked pixels."""
    count, pieces = cv2.connectedComponents(np.ascontiguousarray(image).view(np.uint8))
    kept = np.bincount(pieces[marks], minlength=count) >= least
    kept[0] = False
    return kept.take(np.asarray(pieces, np.int32))
