"""What users have stored keeps opening. Never remake an archive here: add one for each new format.

`run-1.zip` (the slim form) and `run-1-paper.zip` are the folders that `train` below left after 3 epochs, less their
logs and with `data.npz`: the masks and labels, and
the `fused` map and the `skeleton` that its model gave for the first mask.

`promask-1.zip` is such a folder of the recipe `photo`, for a head on features that are all zero.
`exports-2.zip` has a small model of each kind as `.keras` and as ONNX 2, with a mask and what each gave for it.
"""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import skeletonnet
from skeletonnet.inference.network import open_model
from skeletonnet.models.promask.backbones import dinov2
from skeletonnet.training import Run


def train(data, run, epochs):
    form = run.record["settings"]["model"]["form"]
    options = {"arguments": {"form": form, "widths": [2, 2, 2, 2], "depth": 1}, "learning_rate": 0.01, "verbose": False}
    return skeletonnet.train(None, (data["masks"], data["labels"]), run, epochs=epochs, **options)


@pytest.fixture(params=sorted(Path(__file__).parent.glob("run-*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return dict(np.load(tmp_path / "data.npz")), Run(tmp_path)


def test_its_models_give_what_they_gave(stored):
    data, run = stored
    model, mask = skeletonnet.load_model(run), data["masks"][0]
    assert model.threshold == run.record["best"]["threshold"] and model.optimizer.iterations.numpy() > 0
    np.testing.assert_allclose(model.predict(mask)["fused"], data["fused"], atol=1e-3)
    for stored_model in (run, run.exported, model):
        assert (skeletonnet.skeletonize(mask, model=stored_model) == data["skeleton"]).all()
    assert model.form == "paper" or (skeletonnet.skeletonize(mask, model=None) != data["skeleton"]).any()


@pytest.mark.filterwarnings("ignore:.*goes on with the model that it began with")
def test_its_training_goes_on(stored, monkeypatch):
    data, run = stored
    monkeypatch.setattr(skeletonnet.models.SkeletonNetV2, "export_for_prediction", lambda *_: None)  # slow
    before = run.history
    after = train(data, run, epochs=4).history
    assert list(after.index) == [1, 2, 3, 4] and after[:3].equals(before)
    assert after.loss[4] < before.loss[1]


def test_a_run_keeps_its_pictures_when_its_preset_has_dropped_them(tmp_path, monkeypatch):
    monkeypatch.setattr(skeletonnet.models.SkeletonNetV2, "export_for_prediction", lambda *_: None)
    shutil.unpack_archive(Path(__file__).with_name("run-1.zip"), tmp_path)
    data, preset = np.load(tmp_path / "data.npz"), skeletonnet.load_model(tmp_path).bare_copy(pictures=False)
    with pytest.warns(UserWarning, match="goes on with the model that it began with"):
        run = skeletonnet.train(preset, (data["masks"], data["labels"]), tmp_path, epochs=4, learning_rate=0.01)
    assert len(run.history) == 4 and skeletonnet.load_model(run).encoding.pictures


def test_a_head_without_a_mask_predicts_and_goes_on(tmp_path, monkeypatch):
    blind = SimpleNamespace(features=lambda photo: np.zeros((photo.shape[0] // 14, photo.shape[1] // 14, 1536)))
    monkeypatch.setattr(dinov2, "load", lambda *_: blind)
    monkeypatch.setattr(skeletonnet.models.ProMask, "export_for_prediction", lambda *_: None)
    shutil.unpack_archive(Path(__file__).with_name("promask-1.zip"), tmp_path)
    data = np.load(tmp_path / "data.npz")
    found = skeletonnet.detect(data["photos"][0], model=tmp_path)
    np.testing.assert_allclose(found.score, data["map"], atol=1e-3)
    assert (found.image == data["skeleton"]).all() and found.branches[0].radii is None
    options = {"recipe": "photo", "epochs": 21, "warmup_steps": 0, "batch_size": 2, "verbose": False}
    with pytest.warns(UserWarning, match="goes on with the model that it began with"):
        run = skeletonnet.train(None, (data["photos"], data["labels"]), tmp_path, **options)
    assert len(run.history) == 21 and run.history.loss[21] < run.history.loss[1]


@pytest.mark.parametrize("suffix", ["onnx", "keras"])
@pytest.mark.parametrize("name", ["slim", "paper", "promask"])
def test_an_export_gives_what_it_gave(tmp_path, name, suffix, request):
    if name == "promask":
        request.getfixturevalue("offline_backbone")
    shutil.unpack_archive(Path(__file__).with_name("exports-2.zip"), tmp_path)
    data, model = np.load(tmp_path / "data.npz"), open_model(tmp_path / f"{name}.{suffix}")
    if name == "promask":
        found = model.maps(np.dstack([data["mask"] * np.uint8(255)] * 3))["mask"]
    else:
        found = model.encoding.maps(data["mask"], model.run)["fused"]
    np.testing.assert_allclose(found, data[name], atol=2e-3)
    assert np.ptp(data[name]) > 0.02
