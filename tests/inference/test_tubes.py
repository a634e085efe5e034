"""Plain tubes come out right in every pose."""

import numpy as np
import plain_tubes
import pytest
from plain_tubes import posed
from scipy import ndimage
from scipy.spatial import KDTree
from shapes import degrees_of, tubes

from skeletonnet import extract, skeletonize
from skeletonnet.skeleton.paths import to_graph

TRUNK = (12, 25.2, 55.3), (70, 25.2, 55.3), 10
Y = tubes((130, 50, 110), TRUNK, (TRUNK[1], (115, 25, 20), 7), (TRUNK[1], (115, 25, 90), 7))


def faults(family, form, seeds):
    for seed in seeds:
        phantom = plain_tubes.draw(family, form, seed)
        graph = to_graph(extract(phantom.mask, spacing=phantom.spacing).paths)
        graph = graph._replace(points=graph.points * phantom.spacing)
        if fault := plain_tubes.fault_of_lines(graph, phantom) or plain_tubes.fault_of_widths(graph, phantom):
            yield f"{family} {seed}: {fault}"


@pytest.mark.parametrize("family", plain_tubes.FAMILIES)
def test_every_smooth_phantom_is_right(family):
    assert list(faults(family, "smooth", range(10))) == []


@pytest.mark.parametrize("form", ["slices", "rough"])
def test_nearly_every_phantom_in_thick_slices_or_with_a_rough_surface_is_right(form):
    wrong = [fault for family in plain_tubes.FAMILIES for fault in faults(family, form, range(8))]
    assert len(wrong) <= 3, wrong


@pytest.mark.parametrize(
    "spoil",
    [
        lambda graph: graph._replace(edges=graph.edges[1:]),
        lambda graph: graph._replace(points=graph.points + np.array([3, 3, 0])),
        lambda graph: graph._replace(radii=1.4 * graph.radii),
    ],
    ids=["broken", "moved", "widened"],
)
def test_the_judge_of_phantoms_can_fail(spoil):
    phantom = plain_tubes.draw("fork", "smooth", 0)
    graph = spoil(to_graph(extract(phantom.mask).paths))
    assert plain_tubes.fault_of_lines(graph, phantom) or plain_tubes.fault_of_widths(graph, phantom)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("circle", [(24.3, 24.2, 10), (12.3, 12.2, 5), (11.7, 12.2, 5), (12.5, 12.5, 4), (12, 12, 3)])
def test_a_rod_along_an_axis_is_one_line(circle, axis):
    x, y, radius = circle
    rod = np.moveaxis(np.hypot(np.arange(48) - x, np.arange(48)[:, None] - y) < np.full((120, 1, 1), radius), 0, axis)
    (line,) = extract(rod).branches
    assert 120 - 2 * radius - 1.5 < line.length < 120
    assert np.delete(line.points, axis, axis=1) == pytest.approx(np.tile([y, x], (len(line.points), 1)), abs=0.3)
    assert skeletonize(rod).sum(axis=tuple({0, 1, 2} - {axis})).max() == 1


def test_a_capsule_is_measured_from_pole_to_pole():
    capsule = tubes((85, 50, 75), ((15, 20, 23), (69, 32, 59), 5))
    assert extract(capsule).objects()["main_length"] == pytest.approx([76], abs=1)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("breadth", "thickness", "noise"), [(8, 8, 0), (11, 3.5, 0), (8, 8, 0.4), (11, 3.5, 0.4)])
def test_a_line_turns_into_no_corner_of_a_sawn_beam(breadth, thickness, noise, seed):
    rng = np.random.default_rng(seed)
    places = np.moveaxis(np.indices((70,) * 3), 0, -1) - 34 - rng.random(3)
    turn = plain_tubes.pose(rng)
    depths = ([28, breadth, thickness] - abs(places @ turn)).min(axis=-1)
    bumps = ndimage.gaussian_filter(rng.normal(size=depths.shape), 1)
    parts = ndimage.label(depths + noise * bumps / bumps.std() > 0, np.ones((3, 3, 3)))[0]
    (line,) = extract(parts == parts[34, 34, 34]).branches
    along, *across = ((line.points + places[0, 0, 0]) @ turn).T
    assert np.hypot(*across).max() < 3 and 26 < np.ptp(along) < 50


