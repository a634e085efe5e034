import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from skeletonnet.metrics.ods import _match, precision_recall

SHAPE = (300, 400)  # The tolerance is 5 pixels.


def lines(*rows):
    image = np.zeros(SHAPE)
    image[list(rows), 50:350] = 1
    return image


def ods(*pairs, **options):
    return precision_recall(pairs, steps=9, **options).ods


def test_the_tolerance_is_a_hundredth_of_the_diagonal():
    assert ods((lines(105), lines(100))) == pytest.approx(1, abs=0.01)
    assert ods((lines(106), lines(100))) == 0


def test_a_true_pixel_is_matched_only_once():
    curve = precision_recall([(lines(96, 104), lines(100))], steps=9)
    assert curve.precision[curve.best] == pytest.approx(0.5, abs=0.01)
    assert curve.recall[curve.best] == 1


def test_the_truth_is_thinned():
    assert ods((lines(100), lines(99, 100, 101))) == pytest.approx(1, abs=0.01)


def test_counts_are_summed_over_the_set():
    assert ods((lines(100), lines(100)), (lines(), lines(50, 100, 150))) == pytest.approx(0.4, abs=0.01)


def test_one_threshold_serves_all_photos_after_each_is_divided_by_its_maximum():
    bright = (lines(100) + 0.5 * lines(200), lines(100))
    faint = (bright[0] * 0.4, lines(100))
    assert ods(bright, faint) == pytest.approx(1, abs=0.01)
    assert ods(bright, faint, normalize=False) == pytest.approx(0.8, abs=0.01)


def test_nothing_scores_zero():
    assert ods((lines(), lines())) == ods((lines(100), lines())) == 0


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="no photos"):
        ods()
    with pytest.raises(ValueError, match="one size"):
        ods((lines(100), lines(100).T))


@pytest.mark.parametrize("seed", range(20))
def test_the_matching_is_as_large_as_scipys(seed):
    rng = np.random.default_rng(seed)
    links = sparse.csr_array(rng.random((80, 60)) < rng.uniform(0.01, 0.08))
    found = np.flatnonzero(rng.random(80) < 0.8)
    assert _match(found, links.indptr, links.indices, 60) == (maximum_bipartite_matching(links[found]) >= 0).sum()


def test_agrees_with_pyedgeeval():
    reference = pytest.importorskip("pyEdgeEval.common.binary_label.evaluate_boundaries")
    truth = np.zeros((150, 200))
    truth[np.rint(75 + 20 * np.sin(np.arange(20, 180) / 25)).astype(int), np.arange(20, 180)] = 1
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=truth.shape), 3)
    score = (ndimage.gaussian_filter(truth, 2) + 0.6 * noise).clip(0)
    curve = precision_recall([(score, truth)], steps=9)
    recalled, true, right, found = reference.evaluate_boundaries_threshold(
        curve.thresholds, score / score.max(), truth > 0, max_dist=0.01, apply_nms=True
    )
    np.testing.assert_allclose(curve.f, (recalled + right) / (true + found), atol=0.03)


def test_plot(tmp_path):
    precision_recall([(lines(100), lines(100))], steps=9).plot(tmp_path / "curve.svg", "$\\odd{$")
    assert "$\\odd{$  F = " in (tmp_path / "curve.svg").read_text()


def test_lenient_matching_lets_two_lines_share_one_true_line():
    truth, doubled = np.zeros((2, 400, 400))
    truth[200, 50:350] = doubled[[195, 205], 50:350] = 1
    assert precision_recall([(doubled, truth)]).ods == pytest.approx(2 / 3, abs=0.03)
    assert precision_recall([(doubled, truth)], one_to_one=False).ods > 0.97
