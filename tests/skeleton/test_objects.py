"""Objects, trees, profiles, gaps and frames, on shapes whose answers are known."""

import pickle
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from scipy import ndimage
from shapes import degrees_of, towards, tubes
from skimage.measure import regionprops_table

from skeletonnet import Skeleton, TimeLapse, extract
from skeletonnet.datasets.samples import horse

matplotlib.use("agg")

ROOT, FORK, LEFT = np.array([180.0, 100]), np.array([120.0, 100]), np.array([120.0, 100]) + towards(-120, 50)
SEGMENTS = [
    (ROOT, FORK, 3),
    (FORK, LEFT, 2),
    (FORK, FORK + towards(-45, 80), 2),
    *((LEFT, LEFT + towards(turn, 40), 1.5) for turn in (-160, -80)),
]
TREE = tubes((200, 200), *SEGMENTS)


@pytest.mark.parametrize("degrees", [0, 30, 75])
@pytest.mark.parametrize(("length", "width"), [(24, 7), (40, 12), (130, 8), (90, 30), (20, 20)])
def test_a_rod_or_a_round_cell_has_its_length_and_width(length, width, degrees):
    centre, half = np.array([80.2, 79.6]), towards(degrees, (length - width) / 2)
    mask = tubes((160, 160), (centre - half, centre + half, width / 2))
    table = extract(mask, spacing=0.5).objects()
    assert 2 * table["main_length"] == pytest.approx([length], abs=1.2)
    assert 2 * table["width"] == pytest.approx([width], abs=0.9)
    assert table["size"] == pytest.approx([mask.sum() / 4])


def test_a_coiled_worm_is_measured_round_its_coil():
    turns = np.linspace(0, 2 * np.pi, 60)
    curve = np.vstack([[50 + 25, 110], 50 + 25 * np.column_stack([np.cos(turns), -np.sin(turns)])[:-2]])
    table = extract(tubes((100, 120), *((a, b, 4) for a, b in pairwise(curve)))).objects()
    assert table["loops"].tolist() == [1] and table["width"] == pytest.approx([8], abs=0.4)
    assert table["main_length"] == pytest.approx(
        [60 + 2 * np.pi * 25 + 4], rel=0.07
    )  # the tail lies along the coil at first


@pytest.mark.parametrize("seed", range(12))
def test_objects_agree_with_regionprops(seed):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.normal(size=[(60, 70), (20, 24, 28)][seed % 2]), 1.5) > 0.08
    skeleton = extract(mask)
    parts, count = ndimage.label(skeleton.mask, np.ones((3,) * mask.ndim))
    truth = regionprops_table(parts, properties=["area", "centroid", "bbox", "euler_number"])
    table = extract(parts * 3, labels=True).objects()
    assert table["label"].tolist() == list(range(3, 3 * count + 1, 3)) and table["size"] == pytest.approx(truth["area"])
    assert table["centroid_x"] == pytest.approx(truth[f"centroid-{mask.ndim - 1}"])
    assert table["loops"].tolist() == (1 - truth["euler_number"]).tolist()
    sides = [
        (truth[f"bbox-{axis}"] == 0) | (truth[f"bbox-{axis + mask.ndim}"] == side)
        for axis, side in enumerate(mask.shape)
    ]
    assert table["touches_border"].tolist() == np.any(sides, axis=0).tolist()
    plain, branches = skeleton.objects(), skeleton.table()
    assert sorted(plain["size"]) == sorted(truth["area"])
    assert plain["length"] == pytest.approx(np.bincount(branches["object"], branches["length"]))


def test_a_label_in_two_pieces_is_one_object():
    ids = np.zeros((20, 100), int)
    ids[8:13, 2:62] = ids[8:13, 70:90] = 7
    table = extract(ids, labels=True).objects()
    assert (table["size"].tolist(), table["ends"].tolist()) == ([400], [4])
    assert table["main_length"] == pytest.approx([60], abs=0.1)


