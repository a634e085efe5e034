"""NumPy's own file format."""

from pathlib import Path

import numpy as np

from .errors import decoding


def map_npy(path: Path) -> np.ndarray:
    """The file's numbers, mapped and not yet read, so that their shape can be checked first."""
    with decoding(".npy"):
        array = np.lib.format.open_memmap(path, mode="r")  # refuses pickles, and files shorter than their shape
    if array.dtype.kind not in "biuf":
        raise ValueError(f"The array holds {array.dtype}, not plain numbers.")
    return array