def test_a_line_that_is_thin_already_stays_as_it_is():
    line = np.zeros((12, 30, 30), bool)
    line[np.arange(2, 28) // 3, np.arange(2, 28), np.arange(2, 28)] = True
    assert (skeletonize(line) == line).all()


def test_thin_side_vessels_stay_on_a_wide_trunk_and_bumps_go():
    def side(z, turn, beyond, radius):
        return (
            (z, 55, 55),
            (z, 55 + (18 + beyond - radius) * np.sin(turn), 55 + (18 + beyond - radius) * np.cos(turn)),
            radius,
        )

    vessels = [side(45, 0, 12, 2), side(70, 2, 16, 2), side(95, 4, 30, 2)]
    bumps = [side(58, 1, 3, 2), side(82, 3, 5, 4), side(110, 5, 2, 1)]
    table = extract(tubes((160, 110, 110), ((25, 55, 55), (135, 55, 55), 18), *vessels, *bumps)).table()
    assert sorted(table["mean_width"]) == pytest.approx([4] * 3 + [36] * 4, abs=0.5)


@pytest.mark.parametrize("seed", range(4))
def test_specks_of_another_label_do_not_push_the_line_aside(seed):
    rng = np.random.default_rng(seed)
    ids = tubes((170, 56, 56), ((28, 28, 28), (142, 28, 28), 25)).astype(np.int32)
    for speck in rng.integers([20, 13, 13], [150, 43, 43], (8, 3)):
        ids[*speck] = 2
    (line,) = (branch for branch in extract(ids, labels=True).branches if branch.label == 1)
    assert np.median(abs(line.points[:, 1:] - 28)) < 1 and line.length < 140


def test_spurs_that_run_beside_the_axis_are_no_limbs():
    """A blind pit widens as layers come off, and the wall around it falls apart into long spurs."""
    counts = []
    for seed in range(6):
        along, u, v = posed(seed, side=110)
        pit = (np.hypot(u - 3, v) < 2.5) & (along > 0)
        counts.append(len(extract((np.hypot(u, v) < 14) & (abs(along) < 50) & ~pit).branches))
    assert np.median(counts) == 1 and max(counts) <= 3


def test_a_line_stops_between_two_like_corners():
    along, u, v = posed(1)
    swallowtail = (np.hypot(u / 16, v / 3) < 1) & (abs(along) < 40) & (along < 34 + 0.4 * abs(u))
    assert abs(u[skeletonize(swallowtail)]).max() < 2


@pytest.mark.parametrize("seed", range(1, 5))
def test_three_tubes_that_cross_make_one_junction(seed):
    a, b, c = posed(seed, side=110)
    crossing = (np.minimum.reduce([np.hypot(a, b), np.hypot(b, c), np.hypot(c, a)]) < 4) & (a**2 + b**2 + c**2 < 1600)
    assert degrees_of(extract(crossing)) == [1] * 6 + [6]


def test_a_rough_tube_is_smoothed_more_than_a_smooth_one():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 14, 14)), 1)
    _, y, x = np.indices(noise.shape)
    skeleton = extract(np.hypot(y - 6.7, x - 6.4) + 0.5 * noise / noise.std() < 2.5).main_axis()
    assert skeleton.table()["tortuosity"].min() < 1.004


def test_a_line_stays_in_its_own_tube_beside_a_vessel_that_touches_it():
    own = ((5, 14, 14), (95, 14.4, 14.4), 4)
    skeleton = extract(tubes((100, 30, 30), own, ((44, 14.2, 20.6), (56, 14.2, 20.6), 3.5))).main_axis()
    assert abs(skeleton.paths.points[:, 2] - 14.2).max() < 1.5


@pytest.mark.parametrize("degrees", [20, 35, 60])
def test_a_fork_lies_where_the_axes_meet(degrees):
    fork = np.array([40.3, 15.2, 60.4])
    arms = [fork + 60 * np.array([np.cos(turn), 0, np.sin(turn)]) for turn in np.radians([degrees, -degrees])]
    skeleton = extract(tubes((110, 30, 122), (fork - (32, 0, 0), fork, 6), *((fork, arm, 4.5) for arm in arms)))
    assert skeleton.nodes[skeleton.paths.degrees == 3][0] == pytest.approx(fork, abs=100 / degrees)
    assert skeleton.rooted().table()["angle"][1:] == pytest.approx([degrees] * 2, abs=2.5)


