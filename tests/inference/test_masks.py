import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from skimage import draw

from skeletonnet import Skeleton, extract, skeletonize
from skeletonnet.datasets.pairs import find_pairs
from skeletonnet.datasets.samples import horse
from skeletonnet.datasets.synthetic import shape
from skeletonnet.inference.network import resolve
from skeletonnet.metrics.pixels import f_score


@pytest.fixture(scope="module")
def masks():
    return [shape(seed, 220)[0] for seed in range(8)]


def test_enlarging_four_times_keeps_the_skeleton(masks):
    def shrunk(mask):
        return skeletonize(np.kron(mask, np.ones((4, 4), bool))).reshape(220, 4, 220, 4).any(axis=(1, 3))

    assert np.mean([f_score(shrunk(mask), skeletonize(mask), 2) for mask in masks]) >= 0.9


def test_a_quarter_turn_keeps_the_skeleton(masks):
    assert np.mean([f_score(skeletonize(np.rot90(one)), np.rot90(skeletonize(one)), 2) for one in masks]) >= 0.98


def test_an_unrelated_object_changes_nothing(masks):
    for mask in masks:
        scene = np.zeros((1000, 1100), bool)
        scene[:220, :220], scene[300:956, 280:1080] = mask, np.kron(horse(), np.ones((2, 2), bool))
        assert (skeletonize(scene)[:220, :220] == skeletonize(mask)).all()


def test_many_small_objects_share_one_pass_of_the_network_and_each_gets_its_own_skeleton():
    class Counting:
        encoding, threshold, pictures = resolve("pixel").encoding, resolve("pixel").threshold, 0
        scores_strokes = False

        def run(self, inputs):
            self.pictures += len(inputs["canvas"])
            return resolve("pixel").run(inputs)

    cells, model = [np.pad(shape(seed, 44)[0], 2) for seed in range(30)], Counting()
    together = skeletonize(np.hstack(cells), model=model)
    assert model.pictures == 1
    assert (together == np.hstack([skeletonize(cell) for cell in cells])).all()


def test_a_large_network_keeps_its_thin_branches():
    roads = np.zeros((3000, 3000), bool)
    roads[1470:1530] = roads[:, 1470:1530] = True
    roads[draw.disk((1500, 1500), 300)] = True
    roads[1445:1470, 100:1100:100] = roads[1445:1470, 101:1101:100] = True
    assert ndimage.label(skeletonize(roads)[1450, :1100])[1] == 10


def test_more_detail_never_means_a_shorter_skeleton():
    lengths = [extract(horse(), detail=detail).table()["length"].sum() for detail in (0, 0.25, 0.5, 0.75, 1)]
    assert all(less <= more for less, more in pairwise(lengths)) and lengths[0] < lengths[2] < lengths[4]


def test_the_shape_is_rebuilt_from_its_skeleton():
    rebuilt = extract(horse()).reconstruct() > 0
    assert (rebuilt & horse()).sum() / (rebuilt | horse()).sum() > 0.96


def test_the_table_of_a_cross_in_physical_units():
    mask = np.zeros((101, 101), bool)
    mask[47:54] = mask[:, 47:54] = True
    table = pd.DataFrame(extract(mask, open_border=True, spacing=(2, 0.5)).table()).sort_values("length")
    assert table["kind"].tolist() == ["limb"] * 4 and table["label"].tolist() == [1] * 4
    np.testing.assert_allclose(table["length"], [25, 25, 100, 100], atol=0.01)
    np.testing.assert_allclose(table["mean_width"], [14, 14, 3.5, 3.5], rtol=0.05)
    np.testing.assert_allclose(table["tortuosity"], 1, atol=1e-6)


def test_skan_accepts_the_image():
    skan = pytest.importorskip("skan")
    skeleton = extract(horse())
    assert skan.Skeleton(skeleton.image).n_paths == pytest.approx(len(skeleton.branches), abs=2)


def test_a_traced_image_has_branches_but_no_widths():
    image = np.zeros((20, 20), bool)
    image[5, 2:18] = image[5:16, 10] = image[18, 18] = True
    skeleton = Skeleton.from_image(image)
    assert sorted((branch.kind, round(branch.length)) for branch in skeleton.branches) == [
        ("dot", 0),
        ("limb", 7),
        ("limb", 8),
        ("limb", 10),
    ]
    assert skeleton.branches[0].radii is None and np.isnan(skeleton.table()["mean_width"]).all()
    for edit in (skeleton.reconstruct, skeleton.extend_tips, lambda: skeleton.prune(-1)):
        with pytest.raises(ValueError):
            edit()


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"detail": 2}, ValueError, "detail"),
        ({"fill_holes": True}, ValueError, "area"),
        ({"spacing": (1, 0)}, ValueError, "spacing"),
        ({"model": "pixle"}, FileNotFoundError, "no model 'pixle'"),
        ({"model": "."}, FileNotFoundError, "no best.keras"),
        ({"model": 3}, TypeError, "not int"),
        ({"model": __file__}, ValueError, "neither"),
    ],
)
def test_bad_options_are_named(options, error, cause):
    with pytest.raises(error, match=cause):
        extract(np.ones((5, 5)), **options)


def test_the_default_call_starts_no_telemetry(tmp_path):
    """ONNX Runtime's would store a device id in the home folder."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    script = "import skeletonnet; skeletonnet.skeletonize([[0, 1]])"
    subprocess.run([sys.executable, "-c", script], env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))


def test_a_broken_model_is_not_replaced(tmp_path):
    (tmp_path / "broken.onnx").write_bytes(b"not a model")
    with pytest.raises(ValueError, match=r"broken\.onnx is damaged"):
        skeletonize(horse(), model=tmp_path / "broken.onnx")


def test_the_preset_keeps_its_validation_score(real_data):
    pairs = [pair.load() for pair in find_pairs(real_data / "pixel-skelneton" / "val", level=1)]
    network, geometry = (np.mean([f_score(skeletonize(m, model=one), s) for m, s in pairs]) for one in ("pixel", None))
    assert network >= max(0.91, geometry + 0.02)
