"""Cutting loops, and where a tree is rooted."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from shapes import degrees_of, towards, tubes
from skimage.measure import euler_number

from skeletonnet import Skeleton, extract


def drawn(ndim, *segments, side=130):
    """Segments in a plane, as a mask or as a volume."""
    if ndim == 2:
        return tubes((side, side), *segments)
    return tubes((36, side, side), *(((17.3, *start), (17.3, *end), radius) for start, end, radius in segments))


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("degrees", [10, 130, 260])
def test_a_ring_is_cut_at_its_neck(ndim, degrees):
    turns = np.arange(0, 361, 6)
    radii = 5 - 3 * np.exp(-(((turns - degrees) / 9) ** 2))
    arcs = [(65 + towards(a, 40), 65 + towards(a + 6, 40), radius) for a, radius in zip(turns, radii, strict=True)]
    ring = extract(drawn(ndim, *arcs))
    (line,) = ring.as_tree().branches
    assert np.linalg.norm(line.points[[0, -1], -2:] - 65 - towards(degrees + 3, 40), axis=1).max() < 8
    assert line.length == pytest.approx(2 * np.pi * 40 - 6, abs=8) and euler_number(ring.as_tree().image, ndim) == 1


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_false_contact_leaves_no_fork_behind(ndim):
    fork = np.array([50, 65])
    arms = [(fork, (120, 65 + 25 * way), 5) for way in (-1, 1)]
    touching = extract(drawn(ndim, ((10, 65), fork, 7), *arms, ((85, 55), (85, 75), 1.5)))
    tree = touching.as_tree()
    assert touching.objects()["loops"].tolist() == [1] and degrees_of(tree) == [1, 1, 1, 3]
    assert tree.rooted().table()["order"].tolist() == [1, 2, 2] and tree.as_tree() is tree


@pytest.mark.parametrize("seed", range(12))
def test_any_mesh_becomes_a_forest_with_the_same_pieces(seed):
    mesh = extract(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(60, 60)), 0.6 + seed / 6) > -0.05)
    pieces = len(mesh.objects()["loops"])
    for skeleton in (mesh, mesh.rooted(), Skeleton.from_image(mesh.image)):
        tree = skeleton.as_tree()
        assert tree.objects()["loops"].tolist() == [0] * pieces
        assert ndimage.label(tree.image, np.ones((3, 3)))[1] == pieces
        # Lines that crowd within a pixel may still close a loop.
        assert pieces - euler_number(tree.image, 2) <= mesh.objects()["loops"].sum() / 50


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("degrees", [0, 100, 215])
@pytest.mark.parametrize("arm", [4, 8])
def test_a_tree_is_rooted_at_the_free_end_of_its_trunk(ndim, degrees, arm):
    foot = 65 + towards(degrees, 45)
    arms = [((65, 65), 65 + towards(degrees + turn, 50), arm) for turn in (145, 215)]
    tree = extract(drawn(ndim, (foot, (65, 65), 8), *arms)).rooted()
    assert tree.table()["order"].tolist() == [1, 2, 2]
    assert tree.branches[0].points[0, -2:] == pytest.approx(foot, abs=2)


def test_a_trunk_that_ends_in_a_loop_is_still_the_trunk():
    arms = [((70, 65), (120, x), 3) for x in (40, 90)]
    handle = [((20, 60), (6, 60), 1), ((6, 60), (6, 70), 1), ((6, 70), (20, 70), 1)]
    skeleton = extract(drawn(3, ((25, 65), (70, 65), 10), *arms, *handle))
    assert skeleton.objects()["ends"].tolist() == [2] and skeleton.rooted().branches[0].points[0, 1] < 35


def test_a_cut_leaves_no_hook_out_to_a_strand_on_the_trunk():
    handle = [((20, 60), (12, 56), 1), ((12, 56), (11, 61), 1), ((11, 61), (20, 63), 1)]
    (line,) = extract(drawn(3, ((27, 65), (110, 65), 12), *handle)).as_tree().branches
    assert abs(line.points[:, 2] - 65).max() < 3 and line.radii.min() > 7


def test_a_tapering_line_is_rooted_at_its_wide_end():
    cone = np.abs(np.arange(40)[:, None] - 20) < np.linspace(2, 9, 150)
    for mask, x in ((cone, 140), (cone[:, ::-1], 9)):
        assert extract(mask).main_axis().rooted().branches[0].points[0, 1] == pytest.approx(x, abs=4)


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_every_neurite_leaves_the_soma_with_order_one(ndim, seed, tmp_path):
    morphio = pytest.importorskip("morphio")
    rng = np.random.default_rng(seed)
    soma = 62 + rng.random(ndim)
    if ndim == 2:
        headings = np.array([towards(turn) for turn in 45 * np.arange(8) + rng.uniform(-12, 12, 8)])
    else:
        headings = Rotation.random(rng=rng).apply(np.array([*np.ndindex(2, 2, 2)]) - rng.uniform(0.4, 0.6, (8, 3)))
        headings /= np.linalg.norm(headings, axis=1, keepdims=True)
    cell = extract(tubes((125,) * ndim, (soma, soma, 16), *((soma, soma + 55 * one, 2) for one in headings)))
    for rooted in (cell.rooted(), cell.rooted(at=soma + 6).prune(5)):
        table = rooted.table()
        assert table["order"].tolist() == [1] * 8 and table["distance"] == pytest.approx([55] * 8, abs=2.5)
        assert table["mean_width"] == pytest.approx([4] * 8, abs=0.4) and rooted.sholl([8, 30]).tolist() == [8, 8]

    cell.save(tmp_path / "cell.swc")
    rows = np.loadtxt(tmp_path / "cell.swc")
    assert rows[:, 1].tolist() == [1] + [0] * (len(rows) - 1) and rows[0, 5] == pytest.approx(16, abs=1)
    assert rows[0, 2 : 2 + ndim] == pytest.approx(soma[::-1], abs=1)
    assert np.linalg.norm(rows[rows[:, 6] == 1, 2:5] - rows[0, 2:5], axis=1) == pytest.approx([16] * 8, abs=1.5)
    morphology = morphio.Morphology(tmp_path / "cell.swc")
    assert morphology.soma_type == morphio.SomaType.SOMA_SINGLE_POINT and len(morphology.root_sections) == 8


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_long_soma_is_one_node_and_a_fork_outside_it_stays(ndim):
    body = [((65, 65 - half), (65, 65 + half), radius) for half, radius in ((0, 13), (7, 12), (13, 9))]
    limbs = [((65, 65 + 12 * way), (65 + 50 * side, 65 + 45 * way), 2) for way in (-1, 1) for side in (-1, 1)]
    side_branch = (95, 65 + 32), (90, 122), 2
    orders = extract(drawn(ndim, *body, *limbs, side_branch)).rooted().table()["order"]
    assert orders.tolist() == [1, 1, 1, 1, 2, 2]


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_bulb_is_the_root_at_an_end_or_within_a_line(ndim):
    for place, orders in (((65, 20), [1]), ((65, 50), [1, 1])):
        bulb = extract(drawn(ndim, ((65, 20), (65, 120), 3), (place, place, 11))).rooted()
        assert bulb.table()["order"].tolist() == orders
        assert bulb.branches[0].points[0, -2:] == pytest.approx(place, abs=2)


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_crossing_is_no_soma(ndim, tmp_path):
    extract(drawn(ndim, ((65, 10), (65, 120), 6), ((10, 65), (120, 65), 6))).save(tmp_path / "cross.swc")
    rows = np.loadtxt(tmp_path / "cross.swc")
    assert not rows[:, 1].any() and np.count_nonzero(rows[:, 6] == 1) == 1
