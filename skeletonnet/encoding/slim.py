"""Run the slim form on a shape, and read its answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import Scores

from . import canvas, features
from .batches import batches
from .network import OUTPUTS, Arrays, Run
from .queries import Queries


@dataclass(frozen=True)
class Slim:
    """The slim form reads masks, and scores the nodes of their exact axis."""

    pictures: bool = True  # if not, every object gets the blank one

    reads: ClassVar[str] = "masks"
    finish: ClassVar[str] = "axis"
    input_shapes: ClassVar[dict[str, tuple[int | None, ...]]] = {
        "canvas": (canvas.SIDE, canvas.SIDE, canvas.CHANNELS),
        "prior": (None, len(features.NAMES)),
        "sites": (None, 2),
    }

    def score(self, proposal: Proposal, run: Run, sure_from: float = np.inf) -> Scores:
        """The fused output for each node of the axis, or 1 from a reach of `sure_from` on."""
        queries = Queries(proposal.axis, self.pictures, skip_plain_strokes=True, sure_from=sure_from)
        return decode(queries, _ask(queries, run, ["fused"])["fused"])

    def maps(self, mask: np.ndarray, run: Run, names: Sequence[str] = OUTPUTS) -> Arrays:
        """The named outputs as maps of the mask's size; zero off the axis."""
        proposal = Proposal(mask)
        queries = Queries(proposal.axis, self.pictures)
        return {name: proposal.score_map(decode(queries, one)) for name, one in _ask(queries, run, names).items()}


def decode(queries: Queries, answers: np.ndarray) -> Scores:
    """From an answer for each query to scores. A node that was not asked about keeps geometry's."""
    values = queries.geometric.copy()
    values[queries.nodes[~queries.is_tie]] = answers[~queries.is_tie]
    return Scores(values, queries.ties.broken(answers[queries.is_tie] > 0.5))


def _ask(queries: Queries, run: Run, names: Sequence[str]) -> Arrays:
    answers = {name: np.empty(len(queries.nodes), np.float32) for name in names}
    for slots, inputs in batches(queries):
        outputs = run(inputs)
        for name in names:
            answers[name][slots[slots >= 0]] = outputs[name][slots >= 0, 0]
    return answers
