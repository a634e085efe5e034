"""Put a volume's lines on the centroids of their sections, and give them those sections' radii."""

from dataclasses import replace

import numpy as np

from skeletonnet.raster.clearance import clearance
from skeletonnet.raster.sections import COARSE, FINE

from ..inside import keep_inside
from ..junctions import mend_junctions
from ..paths import Paths
from ..smoothing import resampled
from .caps import with_tips_in_caps, without_caps
from .centring import centred
from .contacts import parted
from .cuts import cut_across
from .radii import true_radii


def measure_tubes(paths: Paths, metric: np.ndarray, ids: np.ndarray, open_border: bool) -> Paths:
    """Smooth lines along the middle of the tubes, with true radii, from thinned ones with the radii of their balls."""
    if not len(paths):
        return paths
    cuts = cut_across(paths, COARSE, metric, ids, open_border)
    paths, cuts = parted(paths, cuts, metric, ids)
    paths, cuts = without_caps(paths, cuts, metric)
    paths = centred(paths, cuts, metric, ids)
    paths = with_tips_in_caps(paths, cuts, metric, ids, open_border)

    # Sections are cut across the line, so the better line gives better sections.
    paths = keep_inside(resampled(mend_junctions(paths, metric), metric), ids)
    cells = (paths.points + 0.5).astype(np.int64)
    paths = replace(paths, radii=clearance(ids, cells, metric, open_border))
    cuts = cut_across(paths, FINE, metric, ids, open_border)
    paths = centred(paths, cuts, metric, ids)
    return keep_inside(replace(paths, radii=true_radii(paths, cuts, metric)), ids)
