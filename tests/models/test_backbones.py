import hashlib

import huggingface_hub
import keras
import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file
from scipy import signal

from skeletonnet.models.promask.backbones import dinov2, vgg16
from skeletonnet.models.promask.backbones.cache import FeatureCache
from skeletonnet.presets.backbones import Checkpoint

# From transformers 5.27's Dinov2Model: channel 100 of hidden states 3, 6, 9 and 12, each after the last norm.
PUBLISHED = [[-0.0383, 9.531, 0.0026, 0.7249], [-0.7195, -2.3419, -0.5151, 0.033], [0.458, -0.7856, -0.0336, -1.0864]]


def test_dinov2_gives_the_publishers_outputs(offline_backbone):
    features = dinov2.load().features(skimage.data.astronaut()[:448:2, 100:436:2])
    assert features.shape == (16, 12, 1536)
    np.testing.assert_allclose(features[[0, 7, 15], [0, 5, 11], 100::384], PUBLISHED, atol=2e-3)


def test_vgg16_takes_torchvisions_layout(monkeypatch):
    network, rng = vgg16.build(), np.random.default_rng(0)
    published = {}
    for number, kernel in zip((0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28), network.weights[::2], strict=True):
        published[f"features.{number}.weight"] = rng.random(tuple(kernel.shape)[::-1], "float32")
        published[f"features.{number}.bias"] = np.full(kernel.shape[-1], number, "float32")
    monkeypatch.setattr(Checkpoint, "read", lambda self: published)
    vgg16.pretrain(network)

    assert network.count_params() == 14_714_688
    assert network.get_layer("conv3_3").get_weights()[1][0] == 14
    x = rng.random((1, 6, 7, 3), "float32")
    expected = signal.correlate(x[0].transpose(2, 0, 1), published["features.0.weight"][5], "valid")[0]
    result = keras.ops.convert_to_numpy(network.get_layer("conv1_1")(x))[0, 1:-1, 1:-1, 5]
    np.testing.assert_allclose(result, expected, rtol=1e-5)


@pytest.fixture
def checkpoint(tmp_path):
    save_file({"w": np.arange(3.0)}, tmp_path / "model.safetensors")
    digest = hashlib.sha256((tmp_path / "model.safetensors").read_bytes()).hexdigest()
    return Checkpoint("example/none", digest, "SKELETONNET_EXAMPLE")


def test_a_named_folder_is_read_and_checked(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv(checkpoint.variable, str(tmp_path))
    assert checkpoint.read()["w"].tolist() == [0, 1, 2]
    save_file({"w": np.ones(3)}, tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match="checksum"):
        checkpoint.read()
    monkeypatch.setenv(checkpoint.variable, str(tmp_path / "typo"))
    with pytest.raises(FileNotFoundError, match="typo"):
        checkpoint.read()


def test_a_download_is_checked(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda repository, name, revision: tmp_path / name)
    assert checkpoint.read()["w"].tolist() == [0, 1, 2]
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="checksum"):
        checkpoint.read()


def test_offline_the_error_says_what_to_do(checkpoint, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(FileNotFoundError, match=r"example/none/resolve/main/model.safetensors.*SKELETONNET_EXAMPLE"):
        checkpoint.read()


def test_a_named_cache_outlives_its_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SKELETONNET_FEATURE_CACHE", str(tmp_path))
    photo = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    FeatureCache().get(photo, lambda photo: photo / 2)
    np.testing.assert_array_equal(FeatureCache().get(photo, np.zeros_like), photo / 2)
    assert not FeatureCache().get(photo[::-1], np.zeros_like).any()


def test_a_temporary_cache_is_bounded_and_removed(monkeypatch):
    monkeypatch.delenv("SKELETONNET_FEATURE_CACHE", raising=False)
    cache = FeatureCache(max_bytes=50)
    for value in range(5):
        assert (cache.get(np.full((2, 2, 3), value, np.uint8), np.copy) == value).all()
    folder = cache.folder
    assert len(list(folder.iterdir())) == 2
    del cache
    assert not folder.exists()
