"""A mask's skeleton as the full-size network draws it."""

from collections.abc import Sequence

import cv2
import numpy as np

from skeletonnet.axis.border import continue_outwards
from skeletonnet.axis.proposal import square_pixels
from skeletonnet.axis.selection import with_detail
from skeletonnet.encoding.finishing import connected_lines, own_lines
from skeletonnet.inference.network import Network
from skeletonnet.raster import holes
from skeletonnet.raster.padding import pad, unpad
from skeletonnet.skeleton.paths import Paths
from skeletonnet.skeleton.pixels import graph_of_pixels
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform

_AROUND = 24  # pixels of background that the network sees around each label


class OwnLines:
    """The lines in a network's fused map. Each label is shown to it alone."""

    def __init__(
        self,
        shape: np.ndarray,
        network: Network,
        detail: float,
        fill_holes: float | None,
        open_border: bool,
        transform: Transform,
    ) -> None:
        self.ids, self.filled = holes.fill_holes(shape, fill_holes)
        self.open_border = open_border
        self.lies_inside = network.encoding.finish == "connected"
        self._lines, self._score = np.zeros_like(self.ids), np.zeros(shape.shape, np.float32)
        self._depth = np.zeros(shape.shape, np.float32)
        for label, box in _boxes(self.ids):
            mask = self.ids[box] == label
            score = with_detail(_fused(mask, network, open_border, transform.spacing), detail)
            if self.lies_inside:
                self._lines[box][connected_lines(score, network.threshold, mask)] = label
            else:
                self._lines[box][own_lines(score, network.threshold, "masks")] = label
            self._score[box] = np.maximum(self._score[box], score)
            self._depth[box][mask] = unpad(cv2.distanceTransform(pad(mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))[mask]

    def paths(self) -> Paths:
        """The lines, with rough radii."""
        graph = graph_of_pixels(self._lines)
        radii = np.maximum(self._depth[*graph.points.astype(int).T] - 0.5, 0.5)
        return trace(graph._replace(radii=radii), is_sorted=True)

    def image(self, dtype: type | None = None) -> np.ndarray:
        """The lines' pixels, with their ids or as booleans."""
        return self._lines.astype(dtype or self._lines.dtype)

    def score(self) -> np.ndarray:
        """The fused map."""
        return self._score


def _boxes(ids: np.ndarray) -> list[tuple[int, tuple[slice, ...]]]:
    if ids.dtype == np.uint8:
        return [(1, np.s_[:, :])] if ids.any() else []
    from scipy.ndimage import find_objects

    labels = np.union1d(0, ids)
    return [
        (label, tuple(slice(max(side.start - _AROUND, 0), side.stop + _AROUND) for side in box))
        for label, box in zip(
            labels[1:].tolist(), find_objects(np.searchsorted(labels, ids)) if ids.size else [], strict=True
        )
    ]


def _fused(mask: np.ndarray, network: Network, open_border: bool, spacing: Sequence[float]) -> np.ndarray:
    square = square_pixels(mask.view(np.uint8), spacing)
    shown, (top, left) = continue_outwards(square) if open_border else (square, (0, 0))
    score = network.encoding.maps(shown != 0, network.run, ["fused"])["fused"][top:, left:][
        : len(square), : square.shape[1]
    ]
    for axis, side in enumerate(mask.shape):
        if score.shape[axis] != side:
            score = np.maximum.reduceat(score, np.arange(side) * score.shape[axis] // side, axis)
    return score
