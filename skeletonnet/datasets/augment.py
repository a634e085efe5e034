"""Random changes to an image and its label that leave the label thin and connected."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import remove_small_holes

from skeletonnet.datasets.pairs import Sample
from skeletonnet.raster.boxes import bounding_box
from skeletonnet.raster.padding import pad, unpad
from skeletonnet.raster.thinning import thin

GROWTH = 32  # a canvas grows in such steps, so that turned masks still share batches
_FURTHEST = 2.5  # deviations by which noise may move an outline


@dataclass(frozen=True)
class Augmentation:
    """Which changes training makes, each with its probability.

    Attributes
    ----------
    rotate, degrees
        Turn by an angle drawn from ``-degrees`` to ``degrees``.
    scale, scales
        Resize by one of `scales`.
    flip
        Mirror left to right, and, drawn separately, top to bottom.
    mirror
        Mirror left to right only.
    turn
        Make zero to three quarter turns.
    ragged, ragged_pixels
        Move a mask's outline by smooth noise, whose deviation is drawn up to `ragged_pixels`. The label stays.
    """

    rotate: float = 0.0
    degrees: float = 45.0
    scale: float = 0.0
    scales: tuple[float, ...] = (0.8, 1.0, 1.2)
    flip: float = 0.0
    mirror: float = 0.0
    turn: float = 0.0
    ragged: float = 0.0
    ragged_pixels: float = 1.5

    def __post_init__(self) -> None:
        for name in ("rotate", "scale", "flip", "mirror", "turn", "ragged"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"augment.{name} is a probability from 0 to 1, not {getattr(self, name)}")
        if not self.scales or min(self.scales) <= 0:
            raise ValueError(f"augment.scales must be positive numbers, not {self.scales}")

    def __call__(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator) -> Sample:
        """Draw a variant of the pair, and leave the given arrays unchanged."""
        for axis, probability in ((0, self.flip), (1, max(self.flip, self.mirror))):
            if rng.random() < probability:
                image, label = np.flip(image, axis), np.flip(label, axis)
        if rng.random() < self.turn:
            turns = int(rng.integers(4))
            image, label = np.rot90(image, turns), np.rot90(label, turns)
        degrees = rng.uniform(-self.degrees, self.degrees) if rng.random() < self.rotate else 0.0
        zoom = float(rng.choice(self.scales)) if rng.random() < self.scale else 1.0
        if degrees or zoom != 1:
            image, label = warp(np.ascontiguousarray(image), label, degrees, zoom)
        if rng.random() < self.ragged and image.dtype == bool:
            image = roughen(image, rng.uniform(0.2, 1) * self.ragged_pixels, rng.uniform(0.7, 3), rng)
        return np.ascontiguousarray(image), np.ascontiguousarray(label)


def warp(image: np.ndarray, label: np.ndarray, degrees: float, zoom: float = 1.0) -> Sample:
    """Turn a pair anticlockwise and resize it, on a canvas large enough that nothing is cut off.

    Resampling would break or thicken the label, so it is redrawn as a curve. Its scales are multiplied by `zoom`.
    """
    is_mask = image.dtype == bool
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    size = np.maximum(np.round(zoom * np.array(label.shape[::-1])), 1).astype(int)
    if is_mask and image.any():
        content = cv2.convexHull(cv2.findNonZero((image | (label > 0)).astype(np.uint8))).reshape(-1, 2)
    else:
        content = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * (np.array(label.shape[::-1]) - 1)
    content = content @ matrix[:, :2].T
    lacking = np.maximum(np.ceil(np.ptp(content, axis=0) + zoom - size - 1e-6), 0).astype(int)
    size += -(-lacking // GROWTH) * GROWTH if is_mask else lacking
    matrix[:, 2] = (size - 1 - content.min(axis=0) - content.max(axis=0)) / 2

    canvas = (int(size[0]), int(size[1]))
    if is_mask:
        image = cv2.warpAffine(image.astype(np.float32), matrix, canvas) >= 0.5
    else:
        image = cv2.warpAffine(image, matrix, canvas, borderMode=cv2.BORDER_CONSTANT if degrees else cv2.BORDER_REFLECT)
    redrawn = _redraw(label, matrix, size, zoom)
    return image, redrawn if label.dtype == bool else redrawn.astype(np.float32) * np.float32(zoom)


def roughen(mask: np.ndarray, pixels: float, smoothness: float, rng: np.random.Generator) -> np.ndarray:
    """Move a mask's outline by noise with a deviation of `pixels`, blurred over `smoothness` pixels."""
    rough = mask.copy()
    near = rough[bounding_box(mask, int(_FURTHEST * pixels) + 2)]
    inside, outside = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for side in (near, ~near)
    )
    depth = np.where(near, inside - 0.5, 0.5 - outside)
    noise = cv2.GaussianBlur(rng.standard_normal(near.shape, dtype=np.float32), (0, 0), smoothness)
    noise *= 2 * np.sqrt(np.pi) * smoothness  # undoes the blur's loss of deviation
    near[:] = depth + pixels * noise.clip(-_FURTHEST, _FURTHEST) > 0
    return rough


def _redraw(label: np.ndarray, matrix: np.ndarray, size: np.ndarray, zoom: float) -> np.ndarray:
    """Move the label's pixels, join those that were neighbours, and thin the result."""
    drawn = np.zeros(size[::-1], label.dtype)
    rows, cols = np.nonzero(label)
    if not len(rows):
        return drawn
    points, values, padded = np.column_stack([cols, rows]), label[rows, cols], np.pad(label > 0, 1)

    def move(xy: np.ndarray) -> np.ndarray:
        return np.clip(np.round(xy @ matrix[:, :2].T + matrix[:, 2]), 0, size - 1)

    for dx, dy in ((0, 0), (1, 0), (0, 1), (1, 1), (-1, 1)):
        joined = padded[rows + 1 + dy, cols + 1 + dx]
        start, end = move(points[joined]), move(points[joined] + (dx, dy))
        for fraction in np.linspace(0, 1, int(np.ceil(1.5 * zoom)) + 2):
            x, y = np.round(start + fraction * (end - start)).astype(int).T
            drawn[y, x] = values[joined]

    box = bounding_box(drawn > 0)
    # Three mutual neighbours are drawn as a small triangle, whose inside is no hole of the skeleton.
    solid = unpad(remove_small_holes(pad(drawn[box]) > 0, max_size=int(np.ceil(zoom**2))))
    nearby = ndimage.maximum_filter(drawn[box], size=2 * int(np.ceil(zoom)) + 1)
    drawn[box] = np.where(drawn[box] > 0, drawn[box], nearby) * thin(solid)
    return drawn
