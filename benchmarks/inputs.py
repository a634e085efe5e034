"""Seeded inputs for the speed benchmark. Nothing was trained or tuned on them."""

import cv2
import numpy as np
import shapely
from scipy import ndimage

from skeletonnet.datasets.synthetic import shape
from skeletonnet.raster.balls import fill_balls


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


def tubes(side: int) -> np.ndarray:
    """Winding tubes 3 to 12 voxels wide, which fill about a fiftieth of a cube."""
    rng, count = np.random.default_rng(side), side**3 // 250_000
    headings = rng.normal(size=(count, 1, 3)) + np.cumsum(rng.normal(0, 0.08, (count, 150, 3)), axis=1)
    paths = rng.uniform(0, side, (count, 1, 3)) + np.cumsum(headings / np.linalg.norm(headings, axis=2)[..., None], 1)
    radii, blank = np.repeat(rng.uniform(1.5, 6, count), 150), np.zeros((side,) * 3, np.uint8)
    return fill_balls(blank, paths.reshape(-1, 3), radii, np.ones(len(radii), np.int32)).view(bool)


def ponds(count: int) -> np.ndarray:
    """Polygons around random walks."""
    rng = np.random.default_rng(count)
    headings = np.cumsum(rng.normal(0, 0.4, (count, 30)), axis=1)
    walks = 20 * np.cumsum(np.stack([np.cos(headings), np.sin(headings)], axis=2), axis=1)
    return shapely.buffer(
        shapely.linestrings(walks + 2000 * np.arange(count)[:, None, None]), rng.uniform(5, 30, count)
    )


def comb(size: int) -> np.ndarray:
    """A thick back with a tooth 12 pixels wide for every 36."""
    image = np.zeros((size, size), bool)
    image[: size // 4], image[:, np.arange(size) % 36 < 12] = True, True
    return np.pad(image, 2)
