"""What the full-size form is shown of an image, and the maps that it answers with."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import Scores
from skeletonnet.axis.selection import candidates
from skeletonnet.raster.lines import point_pixels

from . import line_maps, tiles, tones
from .network import OUTPUTS, Arrays, Run

STRIDE = 16  # the trunk halves its input four times
_CHOICES = {
    "reads": ("images", "masks", "lines"),
    "prior": ("distance", "medial_axis", "none"),
    "finish": ("own", "connected", "axis"),
}


@dataclass(frozen=True)
class Dense:
    """The settings of a full-size SkeletonNetV2 that matter outside its graph. The model describes each."""

    reads: str = "images"
    prior: str = "distance"
    tile: int = 128
    finish: str = "own"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        if self.tile and (self.tile < 2 * STRIDE or self.tile % STRIDE):
            raise ValueError(
                f"tile is 0, for whole images, or a multiple of {STRIDE} from {2 * STRIDE}, not {self.tile!r}."
            )

    @property
    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        """The shape of each input, without the batch."""
        shapes: dict[str, tuple[int | None, ...]] = {"image": (None, None, 3 if self.reads == "images" else 1)}
        return shapes | ({} if self.reads == "lines" or self.prior == "none" else {"prior": (None, None, 1)})

    def inputs(self, image: np.ndarray) -> Arrays:
        """A boolean mask, or a grey or colour image, as float32 planes of its own size."""
        planes = np.atleast_3d(image.astype(np.float32) if image.dtype == bool else tones.stretched(image))
        inputs = {"image": np.broadcast_to(planes, (*image.shape[:2], self.input_shapes["image"][-1] or 1))}
        if "prior" in self.input_shapes:
            mask = image if image.dtype == bool else np.zeros(image.shape[:2], bool)  # only a mask has a prior
            inputs["prior"] = (distance_map if self.prior == "distance" else medial_axis)(mask)[..., None]
        return inputs

    def maps(self, image: np.ndarray, run: Run, names: Sequence[str] = OUTPUTS) -> Arrays:
        """The named outputs as maps of the image's size."""
        if self.reads == "lines":
            return line_maps.maps(line_maps.dark_plane(image, run, self.tile), run, names, self.tile)
        inputs, (height, width) = self.inputs(image), image.shape[:2]
        if not self.tile:  # stored networks of this kind take only whole strides
            padding = [(0, -height % STRIDE), (0, -width % STRIDE), (0, 0)]
            inputs = {name: np.pad(plane, padding) for name, plane in inputs.items()}
        maps = tiles.blend(inputs, run, names, self.tile, self.tile // 2 if self.reads == "masks" else STRIDE)
        return {name: one[:height, :width] for name, one in maps.items()}

    def score(self, proposal: Proposal, run: Run) -> Scores:
        """The fused output, for each node of the axis. The network draws its own line, which may lie a pixel aside."""
        axis = proposal.axis
        nearby = cv2.dilate(self.maps(proposal.source != 0, run, ["fused"])["fused"], np.ones((3, 3), np.uint8))
        values = nearby.ravel()[point_pixels(axis.discs.points, nearby.shape)] * candidates(axis)
        return Scores(np.where(axis.parent < 0, 1.0, values), axis.positions)


AS_IN_PAPER = Dense("masks", "medial_axis", 0, "axis")  # what a stored network that names no settings has


def distance_map(mask: np.ndarray) -> np.ndarray:
    """From each pixel's top left corner to the nearest corner on the outline, after a 3×3 closing; 0 outside.

    With the distances at its four corners, a network can tell whether the axis crosses a pixel.
    """
    closed = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    corners = cv2.erode(np.pad(closed, (0, 1)), np.ones((2, 2), np.uint8), borderValue=(0,))
    return cv2.distanceTransform(corners, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[:-1, :-1]


def medial_axis(mask: np.ndarray) -> np.ndarray:
    """The paper's prior: scikit-image's distance-based medial axis."""
    from skimage import morphology  # slow to import

    padded = np.pad(mask, [(0, -side % STRIDE) for side in mask.shape])
    return morphology.medial_axis(padded, rng=0)[: mask.shape[0], : mask.shape[1]].astype(np.float32)
