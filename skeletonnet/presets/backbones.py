"""The published weights of backbones: where they come from, and proof that they are the right ones."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FILE = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """One file of weights on huggingface.co, which a folder named by the environment `variable` may stand in for."""

    repository: str
    sha256: str
    variable: str
    revision: str = "main"

    def read(self) -> dict[str, np.ndarray]:
        """The checked weights, from the folder that the variable names, or else from the hub."""
        from safetensors.numpy import load_file

        folder = os.environ.get(self.variable)
        path = Path(folder).expanduser() / FILE if folder else self._download()
        if not path.is_file():
            raise FileNotFoundError(f"There is no {path}. {self._advice}")
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise ValueError(f"{path} is damaged or is not {self.repository}: its checksum differs. {self._advice}")
        return load_file(path)

    def _download(self) -> Path:
        import huggingface_hub as hub

        cached = hub.try_to_load_from_cache(self.repository, FILE, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        try:
            return Path(hub.hf_hub_download(self.repository, FILE, revision=self.revision))
        except Exception as error:  # The hub raises its HTTP client's errors as well as its own.
            raise FileNotFoundError(
                f"Could not download the backbone {self.repository} ({type(error).__name__}). {self._advice}"
            ) from error

    @property
    def _advice(self) -> str:
        return (
            f"Save https://huggingface.co/{self.repository}/resolve/{self.revision}/{FILE} in a folder, "
            f"and set the environment variable {self.variable} to that folder."
        )


CHECKPOINTS = {
    "dinov2": Checkpoint(
        "facebook/dinov2-small",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        "SKELETONNET_DINOV2",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    ),
    "dinov2-base": Checkpoint(
        "facebook/dinov2-base",
        "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
        "SKELETONNET_DINOV2_BASE",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    ),
    "vgg16": Checkpoint(
        "timm/vgg16.tv_in1k",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        "SKELETONNET_VGG16",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    ),
}
