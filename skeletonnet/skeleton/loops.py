"""Cut a skeleton's loops open."""

import numpy as np

from skeletonnet.graph import spanning_forest

from .paths import Paths, grain_of, graph_rows, greatest, lengths, steps, take, to_graph, travelled
from .tips import corner_depths, shorten
from .tracing import trace

_GAP = 1.2  # longest sides of a pixel that go on each side of a cut, so that the two ends' pixels do not touch
_STUB = 2.0, 3.0  # a cut end stays if it reaches so many radii of its fork, and so many pixels more


def as_tree(paths: Paths, metric: np.ndarray) -> Paths:
    """The paths with each loop cut where it is narrowest, and without the stubs that this leaves in their forks."""
    if not len(paths):
        return paths
    along = travelled(paths, steps(paths, metric))
    sizes = lengths(paths, metric)
    weakest, strengths = _weakest_places(paths, along, sizes)
    order = np.argsort(-strengths, kind="stable")
    is_cut = np.empty(len(paths), bool)
    is_cut[order] = ~spanning_forest(paths.ends[order].astype(np.int32), len(paths.degrees))[0]
    is_cut &= paths.sizes > 1
    if not is_cut.any():
        return paths

    gap = _GAP * grain_of(metric)
    goes = is_cut[paths.owners] & (abs(along - along[weakest][paths.owners]) <= gap)
    graph = to_graph(paths)
    # A step goes with either of its points, and a node stays for its other branches.
    steps_go = np.delete(goes | np.roll(goes, -1), paths.end_points[:, 1])
    kept = np.ones(len(graph.points), bool)
    kept[graph_rows(paths)[goes]] = False
    kept[: len(paths.degrees)] = True
    opened = trace(graph._replace(edges=graph.edges[~steps_go]).take(kept))
    old_tips = set(map(tuple, paths.points[paths.end_points[paths.at_tip]].tolist()))
    tree = _without_stubs(opened, old_tips, metric)
    # A cut may lie in a thin strand on the outside of a wide tube, which the line has turned aside to reach.
    is_new = _new_tips(tree, old_tips)
    reaches = _STUB[0] * tree.radii
    return shorten(tree, corner_depths(tree.points @ metric, tree.radii, reaches, tree.offsets, is_new))


def _weakest_places(paths: Paths, along: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each branch's narrowest row, and its strength there. With no widths, a long branch is weak in its middle."""
    off_middle = abs(along - sizes[paths.owners] / 2)
    if not paths.has_radii:
        return greatest(-off_middle, paths.owners), -sizes
    rows = greatest(-paths.radii - 1e-6 * off_middle, paths.owners)
    return rows, paths.radii[rows]


def _new_tips(paths: Paths, old_tips: set[tuple[float, ...]]) -> np.ndarray:
    """(B, 2): the free ends that a cut has made."""
    is_new = paths.at_tip.copy()
    is_new[paths.at_tip] = [tuple(tip) not in old_tips for tip in paths.points[paths.end_points[is_new]].tolist()]
    return is_new


def _without_stubs(paths: Paths, old_tips: set[tuple[float, ...]], metric: np.ndarray) -> Paths:
    """Drop the limbs that end at a cut and hardly leave their forks: at each fork, the shortest first."""
    while True:
        forks = paths.end_points[:, 0]
        offsets = (paths.points - paths.points[forks][paths.owners]) @ metric
        reaches = np.maximum.reduceat(np.linalg.norm(offsets, axis=1), paths.offsets[:-1])
        is_short = reaches < _STUB[0] * np.nan_to_num(paths.radii[forks]) + _STUB[1]
        stubs = np.flatnonzero(is_short & (paths.kinds == "limb") & _new_tips(paths, old_tips)[:, 1])
        if not len(stubs):
            return paths
        kept = np.ones(len(paths), bool)
        kept[stubs[greatest(-reaches[stubs], paths.ends[stubs, 0])]] = False
        paths = trace(to_graph(take(paths, kept)))
