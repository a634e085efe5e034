"""Sections and straightened images, on shapes whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from plain_tubes import pose, posed
from shapes import towards, tubes

from skeletonnet import Paths, Skeleton, Transform, extract


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("a", "b"), [(12, 5.5), (12, 3), (6, 6)])
def test_an_oval_has_its_area_and_diameters(a, b, seed):
    along, u, v = posed(seed)
    skeleton = extract((np.hypot(u / a, v / b) < 1) & (abs(along) < 36), spacing=0.5, unit="mm")
    sections = pd.DataFrame(skeleton.sections())
    assert len(skeleton.branches) == 1 and set(sections["unit"]) == {"mm"}
    assert sections["area"].to_numpy() == pytest.approx(np.pi * a * b / 4, rel=0.1)
    assert skeleton.table()["mean_width"] == pytest.approx([np.sqrt(a * b)], rel=0.04)
    assert sections[["min_width", "max_width"]].median().tolist() == pytest.approx([b, a], abs=0.6)


@pytest.mark.parametrize("seed", range(4))
def test_sections_are_cut_in_true_space(seed):
    along, u, v = posed(seed, (2.5, 1, 0.8))
    sections = extract((np.hypot(u, v) < 8) & (abs(along) < 36), spacing=(2.5, 1, 0.8)).sections()
    assert np.median(sections["area"]) == pytest.approx(np.pi * 64, rel=0.04)
    assert 14 < np.median(sections["min_width"]) < 16 < np.median(sections["max_width"]) < 18


def test_a_sheared_grid_gives_true_areas():
    transform = Transform([0, 0, 0], [[0.6, 0, 1], [0, 1, 0], [1, 0, 0]])
    x, y, z = np.moveaxis(transform.to_world(np.moveaxis(np.indices((60, 30, 80)), 0, -1)), -1, 0)
    sections = extract((np.hypot(x - 55, y - 15) < 7) & (abs(z - 30) < 27), spacing=transform).sections()
    assert np.median(sections["area"]) == pytest.approx(np.pi * 49, rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_crescent_has_its_whole_area(seed):
    along, u, v = posed(seed)
    crescent = (np.hypot(u, v) < 10) & (np.hypot(u - 5, v) > 6) & (u < 4) & (abs(along) < 36)
    assert np.median(extract(crescent).sections()["area"]) == pytest.approx(crescent.sum() / 72, rel=0.05)


def test_a_wide_tube_is_measured_as_well_as_a_thin_one():
    along, u, v = posed(1, side=200)
    (line,) = extract((np.hypot(u, v) < 35) & (abs(along) < 90)).branches
    assert line.radii == pytest.approx(35, rel=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_a_stenosis_keeps_its_least_width(seed):
    along, u, v = posed(seed)
    widths = extract((np.hypot(u, v) < 8 - 6 * np.exp(-(along**2) / 8)) & (abs(along) < 36)).sections()["width"]
    assert widths.min() == pytest.approx(4, abs=0.8) and widths.max() < 16.6  # the neck is about twelve voxels


@pytest.mark.parametrize("seed", range(4))
def test_a_thin_tube_has_an_even_width(seed):
    along, u, v = posed(2 * seed)
    widths = extract((np.hypot(u, v) < 2) & (abs(along) < 36)).sections()["width"][3:-3]
    assert widths.std() < 0.15


@pytest.mark.parametrize("arm", [5, 8])
def test_widths_neither_dip_nor_swell_at_a_fork(arm):
    fork = (70, 25.2, 55.3)
    y = tubes((130, 50, 110), ((12, 25.2, 55.3), fork, 10), (fork, (115, 25, 20), arm), (fork, (115, 25, 90), arm))
    sections = pd.DataFrame(extract(y).rooted().sections())
    trunk = sections.query("branch == 0")
    assert trunk["width"].to_numpy() == pytest.approx(20, abs=0.5) and trunk["max_width"].max() < 21.5
    arms = sections.query("branch > 0 and distance > 10")
    assert arms["width"].to_numpy() == pytest.approx(2 * arm, abs=0.6) and arms["max_width"].max() < 2 * arm + 1.5


def test_no_diameter_runs_down_a_side_vessel():
    trunk = (20, 20.2, 20.3), (90, 20.2, 20.3), 15
    sections = extract(tubes((110, 40, 60), trunk, ((55, 20.2, 20.3), (55, 20.2, 50), 2))).sections()
    assert sections["max_width"].max() < 31.5


def test_no_width_is_less_than_one_voxel_allows():
    wire = np.zeros((20, 20, 20), bool)
    wire[*np.tile(np.arange(2, 18), (3, 1))] = True
    for skeleton in (extract(wire, spacing=2), extract(wire, spacing=2).extend_tips()):
        assert skeleton.sections()["area"].min() > 3.999 and skeleton.sections()["min_width"].min() >= 2


def test_a_row_for_each_point_and_in_a_plane_the_chord():
    skeleton = extract(np.pad(np.ones((21, 100), bool), 5), spacing=2).main_axis()
    sections, (line,) = skeleton.sections(), skeleton.branches
    assert list(sections) == ["branch", "distance", "x", "y", "area", "width", "min_width", "max_width", "unit"]
    assert sections["distance"][[0, -1]] == pytest.approx([0, line.length])
    assert np.column_stack([sections["x"], sections["y"]]) == pytest.approx(2 * line.points[:, ::-1])
    for name in ("area", "width", "min_width", "max_width"):
        assert np.median(sections[name]) == pytest.approx(42, abs=0.5)


def test_with_no_mask_sections_are_round_or_unknown():
    paths = Paths(np.array([[0.0, 0, 0], [2, 4, 4]]), np.full(2, 3.0), np.array([0, 2]), np.ones(1), np.array([[0, 1]]))
    sections = Skeleton(paths, (3, 5, 5)).sections()
    assert sections["area"] == pytest.approx([9 * np.pi] * 2) and sections["max_width"].tolist() == [6, 6]
    assert np.isnan(Skeleton.from_image(np.eye(4)).sections()["area"]).all()
    assert len(extract(np.zeros((5, 5, 5), bool)).as_tree().rooted().sections()["area"]) == 0


def test_a_ring_is_straightened_into_a_strip():
    radii = np.hypot(*(np.indices((100, 100)) - 49.6))
    skeleton = extract(abs(radii - 30) < 4, spacing=0.5)
    strip = skeleton.straighten(np.dstack([radii, -radii]), 0, 5.5)
    assert strip.shape == (len(skeleton.branches[0].points), 11, 2)
    outwards = strip[:, :, 0] if strip[0, 0, 0] < 30 else strip[:, ::-1, 0]
    assert outwards == pytest.approx(np.tile(np.arange(25, 36), (len(strip), 1)), abs=1)


def test_a_strip_is_cut_in_true_space():
    start, end = np.array([20.0, 10]), np.array([20.0, 10]) + towards(40, 90)
    skeleton = extract(tubes((45, 100), (start, end, 6), spacing=(2, 1)), spacing=(2, 1)).main_axis()
    aside = (np.moveaxis(np.indices((45, 100)), 0, -1) * (2, 1) - start) @ towards(130)
    strip = skeleton.straighten(aside, skeleton.branches[0], 9)
    assert abs(np.diff(strip[5:-5], axis=1)).mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_squares_of_a_bent_tube_are_true_and_do_not_twist(seed):
    places = (np.moveaxis(np.indices((45, 90, 90)), 0, -1) * (2, 1, 1) - 44.6) @ pose(np.random.default_rng(seed))
    height = places[..., 0]
    from_axis = np.hypot(np.hypot(places[..., 1], places[..., 2]) - 30, height)
    skeleton = extract((from_axis < 5) & (places[..., 1] > -15), spacing=(2, 1, 1))
    squares = skeleton.straighten(np.stack([from_axis, height], axis=-1), 0, 9)[8:-8]
    assert squares.shape[1:] == (9, 9, 2)
    assert squares[..., 0].mean(axis=0) == pytest.approx(np.hypot(*np.indices((9, 9)) - 4), abs=0.9)
    assert squares[..., 1].std(axis=0).max() < 0.4


def test_straighten_refuses_what_makes_no_sense():
    line = Skeleton.from_image(np.ones((1, 9)))
    for image, branch, width, cause in [
        (np.ones((2, 9)), 0, 3, "shape"),
        (np.ones((1, 9)), 1, 3, "no branch 1"),
        (np.ones((1, 9)), 0, 0, "above zero"),
        (np.ones((1, 9)), 0, 1e12, "limit"),
    ]:
        with pytest.raises(ValueError, match=cause):
            line.straighten(image, branch, width)
