import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.measure import euler_number

import pointcloud
from pointcloud import chamfer_distance, rasterize, sample_cloud
from pointcloud.pairs import find
from skeletonnet.datasets.synthetic import shape

BAR = np.argwhere(np.ones((100, 21))) + np.array([14.0, 22.0])
MASK = shape(3, 200)[0]
GRID = sample_cloud(MASK, np.random.default_rng(0))
SCATTER = sample_cloud(MASK, np.random.default_rng(0), density=0.3, noise=0.4)


def overlap(cloud, mask=MASK):
    """The intersection over union of a cloud's raster and the mask that it was drawn from."""
    raster, placement = rasterize(cloud)
    cells = placement.to_pixels(np.argwhere(np.ones_like(mask))[:, ::-1])
    rebuilt = ndimage.map_coordinates(raster, cells.T, order=0).reshape(mask.shape)
    return (rebuilt & mask).sum() / (rebuilt | mask).sum()


@pytest.mark.parametrize("points", [BAR, GRID, SCATTER], ids=["bar", "grid", "scatter"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-5, 0), (1, 1e6), (3.7e4, -5e3)])
def test_units_offset_order_and_duplicates_do_not_matter(points, unit, offset):
    changed = np.random.default_rng(1).permutation(np.vstack([points, points[::3]])) * unit + offset
    assert chamfer_distance((pointcloud.skeletonize(changed) - offset) / unit, pointcloud.skeletonize(points)) < 0.05


def test_the_bar_is_measured_in_its_own_units():
    skeleton = pointcloud.extract(BAR / 10).main_axis().extend_tips()
    table = skeleton.table()
    assert (table["length"], table["max_width"]) == (pytest.approx([10], abs=0.1), pytest.approx([2.1], abs=0.02))
    np.testing.assert_allclose(skeleton.to_world(skeleton.branches[0].points)[:, 1], 3.2, atol=0.01)
    labels = pointcloud.point_labels(BAR / 10, skeleton)
    assert set(BAR[labels == 2, 1]) <= {31, 32, 33} and (labels[BAR[:, 1] == 32] == 2).all()


@pytest.mark.parametrize("angle", [0, 0.4, 2.0])
def test_a_jittered_grid_is_found_at_any_angle(angle):
    turn = Rotation.from_euler("z", angle).as_matrix()[:2, :2]
    raster, placement = rasterize(GRID @ turn)
    centres = placement.to_world(np.argwhere(raster)) @ turn.T
    assert np.abs(centres - centres.round()).max() < 0.15
    np.testing.assert_allclose(placement.to_pixels(centres @ turn), np.argwhere(raster), atol=1e-9)


def test_sparse_uneven_and_polluted_clouds_give_their_shape():
    rng = np.random.default_rng(2)
    uneven = GRID[(GRID[:, 0] < np.median(GRID[:, 0])) | (rng.random(len(GRID)) < 0.2)]
    strays = np.vstack([rng.uniform(-100, 300, (60, 2)), [(1e12, 0), (5e3, 5e3)]])
    assert overlap(GRID) > 0.97 and overlap(np.vstack([GRID, strays])) > 0.97
    assert overlap(SCATTER) > 0.88 and overlap(np.vstack([SCATTER, strays])) > 0.87
    assert overlap(uneven) > 0.8
    for cloud in (SCATTER, uneven, np.vstack([SCATTER, strays])):
        areas = np.bincount(ndimage.label(rasterize(cloud).mask)[0].ravel())[1:]
        assert areas.max() > 0.99 * areas.sum()


@pytest.mark.parametrize("seed", range(6))
def test_real_holes_and_separate_objects_stay_and_chance_makes_none(seed):
    points = np.random.default_rng(seed).uniform((0, 0), (200, 100), (6000, 2))
    points = points[(np.hypot(*(points - (50, 50)).T) > 12) & (abs(points[:, 0] - 110) > 7)]
    mask = rasterize(points).mask
    assert (ndimage.label(mask)[1], euler_number(mask)) == (2, 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_tilted_cloud_is_skeletonized_in_its_plane(seed):
    rng = np.random.default_rng(seed)
    turn = Rotation.random(rng=rng).as_matrix() if seed else np.eye(3)[[2, 0, 1]]
    cloud = np.column_stack([GRID, rng.normal(0, 0.02, len(GRID))])
    cloud[:20, 2] = rng.uniform(50, 5000, 20)
    back = (pointcloud.skeletonize(cloud @ turn + 1000) - 1000) @ turn.T
    assert np.abs(back[:, 2]).max() < 0.02
    assert chamfer_distance(back[:, :2], pointcloud.skeletonize(GRID)) < 1.5


def circle(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return 50 * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (circle(600), "outline"),
        (circle(600) + np.random.default_rng(0).normal(0, 0.2, (600, 2)), "outline"),
        (np.arange(500)[:, None] * [1.0, 2.0, 3.0], "along lines"),
        (circle(68), "landmarks"),
        (np.ones((500, 2)), "too few"),
        (np.empty((0, 3)), "too few"),
        (np.vstack([GRID, GRID + 1e6]), "far apart"),
    ],
)
def test_what_fills_no_flat_shape_is_named(points, cause):
    with pytest.raises(ValueError, match=cause):
        pointcloud.skeletonize(points)


def test_chamfer_distance_by_hand():
    assert chamfer_distance([(0, 0), (6, 8)], [(0, 0), (0, 1), (0, -2)]) == pytest.approx(np.hypot(6, 7) / 2 + 1)
    with pytest.raises(ValueError, match="non-empty"):
        chamfer_distance(np.empty((0, 2)), BAR)


def test_point_files_become_training_pairs(tmp_path):
    on_axis = (BAR[:, 1] == 32) & (abs(BAR[:, 0] - 64) < 40)
    for name in "ab":
        pointcloud.write(tmp_path / f"coords_{name}-full.pts", BAR)
    with pytest.raises(ValueError, match=r"neither coords_a-skel\.pts"):
        find(tmp_path)
    pointcloud.write(tmp_path / "coords_a-skel.pts", BAR[on_axis])
    pointcloud.write_seg(tmp_path / "coords_b-labels.seg", 1 + on_axis)
    for (pair,) in find(tmp_path):
        mask, label = pair.load()
        assert (mask.sum(), label.sum()) == (2100, 79)
        assert set(np.nonzero(label)[0]) == {np.nonzero(mask)[0].mean()}


@pytest.mark.parametrize("seed", range(6))
def test_a_far_sparser_second_object_is_not_dropped_silently(seed):
    rng = np.random.default_rng(seed)
    dense = rng.uniform(0, (100, 30), (4000 * (1 + seed), 2))
    with pytest.raises(ValueError, match="another object"):
        pointcloud.extract(np.vstack([dense, rng.uniform((0, 60), (100, 90), (len(dense) // 100, 2))]))
    strays = rng.uniform(-100, 200, (len(dense) // 100, 2))
    assert pointcloud.extract(np.vstack([dense, strays])).main_axis().table()["length"].max() > 60
