"""Any array of tones as 8-bit RGB."""

import numpy as np
from PIL import Image


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    """A grey, RGB or RGBA array as an (H, W, 3) uint8 array, scaled as `skeletonnet.io.images.as_photo` describes."""
    if pixels.ndim not in (2, 3) or np.atleast_3d(pixels).shape[2] > 4 or pixels.size == 0:
        raise ValueError(f"A photo has shape (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("The photo holds NaN or infinite values.")
    pixels = np.atleast_3d(pixels)
    has_alpha = pixels.shape[2] in (2, 4)
    rgb = _as_bytes(pixels[..., :-1] if has_alpha else pixels)
    rgb = np.repeat(rgb, 3, axis=2) if rgb.shape[2] == 1 else np.ascontiguousarray(rgb)
    if has_alpha and pixels[..., -1].min() != pixels[..., -1].max():
        alpha = Image.fromarray(_as_bytes(pixels[..., -1]))
        return np.array(Image.composite(Image.fromarray(rgb), Image.new("RGB", alpha.size, "white"), alpha))
    return rgb


def _as_bytes(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    high = float(values.max())
    if float(values.min()) < -0.1 * abs(high):
        raise ValueError("The photo holds negative values. Pass it as it was before any normalisation.")
    white = 1 if values.dtype.kind in "bf" and high < 2 else max(255, 2 ** int(high).bit_length() - 1)
    return np.rint(np.clip(values * np.float32(255 / white), 0, 255)).astype(np.uint8)
