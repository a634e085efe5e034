import json
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest

import skeletonnet
from skeletonnet import presets
from skeletonnet.datasets import synthetic
from skeletonnet.datasets.samples import horse
from skeletonnet.inference.network import OnnxNetwork, resolve
from skeletonnet.layers import CBAM, DCAB, SCSE, CoordConv
from skeletonnet.models import SkeletonNetV2
from skeletonnet.models.export import export_onnx

OUTPUTS = {"side1", "side2", "side3", "side4", "fused"}


@pytest.fixture(scope="module")
def trained():
    keras.utils.set_random_seed(0)
    model = SkeletonNetV2()
    history = model.fit(*synthetic.arrays(24, size=100), epochs=10, verbose=0).history
    return model, history


@pytest.fixture(scope="module")
def paper():
    return SkeletonNetV2("paper", widths=(4, 4, 4, 4), depth=1)


def test_it_has_the_papers_parts(paper):
    parts = [type(layer) for layer in paper.trunk._flatten_layers()]
    assert [parts.count(part) for part in (CoordConv, DCAB, SCSE, CBAM)] == [1, 12, 4, 1]


def test_a_paper_size_network_starts_with_no_output_saturated():
    keras.utils.set_random_seed(0)
    model = SkeletonNetV2("paper", widths=(32, 64, 128, 256))
    outputs = model({name: plane[None] for name, plane in model.encoding.inputs(synthetic.shape(0, 64)[0]).items()})
    assert all(np.min(output) > 1e-6 and np.max(output) < 0.99 for output in outputs.values())


def test_fit_on_plain_arrays_teaches_all_five_outputs(trained):
    model, history = trained
    for name in OUTPUTS:
        assert history[f"{name}_loss"][-1] < 0.9 * history[f"{name}_loss"][0]
    masks, labels = synthetic.arrays(8, seed=1, size=100)
    errors = [
        sum((skeletonnet.skeletonize(m, model=one) != s).sum() for m, s in zip(masks, labels, strict=True))
        for one in (model, None)
    ]
    assert errors[0] < errors[1]


def test_evaluate_prefers_the_right_labels(trained):
    masks, labels = synthetic.arrays(4, seed=1, size=100)
    right, wrong = (trained[0].evaluate(masks, y, verbose=0, return_dict=True)["loss"] for y in (labels, labels[::-1]))
    assert right < wrong


@pytest.mark.parametrize("size", [(300, 300), (670, 460), (1, 1)])
def test_predict_keeps_any_size(trained, paper, size):
    masks = np.zeros((2, *size), bool)
    masks[0, : size[0] // 3 + 1] = True
    for model in (trained[0], paper):
        outputs = model.predict(masks, verbose=0)
        assert {name: output.shape for name, output in outputs.items()} == dict.fromkeys(OUTPUTS, masks.shape)
        assert 0 <= outputs["fused"].min() < outputs["fused"].max() <= 1


def test_a_saved_model_gives_the_same_outputs_in_a_new_process(trained, tmp_path):
    trained[0].save(tmp_path / "mine.keras")
    script = """
import numpy, skeletonnet
from skeletonnet.datasets.samples import horse
model = skeletonnet.load_model("mine.keras")
assert model.optimizer.iterations.numpy() > 0
numpy.savez("outputs.npz", **model.predict(horse()))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for name, output in trained[0].predict(horse()).items():
        np.testing.assert_allclose(np.load(tmp_path / "outputs.npz")[name], output, atol=1e-5)


def test_the_papers_form_trains_and_exports(paper, tmp_path):
    masks, labels = synthetic.arrays(8, size=40)
    losses = paper.fit(masks, labels, epochs=4, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    export_onnx(paper, tmp_path / "paper.onnx")
    network = resolve(tmp_path / "paper.onnx")
    exported = network.encoding.maps(horse(), network.run)
    for name, output in paper.predict(horse()).items():
        np.testing.assert_allclose(exported[name], output, atol=1e-4)


@pytest.mark.parametrize("name", ["pixel", "point", "pixel-dense", "lines"])
def test_a_presets_onnx_file_equals_its_keras_model(name):
    model, exported = SkeletonNetV2.from_preset(name), resolve(name)
    assert isinstance(exported, OnnxNetwork) and exported.threshold == model.threshold
    scene = np.hstack([horse()[:, :380], synthetic.shape(0, 328)[0]])
    ours, theirs = (skeletonnet.extract(scene, model=one) for one in (model, name))
    np.testing.assert_allclose(ours.score, theirs.score, atol=2e-3)
    assert ours.image.any() or name == "lines"
    assert np.count_nonzero(ours.image != theirs.image) <= 4
    assert sum(path.stat().st_size for path in presets.folder(name).iterdir()) <= 3_000_000


@pytest.mark.parametrize(("name", "cause"), [("photo", "is for photos"), ("pixle", "no preset 'pixle'")])
def test_a_preset_of_another_kind_or_name_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        SkeletonNetV2.from_preset(name)


def test_a_damaged_or_foreign_file_is_named_and_its_code_is_not_run(tmp_path):
    (tmp_path / "cut.keras").write_bytes(presets.locate("pixel").read_bytes()[:5000])
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save(tmp_path / "other.keras")
    with zipfile.ZipFile(tmp_path / "code.keras", "w") as archive:
        function = {"module": "os", "class_name": "mkdir", "config": {"path": str(tmp_path / "ran")}}
        archive.writestr("config.json", json.dumps(function))
    for name, cause in [("cut", "damaged"), ("other", "holds a Sequential"), ("code", "not a skeletonnet model")]:
        with pytest.raises(ValueError, match=cause):
            skeletonnet.load_model(tmp_path / f"{name}.keras")
    assert not (tmp_path / "ran").exists()