@pytest.mark.parametrize("shift", [0, 0.3, 0.6])
def test_two_tubes_that_touch_keep_their_own_lines(shift):
    courses = [
        np.array([[8, 14, 30 + 16 * way], [30, 15, 30 + 3.6 * way], [80, 17, 30 + 3.6 * way], [102, 16, 30 + 16 * way]])
        + shift
        for way in (-1, 1)
    ]
    segments = [(course[index], course[index + 1]) for course in courses for index in range(3)]
    skeleton = extract(tubes((112, 32, 60), *((*segment, 4) for segment in segments)))
    axes = np.vstack([np.linspace(*segment, 100) for segment in segments])
    assert skeleton.objects()["ends"].tolist() == [4] and skeleton.objects()["loops"].tolist() == [0]
    assert np.mean(KDTree(skeleton.paths.points).query(axes)[0] < 1.2) > 0.85
    assert skeleton.objects()["mean_width"] == pytest.approx([8], rel=0.06)


def test_a_flat_trunk_is_not_taken_for_two_tubes():
    z, y, x = np.indices((110, 30, 90))
    trunk = (np.hypot((y - 15.2) / 4, (x - 45.3) / 11) < 1) & (abs(z - 35) < 30)
    arms = tubes(trunk.shape, *(((62, 15.2, 45.3 + 6 * way), (100, 15.2, 45.3 + 35 * way), 4) for way in (-1, 1)))
    stem = extract(trunk | arms).rooted(at=(0, 15, 45)).branches[0]
    assert stem.length > 40 and abs(stem.points[:, 2] - 45.3).max() < 1


@pytest.mark.parametrize(
    "tunnel",
    [np.s_[40, :, 55], np.s_[40, 25, :], np.s_[40:42, :, 55:57], tubes(Y.shape, ((30, 0, 40), (48, 49, 70), 1))],
    ids=["along y", "along x", "two wide", "slanting"],
)
def test_a_tiny_tunnel_is_filled_and_counted(tunnel):
    pierced = Y.copy()
    pierced[tunnel] = False
    skeleton = extract(pierced)
    assert skeleton.rooted().table()["order"].tolist() == [1, 2, 2]
    assert skeleton.filled_holes == 1 and (skeleton.mask != Y).sum() <= 10
    assert extract(pierced * np.int32(7), labels=True).objects()["loops"].tolist() == [0]
    for largest in (0, 10):
        kept = extract(pierced, fill_holes=largest)
        assert kept.objects()["loops"].tolist() == [1] and (kept.mask == pierced).all()
        assert kept.as_tree().rooted().table()["order"].tolist() == [1, 2, 2]


def test_small_loops_meshes_and_narrow_gaps_stay():
    z, y, x = np.indices((12, 24, 24)) - np.reshape([6, 12, 12], (3, 1, 1, 1))
    capillary = np.hypot(np.hypot(y, x) - 3.6, z) < 2
    mesh = (z == 0) & ((y % 2 == 0) | (x % 2 == 0)) & (abs(y) <= 4) & (abs(x) <= 4)
    slit = (abs(z) < 4) & (y != 0) & (abs(y) < 9) & (abs(x) < 9)
    for mask, loops in ((capillary, [1]), (mesh, [16]), (slit, [0, 0])):
        skeleton = extract(mask)
        assert skeleton.objects()["loops"].tolist() == loops and (skeleton.mask == mask).all()


def test_a_tunnel_with_another_label_in_it_stays():
    ids = Y.astype(np.int32)
    ids[40, :, 55] = 2
    assert extract(ids, labels=True).objects()["loops"].tolist() == [1, 0]


def test_a_hollow_pipe_with_a_pinhole_gives_its_axis():
    ends = (8, 20, 20), (52, 20, 20)
    pipe = tubes((60, 40, 40), (*ends, 7.5)) & ~tubes((60, 40, 40), (*ends, 4))
    pipe[30, 20, 20:] = False
    (line,) = extract(pipe).branches
    assert np.median(line.radii) == pytest.approx(7.5, rel=0.03)


@pytest.mark.parametrize("name", ["airways-224", "airways-305"])
def test_a_real_airway_tree_has_its_generations(real_data, name):
    skeleton = extract(real_data / f"volumes/{name}.nii.gz")
    top = np.flatnonzero(skeleton.mask.any(axis=(1, 2)))[-1]
    tree = skeleton.as_tree().rooted()
    table = tree.table()
    (trachea,) = np.flatnonzero(table["order"] == 1)
    assert table["length"][trachea] > 60 and 13 < table["mean_width"][trachea] < 19
    right, left = sorted(table["length"][table["order"] == 2])
    assert 15 < right < 35 and 40 < left < 65
    for rooted in (tree, skeleton.rooted()):
        assert (top - rooted.branches[0].points[0, 0]) * skeleton.spacing[0] < 20
