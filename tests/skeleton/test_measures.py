"""Lengths and widths of shapes whose answers are known."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from skeletonnet import Paths, Skeleton, Transform, extract, skeletonize
from skeletonnet.datasets.samples import horse
from skeletonnet.raster.rays import cast
from skeletonnet.skeleton.smoothing import smooth

ROWS, COLS = np.mgrid[:200, :200]


def along_and_across(degrees, rows=ROWS - 100.3, cols=COLS - 100.2):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return cols * cos + rows * sin, rows * cos - cols * sin


def rod(along, across, length, width):
    """With round ends, and this long from pole to pole."""
    return np.hypot(np.maximum(abs(along) - (length - width) / 2, 0), across) <= width / 2


def pole_to_pole(mask, **options):
    return extract(mask, **options).main_axis().extend_tips()


@pytest.mark.parametrize("width", [2, 3, 4, 9])
@pytest.mark.parametrize("degrees", [0, 8, 22.3, 45, 70, 160])
def test_a_strokes_width_is_its_area_over_its_length(width, degrees):
    along, across = along_and_across(degrees)
    mask = rod(along, across, 160, width)
    table = extract(mask).main_axis().table()
    assert table["mean_width"] == pytest.approx([(mask & (abs(along) < 70)).sum() / 140], rel=0.03)
    assert table["tortuosity"] == pytest.approx([1], abs=0.012)


def test_widths_follow_the_outline_out_to_the_tips():
    block = pole_to_pole(np.pad(np.ones((10, 30), bool), 3))
    assert block.table()["length"] == pytest.approx([30], abs=0.1)
    np.testing.assert_allclose(block.branches[0].radii, 5, atol=0.1)
    mask = rod(*along_and_across(30), 60, 20)
    table = pole_to_pole(mask).table()
    assert table["mean_width"] == pytest.approx(mask.sum() / table["length"], rel=0.03)


@pytest.mark.parametrize("degrees", range(0, 180, 25))
def test_a_round_cell_gets_a_line_across_its_longest_direction(degrees):
    along, across = along_and_across(degrees)
    assert pole_to_pole(np.hypot(along, across) <= 10).table()["length"] == pytest.approx([20], abs=1.2)
    assert pole_to_pole(np.hypot(along / 11, across / 10) <= 1).table()["length"] == pytest.approx([22], abs=1.2)


def test_a_limbs_widths_leave_out_the_junction():
    mask = (abs(ROWS - 35) <= 15) | ((abs(COLS - 100.5) <= 3) & (ROWS > 35) & (ROWS < 120))
    table = extract(mask, open_border=True).table()
    limb = table["length"].argmin()
    assert (table["mean_width"][limb], table["max_width"][limb]) == pytest.approx((6, 6), abs=0.9)


def test_a_tight_bend_keeps_its_length():
    x = np.linspace(10, 190, 4000)
    curve = np.column_stack([20 + 4.5 * np.sin(2 * np.pi * x / 18), x])
    mask = KDTree(curve).query(np.argwhere(ROWS[:40] >= 0), distance_upper_bound=2)[0].reshape(40, 200) <= 1.5
    assert extract(mask).table()["length"] == pytest.approx(
        [np.linalg.norm(np.diff(curve, axis=0), axis=1).sum()], rel=0.03
    )


def test_smoothing_does_not_cut_off_a_sharp_turn_in_a_thin_line():
    points = np.array([[0.0, 0], [1, 30], [2, 0]])
    turn = Paths(points, np.full(3, 0.5), np.array([0, 3]), np.int32([1]), np.array([[0, 1]]))
    assert smooth(turn, np.eye(2)).points[:, 1].max() >= 29.5


@pytest.mark.parametrize("spacing", [(4, 1), (1, 2), (0.65, 0.5)])
@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_long_pixels_give_what_square_ones_do(spacing, degrees):
    rows, cols = (np.indices(np.int32(np.divide(240, spacing))).T * spacing + np.divide(spacing, 2) - 120).T
    skeleton = extract(rod(*along_and_across(degrees, rows, cols), 160, 40), spacing=spacing)
    assert len(skeleton.branches) == 1 and skeleton.table()["mean_width"] == pytest.approx([40], rel=0.04)
    assert skeleton.extend_tips().table()["length"] == pytest.approx([160], rel=0.03)
    assert extract(np.hypot(rows, cols) <= 40, spacing=spacing).table()["length"].sum() < 5


@pytest.mark.parametrize("degrees", [20, 50, 70, 130])
def test_the_lines_of_two_tiles_meet_and_do_not_bend(degrees):
    rows, cols = np.mgrid[:500, :121]
    band = abs(along_and_across(degrees, rows - 250, cols - 60)[1]) <= 10
    for tile, start in ((band[:, :61], 0), (band[:, 60:], 60)):
        (line,) = extract(tile, open_border=True).branches
        assert abs(along_and_across(degrees, *(line.points - (250, 60 - start)).T)[1]).max() < 0.5
        assert np.linalg.norm(line.points[[0, -1]] - (250, 60 - start), axis=1).min() < 0.5


@pytest.mark.parametrize("count", [1, 5, 20])
def test_cleared_pixels_change_nothing(count):
    mask, inner = horse(), np.argwhere(ndimage.binary_erosion(horse()))
    mask[*np.random.default_rng(count).choice(inner, count).T] = False
    assert extract(mask).table()["length"].sum() == pytest.approx(extract(horse()).table()["length"].sum(), rel=0.005)


@pytest.mark.parametrize(("pitch", "hole"), [(2, 1), (4, 2), (6, 4), (12, 3), (30, 8)])
def test_a_mesh_and_a_perforated_plate_keep_their_holes(pitch, hole):
    mask = ~((ROWS % pitch >= pitch - hole) & (COLS % pitch >= pitch - hole))[: 4 * pitch + 1, : 4 * pitch + 1]
    assert extract(mask).filled_holes == 0


def test_a_notch_does_not_push_the_axis_aside():
    mask = np.pad(np.ones((21, 100), bool), 5)
    mask[5:9, 50] = False
    assert set(np.nonzero(skeletonize(mask)[:, 20:90])[0]) == {15}


def test_a_crossing_that_the_grid_splits_is_one_junction():
    image = np.zeros((21, 22), bool)
    image[10] = image[:10, 10] = image[11:, 11] = True
    for skeleton in (extract(image), Skeleton.from_image(image)):
        assert sorted(skeleton.paths.degrees) == [1, 1, 1, 1, 4]


def test_a_thin_image_keeps_its_ids_and_its_spurs():
    ids = np.zeros((12, 40), int)
    ids[3, 2:38], ids[4:6, 20], ids[9, 2:38] = 7, 7, 300
    for skeleton in (Skeleton.from_image(ids), extract(ids, labels=True, detail=1)):
        assert sorted(skeleton.table()["label"]) == [7, 7, 7, 300]
    assert Skeleton.from_image((ids > 0) * COLS[:12, :40]).table()["label"].tolist() == [1] * 4


def test_a_sheared_transform_measures_in_the_world_and_inverts():
    transform = Transform([5, 7], [[1, 2], [3, 0]], unit="m", crs="EPSG:32633")
    line = Paths(np.array([[0.0, 0], [2, 2]]), np.ones(2), np.array([0, 2]), np.int32([1]), np.array([[0, 1]]))
    skeleton = Skeleton(line, (3, 3), transform)
    assert skeleton.to_world(skeleton.nodes).tolist() == [[5, 7], [13, 11]]
    np.testing.assert_allclose(transform.to_pixels([[13, 11]]), [[2, 2]])
    assert skeleton.table()["length"] == pytest.approx([np.hypot(8, 4)])
    assert (skeleton.unit, skeleton.crs, skeleton.table()["unit"][0]) == ("m", "EPSG:32633", "m")
    with pytest.raises(AttributeError):
        skeleton.transform = None
    with pytest.raises(ValueError, match="read-only"):
        skeleton.branches[0].points[0] = 1


def test_tracing_edits_and_files_work_in_three_dimensions(tmp_path):
    volume = np.zeros((30, 9, 12), bool)
    volume[2:28, 4, 3] = volume[15, 4, 4:8] = True
    skeleton = Skeleton.from_image(volume, spacing=(2, 1, 0.5))
    assert sorted(skeleton.table()["length"]) == pytest.approx([2, 24, 26]) and skeleton.nodes.shape == (4, 3)
    for edited in (skeleton.prune(3), skeleton.main_axis()):
        assert edited.table()["length"] == pytest.approx([50]) and edited.image.sum() == 26
    with pytest.warns(UserWarning, match="no widths"):
        skeleton.save(tmp_path / "a.swc")
    assert np.ptp(np.loadtxt(tmp_path / "a.swc")[:, 2:5], axis=0).tolist() == [2, 0, 50]


def test_a_huge_checkerboard_is_refused_before_any_repair(monkeypatch):
    monkeypatch.setattr("skeletonnet.raster.holes.fill", None)
    with pytest.raises(ValueError, match="pixel corners"):
        extract(np.tile(np.eye(2, dtype=bool), (2600, 2600)))


def test_a_ray_along_a_pixels_side_takes_whole_steps():
    """With steps of a ten-millionth of a pixel, these would take hours."""
    origins, directions = np.tile([2.5, 0], (1000, 1)), np.tile([-1e-17, 1], (1000, 1))
    assert cast(np.ones((5, 200), np.uint8), origins, directions, np.ones(1000, np.int32)) == pytest.approx(199.5)


@pytest.mark.parametrize("shape", [(40, 50), (14, 18, 22)])
def test_balls_are_filled_as_by_measuring_each_pixel(shape):
    from skeletonnet.raster.balls import fill_balls

    rng, expected = np.random.default_rng(0), np.zeros(shape, np.int32)
    centres, radii = rng.uniform(-4, np.add(shape, 4), (60, len(shape))), rng.uniform(1, 7, 60)
    labels = np.repeat(rng.integers(1, 4, 12, np.int32), 5)
    for centre, radius, label in zip(centres, radii, labels, strict=True):
        expected[np.linalg.norm(np.moveaxis(np.indices(shape), 0, -1) - centre, axis=-1) <= radius] = label
    assert (fill_balls(np.zeros(shape, np.int32), centres, radii, labels) == expected).all()
