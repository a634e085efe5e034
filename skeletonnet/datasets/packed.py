"""Masks held in about a kilobyte each, so that no epoch has to decode their files again."""

import zlib
from math import prod

import numpy as np


class Packed:
    """Two boolean images of one shape. Calling it gives fresh copies."""

    def __init__(self, mask: np.ndarray, label: np.ndarray) -> None:
        self.shape, self.bits = (2, *mask.shape), zlib.compress(np.packbits([mask, label]).data, level=1)

    def __call__(self) -> tuple[np.ndarray, np.ndarray]:
        bits = np.unpackbits(np.frombuffer(zlib.decompress(self.bits), np.uint8), count=prod(self.shape))
        mask, label = bits.view(bool).reshape(self.shape)
        return mask, label
