"""The inputs of SkeletonNetV2's two forms, and its outputs as scores on the axis."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from . import canvas
from .axis import NUDGE, Axis
from .features import FEATURES, Features
from .raster import edge_pixels, node_pixels
from .selection import candidates, geometric_scores, is_stroke

Arrays = dict[str, np.ndarray]
Run = Callable[[Arrays], Arrays]  # a network: a batch of inputs to a batch of outputs
Part = tuple[np.ndarray, Arrays]  # the numbers of some sites, and their inputs

TIE_KINDS = 4093
STRIDE = 16  # the paper's form halves its input four times
_BATCH_SITES, _BATCH_OBJECTS = 16_384, 64
# Pixel sides of outline. A smaller object gets a blank picture: its own would cost ten times its geometry for no gain.
_LEAST_PICTURED = 320


@dataclass(frozen=True)
class Verdict:
    """A score for each node, and where to draw it."""

    scores: np.ndarray
    points: np.ndarray

    def picture(self, axis: Axis, shape: tuple[int, ...]) -> np.ndarray:
        """The scores as a float32 map of the framed `shape`; zero off the axis."""
        nodes = np.flatnonzero(self.scores > 0)
        edges = axis.edges(self.scores > 0)
        pixels, owners = edge_pixels(self.points, edges, shape[1])
        picture = np.zeros(shape, np.float32)
        np.maximum.at(picture.ravel(), pixels, self.scores[edges[owners, 0]].astype(np.float32))
        np.maximum.at(picture.ravel(), node_pixels(self.points[nodes], shape[1]), self.scores[nodes].astype(np.float32))
        return picture


class Sites:
    """The questions put to the slim form, object by object.

    Most ask whether a node belongs to the skeleton. The rest are *ties*: where a node lies exactly between two
    pixels, both are equally central, and the network says which its training labels would take.
    """

    def __init__(self, axis: Axis, *, skip_plain_strokes: bool = False) -> None:
        self.axis, self.features = axis, Features(axis)
        open_nodes = candidates(axis)
        self.fallback = geometric_scores(axis)
        halves = axis.discs.points % 1 == 0.5
        ties = halves & ~halves[:, ::-1] & (self.fallback > 0)[:, None]
        asked = np.column_stack([open_nodes, ties])
        if skip_plain_strokes:  # one with no side branch is followed to its ends whatever its scores
            branched = axis.per_object(np.logical_or, open_nodes & ~axis.continues)
            asked &= axis.per_node(branched | ~is_stroke(axis))[:, None]
        self.nodes, question = np.nonzero(asked)
        self.coordinate = question - 1  # of a tie; -1 for the others
        self.starts = np.searchsorted(self.nodes, axis.starts)
        self.pictured = axis.per_object(np.add, axis.discs.outlines) >= _LEAST_PICTURED

    def inputs(self, index: int, pose: np.ndarray = canvas.UPRIGHT) -> Iterator[Part]:
        """One object's sites and their inputs, in parts of bounded size."""
        chosen = np.arange(*self.starts[index : index + 2])
        if not self.pictured[index]:
            return self._parts(chosen)
        discs, own = self.axis.discs, slice(*self.axis.starts[index : index + 2])
        picture, cells = canvas.paint(discs.points[own], discs.radii[own], discs.areas[own], self.fallback[own], pose)
        return self._parts(chosen, picture, cells[self.nodes[chosen] - own.start])

    def ask(self, run: Run) -> dict[str, Verdict]:
        """Each of the network's outputs, as a verdict on the whole axis."""
        answers: Arrays = {"fused": np.empty(len(self.nodes), np.float32)}
        for rows, inputs in self._batches():
            for name, output in run(inputs).items():
                answers.setdefault(name, np.empty_like(answers["fused"]))[rows[rows >= 0]] = output[rows >= 0, 0]
        return {name: self._verdict(answer) for name, answer in answers.items()}

    def _parts(
        self, chosen: np.ndarray, picture: np.ndarray = canvas.BLANK, cells: np.ndarray | int = canvas.CENTRE
    ) -> Iterator[Part]:
        coordinate, radii = self.coordinate[chosen], self.axis.discs.radii[self.nodes[chosen]]
        sites = np.empty((len(chosen), 2), np.float32)
        sites[:, 0] = cells
        sites[:, 1] = ((np.rint(16 * radii**2) * 2 + coordinate) % TIE_KINDS + 1) * (coordinate >= 0)
        for start in range(0, len(chosen), _BATCH_SITES):
            part = slice(start, start + _BATCH_SITES)
            yield chosen[part], {"canvas": picture, "sites": sites[part]}

    def _batches(self) -> Iterator[Part]:
        counts = np.diff(self.starts)
        for part in self._parts(np.flatnonzero(np.repeat(~self.pictured, counts))):  # one picture serves them all
            yield self._stack([part])
        batch: list[Part] = []
        objects = np.flatnonzero(counts * self.pictured)
        for index in objects[np.argsort(-counts[objects], kind="stable")]:  # like with like
            for part in self.inputs(index):
                batch.append(part)
                longest = max(len(batch[0][0]), len(part[0]))
                if len(batch) == _BATCH_OBJECTS or longest * (len(batch) + 1) > _BATCH_SITES:
                    yield self._stack(batch)
                    batch = []
        if batch:
            yield self._stack(batch)

    def _stack(self, batch: list[Part]) -> Part:
        rows = np.full((len(batch), max(len(chosen) for chosen, _ in batch)), -1)
        for row, (chosen, _) in zip(rows, batch, strict=True):
            row[: len(chosen)] = chosen
        sites, prior = np.zeros((*rows.shape, 2), np.float32), np.zeros((*rows.shape, FEATURES), np.float32)
        sites[rows >= 0] = np.concatenate([inputs["sites"] for _, inputs in batch])
        prior[rows >= 0] = self.features(self.nodes[rows[rows >= 0]])
        return rows, {"canvas": np.stack([inputs["canvas"] for _, inputs in batch]), "sites": sites, "prior": prior}

    def _verdict(self, answers: np.ndarray) -> Verdict:
        scores, decided = self.fallback.copy(), self.coordinate < 0
        scores[self.nodes[decided]] = answers[decided]
        return Verdict(scores, self.break_ties(answers > 0.5))

    def break_ties(self, lower: np.ndarray) -> np.ndarray:
        """The nodes' positions, nudged so that each tie for which `lower` holds rounds down."""
        points, moved = self.axis.positions.copy(), lower & (self.coordinate >= 0)
        points[self.nodes[moved], self.coordinate[moved]] -= NUDGE
        return points


