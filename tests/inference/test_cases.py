"""Small masks on which other tools fail, with answers worked out on paper."""

import numpy as np
import pytest
from skimage import draw
from skimage.measure import label

from skeletonnet import extract, skeletonize

pytestmark = pytest.mark.parametrize("model", ["pixel", None])


def bar():
    mask = np.zeros((64, 128), bool)
    mask[22:43, 14:114] = True
    return mask


def stroke(shape, start, end, radius):
    """A straight stroke with round ends."""
    offsets, along = np.moveaxis(np.indices(shape), 0, -1) - start, np.subtract(end, start)
    share = np.clip(offsets @ along / (along @ along), 0, 1)
    return np.linalg.norm(offsets - share[..., None] * along, axis=-1) <= radius


def degrees(skeleton):
    return sorted(degree for _, degree in skeleton.to_networkx().degree)


def loops(skeleton):
    return label(~np.pad(skeleton.image, 1), connectivity=1).max() - 1


def test_no_branch_runs_to_a_bump(model):
    mask = bar()
    mask[20:22, 24:110:10] = True
    skeleton = extract(mask, model=model)
    assert set(np.nonzero(skeleton.image[:, 26:102])[0]) == {32}
    assert not skeleton.image[:24].any()


def test_pruning_spares_the_backbone_and_settles(model):
    mask = np.zeros((20, 104), bool)
    mask[10, 2:102] = mask[6:10, 48] = mask[11:15, 51] = True
    pruned = extract(mask, model=model).prune(10)
    (line,) = pruned.branches
    assert sorted(line.points[[0, -1]].tolist()) == [[10, 2], [10, 101]]
    assert line.length == pytest.approx(99, abs=1)
    assert pruned.image.sum() == 100
    assert (pruned.prune(10).image == pruned.image).all()
    np.testing.assert_array_equal(pruned.prune(1000).branches[0].points, line.points)


def test_the_main_axis_with_extended_tips_is_as_long_as_the_bar(model):
    skeleton = extract(bar(), model=model).main_axis().extend_tips()
    (axis,) = skeleton.branches
    assert axis.length == pytest.approx(100, abs=0.5)
    assert np.argwhere(skeleton.image).tolist() == [[32, col] for col in range(14, 114)]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_diagonal_two_pixels_wide_keeps_its_length(model, mirrored):
    y, x = np.indices((64, 64))
    mask = (x - y >= 0) & (x - y < 2) & (y >= 10) & (y < 50)
    rows = np.nonzero(skeletonize(mask[:, ::-1] if mirrored else mask, model=model))[0]
    assert rows.min() <= 11 and rows.max() >= 48


def test_nothing_and_tiny_blocks(model):
    mask = np.zeros((10, 30), bool)
    empty = extract(mask, model=model)
    assert not empty.image.any() and empty.branches == [] and empty.nodes.shape == (0, 2)
    assert len(empty.table()["length"]) == len(empty.prune(3).main_axis().extend_tips().branches) == 0
    mask[2, 2] = mask[2, 6:8] = mask[2:4, 12:14] = mask[2:6, 20:24] = True
    blocks = extract(mask, model=model)
    assert label(blocks.image).max() == len(blocks.branches) == 4


@pytest.mark.parametrize(
    "values", [np.uint8([0, 1]), np.uint8([0, 255]), np.uint16([0, 65535]), np.array([0.01, 0.99])]
)
def test_any_two_values_give_one_skeleton(model, values):
    assert (skeletonize(values[bar().astype(int)], model=model) == skeletonize(bar(), model=model)).all()


def test_a_band_that_continues_past_the_frame_has_no_forks(model):
    mask = np.zeros((64, 128), bool)
    mask[22:43] = True
    skeleton = extract(mask, model=model, open_border=True)
    assert np.argwhere(skeleton.image).tolist() == [[32, col] for col in range(128)]
    assert [branch.length for branch in skeleton.branches] == [pytest.approx(127)]
    assert skeleton.score.shape == mask.shape and skeleton.score[32].min() > 0.5


def test_touching_labels_have_an_axis_each(model):
    ids = np.zeros((64, 128), np.uint16)
    ids[21:32, 14:114], ids[32:43, 14:114] = 1, 700
    skeleton = extract(ids, labels=True, model=model)
    assert (skeleton.label_image[[26, 37], 22:106].T == [1, 700]).all()
    assert skeleton.image[:, 22:106].sum() == 2 * 84
    assert {branch.label for branch in skeleton.branches} == {1, 700}


