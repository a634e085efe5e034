"""Seeded inputs for the speed benchmark. Nothing was trained or tuned on them."""

import cv2
import numpy as np
from scipy import ndimage

from skeletonnet.datasets.synthetic import shape


def shapes(count: int, size: int) -> list[np.ndarray]:
    """Creatures, thickened until they cover about a quarter of the frame, as the SkelNetOn shapes do."""
    masks = [shape((7, index), size)[0] for index in range(count)]
    return [ndimage.distance_transform_edt(~mask) <= size / 40 for mask in masks]


def network(size: int) -> np.ndarray:
    """Crossing, winding strokes 1 to 7 pixels wide over a tenth of the frame, like vessels or roads."""
    rng, image = np.random.default_rng(size), np.zeros((size, size), np.uint8)
    for _ in range(size**2 // 6000):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.15, 60))
        path = rng.uniform(0, size, 2) + 4 * np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
        cv2.polylines(image, [path.astype(np.int32)], False, 1, int(rng.choice([1, 1, 2, 2, 3, 6])))
    return image.view(bool)


def vessels(height: int, width: int) -> np.ndarray:
    """That network as a noisy colour photo."""
    shade = cv2.GaussianBlur(np.float32(network(max(height, width))[:height, :width]), (0, 0), 0.8)
    noise = np.random.default_rng(0).normal(0, 3, (height, width, 3))
    return np.uint8((1 - 0.25 * shade[..., None]) * (210, 120, 60) + noise)


def cells(count: int) -> np.ndarray:
    """A label image of rod-shaped cells, many of them touching."""
    rng, side = np.random.default_rng(0), int(np.ceil(np.sqrt(count)))
    image = np.zeros((30 * side + 30,) * 2, np.int32)
    for index in range(count):
        centre = 30 * np.array(divmod(index, side)) + 30 + rng.uniform(-3, 3, 2)
        cv2.ellipse(image, (centre, (rng.uniform(22, 40), rng.uniform(9, 17)), rng.uniform(0, 180)), index + 1, -1)
    return image


def cloud(count: int) -> np.ndarray:
    """About this many points, at random, inside one creature."""
    rng, pixels = np.random.default_rng(0), np.argwhere(shapes(1, 1024)[0])
    return pixels[rng.integers(len(pixels), size=count)] + rng.uniform(-0.5, 0.5, (count, 2))
