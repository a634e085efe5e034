"""Bring a photo and its skeleton to the size at which ProMask works, zoomed and tilted if need be."""

import math
import zlib
from typing import NamedTuple, Self

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from skeletonnet.encoding.photos import resize

GREY = (124, 116, 104)  # ImageNet's mean, which the backbones see as zero.


class View(NamedTuple):
    """A zoom and a tilt, in degrees, about the centre of a frame that stays as it is; then a shift, in frames."""

    zoom: float = 1.0
    tilt: float = 0.0
    shift: tuple[float, float] = (0.0, 0.0)
    border: tuple[int, ...] | None = GREY  # the colour around the photo; None draws its edge outwards

    def placed(self, photo: np.ndarray) -> Self:
        """Anywhere in the frame, and on any border: a choice that depends on the photo alone, so it can be cached."""
        rng = np.random.default_rng([zlib.crc32(photo.tobytes()), round(1000 * self.zoom)])
        border = [GREY, None, None, tuple(rng.integers(0, 256, 3).tolist())][rng.integers(4)]
        return self._replace(shift=tuple(rng.uniform(-0.5, 0.5, 2) * max(1 - self.zoom, 0)), border=border)


def view_photo(photo: np.ndarray, shape: tuple[int, int], view: View) -> np.ndarray:
    """The photo resized to `shape`, and then zoomed and tilted."""
    photo = resize(np.ascontiguousarray(photo), shape)
    if view == View():
        return photo
    mode = cv2.BORDER_REPLICATE if view.border is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(photo, _matrix(shape, view), shape[::-1], None, cv2.INTER_CUBIC, mode, view.border or GREY)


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
    matrix = cv2.getRotationMatrix2D(((shape[1] - 1) / 2, (shape[0] - 1) / 2), view.tilt, view.zoom)
    matrix[:, 2] += np.multiply(view.shift, shape[::-1])
    return matrix
