"""Bring a photo and its skeleton to the size at which ProMask works, zoomed and tilted if need be."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

GREY = (124, 116, 104)  # ImageNet's mean, which the backbones see as zero.


class View(NamedTuple):
    """A zoom and a tilt, in degrees, about the centre of a frame that stays as it is."""

    zoom: float = 1.0
    tilt: float = 0.0


def grid(shape: tuple[int, ...], cells: int) -> tuple[int, int]:
    """Rows and columns of about `cells`² cells in all, in about the proportions of `shape`.

    Proportions go in steps of a third of an octave, so that photos of many sizes share few grids, and batches.
    """
    steps = np.clip(round(3 * math.log2(shape[0] / shape[1])), -12, 12)
    stretch = 2 ** (steps / 6)
    return max(1, round(cells * stretch)), max(1, round(cells / stretch))


def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The image at another size, averaged where it shrinks."""
    shrinks = image.shape[0] * image.shape[1] > shape[0] * shape[1]
    return cv2.resize(image, shape[1::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def view_photo(photo: np.ndarray, shape: tuple[int, int], view: View) -> np.ndarray:
    """The photo resized to `shape`, and then zoomed and tilted."""
    photo = resize(np.ascontiguousarray(photo), shape)
    if view == View():
        return photo
    return cv2.warpAffine(photo, _matrix(shape, view), shape[::-1], flags=cv2.INTER_CUBIC, borderValue=GREY)


def view_skeleton(label: np.ndarray, shape: tuple[int, int], view: View) -> np.ndarray:
    """The skeleton where `view_photo` puts it, still thin and unbroken, with its scales in the new pixels."""
    rows, cols = np.nonzero(label)
    points = np.column_stack([cols, rows])
    stretch = np.divide(shape, label.shape)[::-1]
    # Resampling would break or thicken a line, so move the links between its pixels instead.
    links = np.concatenate(
        [KDTree(points).query_pairs(1.5, output_type="ndarray"), np.arange(len(points)).repeat(2).reshape(-1, 2)]
    )
    along = np.linspace(0, 1, math.ceil(stretch.max() * view.zoom * 1.5) + 1)[:, None, None]
    samples = (points[links[:, 0]] * (1 - along) + points[links[:, 1]] * along).reshape(-1, 2)
    matrix = _matrix(shape, view)
    x, y = np.rint(((samples + 0.5) * stretch - 0.5) @ matrix[:, :2].T + matrix[:, 2]).astype(int).T
    scales = np.tile(label[rows, cols][links[:, 0]], len(along)) * math.sqrt(stretch.prod()) * view.zoom
    inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    moved = np.zeros(shape, "float32")
    moved[y[inside], x[inside]] = scales[inside]
    return moved * skeletonize(moved > 0)


def _matrix(shape: tuple[int, int], view: View) -> np.ndarray:
    return cv2.getRotationMatrix2D(((shape[1] - 1) / 2, (shape[0] - 1) / 2), view.tilt, view.zoom)
