"""Run a ProMask on a photo of any size, and read its maps."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import score_by_geometry
from skeletonnet.raster.boxes import bounding_box

from .finishing import marked_pieces
from .network import Arrays

Look = Callable[[np.ndarray], Arrays]  # from a photo to the network's maps, at their own size

_WORKING_PIXELS = 300 * 300
_AXIS_WEIGHT, _AXIS_SPREAD, _AXIS_DETAIL = 0.33, 0.009, 0.8  # the spread is a share of the diagonal
_SURE, _SEEN = 0.9, 0.35  # an object has a pixel at which the mask and the network's own ridge pass these
_SMALL, _MARGIN = 0.35, 0.08  # of the photo's area; of the objects' longer side


def grid(shape: tuple[int, ...], cells: int) -> tuple[int, int]:
    """Rows and columns of about `cells`² cells in all, in about the proportions of `shape`.

    Proportions go in steps of a third of an octave, so that photos of many sizes share few grids, and batches.
    """
    steps = np.clip(round(3 * math.log2(shape[0] / shape[1])), -12, 12)
    stretch = 2 ** (steps / 6)
    return max(1, round(cells * stretch)), max(1, round(cells / stretch))


def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The image at another size, averaged where it shrinks."""
    shrinks = image.shape[0] * image.shape[1] > shape[0] * shape[1]
    return cv2.resize(image, shape[1::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def working_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """About the size of the network's maps, in these proportions."""
    return tuple(math.ceil(side * math.sqrt(_WORKING_PIXELS / (shape[0] * shape[1]))) for side in shape[:2])


def maps(photo: np.ndarray, look: Look, again: Look | None = None) -> Arrays:
    """The map "skeleton" and, if the network gives one, "mask", at the photo's size.

    Objects that fill little of the frame are looked at `again`, close up.
    """
    found = look(photo)
    if "mask" not in found:
        return {"skeleton": resize(found["skeleton"], photo.shape).clip(0, 1)}
    box = _close_up(found, photo.shape)
    found = _with_axis(found if box is None else (again or look)(photo[box]), photo[box or ...].shape)
    whole = {name: np.zeros(photo.shape[:2], np.float32) for name in found}
    for name, values in found.items():
        whole[name][box or ...] = resize(values, photo[box or ...].shape).clip(0, 1)
    return whole


def _objects(found: Arrays) -> np.ndarray:
    return marked_pieces(found["mask"] > 0.5, (found["mask"] > _SURE) & (found["skeleton"] > _SEEN))


def _close_up(found: Arrays, shape: tuple[int, ...]) -> tuple[slice, ...] | None:
    if not (objects := _objects(found)).any():
        return None
    ends = np.array([(side.start, side.stop) for side in bounding_box(objects)]).T / objects.shape * shape[:2]
    low, high = (ends + np.ptp(ends, axis=0).max() * _MARGIN * np.array([[-1], [1]])).clip(0, shape[:2])
    is_small = (high - low).prod() < _SMALL * shape[0] * shape[1]
    return (
        tuple(slice(int(start), math.ceil(stop)) for start, stop in zip(low, high, strict=True)) if is_small else None
    )


def _with_axis(found: Arrays, shape: tuple[int, ...]) -> Arrays:
    """The network's ridge is vague in a thick body, where the axis of its mask is not. So the map is a mean of both."""
    found = {name: resize(values, working_shape(shape)).clip(0, 1) for name, values in found.items()}
    proposal = Proposal(objects := _objects(found))
    axis = proposal.draw(proposal.select(score_by_geometry(proposal.axis), 0.5, _AXIS_DETAIL))
    away = cv2.distanceTransform((axis == 0).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5).clip(max=sum(axis.shape))
    ridge = np.exp(-0.5 * (away / (_AXIS_SPREAD * math.hypot(*axis.shape))) ** 2) * objects.any()
    return found | {"skeleton": (1 - _AXIS_WEIGHT) * found["skeleton"] + _AXIS_WEIGHT * ridge}
