"""SkeletonNetV2 as a Keras model. What differs between its forms is in their own modules."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np

from skeletonnet.datasets.pairs import Pair, Sample
from skeletonnet.encoding.network import OUTPUTS, Arrays
from skeletonnet.losses import DiceBCE
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Example
from skeletonnet.models.export import export_onnx
from skeletonnet.models.optimizer import KernelMuon

from . import dense, slim
from .validation import best_threshold

FORMS: dict[str, Any] = {"slim": slim, "paper": dense}


@keras.saving.register_keras_serializable("skeletonnet")
class SkeletonNetV2(SkeletonModel):
    """A U-Net of dense channel attention blocks with five supervised outputs. It comes compiled with Dice + BCE.

    Parameters
    ----------
    form : {"slim", "paper"}
        ``"paper"`` is the full-size network: it reads masks, grey or colour images, and scores every pixel.
        ``"slim"`` runs the same layers on a 32×32 picture of each object in a mask, scores only the nodes of the
        exact medial axis, and has their branch features as its prior.
    widths : four ints, optional
        Channels at each resolution, finest first: (16, 16, 32, 32) for the slim form, and (32, 32, 32, 48).
    depth : int
        3×3 convolutions in each block.
    muon : bool, optional
        Compile with `KernelMuon`, which learns in fewer steps than Adam. By default, the full-size form does.
    bce_weight : float, optional
        That of `DiceBCE`: 1 for the slim form, and 20 for the full-size form.
    scores_strokes : bool
        False leaves stroke-like objects to thinning, as the presets `pixel` and `point` do. Training sets it to True.
    pictures : bool
        For the slim form. False shows its U-Net a blank picture, as in `pixel`, which an export need not run.
    reads : {"images", "masks", "lines"}
        This and the rest are for the full-size form. ``"images"`` takes anything. ``"lines"`` sees only local
        contrast, so that colour, brightness, and whether the lines are dark or light do not matter.
    prior : {"distance", "medial_axis", "none"}
        What the network is told of a mask beside its pixels. The paper's is the medial axis.
    tile : int
        The side of the tiles on which it learns and predicts, 128 by default; 0 for whole images.
    patch : {2, 1}
        Each cell of the trunk holds this many pixels a side, as channels. 1 is the paper's, and four times slower.
    refine : int
        Above 0, the fused head is a few convolutions of this width on single pixels, which place lines exactly.
    finish : {"own", "connected", "axis"}
        How `skeletonize` makes lines of a mask's map: the map's own, wherever they lie; those inside the mask,
        joined up to have its topology; or the part of the exact axis that the map scores highest.
    attention : bool
        False leaves out every attention block, to see what they add.

    References
    ----------
    Nathan and Kansal, "SkeletonNetV2: A Dense Channel Attention Blocks for Skeleton Extraction", 2021.

    Examples
    --------
    >>> model = SkeletonNetV2("paper")
    >>> tuple(model(np.zeros((2, 40, 50, 3)))["fused"].shape)
    (2, 40, 50, 1)
    """

    names = OUTPUTS

    def __init__(
        self,
        form: str = "slim",
        widths: Sequence[int] | None = None,
        depth: int = 2,
        *,
        muon: bool | None = None,
        bce_weight: float | None = None,
        scores_strokes: bool = True,
        **kwargs: Any,
    ) -> None:
        if form not in FORMS:
            raise ValueError(f"form is 'slim' or 'paper', not {form!r}.")
        code = FORMS[form]
        settings = {name: kwargs.pop(name, default) for name, default in code.DEFAULTS.items()}
        if foreign := sorted(kwargs.keys() & dense.DEFAULTS.keys()):
            raise ValueError(f"Only the full-size form, SkeletonNetV2('paper'), takes {' or '.join(foreign)}.")
        super().__init__(**kwargs)
        self.form, self.widths, self.depth = form, tuple(code.WIDTHS if widths is None else widths), depth
        self.muon, self.settings = code.MUON if muon is None else muon, settings
        self.bce_weight = code.BCE_WEIGHT if bce_weight is None else bce_weight
        self.scores_strokes = scores_strokes
        if len(self.widths) != 4:
            raise ValueError(f"widths needs one number for each of the four resolutions, not {widths}.")
        with self.in_precision():
            code.add_layers(self, **settings)
        self.built = True
        optimizer = KernelMuon(3e-3, global_clipnorm=1.0) if self.muon else keras.optimizers.Adam(1e-3)
        self.compile(optimizer, loss={name: DiceBCE(bce_weight=self.bce_weight) for name in OUTPUTS})

    @property
    def takes(self) -> str:  # type: ignore[override]
        return "masks" if self.encoding.reads == "masks" else "images"

    @property
    def image_shape(self) -> tuple[int | None, ...] | None:  # type: ignore[override]
        return (None, None, None) if self.form == "paper" else None

    def call(self, inputs: Any, training: bool = False) -> dict[str, Any]:
        self.scores_strokes |= training is True  # what it now learns of strokes must count
        return dict(zip(OUTPUTS, FORMS[self.form].outputs(self, inputs, training), strict=True))

    def input_specs(self) -> dict[str, keras.InputSpec]:
        shapes = self.encoding.input_shapes
        return {name: keras.InputSpec("float32", (None, *shape), name=name) for name, shape in shapes.items()}

    def functional(self) -> keras.Model | None:
        with self.in_precision():
            return FORMS[self.form].functional(self)

    def run(self, inputs: Arrays) -> Arrays:
        """The outputs for one batch of prepared inputs, as `skeletonize` and `detect` ask for them."""
        return self.predict_on_batch(inputs)

    def examples(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator | None = None) -> list[Example]:
        return FORMS[self.form].examples(self, image, label, rng)

    def examples_with(self, weights: np.ndarray, image: np.ndarray, label: np.ndarray, rng: Any) -> list[Example]:
        if self.image_shape is None:
            return super().examples_with(weights, image, label, rng)
        return dense.examples(self, image, label, rng, weights)

    def check_labels(self, samples: Sequence[Sample]) -> None:
        FORMS[self.form].check_labels(samples)

    def counted(self, inputs: Any) -> Any:
        return FORMS[self.form].counted(inputs)

    def bucket(self, inputs: Arrays) -> Hashable:
        return FORMS[self.form].bucket(inputs)

    def maps(self, image: np.ndarray) -> Arrays:
        return self.encoding.maps(image, self.run)

    def validate(self, pairs: Sequence[Pair]) -> tuple[float, float]:
        return best_threshold(self.encoding, self.run, pairs)

    def export_for_prediction(self, folder: Path) -> None:
        export_onnx(self, folder / "best.onnx")

    def get_config(self) -> dict[str, Any]:
        own = {"form": self.form, "widths": list(self.widths), "depth": self.depth, "muon": self.muon}
        own |= {"bce_weight": self.bce_weight, "scores_strokes": self.scores_strokes}
        return {**super().get_config(), **own, **self.settings}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        return cls(**FORMS[config["form"]].UNNAMED | config)
