"""From a ProMask's maps to a skeleton."""

import math
from dataclasses import replace

import cv2
import numpy as np

from skeletonnet.axis.ridges import ridge_trees
from skeletonnet.encoding.finishing import marked_pieces
from skeletonnet.encoding.network import Arrays
from skeletonnet.encoding.photos import resize, working_shape
from skeletonnet.geometry.suppress import crest_lines, suppress
from skeletonnet.raster.boxes import bounding_box
from skeletonnet.raster.holes import fill_holes
from skeletonnet.raster.padding import pad, unpad
from skeletonnet.raster.thinning import thin
from skeletonnet.skeleton.crossings import tidy
from skeletonnet.skeleton.inside import keep_inside
from skeletonnet.skeleton.pixels import graph_of_pixels
from skeletonnet.skeleton.pruning import shave
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform
from skeletonnet.skeleton.widths import measure_widths

# About the size of the network's own map. Enlarged, its ridges grow too flat for suppression, which leaves specks.
_SUPPRESSED_PIXELS = 256 * 256
_SPUR = 0.02  # of the diagonal; suppression leaves side branches this short at tips and joints
_WEAK = 0.5  # of the threshold: a crest this low may carry a line on


def skeleton_of(maps: Arrays, threshold: float, transform: Transform) -> Skeleton:
    """Connected lines with widths, if there is a mask; or else the map's crests."""
    score = maps["skeleton"]
    if "mask" in maps:
        return _in_objects(score, maps["mask"], threshold, transform)
    traced = Skeleton.from_image(_crests(score, threshold), score, spacing=transform)
    return traced.prune(_SPUR * math.hypot(*np.multiply(score.shape, traced.spacing)))


def _in_objects(score: np.ndarray, mask: np.ndarray, threshold: float, transform: Transform) -> Skeleton:
    """The lines are traced at about the network's own size, and measured at the photo's."""
    cover = np.maximum(mask, score * (0.5 / (_WEAK * threshold)))  # a thin limb may have a ridge and no mask
    box = bounding_box(cover > 0.5, margin=1 + max(score.shape) // 20)
    small, objects = (resize(values[box], working_shape(score[box].shape)) for values in (score, cover))
    lines = ridge_trees(small, crest_lines(suppress(small), _WEAK * threshold), objects > 0.5, threshold)
    spur = _SPUR * math.hypot(*small.shape)
    graph = graph_of_pixels(thin(fill_holes(lines, spur**2)[0], keep_lone=False).view(np.uint8))
    traced = shave(trace(graph, is_sorted=True), np.eye(2), spur)

    stretch, corner = np.divide(score[box].shape, small.shape), [side.start for side in box]
    points = ((traced.points + 0.5) * stretch - 0.5 + corner).clip(0, np.array(score.shape) - 1)
    cells = tuple(np.rint(points).astype(int).T)
    marks = np.zeros(score.shape, bool)
    marks[cells] = True
    ids = marked_pieces((cover > 0.5) | marks, marks).view(np.uint8)
    depths = unpad(cv2.distanceTransform(pad(ids), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))[cells]
    rough = np.maximum(depths - 0.5, 0.5)
    paths = tidy(replace(traced, points=points, radii=rough), transform.metric)
    paths = measure_widths(keep_inside(paths, ids), transform.metric, ids)
    return Skeleton(paths, score.shape, transform, mask=ids, score=score)


def _crests(score: np.ndarray, threshold: float) -> np.ndarray:
    if score.size <= _SUPPRESSED_PIXELS:
        return crest_lines(suppress(score), threshold)
    shrink = math.sqrt(_SUPPRESSED_PIXELS / score.size)
    small = cv2.resize(score, [math.ceil(side * shrink) for side in score.shape[::-1]], interpolation=cv2.INTER_AREA)
    # Enlarged as blurred strokes and thinned again, the lines keep no steps from the coarser pixels.
    strokes = cv2.GaussianBlur(crest_lines(suppress(small), threshold).astype("float32"), (0, 0), 1)
    return thin(cv2.resize(strokes, score.shape[::-1]) > 0.15, keep_lone=False)
