"""What a network is, to the code that feeds it."""

from collections.abc import Callable

import numpy as np

Arrays = dict[str, np.ndarray]
Run = Callable[[Arrays], Arrays]  # from a batch of inputs to a batch of outputs

OUTPUTS = ("side1", "side2", "side3", "side4", "fused")
