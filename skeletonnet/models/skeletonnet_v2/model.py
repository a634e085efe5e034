"""SkeletonNetV2 as a Keras model. What differs between its forms is in their own modules."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from skeletonnet.axis.proposal import Proposal
from skeletonnet.datasets.pairs import Pair
from skeletonnet.encoding.forms import ENCODINGS
from skeletonnet.encoding.network import OUTPUTS, Arrays
from skeletonnet.losses import DiceBCE
from skeletonnet.metrics.pixels import f_score
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Example

from . import dense, slim
from .export import export_onnx
from .trunk import Trunk

FORMS = {"slim": slim, "paper": dense}
_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.3, 0.2, 0.1)
_CLEAR_GAIN = 0.002  # a smaller one is chance, and no reason to leave the first threshold


@keras.saving.register_keras_serializable("skeletonnet")
class SkeletonNetV2(SkeletonModel):
    """A U-Net of dense channel attention blocks with five supervised outputs, compiled with Dice + BCE and Adam.

    Parameters
    ----------
    form : {"slim", "paper"}
        ``"paper"`` runs at full resolution, scores every pixel, and has a distance-based medial axis as its prior.
        ``"slim"`` runs the same layers on a 32×32 picture of each object, scores only the nodes of the exact medial
        axis, and has their branch features as its prior.
    widths : four ints
        Channels at each resolution, finest first.
    depth : int
        3×3 convolutions in each block.

    Examples
    --------
    >>> model = SkeletonNetV2()
    >>> model.fit(masks, skeletons, epochs=3)  # doctest: +SKIP
    >>> model.predict(masks)["fused"]  # doctest: +SKIP
    """

    def __init__(
        self, form: str = "slim", widths: Sequence[int] = (16, 16, 32, 32), depth: int = 2, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if form not in FORMS:
            raise ValueError(f"form is 'slim' or 'paper', not {form!r}.")
        if len(widths) != 4:
            raise ValueError(f"widths needs one number for each of the four resolutions, not {widths}.")
        self.form, self.widths, self.depth = form, tuple(widths), depth
        self.trunk = Trunk(widths, depth)
        FORMS[form].add_layers(self)
        self.built = True
        self.compile(keras.optimizers.Adam(1e-3), loss={name: DiceBCE() for name in OUTPUTS})

    def call(self, inputs: dict[str, Any], training: bool = False) -> dict[str, Any]:
        logits = FORMS[self.form].logits(self, inputs, training)
        return {name: ops.sigmoid(logit) for name, logit in zip(OUTPUTS, logits, strict=True)}

    @property
    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        """The shape of each input, without the batch."""
        return FORMS[self.form].INPUT_SHAPES

    def run(self, inputs: Arrays) -> Arrays:
        """The outputs for one batch of prepared inputs."""
        return self.predict_on_batch(inputs)

    def examples(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator | None = None) -> list[Example]:
        return FORMS[self.form].examples(image, label, rng)

    def bucket(self, inputs: Arrays) -> Hashable:
        return FORMS[self.form].bucket(inputs)

    def maps(self, image: np.ndarray) -> Arrays:
        return ENCODINGS[self.form].maps(image, self.run)

    def validate(self, pairs: Sequence[Pair]) -> tuple[float, float]:
        """The mean of Pixel F1 and F@2 for the finished skeletons, at the best threshold."""
        totals = np.zeros(len(_THRESHOLDS))
        for pair in pairs:
            mask, label = pair.load()
            proposal = Proposal(mask)
            scored = ENCODINGS[self.form].score(proposal, self.run)
            for index, threshold in enumerate(_THRESHOLDS):
                image = proposal.draw(proposal.select(scored, threshold))
                totals[index] += (f_score(image, label) + f_score(image, label, 2)) / 2
        scores = totals / len(pairs)
        best = scores.argmax() if scores.max() > scores[0] + _CLEAR_GAIN else 0
        return float(scores[best]), _THRESHOLDS[best]

    def export_for_prediction(self, folder: Path) -> None:
        export_onnx(self, folder / "best.onnx")

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "form": self.form, "widths": list(self.widths), "depth": self.depth}
