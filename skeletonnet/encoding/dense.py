"""Run the paper's form, which scores every pixel, on a shape."""

import cv2
import numpy as np

from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import Scores
from skeletonnet.axis.selection import candidates
from skeletonnet.raster.lines import point_pixels

from .network import Arrays, Run

INPUT_SHAPES = {"image": (None, None, 1), "prior": (None, None, 1)}
STRIDE = 16  # the network halves its input four times


def inputs(mask: np.ndarray) -> Arrays:
    """The mask and its plain distance-based medial axis, padded to a multiple of `STRIDE`."""
    from skimage.morphology import medial_axis  # slow to import, and the slim form has no use for it

    padded = np.pad(mask, [(0, -side % STRIDE) for side in mask.shape])
    planes = {"image": padded, "prior": medial_axis(padded, rng=0)}
    return {name: plane[..., None].astype(np.float32) for name, plane in planes.items()}


def score(proposal: Proposal, run: Run) -> Scores:
    """The fused output, for each node of the axis. The network draws its own line, which may lie a pixel aside."""
    axis = proposal.axis
    nearby = cv2.dilate(maps(proposal.source != 0, run)["fused"], np.ones((3, 3), np.uint8))
    values = nearby.ravel()[point_pixels(axis.discs.points, nearby.shape)] * candidates(axis)
    return Scores(np.where(axis.parent < 0, 1.0, values), axis.positions)


def maps(mask: np.ndarray, run: Run) -> Arrays:
    """Each output as a map of the mask's size."""
    outputs = run({name: plane[None] for name, plane in inputs(mask).items()})
    return {name: output[0, : mask.shape[0], : mask.shape[1], 0] for name, output in outputs.items()}
