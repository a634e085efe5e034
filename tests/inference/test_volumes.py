"""What a volume's skeleton always is, and how near it comes to known tubes."""

import tracemalloc
from itertools import product

import numpy as np
import plain_tubes
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from shapes import degrees_of, tubes
from skimage.measure import euler_number, label

from skeletonnet import extract, skeletonize

PLACES = np.moveaxis(np.indices((40, 40, 40)), 0, -1) - 19.5
RADIUS = np.linalg.norm(PLACES, axis=-1)
AROUND_RING = np.hypot(np.hypot(PLACES[..., 1], PLACES[..., 2]) - 12, PLACES[..., 0])


def topology(volume):
    """Components, tunnels and cavities."""
    parts, cavities = label(volume, connectivity=3).max(), label(~np.pad(volume, 1), connectivity=1).max() - 1
    return parts, parts + cavities - euler_number(volume, 3), cavities


def is_removable(window):
    without = window.copy()
    without[1, 1, 1] = False
    return without.sum() > 1 and topology(without) == (1, 0, 0)


def assert_guarantees(solid, lines):
    assert lines.dtype == bool and not (lines & ~solid).any() and topology(lines) == topology(solid)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(lines, 1), (3, 3, 3))[lines]
    windows = np.unique(windows[windows.sum(axis=(1, 2, 3)) > 2], axis=0)
    assert not any(map(is_removable, windows))


def random_volume(seed):
    rng = np.random.default_rng(seed)
    noise = ndimage.gaussian_filter(rng.normal(size=rng.integers(5, 19, 3)), rng.choice([0, 0.7, 1.3, 2.5]))
    return noise > np.quantile(noise, rng.uniform(0.2, 0.9))


@pytest.mark.parametrize("options", [{}, {"spacing": (3, 1, 1.2)}, {"open_border": True}], ids=str)
@pytest.mark.parametrize("seed", range(16))
def test_curves_are_thin_inside_and_have_the_components_and_tunnels(seed, options):
    volume = random_volume(seed)
    skeleton = extract(volume, **options)
    solid = skeleton.mask
    assert_guarantees(solid, skeleton.image)
    assert solid[ndimage.binary_fill_holes(volume)].all() and topology(solid)[0] <= topology(volume)[0]
    assert topology(solid)[1] <= topology(volume)[1] and (skeleton.filled_holes > 0) == (solid != volume).any()
    assert (skeletonize(np.asfortranarray(volume), **options) == skeleton.image).all()
    assert skeleton.sections()["min_width"].min() >= 1
    tree = skeleton.as_tree()
    assert topology(tree.image)[0] == topology(solid)[0] and solid[tree.image].all()
    assert topology(tree.image)[1] <= topology(solid)[1] / 10  # lines that crowd within a voxel may still close one
    assert tree.objects()["loops"].tolist() == [0] * topology(solid)[0]
    for result in (skeleton, skeleton.prune(5), skeleton.merge_junctions()):
        objects = result.objects()
        assert (len(objects["loops"]), objects["loops"].sum(), 0) == topology(result.image) == topology(solid)
        assert solid[*np.floor(result.paths.points + 0.5).astype(int).T].all()
    longest = skeleton.main_axis().extend_tips()
    assert topology(longest.image)[0] == len(longest.branches) == topology(solid)[0] and solid[longest.image].all()


@pytest.mark.parametrize("seed", range(6))
def test_touching_labels_each_keep_their_own_topology(seed):
    noise = np.random.default_rng(seed).normal(size=(3, 12, 14, 16))
    ids = ndimage.gaussian_filter(noise, (0, *[1.2 + seed / 4] * 3)).argmax(axis=0) * 1000
    skeleton = extract(ids, labels=True)
    assert (skeleton._ids == ids)[ids > 0].all()
    for one in (1000, 2000):
        assert_guarantees(skeleton._ids == one, skeleton.label_image == one)


