"""How well a SkeletonNetV2 does on labelled images, and at which threshold."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from skeletonnet.axis.proposal import Proposal
from skeletonnet.datasets.pairs import Pair
from skeletonnet.encoding.dense import Dense
from skeletonnet.encoding.finishing import own_lines
from skeletonnet.encoding.network import Run
from skeletonnet.encoding.slim import Slim
from skeletonnet.metrics.pixels import f_score
from skeletonnet.raster.thinning import as_lines

_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1)
_CLEAR_GAIN = 0.02  # on one image; a smaller one is chance, and no reason to leave the first threshold


def best_threshold(encoding: Slim | Dense, run: Run, pairs: Sequence[Pair]) -> tuple[float, float]:
    """The best score and its threshold. The score is F@2 for images, and for masks its mean with Pixel F1."""
    totals = np.zeros(len(_THRESHOLDS))
    for pair in pairs:
        image, label = pair.load()
        lines_at, truth = _finisher(encoding, run, image), as_lines(label)
        tolerances = (0, 2) if image.dtype == bool else (2,)
        for index, lines in enumerate(map(lines_at, _THRESHOLDS)):
            totals[index] += np.mean([f_score(lines, truth, tolerance) for tolerance in tolerances])
    scores = totals / len(pairs)
    best = scores.argmax() if scores.max() > scores[0] + _CLEAR_GAIN / np.sqrt(len(pairs)) else 0
    return float(scores[best]), _THRESHOLDS[best]


def _finisher(encoding: Slim | Dense, run: Run, image: np.ndarray) -> Callable[[float], np.ndarray]:
    if encoding.finish == "axis":
        proposal = Proposal(image)
        scores = encoding.score(proposal, run)
        return lambda threshold: proposal.draw(proposal.select(scores, threshold))
    fused = encoding.maps(image, run, ["fused"])["fused"]
    return fused.__ge__ if encoding.reads == "masks" else partial(own_lines, fused, reads=encoding.reads)