def test_the_branch_table_has_the_ends_coordinates():
    table = Skeleton.from_image(np.pad(np.ones((1, 9)), ((3, 0), (2, 0))), spacing=(2, 0.5)).table()
    assert [table[name][0] for name in ("start_x", "start_y", "end_x", "end_y")] == [1, 6, 5, 6]


def test_a_tree_has_the_orders_distances_and_angles_that_it_was_drawn_with():
    table = extract(TREE, spacing=2).rooted(at=(199, 100)).table()
    by_distance = np.argsort(table["distance"])
    assert table["distance"][by_distance] / 2 == pytest.approx([60, 110, 140, 150, 150], abs=4)
    assert table["order"][by_distance].tolist() == [1, 2, 2, 3, 3]
    assert table["strahler"][by_distance].tolist() == [2, 2, 1, 1, 1]
    assert table["angle"][by_distance] == pytest.approx([np.nan, 30, 45, 40, 40], abs=4, nan_ok=True)
    children = np.flatnonzero(table["parent"] >= 0)
    assert (table["parent"][children] < children).all()
    assert (table["start"][children] == table["end"][table["parent"][children]]).all()


def test_a_root_within_a_branch_cuts_it_and_lasts_through_edits():
    rooted = extract(TREE).rooted(at=(150, 90))
    for skeleton, count in ((rooted, 6), (rooted.prune(45), 4), (pickle.loads(pickle.dumps(rooted)).extend_tips(), 6)):
        table = skeleton.table()
        assert len(table["parent"]) == count and table["start_y"][table["parent"] < 0] == pytest.approx(
            [150] * 2, abs=1
        )
    assert rooted.objects()["branches"].tolist() == [5]


def test_swc_starts_in_the_soma_or_at_the_given_root(tmp_path):
    soma = (90, 110)
    cell = extract(
        tubes((200, 200), (soma, soma, 14), *((soma, soma + towards(turn, 70), 1.5) for turn in (0, 80, 170, 250)))
    )
    for skeleton, start in ((cell, (110, 90)), (cell.rooted(at=(90, 190)), (180, 90))):
        skeleton.save(tmp_path / "a.swc")
        assert np.loadtxt(tmp_path / "a.swc")[0, 2:4] == pytest.approx(start, abs=3)


@pytest.mark.parametrize("seed", range(10))
def test_rooting_keeps_every_branch_and_finds_the_shortest_ways(seed):
    import networkx as nx

    skeleton = extract(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(70, 70)), 1.5) > 0)
    rooted = skeleton.rooted()
    table = rooted.table()
    plain = skeleton.objects()
    has_soma = np.bincount(table["object"], rooted.tree.from_soma) > 0
    assert np.bincount(table["object"], table["length"])[~has_soma] == pytest.approx(plain["length"][~has_soma])
    reached = nx.multi_source_dijkstra_path_length(
        rooted.to_networkx(), {*table["start"][table["parent"] < 0]}, weight="length"
    )
    assert table["distance"] - table["length"] == pytest.approx([reached[node] for node in table["start"]], abs=1e-3)
    assert len({*table["start"][table["parent"] < 0]}) == len(skeleton.objects()["object"])


def test_sholl_agrees_with_skan():
    skan = pytest.importorskip("skan")
    rooted, radii = extract(TREE).rooted(at=ROOT), np.array([20, 50, 75, 90, 112, 118, 160])
    theirs = skan.sholl_analysis(skan.Skeleton(rooted.image), ROOT, radii)[2]
    assert rooted.sholl(radii).tolist() == theirs.tolist() == [1, 1, 2, 2, 3, 3, 0]
    assert extract(TREE, spacing=3).rooted(at=ROOT).sholl(3 * radii[::-1]).tolist() == theirs[::-1].tolist()


def test_sholl_counts_each_object_from_its_own_root():
    stars = [
        tubes((99, 99), *(((49, 49), 49 + towards(360 * k / arms, 40), 2) for k in range(arms))) for arms in (3, 5)
    ]
    both = extract(np.hstack(stars) | tubes((99, 198), *(((49, x), (49, x), 9) for x in (49, 148))))
    assert sorted(int(both.sholl(25, object=row)) for row in (0, 1)) == [3, 5] and both.sholl([25]).tolist() == [8]


