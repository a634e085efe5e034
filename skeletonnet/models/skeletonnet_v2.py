"""SkeletonNetV2 (Nathan and Kansal, 2021), in the paper's form and in the slim form of the presets."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from skeletonnet.datasets.pairs import Pair
from skeletonnet.geometry import canvas
from skeletonnet.geometry.features import FEATURES
from skeletonnet.geometry.prior import TIE_KINDS, Arrays, Sites, judge, paper_inputs, paper_maps
from skeletonnet.geometry.proposal import Proposal
from skeletonnet.geometry.raster import bounding_box
from skeletonnet.geometry.targets import site_targets
from skeletonnet.geometry.voronoi import frame
from skeletonnet.losses import DiceBCE
from skeletonnet.metrics.pixels import f_score
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Example
from skeletonnet.models.export import export_onnx
from skeletonnet.models.perceptron import Perceptron
from skeletonnet.models.trunk import CONTEXT, Trunk

OUTPUTS = ("side1", "side2", "side3", "side4", "fused")
_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.3, 0.2, 0.1)
_CLEAR_GAIN = 0.002  # a smaller one is chance, and no reason to leave the first threshold
_SWAY = 7.0  # the most that the slim form can move geometry's logit, so that a major branch always stays
_SPECK = 50  # sites; an object with fewer, beside a far larger one, is noise and not worth a training example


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
        if form not in ("slim", "paper"):
            raise ValueError(f"form is 'slim' or 'paper', not {form!r}.")
        if len(widths) != 4:
            raise ValueError(f"widths needs one number for each of the four resolutions, not {widths}.")
        self.form, self.widths, self.depth = form, tuple(widths), depth
        self.trunk = Trunk(widths, depth)
        self.trunk.build((None, None, None, canvas.CHANNELS if form == "slim" else 1))
        code = 1
        if form == "slim":
            code = 64
            self.prior_encoder = Perceptron(FEATURES, 128, 64, code)
            self.dropout = keras.layers.Dropout(0.3, noise_shape=(None, 1, None), seed=0)
            self.ties = self.add_weight(shape=(TIE_KINDS + 1, 1), initializer="zeros", name="ties")
        self.heads = [
            Perceptron(code + CONTEXT * levels, hidden, 1, last="zeros" if form == "slim" else "glorot_uniform")
            for levels, hidden in [(1, 8)] * 4 + [(4, 48 if form == "slim" else 16)]
        ]
        self.built = True
        self.compile(keras.optimizers.Adam(1e-3), loss={name: DiceBCE() for name in OUTPUTS})

    def call(self, inputs: dict[str, Any], training: bool = False) -> dict[str, Any]:
        prior = inputs["prior"]
        if self.form == "paper":
            contexts = self.trunk(inputs["image"])
            # Skeletons are rare: starting low saves the first epochs from learning just that.
            logits = [
                head(ops.concatenate([context, prior], axis=-1)) - 4
                for head, context in zip(self.heads, contexts, strict=True)
            ]
        else:
            sites = ops.cast(inputs["sites"], "int32")
            cells = sites[..., 0] + ops.arange(ops.shape(sites)[0], dtype="int32")[:, None] * canvas.SIDE**2
            tie = 20 * ops.take(self.ties, sites[..., 1], axis=0)  # each entry is seldom trained, so it moves faster
            code, logits = ops.relu(self.prior_encoder(prior)), []
            for head, context in zip(self.heads, self.trunk(inputs["canvas"]), strict=True):
                context = ops.take(ops.reshape(context, (-1, context.shape[-1])), cells, axis=0)
                sway = head(ops.concatenate([self.dropout(context, training=training), code], axis=-1))
                logits.append(ops.where(sites[..., 1:] > 0, tie, prior[..., :1] + _SWAY * ops.tanh(sway / 2)))
        return {name: ops.sigmoid(logit) for name, logit in zip(OUTPUTS, logits, strict=True)}

    @property
    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        """The shape of each input, without the batch."""
        if self.form == "paper":
            return {"image": (None, None, 1), "prior": (None, None, 1)}
        return {"canvas": (canvas.SIDE, canvas.SIDE, canvas.CHANNELS), "prior": (None, FEATURES), "sites": (None, 2)}

    def run(self, inputs: Arrays) -> Arrays:
        """The outputs for one batch of prepared inputs."""
        return self.predict_on_batch(inputs)

    def examples(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator | None = None) -> list[Example]:
        if self.form == "paper":
            inputs = paper_inputs(image)
            target = np.zeros_like(inputs["image"])
            target[: label.shape[0], : label.shape[1], 0] = label != 0
            return [(inputs, target)]
        box = bounding_box(image | (label != 0), margin=4)  # the rest of the frame would only cost time
        sites = Sites(Proposal(frame(image[box])).axis)
        if not len(sites.nodes):  # nothing to decide: an example of no weight keeps the batch from being empty
            blank = {name: np.zeros([n or 1 for n in shape], np.float32) for name, shape in self.input_shapes.items()}
            return [(blank, np.zeros((1, 2), np.float32))]
        targets, counts = site_targets(sites, label[box]), np.diff(sites.starts)
        return [
            ({**inputs, "prior": sites.features(sites.nodes[part])}, targets[part])
            for index in np.flatnonzero(counts >= min(_SPECK, counts.max() / 10)).tolist()
            for part, inputs in sites.inputs(index, canvas.UPRIGHT if rng is None else canvas.jitter(rng))
        ]

    def bucket(self, inputs: Arrays) -> Hashable:
        return super().bucket(inputs) if self.form == "paper" else (len(inputs["sites"]) // 512).bit_length()

    def maps(self, image: np.ndarray) -> Arrays:
        if self.form == "paper":
            return paper_maps(image, self.run)
        proposal = Proposal(frame(image))
        verdicts = Sites(proposal.axis).ask(self.run)
        return {name: proposal.picture(verdicts.get(name, verdicts["fused"])) for name in OUTPUTS}

    def validate(self, pairs: Sequence[Pair]) -> tuple[float, float]:
        """The mean of Pixel F1 and F@2 for the finished skeletons, at the best threshold."""
        totals = np.zeros(len(_THRESHOLDS))
        for pair in pairs:
            mask, label = pair.load()
            proposal = Proposal(frame(mask))
            verdict = judge(proposal.axis, proposal.source, self.form, self.run)
            for index, threshold in enumerate(_THRESHOLDS):
                image = proposal.draw(proposal.choose(verdict, threshold))[1:-1, 1:-1]
                totals[index] += (f_score(image, label) + f_score(image, label, 2)) / 2
        scores = totals / len(pairs)
        best = scores.argmax() if scores.max() > scores[0] + _CLEAR_GAIN else 0
        return float(scores[best]), _THRESHOLDS[best]

    def export_for_prediction(self, folder: Path) -> None:
        export_onnx(self, folder / "best.onnx")

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "form": self.form, "widths": list(self.widths), "depth": self.depth}
