import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real benchmarks, which are not ours to ship."""
    folder = os.environ.get("SKELETONNET_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real benchmarks: set SKELETONNET_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def has_backbone():
    """Whether DINOv2-small is at hand or can be downloaded."""
    from skeletonnet.presets.backbones import CHECKPOINTS

    try:
        return bool(CHECKPOINTS["dinov2"].read())
    except FileNotFoundError:
        return False


@pytest.fixture
def offline_backbone(has_backbone, monkeypatch):
    """DINOv2-small in the hub's cache, with no way to ask the hub again."""
    if not has_backbone:
        pytest.skip("needs DINOv2-small, which could not be downloaded")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