def paper_inputs(mask: np.ndarray) -> Arrays:
    """The mask and its plain distance-based medial axis, padded to a multiple of `STRIDE`."""
    from skimage.morphology import medial_axis  # slow to import, and the slim form has no use for it

    padded = np.pad(mask, [(0, -side % STRIDE) for side in mask.shape])
    planes = {"image": padded, "prior": medial_axis(padded, rng=0)}
    return {name: plane[..., None].astype(np.float32) for name, plane in planes.items()}


def paper_maps(mask: np.ndarray, run: Run) -> Arrays:
    """The paper form's outputs for one mask."""
    outputs = run({name: plane[None] for name, plane in paper_inputs(mask).items()})
    return {name: output[0, : mask.shape[0], : mask.shape[1], 0] for name, output in outputs.items()}


def judge_by_geometry(axis: Axis) -> Verdict:
    """The verdict with no network."""
    return Verdict(geometric_scores(axis), axis.positions)


def judge(axis: Axis, framed: np.ndarray, form: str, run: Run) -> Verdict:
    """What a network of either form thinks of the axis of `framed`."""
    if form == "slim":
        # `ask` makes a verdict of every output that it is given, and the side outputs are not needed here.
        return Sites(axis, skip_plain_strokes=True).ask(lambda inputs: {"fused": run(inputs)["fused"]})["fused"]
    # The paper's form draws its own line, which may lie a pixel beside the axis.
    nearby = cv2.dilate(np.pad(paper_maps(framed[1:-1, 1:-1] != 0, run)["fused"], 1), np.ones((3, 3), np.uint8))
    scores = nearby.ravel()[node_pixels(axis.discs.points, framed.shape[1])] * candidates(axis)
    return Verdict(np.where(axis.parent < 0, 1.0, scores), axis.positions)
