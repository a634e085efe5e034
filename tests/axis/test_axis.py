import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import Delaunay, KDTree
from skimage.measure import euler_number, label

from skeletonnet.axis.exact import voronoi
from skeletonnet.axis.exact.delaunay import triangulate
from skeletonnet.axis.forest import Axis
from skeletonnet.axis.selection import best_subtree


def medial_axis(mask):
    return Axis.of(*voronoi.inner_voronoi(mask))


def blobs(seed, blur=2.0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(48, 60)), blur) > 0


def outline_corners(mask):
    around = np.lib.stride_tricks.sliding_window_view(np.pad(mask, 1), (2, 2)).sum(axis=(2, 3))
    return np.argwhere(around % 4 > 0) - 0.5


@pytest.mark.parametrize("seed", range(3))
def test_triangles_are_qhulls_for_points_in_general_position(seed):
    points = np.random.default_rng(seed).integers(0, 10_000, (300, 2), dtype=np.int32)
    vertices, start, twin = triangulate(points)
    assert {frozenset(t) for t in start.reshape(-1, 3).tolist()} == set(
        map(frozenset, Delaunay(vertices).simplices.tolist())
    )
    inner = np.flatnonzero(twin >= 0)
    assert (twin[twin[inner]] == inner).all()


@pytest.mark.parametrize("blur", [0, 1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_every_disc_is_empty_touches_three_corners_and_the_polygons_tile_the_mask(seed, blur):
    mask = blobs(seed, blur)
    axis = medial_axis(mask)
    distances, _ = KDTree(outline_corners(mask)).query(axis.discs.points, k=3)
    np.testing.assert_allclose(distances, np.repeat(axis.discs.radii[:, None], 3, axis=1), atol=1e-9)
    assert axis.discs.areas.sum() == mask.sum()
    assert len(axis.scale) == label(mask, connectivity=2).max()
    assert len(axis) - len(axis.edges(np.ones(len(axis), bool))) == euler_number(mask, connectivity=2)


def test_a_bars_corners_reach_as_far_as_pythagoras_says():
    axis = medial_axis(np.ones((21, 100), bool))
    side_branches = np.sort(axis.reach[~axis.continues & (axis.parent >= 0)])
    np.testing.assert_allclose(side_branches[-2:], 10.5 * np.sqrt(2) - np.hypot(10.5, 0.5))
    assert (axis.discs.points[axis.reach > 5, 0] == 10).all()


def test_children_come_before_parents_and_matter_no_more():
    axis = medial_axis(blobs(0, 3))
    children = np.flatnonzero(axis.parent >= 0)
    assert (axis.parent[children] > children).all()
    assert (axis.reach[children] <= axis.significance[axis.parent[children]]).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_best_subtree_is_the_best_of_all_connected_subsets(seed):
    axis = medial_axis(np.array([[1, 0, 1, 0, 1], [1, 1, 1, 1, 1], [0, 1, 0, 1, 0]], bool))
    gain = np.random.default_rng(seed).normal(size=len(axis))
    subsets = (np.arange(2 ** len(axis))[:, None] >> np.arange(len(axis)) & 1).astype(bool)
    connected = np.where(axis.parent < 0, subsets, ~subsets | subsets[:, axis.parent]).all(axis=1)
    assert gain @ best_subtree(axis, gain, 0) == pytest.approx((subsets[connected] @ gain).max())


def test_an_outline_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(voronoi, "MAX_OUTLINE", 39)
    with pytest.raises(ValueError, match="40 pixel corners"):
        voronoi.check_outline(np.ones((10, 10), bool))
