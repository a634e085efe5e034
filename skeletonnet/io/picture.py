"""What a reader gives: pixels, which of them are valid, and their size."""

from typing import NamedTuple

import numpy as np

from skeletonnet.skeleton.transform import Transform

ORIENTATION_TAG = 274
_TURNS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}


class Calibration(NamedTuple):
    """A pixel's size as (row, column), and its unit."""

    spacing: tuple[float, float]
    unit: str


class Picture(NamedTuple):
    """A decoded file: `pixels` is (H, W) grey or palette indices, or (H, W, 2 to 4) grey-alpha, RGB or RGBA."""

    pixels: np.ndarray
    format: str
    palette: np.ndarray | None = None  # (N, 4) RGBA
    zero_is_white: bool = False
    may_be_stack: bool = False  # a (3, H, W) array saved as TIFF is marked as colour, whatever it was
    step: float = 1  # between two stored values
    missing: np.ndarray | None = None  # (H, W): where there is no data
    calibration: Calibration | Transform | None = None

    def colours(self) -> np.ndarray:
        """The pixels, with any palette looked up."""
        return self.pixels if self.palette is None else self.palette[self.pixels]


def upright(pixels: np.ndarray, orientation: int | None) -> np.ndarray:
    """The pixels as the orientation tag of EXIF and TIFF says to show them."""
    turns, mirrored = _TURNS.get(orientation or 1, (0, False))
    pixels = np.rot90(pixels, turns)
    return np.ascontiguousarray(pixels[:, ::-1] if mirrored else pixels)


def stack_error(contents: str) -> ValueError:
    """The refusal of a file that holds more than one image."""
    return ValueError(
        f"This is a stack ({contents}), where one 2D image is needed. Save each slice as a file and pass their "
        "folder. A stack of masks is read from TIFF, NIfTI, NRRD or .npy, with `stack=` (`--stack`) if need be."
    )
