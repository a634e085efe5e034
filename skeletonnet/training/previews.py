"""Pictures of what a model makes of a few validation images."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from skeletonnet.datasets.pairs import Pair
from skeletonnet.models.base import SkeletonModel

ROWS = 3
TILE = 256


def preview(model: SkeletonModel, pairs: Sequence[Pair]) -> Image.Image:
    """A row for each of a few pairs: the image, its label, and each of the model's outputs."""
    rows = []
    for pair in pairs[:: max(1, len(pairs) // ROWS)][:ROWS]:
        image, label = pair.load()
        panels = {"image": image, "label": label > 0, **model.maps(image)}
        rows.append(np.hstack([_tile(title, panel) for title, panel in panels.items()]))
    return Image.fromarray(np.vstack(rows))


def _tile(title: str, panel: np.ndarray) -> np.ndarray:
    if panel.dtype != np.uint8:
        panel = (255 * np.nan_to_num(panel.astype(float)).clip(0, 1)).astype(np.uint8)
    tile = ImageOps.pad(Image.fromarray(panel).convert("RGB"), (TILE, TILE), Image.Resampling.BOX)
    ImageDraw.Draw(tile).text((4, 2), title, fill="orange")
    return np.asarray(ImageOps.expand(tile, 1, "grey"))
