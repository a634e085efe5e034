"""The skeleton as SWC, the format of neuron tracings: a tree for each object, parents before children."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ...geometry.branch import Branch
    from ...geometry.skeleton import Skeleton

_UNDEFINED_TYPE = 0
_NO_PARENT = -1


def write_swc(skeleton: "Skeleton", path: Path) -> list[str]:
    lines: list[str] = []
    sample_at: dict[int, int] = {}  # of each node
    count = loops = 0
    for branch, near, far in _outwards(skeleton.branches):
        samples = _samples(skeleton, branch)[:: 1 if near == branch.start else -1]
        if near not in sample_at:
            count = sample_at[near] = count + 1
            lines += [f"# label {branch.label}", _line(count, samples[0], _NO_PARENT)]
        parent = sample_at[near]
        for sample in samples[1:]:
            count += 1
            lines.append(_line(count, sample, parent))
            parent = count
        loops += far in sample_at and len(samples) > 1
        sample_at.setdefault(far, parent)

    losses = []
    if loops:
        losses.append(f"SWC cannot hold loops: {loops} cut open, each at a point that now appears twice.")
    if any(branch.radii is None for branch in skeleton.branches):
        losses.append("This skeleton has no widths, so its SWC radii are NaN.")
    header = [f"# {line}" for line in [*losses, "id type x y z radius parent"]]
    path.write_text("\n".join([*header, *lines, ""]), encoding="utf-8")
    return losses


def _outwards(branches: "list[Branch]") -> "Iterator[tuple[Branch, int, int]]":
    """Each branch once, with its near and far nodes, depth first from a free end of each object if it has one."""
    at_node = defaultdict(list)
    for branch in branches:
        at_node[branch.start].append((branch, branch.start, branch.end))
        at_node[branch.end].append((branch, branch.end, branch.start))
    done = set()
    for root in sorted(at_node, key=lambda node: len(at_node[node])):
        stack = at_node.pop(root, [])
        while stack:
            branch, near, far = stack.pop()
            if branch not in done:
                done.add(branch)
                yield branch, near, far
                stack += at_node.pop(far, [])


def _samples(skeleton: "Skeleton", branch: "Branch") -> list[list[float]]:
    points, radii = skeleton.to_world(branch.points), skeleton.world_radii(branch)
    samples = np.zeros((len(points), 4))
    samples[:, : points.shape[1]] = points
    samples[:, 3] = np.nan if radii is None else radii
    return samples.tolist()


def _line(number: int, sample: list[float], parent: int) -> str:
    x, y, z, radius = sample
    return f"{number} {_UNDEFINED_TYPE} {x:.15g} {y:.15g} {z:.15g} {radius:.6g} {parent}"
