"""Published weights: where they come from, and proof that they are the right ones."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from keras import KerasTensor, ops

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


def standardize(photos: KerasTensor) -> KerasTensor:
    """RGB values of 0 to 255, less ImageNet's mean and over its deviation, as both backbones expect."""
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], "float32") * 255
    return (ops.cast(photos, "float32") - mean) / deviation
