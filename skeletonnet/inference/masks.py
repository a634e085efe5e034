"""From a mask or a label image to its skeleton."""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import Scores, score_by_geometry
from skeletonnet.encoding.forms import ENCODINGS
from skeletonnet.inference.network import Model, resolve
from skeletonnet.masks import as_labels, as_mask
from skeletonnet.raster import cleaning
from skeletonnet.skeleton.junctions import merge_junctions
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.smoothing import smooth
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform


def skeletonize(
    mask: ArrayLike,
    *,
    model: Model = "pixel",
    labels: bool = False,
    detail: float = 0.5,
    close_gaps: bool = False,
    fill_holes: float = 0,
    open_border: bool = False,
) -> np.ndarray:
    """The centre line of a mask, as a boolean array of the same shape.

    It lies inside the mask, has its components (8-connected) and holes, is one pixel wide but for crossings that
    need more, and is the same on every run. The options are those of `extract`.

    Examples
    --------
    >>> mask = np.zeros((5, 9), bool)
    >>> mask[1:4, 1:8] = True
    >>> skeletonize(mask).astype(int)[2]
    array([0, 0, 1, 1, 1, 1, 1, 0, 0])
    """
    proposal, scores, threshold = _score(mask, model, labels, detail, close_gaps, fill_holes, open_border)
    return proposal.draw(proposal.select(scores, threshold, detail)) != 0


def extract(
    mask: ArrayLike,
    *,
    model: Model = "pixel",
    labels: bool = False,
    detail: float = 0.5,
    close_gaps: bool = False,
    fill_holes: float = 0,
    open_border: bool = False,
    spacing: ArrayLike | Transform = 1.0,
) -> Skeleton:
    """The skeleton of a mask, to measure, edit and export.

    Parameters
    ----------
    mask : (H, W) array_like
        Booleans, greys or probabilities (see `skeletonnet.masks.as_mask`); with `labels`, ids on a background of 0.
    model : SkeletonNetV2, str, path or None
        A model, a preset's name, a ``.keras`` or ``.onnx`` file, a run folder, or None for geometry alone.
    labels : bool
        Give each id a skeleton of its own, even where objects touch.
    detail : float
        From 0, the main limbs only, to 1, a branch for every bump.
    close_gaps : bool
        Apply a plain 3×3 closing first, which may join objects and fill pinholes.
    fill_holes : float
        Fill holes of up to this many pixels first.
    open_border : bool
        Shapes that touch the frame continue past it, so their lines run straight out of the image.
    spacing : float or (float, float)
        The size of a pixel, as (row, column): the unit of lengths and widths.

    Examples
    --------
    >>> rows, cols = np.mgrid[:64, :64] - 32
    >>> ring = extract(abs(np.hypot(rows, cols) - 20) <= 5, spacing=0.1)
    >>> [(branch.kind, round(branch.length, 1)) for branch in ring.branches]
    [('loop', 12.5)]
    """
    transform = spacing if isinstance(spacing, Transform) else Transform.from_spacing(spacing)
    proposal, scores, threshold = _score(mask, model, labels, detail, close_gaps, fill_holes, open_border)
    graph = proposal.select(scores, threshold, detail)
    paths = merge_junctions(smooth(trace(graph)), transform.metric)
    image, score = partial(proposal.draw, graph), partial(proposal.score_map, scores)
    return Skeleton(paths, proposal.ids.shape, transform, mask=proposal.ids, image=image, score=score)


def _score(
    mask: ArrayLike, model: Model, labels: bool, detail: float, close_gaps: bool, fill_holes: float, open_border: bool
) -> tuple[Proposal, Scores, float]:
    if not 0 <= detail <= 1:
        raise ValueError(f"detail runs from 0 to 1, not {detail!r}.")
    if fill_holes is True or not fill_holes >= 0:
        raise ValueError(f"fill_holes is the area of the largest hole to fill, in pixels, not {fill_holes!r}.")
    shape, network = (as_labels(mask) if labels else as_mask(mask)).copy(), resolve(model)
    if close_gaps:
        shape = cleaning.close_gaps(shape)
    if fill_holes:
        shape = cleaning.fill_holes(shape, fill_holes)
    proposal = Proposal(shape, open_border=open_border)
    axis = proposal.axis
    if network is None:
        return proposal, score_by_geometry(axis), 0.5
    return proposal, ENCODINGS[network.form].score(proposal, network.run), network.threshold
