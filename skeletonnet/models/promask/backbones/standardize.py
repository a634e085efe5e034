"""The scale of the colours that the backbones learnt from."""

import numpy as np
from keras import KerasTensor, ops


def standardize(photos: KerasTensor) -> KerasTensor:
    """RGB values of 0 to 255, less ImageNet's mean and over its deviation."""
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], "float32") * 255
    return (ops.cast(photos, "float32") - mean) / deviation
