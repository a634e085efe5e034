"""`main_axis` and `prune` on graphs with loops, against brute force."""

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage
from skimage import draw
from skimage.measure import euler_number, label

from skeletonnet import Paths, Skeleton, extract
from skeletonnet.datasets.synthetic import shape

ROWS, COLS = np.mgrid[:160, :200]
RADIUS = np.hypot(ROWS - 80, COLS - 80)


def random_graph(seed):
    """Straight branches between a few scattered nodes, of which none has just two."""
    rng = np.random.default_rng(seed)
    graph = nx.Graph(nx.random_labeled_tree(int(rng.integers(3, 8)), seed=seed))
    graph.add_edges_from(rng.choice(len(graph), 2, replace=False).tolist() for _ in range(rng.integers(4)))
    graph.add_edges_from([(node, 100 + node) for node in graph if graph.degree[node] == 2])
    ends = np.array(nx.convert_node_labels_to_integers(graph).edges)
    ends = np.array([pair if graph_degree(ends, pair[0]) > 1 else pair[::-1] for pair in ends])
    points = rng.uniform(0, 99, (len(graph), 2))[ends].reshape(-1, 2)
    offsets = np.arange(len(ends) + 1) * 2
    return Skeleton(
        Paths(points, np.full(len(points), np.nan), offsets, np.ones(len(ends), np.int32), ends), (100, 100)
    )


def graph_degree(ends, node):
    return np.count_nonzero(ends == node)


def longest_trail(skeleton):
    def onward(node, left):
        ways = ((one, one.start + one.end - node) for one in left if node in (one.start, one.end))
        return max((one.length + onward(other, left - {one}) for one, other in ways), default=0)

    return max(onward(node, frozenset(skeleton.branches)) for node in range(len(skeleton.nodes)))


def loops(skeleton):
    graph = skeleton.to_networkx()
    return len(graph.edges) - len(graph) + nx.number_connected_components(graph)


@pytest.mark.parametrize("seed", range(60))
def test_the_main_axis_is_the_longest_trail(seed):
    skeleton = random_graph(seed)
    (axis,) = skeleton.main_axis().branches
    assert axis.length == pytest.approx(longest_trail(skeleton))


@pytest.mark.parametrize("seed", range(60))
def test_pruning_keeps_the_loops_and_the_longest_trail_and_settles(seed):
    skeleton = random_graph(seed)
    pruned = skeleton.prune(45)
    assert loops(pruned) == loops(skeleton)
    assert pruned.prune(45).table()["length"].sum() == pytest.approx(pruned.table()["length"].sum())
    is_bare_ring = pruned.main_axis().branches[0].kind == "loop" or loops(skeleton) > 0
    assert longest_trail(pruned) >= longest_trail(skeleton) - 90 * is_bare_ring - 1e-6
    assert np.count_nonzero((pruned.paths.kinds == "limb") & (pruned.table()["length"] < 45)) <= 2


@pytest.mark.parametrize("tails", [0, 1, 2, 3])
def test_the_main_axis_of_a_ring_with_tails_is_at_least_the_ring(tails):
    mask = abs(RADIUS - 40) <= 3.5
    for rows, cols in [np.s_[78:83, 122:136], np.s_[25:39, 78:83], np.s_[78:83, 25:39]][:tails]:
        mask[rows, cols] = True
    mask[120, 80] = False
    assert extract(mask).main_axis().branches[0].length >= 0.99 * 2 * np.pi * 40


def test_a_coiled_worm_is_followed_round_its_coil_and_along_its_tail():
    mask = (abs(RADIUS - 30) <= 4) | ((abs(ROWS - 110) <= 4) & (COLS >= 80) & (COLS < 180))
    assert extract(mask).main_axis().extend_tips().branches[0].length == pytest.approx(2 * np.pi * 30 + 100, rel=0.08)


def test_pruning_spares_the_longest_path_among_loops():
    skeleton = extract(shape(25)[0], model=None, fill_holes=0)
    assert longest_trail(skeleton.prune(10)) == pytest.approx(longest_trail(skeleton))


def test_the_image_of_a_main_axis_past_holes_is_one_line():
    mask = np.pad(np.ones((21, 100), bool), 5)
    mask[13:18, 30:35] = mask[13:18, 55:60] = mask[13:18, 80:85] = False
    axis = extract(mask).main_axis().extend_tips()
    assert label(axis.image).max() == euler_number(axis.image) == 1
    assert ndimage.distance_transform_edt(~axis.image)[*np.rint(axis.paths.points).astype(int).T].max() < 1.5


@pytest.mark.parametrize("open_border", [False, True])
def test_each_of_many_touching_cells_gets_one_line(open_border):
    seeds = np.ones((160, 200), bool)
    seeds[*np.random.default_rng(0).integers((160, 200), size=(100, 2)).T] = False
    ids = label(~seeds, connectivity=1)[*ndimage.distance_transform_edt(seeds, return_indices=True)[1]]
    ids[draw.disk((0, 50), 2.5, shape=ids.shape)] = 999
    axes = extract(ids, labels=True, open_border=open_border).main_axis()
    assert len(axes.branches) == label(axes.label_image).max() == label(ids).max()