def test_pinholes_are_filled_and_counted_unless_they_are_asked_for(model):
    mask = bar()
    mask[30, [40, 64, 90]] = False
    assert loops(extract(mask, model=model, fill_holes=0)) == 3
    for options in ({}, {"fill_holes": 4}):
        filled = extract(mask, model=model, **options)
        assert filled.filled_holes == filled.prune(1).filled_holes == 3
        assert (filled.image == skeletonize(bar(), model=model)).all()


def test_a_pinhole_under_the_outline_leaves_the_axis_straight(model):
    mask = bar()
    mask[23, 60] = False
    skeleton = extract(mask, model=model)
    assert skeleton.image[32, 26:102].all() and skeleton.image[:, 26:102].sum() == 76


def test_a_shallow_crossing_merges_into_one_node(model):
    reach = 55 * np.array([np.sin(np.radians(20)), np.cos(np.radians(20))])
    mask, centre = np.zeros((64, 128), bool), np.array([32, 64])
    for along in (reach, reach * [-1, 1]):
        mask |= stroke(mask.shape, centre - along, centre + along, 4.5)
    skeleton = extract(mask, model=model)
    for merged in (skeleton.merge_junctions(), skeleton.merge_junctions(20)):
        assert degrees(merged) == [1, 1, 1, 1, 4]
        assert np.hypot(*(merged.nodes - (32, 64)).T).min() < 1


def test_rings_and_parallel_branches_survive(model):
    rows, cols = np.mgrid[:64, :64] - 32
    radius = np.hypot(rows, cols)
    ring = (radius >= 15) & (radius <= 25)
    (branch,) = extract(ring, model=model).branches
    assert branch.kind == "loop" and branch.length == pytest.approx(2 * np.pi * 20, rel=0.01)
    barred = extract(ring | ((abs(rows) <= 3) & (radius < 20)), model=model)
    assert len(barred.nodes) == 2 and barred.to_networkx().number_of_edges(0, 1) == len(barred.branches) == 3


def test_the_bar_is_21_wide(model):
    (axis,) = extract(bar(), model=model).main_axis().branches
    np.testing.assert_allclose(2 * axis.radii, 21, atol=0.5)
    np.testing.assert_allclose(axis.points[:, 0], 32, atol=0.3)


@pytest.mark.parametrize("angle", [7, 20, 33, 45, 70])
def test_length_and_width_do_not_depend_on_the_slope(model, angle):
    along = 120 * np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    table = extract(stroke((160, 160), (20.2, 20), along + np.array([20.2, 20]), 7), model=model).extend_tips().table()
    assert table["length"] == pytest.approx([134], abs=1.5)
    assert table["max_width"] == pytest.approx([14], abs=0.8)


@pytest.mark.parametrize("spacing", [1, 0.25, (2, 0.5)])
def test_a_thin_line_has_its_true_length(model, spacing):
    mask = np.zeros((51, 101), bool)
    mask[draw.line(0, 0, 50, 100)] = True
    (line,) = extract(mask, model=model, spacing=spacing).branches
    assert line.length == pytest.approx(np.hypot(*np.multiply(spacing, (50, 100))), rel=0.01)


def test_the_main_axis_passes_a_side_arm_as_one_ordered_line(model):
    mask = bar()
    mask[43:58, 62:67] = True
    skeleton = extract(mask, model=model)
    (axis,) = skeleton.main_axis().branches
    assert skeleton.image[50].any()
    assert (np.diff(axis.points[:, 1]) > 0).all() or (np.diff(axis.points[:, 1]) < 0).all()
    assert np.ptp(axis.points[:, 1]) >= 76 and abs(np.median(axis.points[:, 0]) - 32) < 0.1


def test_a_thick_y_has_three_branches(model):
    mask = np.any([stroke((128, 128), (64, 64), end, 8) for end in [(115, 64), (25, 30), (25, 98)]], axis=0)
    assert degrees(extract(mask, model=model)) == [1, 1, 1, 3]


def test_a_very_long_strip(model):
    mask = np.zeros((32, 40_000), bool)
    mask[12:21] = True
    (line,) = extract(mask, model=model).main_axis().branches
    assert line.length == pytest.approx(39_992, abs=8)
    assert line.points[:, 1].max() > 39_990 and (line.points[20:-20, 0] == 16).all()


def test_seventy_thousand_dashes(model):
    skeleton = extract(np.tile(np.pad(np.ones((1, 5), bool), ((0, 1), (0, 1))), (280, 250)), model=model)
    assert len(skeleton.branches) == 70_000
    assert {branch.length for branch in skeleton.branches} == {4}
    assert skeleton.nodes.max(axis=0).tolist() == [558, 1498]
