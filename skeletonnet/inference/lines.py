"""From a grey or colour image to the lines in it."""

from functools import partial

import numpy as np

from skeletonnet.encoding import line_maps
from skeletonnet.encoding.dense import Dense
from skeletonnet.encoding.finishing import own_lines
from skeletonnet.encoding.network import Run
from skeletonnet.encoding.tones import with_dark_lines
from skeletonnet.skeleton.crossings import tidy
from skeletonnet.skeleton.pixels import draw_paths, graph_of_pixels
from skeletonnet.skeleton.profiles import measure_profiles
from skeletonnet.skeleton.pruning import shave
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform

_SPUR = 8  # pixels; thinning leaves side branches this short where the map is broad


def find_lines(image: np.ndarray, encoding: Dense, run: Run, threshold: float, transform: Transform) -> Skeleton:
    """The lines that a full-size SkeletonNetV2 finds, with the widths that the image shows across them."""
    metric, plane = transform.metric, None
    if encoding.reads == "lines":
        plane = line_maps.dark_plane(image, run, encoding.tile)
        score = line_maps.maps(plane, run, ["fused"], encoding.tile)["fused"]
    else:
        score = encoding.maps(image, run, ["fused"])["fused"]
    lines = own_lines(score, threshold, encoding.reads).view(np.uint8)
    traced = shave(trace(graph_of_pixels(lines), is_sorted=True), np.eye(2), _SPUR)
    plane = with_dark_lines(image, lines != 0) if plane is None else plane
    paths = measure_profiles(tidy(traced, metric), metric, np.ascontiguousarray(plane))
    drawn = partial(draw_paths, traced, lines.shape, lines, np.uint8)
    return Skeleton(paths, lines.shape, transform, image=drawn, score=score)