def test_profiles_interpolate_every_channel():
    skeleton, ramp = extract(TREE), np.moveaxis(np.indices(TREE.shape, np.uint8), 0, -1)
    for values, branch in zip(skeleton.profile(ramp), skeleton.branches, strict=True):
        np.testing.assert_allclose(values, branch.points)
    with pytest.raises(ValueError, match="shape"):
        skeleton.profile(ramp[1:])


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("degrees", [0, 33])
def test_gaps_close_along_a_line_and_up_to_one_but_not_sideways(ndim, degrees):
    def joined(distance, *ends):
        places = np.array(ends, float) @ [towards(degrees), towards(degrees + 90)] + 45
        places = np.pad(places, ((0, 0), (0, 0), (ndim - 2, 0)), constant_values=4)
        skeleton = extract(tubes((9, 100, 100)[-ndim:], *((*pair, 1.5) for pair in places))).join_gaps(distance)
        assert ndimage.label(skeleton.image, np.ones((3,) * ndim))[1] == len(skeleton.objects()["size"])
        assert skeleton.mask[skeleton.image].all()
        return degrees_of(skeleton), len(skeleton.objects()["size"])

    broken = [(-35, 0), (-6, 0)], [(6, 0), (35, 0)]
    assert joined(12, *broken) == ([1, 1], 1) and joined(6, *broken) == ([1] * 4, 2)
    assert joined(12, *broken, *np.add(broken, (0, 6))) == ([1] * 4, 2)
    assert joined(12, [(-35, 0), (35, 0)], [(0, 11), (0, 40)]) == ([1, 1, 1, 3], 1)
    assert joined(30, [(-35, 0), (35, 0)], [(-20, 6), (10, 6)]) == ([1] * 4, 2)
    assert joined(20, [(-35, 0), (-5, 0)], [(5, 7), (35, 7)]) == ([1] * 4, 2)


def test_gaps_between_labels_stay():
    ids = np.zeros((9, 100), int)
    ids[3:6, 2:30], ids[3:6, 35:60], ids[3:6, 65:98] = 1, 2, 2
    assert extract(ids, labels=True).join_gaps(8).table()["label"].tolist() == [1, 2]


def test_a_time_lapse_gives_one_table_and_one_stack(tmp_path):
    frames = np.stack(
        [tubes((30, 100), ((15, 10), (15, end), 3)) for end in (30, 50, 70)] + [np.zeros((30, 100), bool)]
    )
    lapse = extract(frames, stack="time", spacing=0.5, unit="µm")
    assert isinstance(lapse, TimeLapse) and lapse.objects()["frame"].tolist() == [0, 1, 2]
    assert lapse.extend_tips().table()["length"] == pytest.approx([13.5, 23.5, 33.5], abs=0.2)
    lapse.save(tmp_path / "a.tif")
    again = extract(tmp_path / "a.tif")
    assert len(again) == 4 and (again[1].spacing, again[1].unit) == ((0.5, 0.5), "µm")
    assert again.table()["length"] == pytest.approx(lapse.table()["length"], abs=1.1)


def test_a_plot_is_coloured_by_any_column():
    skeleton = extract(horse()).rooted()
    for name in ("mean_width", "strahler", "angle"):
        np.testing.assert_array_equal(
            skeleton.plot(color=name).collections[0].get_array().filled(-1),
            np.nan_to_num(skeleton.table()[name], nan=-1),
        )
    assert {text.get_text() for text in skeleton.plot(color="kind").get_legend().get_texts()} == {"limb", "link"}
    assert {*skeleton.plot(color="size").collections[0].get_array()} == {skeleton.mask.sum()}
    with pytest.raises(ValueError, match="no column 'wdth'"):
        skeleton.plot(color="wdth")
    matplotlib.pyplot.close("all")
