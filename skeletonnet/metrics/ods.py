"""The F-measure of skeleton maps of photos, at the one threshold that is best for a whole set (ODS)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from skeletonnet.atomic import atomic_path
from skeletonnet.compiled import compiled
from skeletonnet.geometry.suppress import crest_lines, suppress
from skeletonnet.raster.thinning import thin

TOLERANCE = 0.01  # Of the image's diagonal.


@dataclass(frozen=True)
class Curve:
    """Precision and recall over a set of photos, at each of `thresholds`."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @property
    def f(self) -> np.ndarray:
        """The F-measure at each threshold."""
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)

    @property
    def best(self) -> int:
        """The index of the best threshold."""
        return int(self.f.argmax())

    @property
    def ods(self) -> float:
        """The F-measure at the best threshold."""
        return float(self.f[self.best])

    def plot(self, path: str | PathLike[str], name: str = "") -> None:
        """Save the curve, over lines of equal F-measure, in the format that the extension names.

        Parameters
        ----------
        path : str or path
        name : str
            For the title.

        Examples
        --------
        >>> precision_recall([(np.eye(32), np.eye(32))]).plot("curve.png")
        """
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5, 5), layout="constrained")
        axes = figure.subplots()
        recall, precision = np.meshgrid(*[np.linspace(0.01, 1, 100)] * 2)
        f = Curve(self.thresholds, precision, recall).f
        axes.contour(recall, precision, f, np.arange(1, 10) / 10, colors="0.8", linewidths=0.7).clabel(fontsize=7)
        found = self.recall > 0
        axes.plot(self.recall[found], self.precision[found])
        axes.plot(self.recall[self.best], self.precision[self.best], "o")
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1), aspect="equal")
        axes.set_title(f"{name}  F = {self.ods:.3f}".strip(), parse_math=False)
        with atomic_path(path) as partial:
            figure.savefig(partial)


def precision_recall(
    pairs: Iterable[tuple[np.ndarray, np.ndarray]], *, steps: int = 99, normalize: bool = True, one_to_one: bool = True
) -> Curve:
    """Score maps against true skeletons.

    Each map is suppressed, cut at each threshold and thinned. Its pixels are matched one to one with those of the
    thinned truth, within 1% of the diagonal, and the counts are summed over the set.

    Parameters
    ----------
    pairs : iterable of (score, truth)
        Two (H, W) arrays: a map before suppression, and a skeleton that is 0 on the background.
    steps : int
        The number of thresholds, evenly spaced between 0 and 1.
    normalize : bool
        Divide each map by its maximum first, as the benchmarks do.
    one_to_one : bool
        If False, a pixel is right wherever the other skeleton is near, which is more lenient.

    Returns
    -------
    Curve

    Examples
    --------
    >>> truth = np.zeros((64, 64))
    >>> truth[32, 10:50] = 1
    >>> round(precision_recall([(truth, truth)]).ods, 1)
    1.0
    """
    thresholds = np.arange(1, steps + 1) / (steps + 1)
    counts = []
    for score, truth in pairs:
        if score.ndim != 2 or score.shape != truth.shape:
            raise ValueError(f"A map and its skeleton must be 2D and of one size, not {score.shape} and {truth.shape}.")
        crests = suppress(score / (score.max() or 1) if normalize else score)
        drawings = (crest_lines(crests, threshold) for threshold in thresholds)
        counts.append(count_matches(crests >= thresholds[0], drawings, truth, one_to_one))
    if not counts:
        raise ValueError("There are no photos to score.")
    right, found, recalled, true = np.sum(counts, axis=0).T
    return Curve(thresholds, right / np.maximum(found, 1), recalled / np.maximum(true, 1))


def count_matches(
    within: np.ndarray, drawings: Iterable[np.ndarray], truth: np.ndarray, one_to_one: bool = True
) -> np.ndarray:
    """A row for each boolean drawing, which lies `within` an image: its right pixels, all; the true ones found, all."""
    candidates, true = np.argwhere(within), np.argwhere(thin(truth > 0))
    near = KDTree(candidates).sparse_distance_matrix(
        KDTree(true), TOLERANCE * np.hypot(*truth.shape), output_type="ndarray"
    )
    links = sparse.csr_array((np.ones(len(near), bool), (near["i"], near["j"])), (len(candidates), len(true)))
    counts = []
    for lines in drawings:
        found = np.flatnonzero(lines[tuple(candidates.T)])
        if one_to_one:
            right = recalled = _match(found, links.indptr, links.indices, len(true))
        else:
            right, recalled = (len(np.unique(side)) for side in links[found].nonzero())
        counts.append((right, len(found), recalled, len(true)))
    return np.array(counts)


@compiled
def _match(found: np.ndarray, starts: np.ndarray, neighbours: np.ndarray, true_count: int) -> int:
    """The size of a maximum matching, by breadth-first augmenting paths.

    SciPy's depth-first search gives the same number, but is many times slower on chains of pixels.
    """
    partner_of_true, partner_of_found = np.full(true_count, -1), np.full(len(starts), -1)
    reached_from, reached_at = np.full(true_count, -1), np.full(true_count, -1)
    queue = np.empty(len(found), np.int64)
    matched = 0  # Also dates `reached_at`: what a failed search reached stays useless until the matching grows.
    for root in found:
        queue[0], head, tail, free = root, 0, 1, -1
        while head < tail and free < 0:
            pixel = queue[head]
            head += 1
            for true in neighbours[starts[pixel] : starts[pixel + 1]]:
                if reached_at[true] == matched:
                    continue
                reached_at[true], reached_from[true] = matched, pixel
                if partner_of_true[true] < 0:
                    free = true
                    break
                queue[tail] = partner_of_true[true]
                tail += 1
        matched += free >= 0
        while free >= 0:
            pixel = reached_from[free]
            partner_of_true[free] = pixel
            partner_of_found[pixel], free = free, partner_of_found[pixel]
    return matched
