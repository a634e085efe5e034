"""Frozen features on disk, so that training pays for each view of a photo once."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from skeletonnet.atomic import atomic_path

VARIABLE = "SKELETONNET_FEATURE_CACHE"
MAX_BYTES = 24 * 2**30


class FeatureCache:
    """Features by the content of their photo, in half precision.

    They go to the folder that the environment variable ``SKELETONNET_FEATURE_CACHE`` names, where later runs find
    them, or else to a temporary one that ends with the cache. It stops writing at `max_bytes`, or at half of the
    disk's free space; what is left over is computed each time.
    """

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        if named := os.environ.get(VARIABLE):
            self.folder = Path(named).expanduser()
            self.folder.mkdir(parents=True, exist_ok=True)
        else:
            self._temporary = tempfile.TemporaryDirectory(prefix="skeletonnet-features-")
            self.folder = Path(self._temporary.name)
        self._room = min(max_bytes, shutil.disk_usage(self.folder).free // 2)

    def get(
        self, photo: np.ndarray, compute: Callable[[np.ndarray], np.ndarray], backbone: str = "dinov2"
    ) -> np.ndarray:
        """This backbone's stored features of `photo`, or `compute(photo)`."""
        digest = hashlib.sha256(np.ascontiguousarray(photo).data).hexdigest()
        path = self.folder / f"{backbone}-{photo.shape[0]}x{photo.shape[1]}-{digest[:32]}.npy"
        if path.exists():
            return np.load(path)
        features = compute(photo).astype("float16")
        if features.nbytes <= self._room:
            self._room -= features.nbytes
            with atomic_path(path) as partial, partial.open("wb") as file:
                np.save(file, features)
        return features