@pytest.mark.parametrize("seed", range(4))
def test_noise_keeps_its_tunnels_and_has_no_sprawling_junction(seed):
    noise = np.random.default_rng(seed).random((40,) * 3) < 0.3
    skeleton = extract(noise)
    assert topology(skeleton.image) == topology(skeleton.mask)
    assert skeleton.objects()["loops"].sum() == topology(skeleton.mask)[1] and skeleton.paths.degrees.max() < 50


@pytest.mark.parametrize("seed", range(12))
def test_the_margin_around_a_shape_makes_no_difference(seed):
    mask, spacing = plain_tubes.draw(["fork", "hairpin", "rod"][seed % 3], "slices", seed)[1:]
    mask = mask[ndimage.find_objects(mask.view(np.uint8))[0]]
    tight = extract(mask, spacing=spacing)
    wide = extract(np.pad(mask, ((1, 4), (2, 0), (7, 1))), spacing=spacing)
    np.testing.assert_allclose(wide.paths.points - (1, 2, 7), tight.paths.points, atol=1e-4)
    np.testing.assert_allclose(wide.paths.radii, tight.paths.radii, atol=1e-4)


@pytest.mark.parametrize(("a", "b"), list(product([1, 2, 3, 4], repeat=2)))
def test_a_beam_of_any_parity_gives_one_line_along_it(a, b):
    for axis in range(3):
        beam = np.moveaxis(np.pad(np.ones((40, a, b), bool), 3), 0, axis)
        (line,) = extract(beam).branches
        assert 35 <= line.length <= 39.5
        assert np.delete(np.median(line.points, axis=0), axis) == pytest.approx([2.5 + a / 2, 2.5 + b / 2], abs=0.15)


@pytest.mark.parametrize("step", [(1, 1, 0), (1, 1, 1), (1, -1, 1), (2, 1, 0)])
@pytest.mark.parametrize("radius", [0.9, 1.1, 1.6])
def test_a_thin_slanting_tube_keeps_its_length(step, radius):
    half = 14 * np.divide(step, np.abs(step).max())
    for centre in (19.5, np.array([20, 19.5, 20])):
        total = extract(tubes((40,) * 3, (centre - half, centre + half, radius))).table()["length"].sum()
        assert total == pytest.approx(2 * np.linalg.norm(half), abs=2.5)


@pytest.mark.parametrize(
    "volume",
    [RADIUS < 15, np.ones((9, 10, 11), bool), abs(PLACES[..., 0]) < 1, abs(PLACES.sum(axis=-1) - 0.5) < 0.5],
    ids=["ball", "block", "plate", "slanting sheet"],
)
def test_blobs_and_plates_give_curves(volume):
    lines = skeletonize(volume)
    assert_guarantees(volume, lines)
    assert lines.sum() < 0.35 * volume.any(axis=0).sum()


def test_a_hollow_tube_gives_its_centre_line():
    ends = (5, 20, 8), (34, 20, 31)
    skeleton = extract(tubes((40,) * 3, (*ends, 4.9)) & ~tubes((40,) * 3, (*ends, 3)))
    (line,) = skeleton.branches
    assert skeleton.filled_holes == 1 and line.length == pytest.approx(np.hypot(29, 23), abs=2)
    assert np.median(line.radii) == pytest.approx(4.9, rel=0.03)


def test_a_label_around_another_gives_curves_in_itself():
    ids = (RADIUS < 15) + (RADIUS < 7).astype(int)
    lines = extract(ids, labels=True).label_image
    assert topology(lines == 1) == topology(lines == 2) == (1, 0, 0) and (ids[lines > 0] == lines[lines > 0]).all()


@pytest.mark.parametrize("seed", range(8))
def test_cavities_that_stay_leave_no_tunnel(seed):
    rng = np.random.default_rng(seed)
    ball = RADIUS < 17
    for corner in rng.integers(11, 27, (12, 3)):
        ball[tuple(map(slice, corner, corner + rng.integers(1, 3, 3)))] = False
    skeleton = extract(ball, fill_holes=0)
    assert topology(skeleton.image) == (*topology(ball)[:2], 0) and topology(ball)[2] > 5


