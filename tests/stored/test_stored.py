"""What users have stored keeps opening. Never remake an archive here: add one for each new format.

`run-1.zip` (the slim form) and `run-1-paper.zip` are the folders that `train` below left after 3 epochs, less their
logs and with `data.npz`: the masks and labels, and
the `fused` map and the `skeleton` that its model gave for the first mask.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import skeletonnet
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
