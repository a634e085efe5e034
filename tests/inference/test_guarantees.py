"""What the default call always gives, checked by scikit-image's own measures."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from skeletonnet import extract, skeletonize
from skeletonnet.datasets.augment import roughen
from skeletonnet.datasets.samples import horse
from skeletonnet.datasets.synthetic import shape


def topology(image):
    return label(image, connectivity=2).max(), label(~np.pad(image, 1), connectivity=1).max() - 1


def graph_topology(skeleton):
    graph = skeleton.to_networkx()
    parts = nx.number_connected_components(graph)
    return parts, len(graph.edges) - len(graph) + parts


def is_removable(window):
    """Whether the middle of a 3×3 window is neither an end nor needed to keep anything joined or apart."""
    ring = window.copy()
    ring[1, 1] = False
    gaps = label(~window, connectivity=1)
    open_sides = {gaps[at] for at in [(0, 1), (1, 0), (1, 2), (2, 1)]} - {0}
    return ring.sum() > 1 and label(ring, connectivity=2).max() == 1 and len(open_sides) == 1


def assert_guarantees(mask, skeleton):
    assert skeleton.dtype == bool and skeleton.shape == mask.shape
    assert not (skeleton & ~mask).any()
    assert topology(skeleton) == topology(mask)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(skeleton, 1), (3, 3))[skeleton]
    assert not any(is_removable(window) for window in np.unique(windows, axis=0))


def random_mask(seed):
    rng = np.random.default_rng(seed)
    if seed % 4 == 0:
        return roughen(shape(seed)[0], 1.5, rng.uniform(0.7, 2), rng)
    noise = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, 70, 2)), rng.choice([0, 0.6, 1.2, 3]))
    return noise > np.quantile(noise, rng.uniform(0.02, 0.8))


FIXED = {
    "empty": np.zeros((9, 7), bool),
    "full": np.ones((30, 41), bool),
    "pixel": np.ones((1, 1), bool),
    "strip": np.ones((1, 50), bool),
    "diagonal": np.eye(30, dtype=bool),
    "cross": np.eye(30, dtype=bool) | np.eye(30, dtype=bool)[::-1],
    "checkerboard": np.indices((12, 13)).sum(axis=0) % 2 == 0,
    "corners touch": np.kron(np.eye(3, dtype=bool), np.ones((9, 9), bool)),
    "along the border": np.pad(np.zeros((20, 30), bool), 4, constant_values=True),
    "horse": horse(),
}
MASKS = {**FIXED, **{f"random {seed}": random_mask(seed) for seed in range(60)}}


@pytest.mark.parametrize("model", ["pixel", None])
@pytest.mark.parametrize("name", MASKS)
def test_inside_thin_and_of_the_same_topology(name, model):
    mask = MASKS[name].copy()
    assert_guarantees(mask, skeletonize(mask, model=model, fill_holes=0))
    filled = extract(mask, model=model)
    assert_guarantees(filled.mask, filled.image)
    assert topology(filled.mask) == (topology(mask)[0], topology(mask)[1] - filled.filled_holes)
    assert (mask == MASKS[name]).all()


@pytest.mark.parametrize("name", MASKS)
def test_the_graph_and_its_edits_keep_the_topology(name):
    mask = MASKS[name]
    skeleton = extract(mask, fill_holes=0)
    assert (skeleton.image == skeletonize(mask, fill_holes=0)).all()
    for result in (skeleton, skeleton.prune(10), skeleton.merge_junctions(), skeleton.extend_tips()):
        assert graph_topology(result) == topology(mask)
        assert_guarantees(mask, result.image)
        assert mask[*np.floor(result.paths.points + 0.5).astype(int).T].all()
    assert topology(skeleton.main_axis().image)[0] == len(skeleton.main_axis().branches) == topology(mask)[0]


@pytest.mark.parametrize("seed", range(20))
def test_each_label_keeps_its_own_topology(seed):
    rng = np.random.default_rng(seed)
    ids = ndimage.gaussian_filter(rng.normal(size=(4, 40, 50)), (0, seed % 4, seed % 4)).argmax(axis=0) * 1000
    drawn = extract(ids, labels=True, fill_holes=0).label_image
    for one in (1000, 2000, 3000):
        assert_guarantees(ids == one, drawn == one)


@pytest.mark.parametrize("options", [{"open_border": True}, {"spacing": (2.5, 1)}], ids=str)
@pytest.mark.parametrize("seed", range(40))
def test_an_open_border_and_long_pixels_keep_the_guarantees(seed, options):
    mask = random_mask(seed)
    skeleton = extract(mask, fill_holes=0, **options)
    assert_guarantees(mask, skeleton.image)
    assert graph_topology(skeleton) == topology(mask)
    assert mask[*np.floor(skeleton.paths.points + 0.5).astype(int).T].all()
    assert len(skeleton.main_axis().branches) == topology(skeleton.main_axis().image)[0] == topology(mask)[0]


@pytest.mark.parametrize("seed", range(40))
def test_other_objects_change_nothing(seed):
    mask, other = np.pad(random_mask(seed), 3), random_mask(seed + 101)[:40]
    scene = np.zeros((len(mask) + 40, max(mask.shape[1], other.shape[1])), bool)
    scene[: len(mask), : mask.shape[1]], scene[len(mask) :, : other.shape[1]][: len(other)] = mask, other
    assert (skeletonize(scene)[: len(mask), : mask.shape[1]] == skeletonize(mask)).all()


def test_objects_and_fingers_one_pixel_apart_stay_apart():
    comb = np.zeros((40, 60), bool)
    comb[2:38, 3:26] = comb[2:38, 27:57] = True
    comb[2:24, [10, 18]] = False
    skeleton = skeletonize(comb)
    assert topology(skeleton) == (2, 0)
    assert np.flatnonzero(skeleton[12, :26]).tolist() == [6, 14, 22]
    assert topology(skeletonize(comb, close_gaps=True)) == (1, 0)


def test_threads_give_the_serial_results():
    masks = [random_mask(seed) for seed in range(0, 48, 2)]
    with ThreadPoolExecutor(4) as pool:
        for mask, result in zip(masks, pool.map(skeletonize, masks), strict=True):
            assert (result == skeletonize(mask)).all()


def test_another_process_gives_the_same_bytes_without_tensorflow():
    script = """
import sys, pointcloud, numpy, skeletonnet
from skeletonnet.datasets.samples import horse
sys.stdout.buffer.write(skeletonnet.skeletonize(horse()).tobytes())
pointcloud.skeletonize(numpy.argwhere(horse()))
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert {skeletonize(horse()).tobytes() for _ in range(5)} == {other}


@pytest.mark.parametrize("seed", [4, 136, 179, 361, 664, 756])
def test_a_main_axis_that_crosses_a_pinhole_or_notch_is_drawn_whole_and_inside(seed):
    mask = random_mask(seed)
    axis = extract(mask, fill_holes=0).main_axis()
    assert topology(axis.image)[0] == topology(mask)[0] and mask[axis.image].all()
    assert axis.image.sum() > 0.6 * sum(branch.length for branch in axis.branches)