def test_a_ring_is_one_loop():
    (ring,) = extract(AROUND_RING < 4).branches
    assert ring.kind == "loop" and ring.length == pytest.approx(2 * np.pi * 12, rel=0.02)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2, 0.7, 0.7), (0.8, 1.5, 1)])
def test_a_fork_has_its_lengths_radii_and_centres_whatever_the_voxels(spacing):
    fork, tips = np.array([35.2, 30.4, 33]), np.array([[8, 25, 28], [62, 12, 25], [60, 50, 50.0]])
    volume = tubes(tuple(np.int32(np.divide(70, spacing))), *((fork, tip, 4) for tip in tips), spacing=spacing)
    skeleton = extract(volume, spacing=spacing)
    table, lines = skeleton.table(), np.linspace(fork, tips, 400).reshape(-1, 3)
    assert degrees_of(skeleton) == [1, 1, 1, 3]
    assert table["length"].sum() == pytest.approx(np.linalg.norm(tips - fork, axis=1).sum(), rel=0.035)
    assert table["mean_width"] == pytest.approx([8] * 3, rel=0.04)
    assert KDTree(lines).query(skeleton.paths.points * spacing)[0].mean() < 0.3
    assert skeleton.objects()["size"] == pytest.approx([volume.sum() * np.prod(spacing)])
    assert np.mean((skeleton.reconstruct() > 0) == volume) > 0.995


def test_a_tight_helix_keeps_its_length():
    turns = np.linspace(0, 6 * np.pi, 600)
    helix = np.column_stack([4 + 1.6 * turns, 20 + 6 * np.cos(turns), 20 + 6 * np.sin(turns)])
    volume = KDTree(helix).query(PLACES + 19.5, distance_upper_bound=2)[0] <= 1.8
    assert extract(volume).table()["length"] == pytest.approx([6 * np.pi * np.hypot(6, 1.6)], rel=0.03)


def test_a_rough_surface_gives_no_spurs_unless_detail_asks_for_them():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(40,) * 3), 1)
    rough = AROUND_RING + 0.6 * noise / noise.std() < 4
    rough[20:27, 19, 7] = True  # a hair that sticks out by three voxels
    counts = [extract(rough, detail=detail).objects()["ends"].sum() for detail in (0, 0.5, 1)]
    assert counts[0] == counts[1] == 0 < counts[2]


def test_at_an_open_border_a_tube_runs_out_to_the_frame():
    tube = np.hypot(PLACES[..., 1], PLACES[..., 2]) < 7
    assert extract(tube).table()["length"].sum() < 30
    assert extract(tube, open_border=True).table()["length"] == pytest.approx([39], abs=0.2)


def test_a_colour_picture_is_never_taken_for_a_volume():
    for picture in (np.ones((40, 4, 4), bool), np.zeros((30, 30, 3), np.uint8)):
        with pytest.raises(ValueError, match="stack='depth'"):
            skeletonize(picture)
    assert skeletonize(np.ones((40, 4, 4), bool), stack="depth").sum() > 32


def test_an_empty_volume_and_a_voxel():
    assert len(extract(np.zeros((5, 5, 5))).rooted().objects()["size"]) == 0
    assert extract(RADIUS < 0.9).objects()["size"].tolist() == [8]


def test_limits_are_refused_by_name(monkeypatch):
    with pytest.raises(ValueError, match="limit is 2,000,000,000 voxels"):
        skeletonize(np.broadcast_to(False, (1300,) * 3))
    monkeypatch.setattr("skeletonnet.masks.MAX_FOREGROUND", 100)
    with pytest.raises(ValueError, match="of foreground"):
        skeletonize(RADIUS < 5)
    with pytest.raises(ValueError, match="geometry alone"):
        skeletonize(RADIUS < 2, model="pixel-dense")


def test_a_sparse_volume_needs_no_dense_copy():
    volume = np.zeros((400,) * 3, bool)
    volume[5:390, 200:204, 100:104] = True
    extract(volume[:20]).table()
    tracemalloc.start()
    lengths = extract(volume).table()["length"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < volume.size / 10 and lengths == pytest.approx([381], abs=2)
