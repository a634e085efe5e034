"""ProMask as a Keras model. What differs between its backbones is in their own modules."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from skeletonnet.datasets.pairs import Pair
from skeletonnet.encoding import photos
from skeletonnet.geometry.probability_mask import disc_mask, flat_mask, gaussian_mask, has_diameters, probability_mask
from skeletonnet.losses.weighted_l2 import WeightedL2
from skeletonnet.metrics.ods import precision_recall
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Example, Inputs
from skeletonnet.models.export import export_onnx
from skeletonnet.models.optimizer import KernelMuon

from . import on_dinov2, on_vgg16
from .backbones.cache import FeatureCache
from .views import View, view_photo, view_skeleton

LABELS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "plain": lambda skeleton, size: flat_mask(skeleton, 1),
    "flat": flat_mask,
    "probability": probability_mask,
    "gaussian": gaussian_mask,
}
LOSSES = {"weighted_l2": WeightedL2, "cross_entropy": keras.losses.BinaryCrossentropy}
BACKBONES = {"dinov2": on_dinov2, "dinov2-base": on_dinov2, "vgg16": on_vgg16}


@keras.saving.register_keras_serializable("skeletonnet")
class ProMask(SkeletonModel):
    """A backbone, ASPP, multi-level fusion and a vector router, which give the map ``"skeleton"``. It comes compiled.

    Parameters
    ----------
    backbone : {"dinov2", "dinov2-base", "vgg16"}
        DINOv2, small or base, stays frozen and outside the model's weights, and its features are cached on disk
        in training. VGG16 is the paper's, and is fine-tuned.
    side : int, optional
        Every photo is resized to about `side`² pixels: 294 for DINOv2 and 224 for VGG16.
    labels : {"gaussian", "probability", "flat", "plain"}, optional
        How a skeleton becomes a target. VGG16 takes the paper's probability mask, and DINOv2 a Gaussian ridge.
    label_size : int
        The paper's r, in pixels of the network's map.
    loss : {"cross_entropy", "weighted_l2"}, optional
        VGG16 takes the paper's weighted L2, and DINOv2 cross-entropy.
    router : {3, 1, 4, 0}
        The branches of the vector router, or 0 for none.
    views : sequence of (zoom, degrees)
        Training sees each photo in one of these, drawn anew each epoch. Being few, they can all be cached.
    roam : bool
        Put each view that zooms out anywhere in the frame, on a border of any colour.
    mask_weight : float
        Above 0, the model also learns the map ``"mask"``, with this weight in the loss, from labels whose values are
        diameters. `predict` then blends that mask's axis into ``"skeleton"``, and `detect` gives widths.
    muon : bool
        Compile with `KernelMuon` in place of Adam. `skeletonnet.train` keeps it.
    pretrained : bool
        Start VGG16 from ImageNet's weights.

    References
    ----------
    Bai, Ye and Liu, "ProMask: Probability Mask for Skeleton Detection".

    Examples
    --------
    >>> model = ProMask("vgg16", side=32, pretrained=False)
    >>> model.predict(np.zeros((40, 50, 3), np.uint8))["skeleton"].shape
    (40, 50)
    """

    takes, names = "photos", ("skeleton",)

    def __init__(
        self,
        backbone: str = "dinov2",
        *,
        side: int | None = None,
        labels: str | None = None,
        label_size: int = 5,
        loss: str | None = None,
        router: int = 3,
        views: Sequence[Sequence[float]] = ((1.0, 0.0),),
        roam: bool = False,
        mask_weight: float = 0.0,
        muon: bool = False,
        pretrained: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.backbone = _one_of("backbone", backbone, BACKBONES)
        form = BACKBONES[backbone]
        self.side = form.SIDE if side is None else side
        self.labels = _one_of("labels", labels or form.LABELS, LABELS)
        self.loss_name = _one_of("loss", loss or form.LOSS, LOSSES)
        self.label_size, self.router, self.muon = label_size, router, muon
        self.roam, self.mask_weight = roam, mask_weight
        self.views = [[float(number) for number in view] for view in views]
        if not 32 <= self.side <= 1024:
            raise ValueError(f"side must be from 32 to 1024, not {side}.")
        if label_size < 1 or label_size % 2 == 0:
            raise ValueError(f"label_size must be odd and positive, not {label_size}.")
        if not mask_weight >= 0:
            raise ValueError(f"mask_weight must be 0 or more, not {mask_weight}.")
        if not self.views or any(len(view) != 2 or view[0] <= 0 for view in self.views):
            raise ValueError(f"views must be pairs of a positive zoom and an angle, not {views}.")

        with self.in_precision():
            self.network = form.network(backbone, router, pretrained, len(self._map_names))
        self.built = True
        optimizer = (KernelMuon if muon else keras.optimizers.Adam)(**form.OPTIMIZER)
        self.compile(optimizer, loss={"skeleton": LOSSES[self.loss_name]()}, jit_compile=False)

    def call(self, inputs: dict[str, Any], training: bool = False) -> dict[str, Any]:
        logits = self.network({name: inputs[name] for name in self.network.input}, training=training)
        scores = ops.sigmoid(ops.cast(logits, "float32"))
        return {name: scores[..., index : index + 1] for index, name in enumerate(self._map_names)}

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Any:
        """The compiled loss holds the skeleton to the target. The true mask, where known, comes among the inputs."""
        loss = super().compute_loss(x, y, {"skeleton": y_pred["skeleton"]}, sample_weight, training)
        if "mask" not in y_pred or not isinstance(x, dict) or "mask" not in x:
            return loss
        errors = ops.binary_crossentropy(ops.relu(x["mask"]), y_pred["mask"]) * ops.cast(x["mask"] >= 0, "float32")
        return loss + self.mask_weight * ops.mean(errors)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict[str, Any]:
        return super().compute_metrics(x, y, {"skeleton": y_pred["skeleton"]}, sample_weight)

    def input_specs(self) -> dict[str, keras.InputSpec]:
        return {name: keras.InputSpec(one.dtype, one.shape, name=name) for name, one in self.network.input.items()}

    def blank_inputs(self) -> Inputs:
        return super().blank_inputs() | {"photo": np.zeros((1, 128, 128, 3), "uint8")}  # 8 pixels for each patch

    def functional(self) -> keras.Model:
        maps = {
            name: keras.layers.Activation("sigmoid", dtype="float32", name=name)(
                self.network.output[..., index : index + 1]
            )
            for index, name in enumerate(self._map_names)
        }
        return keras.Model(self.network.input, maps, name=self.name)

    def examples(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator | None = None) -> list[Example]:
        zoom, tilt = (1.0, 0.0) if rng is None else self.views[rng.integers(len(self.views))]
        view = View(zoom, tilt).placed(image) if self.roam and zoom < 1 else View(zoom, tilt)
        scales = view_skeleton(label, self._shape(image, BACKBONES[self.backbone].MAP_PIXELS), view)
        inputs = self._inputs(image, view, cached=True)
        if self.mask_weight:
            inputs["mask"] = (disc_mask(scales) if has_diameters(label) else np.full_like(scales, -1))[..., None]
        return [(inputs, LABELS[self.labels](scales, self.label_size)[..., None])]

    def maps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        return photos.maps(image, self._look)

    def export_for_prediction(self, folder: Path) -> None:
        if self.backbone != "vgg16":
            export_onnx(self, folder / "best.onnx")

    def validate(self, pairs: Sequence[Pair]) -> tuple[float, float]:
        """The ODS F-measure of the maps as they are, not divided by their maxima, since that is how `detect` cuts."""
        samples = (pair.load() for pair in pairs)
        look = partial(self._look, cached=True)
        maps = ((photos.maps(photo, look, self._look)["skeleton"], label) for photo, label in samples)
        curve = precision_recall(maps, steps=49, normalize=False)
        return curve.ods, float(curve.thresholds[curve.best])

    def get_config(self) -> dict[str, Any]:
        names = ("backbone", "side", "labels", "label_size", "router", "roam", "mask_weight", "muon")
        views = [list(view) for view in self.views]
        own = {name: getattr(self, name) for name in names} | {"loss": self.loss_name, "views": views}
        return super().get_config() | own

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        return cls(**config, pretrained=False)  # The stored weights follow.

    @property
    def _map_names(self) -> tuple[str, ...]:
        return ("skeleton", "mask") if self.mask_weight else ("skeleton",)

    @cached_property
    def _cache(self) -> FeatureCache:
        return FeatureCache()

    def _shape(self, photo: np.ndarray, pixels: int) -> tuple[int, int]:
        """The size of the photo's grid of backbone cells, at `pixels` a cell."""
        rows, cols = photos.grid(photo.shape, self.side // BACKBONES[self.backbone].CELL)
        return rows * pixels, cols * pixels

    def _inputs(self, photo: np.ndarray, view: View, cached: bool) -> Inputs:
        form = BACKBONES[self.backbone]
        seen = view_photo(photo, self._shape(photo, form.CELL), view)
        return form.inputs(seen, self.backbone, self.precision, self._cache if cached else None)

    def _look(self, photo: np.ndarray, cached: bool = False) -> dict[str, np.ndarray]:
        batch = {name: array[None] for name, array in self._inputs(photo, View(), cached).items()}
        return {name: values[0, ..., 0] for name, values in self.predict_on_batch(batch).items()}


def _one_of(name: str, value: str, choices: dict[str, Any]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
