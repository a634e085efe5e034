from types import SimpleNamespace

import cv2
import keras
import numpy as np
import pytest
import tensorflow as tf

import skeletonnet
from skeletonnet.losses import WeightedL2
from skeletonnet.models import ProMask
from skeletonnet.models.optimizer import KernelMuon
from skeletonnet.models.promask.backbones import dinov2
from skeletonnet.models.promask.on_vgg16 import fuse
from skeletonnet.training import load_recipe


@pytest.fixture
def seen(monkeypatch):
    """Stands a patch's own pixels in for its features, and lists the photos that the backbone was given."""
    photos = []

    def features(photo):
        photos.append(photo)
        rows, cols = photo.shape[0] // 14, photo.shape[1] // 14
        patches = photo.reshape(rows, 14, cols, -1).swapaxes(1, 2).reshape(rows, cols, -1) / 64
        return np.pad(patches, [(0, 0), (0, 0), (0, 1536 - patches.shape[-1])])

    monkeypatch.setattr(dinov2, "load", lambda name, dtype: SimpleNamespace(features=features))
    monkeypatch.setattr(ProMask, "export_for_prediction", lambda *_: None)  # it needs the real backbone
    monkeypatch.delenv("SKELETONNET_FEATURE_CACHE", raising=False)
    keras.utils.set_random_seed(0)
    return photos


def bars(count):
    """Photos of different sizes with a bright bar each, and the bars' axes."""
    photos, skeletons = [], []
    for index in range(count):
        photo = np.zeros((60 + index, 64 + index, 3), np.uint8)
        skeleton, row = np.zeros(photo.shape[:2], np.uint8), 15 + 4 * index
        photo[row - 4 : row + 5, 8:-8], skeleton[row, 12:-12] = 255, 9
        skeleton[row, [12, -13]] = 7, 8  # diameters, since they vary
        photos.append(photo)
        skeletons.append(skeleton)
    return photos, skeletons


def test_fit_learns_on_photos_of_different_sizes_and_runs_the_backbone_once_each(seen):
    photos, skeletons = bars(4)
    model = ProMask(side=56)
    losses = model.fit(photos, skeletons, epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    assert len(seen) == 4
    for score, skeleton in zip(model.predict(photos)["skeleton"], skeletons, strict=True):
        assert score.shape == skeleton.shape
        assert abs(score[:, 30].argmax() - skeleton[:, 30].argmax()) <= 2
    assert model.predict(np.zeros((1, 1, 3), np.uint8))["skeleton"].shape == (1, 1)


def test_the_presets_recipe_gives_a_run_that_detect_uses(seen, tmp_path):
    photos, skeletons = bars(6)
    arguments = {"side": 56, "views": [[1, 0], [0.9, 5]]}
    options = {"epochs": 12, "validate_every": 12, "warmup_steps": 0, "batch_size": 2, "verbose": False}
    run = skeletonnet.train(None, (photos, skeletons), tmp_path, recipe="photo", arguments=arguments, **options)

    model = skeletonnet.load_model(run)
    assert isinstance(model.optimizer, KernelMuon)
    assert (model.side, model.threshold) == (56, run.record["best"]["threshold"])
    found = skeletonnet.detect(photos[2], model=run, threshold=0.3)
    np.testing.assert_allclose(found.score, model.predict(photos[2])["skeleton"], atol=1e-6)
    assert abs(np.median(np.nonzero(found.image)[0]) - 23) <= 1
    mask = model.predict(photos[2])["mask"]
    assert mask[photos[2][..., 0] > 0].mean() > 2 * mask[photos[2][..., 0] == 0].mean()


def test_labels_without_diameters_teach_no_mask(seen):
    photos, skeletons = bars(2)
    model = ProMask(side=56, mask_weight=1)
    assert model.examples(photos[0], skeletons[0])[0][0]["mask"].mean() == pytest.approx(9 * 47 / 60 / 64, rel=0.2)
    plain = ProMask(side=56).evaluate(photos, [one > 0 for one in skeletons], verbose=0)
    assert model.evaluate(photos, [one > 0 for one in skeletons], verbose=0) == pytest.approx(plain)
    assert model.evaluate(photos, skeletons, verbose=0) > plain + 0.2


def test_the_papers_form_trains_its_backbone_and_loads_without_a_download(tmp_path):
    photos, skeletons = bars(2)
    model = ProMask(**load_recipe("promask-paper").arguments, side=32, pretrained=False)
    assert isinstance(model.loss["skeleton"], WeightedL2)
    first = model.network.get_layer("vgg16").get_layer("conv1_1")
    before = first.get_weights()[1]
    model.fit(photos, skeletons, batch_size=1, verbose=0)
    assert (first.get_weights()[1] != before).any()

    model.save(tmp_path / "vgg.keras")
    loaded = skeletonnet.load_model(tmp_path / "vgg.keras")
    np.testing.assert_allclose(loaded.predict(photos[1])["skeleton"], model.predict(photos[1])["skeleton"], atol=1e-6)


def test_fusion_is_resize_concatenate_convolve():
    rng = np.random.default_rng(0)
    levels = [rng.normal(size=(1, side, side, 2)).astype("float32") for side in (8, 4, 2)]
    inputs = [keras.Input((None, None, 2)) for _ in levels]
    network = keras.Model(inputs, fuse(inputs, [1, 2, 4], 3))
    kernel = np.concatenate([weight[0, 0] for weight in network.get_weights() if weight.ndim == 4])
    expected = (np.dstack([cv2.resize(level[0], (8, 8)) for level in levels]) @ kernel).clip(0)
    np.testing.assert_allclose(keras.ops.convert_to_numpy(network(levels))[0], expected, atol=1e-5)


def test_muon_steps_about_equally_far_in_every_direction():
    gradient = np.zeros((1, 1, 16, 32), "float32")
    gradient[0, 0, range(16), range(16)] = np.geomspace(1, 30, 16)
    kernel = keras.Variable(np.zeros_like(gradient))
    KernelMuon(1.0).apply([keras.ops.convert_to_tensor(gradient)], [kernel])
    np.testing.assert_allclose(-kernel.numpy() / (0.2 * 32**0.5), gradient > 0, atol=0.33)


@pytest.mark.parametrize(
    "arguments",
    [{"backbone": "resnet"}, {"labels": "soft"}, {"loss": "l1"}, {"side": 0}, {"label_size": 4}, {"views": [[0, 0]]}],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        ProMask(**arguments)


def test_it_is_called_stepped_described_and_exported_as_any_model(tmp_path, capsys):
    model = ProMask("vgg16", side=32, pretrained=False)
    photos, labels = np.random.default_rng(0).integers(0, 255, (2, 32, 32, 3), np.uint8), np.stack([np.eye(32)] * 2)
    plain = model.test_on_batch(photos, labels)
    model.reset_metrics()
    assert model.test_on_batch(photos, labels, np.full(2, 3.0)) == pytest.approx(3 * plain)
    model.summary()
    assert "?" not in capsys.readouterr().out and model.get_layer("skeleton").name == "skeleton"
    model.export(tmp_path, verbose=False)
    loaded = tf.saved_model.load(tmp_path)
    np.testing.assert_allclose(loaded.serve({"photo": photos})["skeleton"], model(photos)["skeleton"], atol=1e-5)
