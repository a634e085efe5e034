"""Thin networks: which objects are thinned, and their junctions."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from shapes import degrees_of, towards, tubes

from skeletonnet import extract, skeletonize
from skeletonnet.axis.strokes import find_strokes
from skeletonnet.datasets.samples import horse
from skeletonnet.inference.network import resolve
from skeletonnet.metrics.pixels import f_score
from skeletonnet.raster import holes, runs

MIDDLE = np.array([100.3, 99.8])


def through(degrees, radius, length=85):
    return MIDDLE - towards(degrees, length), MIDDLE + towards(degrees, length), radius


def is_stroke(mask):
    return find_strokes(runs.scan(mask), mask.view(np.uint8)).all()


@pytest.mark.parametrize("seed", range(30))
def test_runs_give_back_the_image_its_objects_and_its_holes(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random(rng.integers(1, 24, 2 + seed % 2)) < rng.uniform(0.1, 0.9)
    for image in (mask, np.asfortranarray(mask), (mask * rng.integers(1, 256, mask.shape, np.uint8)).view(bool)):
        np.testing.assert_array_equal(runs.scan(image).image(), mask)
    assert len(set(runs.objects(runs.scan(mask))[0])) == ndimage.label(mask, np.ones((3,) * mask.ndim))[1]
    np.testing.assert_array_equal(holes.fill_holes(mask, np.inf)[0], ndimage.binary_fill_holes(mask))
    ids = np.int32(mask * rng.integers(1, 3, mask.shape) * 70_000)
    np.testing.assert_array_equal(runs.scan(ids).image(), ids)
    parts = sum(ndimage.label(ids == one, np.ones((3,) * mask.ndim))[1] for one in (70_000, 140_000))
    assert len(set(runs.objects(runs.scan(ids))[0])) == parts


def test_worms_are_strokes_and_silhouettes_are_not():
    assert is_stroke(tubes((200, 200), through(30, 4, 60))) and not is_stroke(horse())
    assert not is_stroke(tubes((200, 200), through(30, 1), (MIDDLE, MIDDLE, 25)))


@pytest.mark.parametrize("degrees", [0, 25, 45, 110])
def test_nothing_jumps_where_a_widening_fork_stops_being_a_stroke(degrees):
    forks = [
        tubes((200, 200), *((MIDDLE, MIDDLE + towards(degrees + turn, 70), radius) for turn in (0, 115, 235)))
        for radius in np.arange(4, 8, 0.25)
    ]
    switch = [is_stroke(fork) for fork in forks].index(False)
    thinned, exact = (extract(fork) for fork in forks[switch - 1 : switch + 1])
    assert switch > 0 and degrees_of(thinned) == degrees_of(exact) == [1, 1, 1, 3]
    assert f_score(thinned.image, exact.image, 2) > 0.97
    assert thinned.table()["length"].sum() == pytest.approx(exact.table()["length"].sum(), rel=0.04)
    assert thinned.objects()["main_length"] == pytest.approx(exact.objects()["main_length"], rel=0.015)


@pytest.mark.parametrize("width", [2, 4, 8])
@pytest.mark.parametrize("degrees", [0, 13, 45, 100])
def test_a_strokes_centre_is_found_to_a_fraction_of_a_pixel(width, degrees):
    start = np.array([100.5, 99.5])
    mask = tubes((200, 200), (start - towards(degrees, 80), start + towards(degrees, 80), width / 2 + 0.01))
    assert abs((extract(mask).paths.points - start) @ towards(degrees + 90)).mean() < 0.2


@pytest.mark.parametrize("degrees", [0, 20, 45, 160])
def test_a_short_side_branch_stays_and_a_bump_goes(degrees):
    def branches(height):
        side = MIDDLE, MIDDLE + towards(degrees + 90, 2.5 + height - 1.5), 1.5
        return len(extract(tubes((200, 200), through(degrees, 2.5), side)).branches)

    assert (branches(2), branches(7)) == (1, 3)


@pytest.mark.parametrize(("first", "second"), [(1.5, 1.5), (2.5, 2.5), (4.5, 1.5), (11, 11)])
@pytest.mark.parametrize("angle", [35, 60, 90])
@pytest.mark.parametrize("degrees", [3, 37])
def test_two_strokes_that_cross_make_one_node(first, second, angle, degrees):
    skeleton = extract(tubes((200, 200), through(degrees, first), through(degrees + angle, second)))
    assert degrees_of(skeleton) == [1, 1, 1, 1, 4]
    assert np.linalg.norm(skeleton.nodes[skeleton.paths.degrees == 4] - MIDDLE) < 1.5
    assert skeleton.extend_tips().table()["length"].sum() == pytest.approx(340 + 2 * (first + second), rel=0.02)


@pytest.mark.parametrize("radius", [1.5, 2.5, 4.5])
@pytest.mark.parametrize("turns", [(90, -90), (50, -50), (110, 70)])
@pytest.mark.parametrize("degrees", [3, 37])
def test_two_forks_that_are_merely_close_stay_two(radius, turns, degrees):
    starts = MIDDLE, MIDDLE + towards(degrees, 4 * radius + 1)
    arms = [(start, start + towards(degrees + turn, 60), radius) for start, turn in zip(starts, turns, strict=True)]
    assert degrees_of(extract(tubes((200, 200), through(degrees, radius), *arms))) == [1, 1, 1, 1, 3, 3]


def test_strokes_and_thick_shapes_in_one_image_each_get_their_own_lines():
    stroke = tubes((328, 200), through(30, 2), through(100, 1))
    both = extract(np.hstack([horse(), stroke]))
    assert (both.image == np.hstack([skeletonize(horse()), skeletonize(stroke)])).all()
    assert both.objects()["size"].tolist() == [both.mask[:, :400].sum(), stroke.sum()]
    assert both.score[:, 400:][skeletonize(stroke)].min() > 0.5


def test_only_a_model_that_may_have_learnt_of_strokes_is_asked_about_them():
    class Counting:
        encoding, threshold, calls = resolve("pixel").encoding, 0.5, 0

        def run(self, inputs):
            self.calls += 1
            return resolve("pixel").run(inputs)

    for scores_strokes in (False, True):
        model = Counting()
        model.scores_strokes = scores_strokes
        skeletonize(tubes((200, 200), through(30, 2), through(100, 2)), model=model)
        assert bool(model.calls) == scores_strokes


def test_junctions_match_the_marks_on_retinas(real_data):
    counts = np.zeros((2, 2))
    for file in sorted(real_data.glob("iostar/train/masks/*.png")):
        paths, marks = extract(file).paths, pd.read_csv(file.parent.parent / "junctions" / f"{file.stem}.csv")
        for row, marked in enumerate([marks, marks[marks["kind"] == "crossing"]]):
            apart = cdist(paths.nodes[paths.degrees > 2 + row], marked[["row", "column"]])
            counts[row] += (apart[linear_sum_assignment(apart > 5)] <= 5).sum(), sum(apart.shape)
    assert (2 * counts[:, 0] / counts[:, 1] > [0.865, 0.82]).all()
