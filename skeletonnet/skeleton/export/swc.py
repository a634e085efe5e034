"""The skeleton as SWC (Cannon et al. 1998), in the INCF's grammar: a tree for each object, parents before children."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..parts import Parts, split

_UNDEFINED_TYPE = 0
_NO_PARENT = -1
_THIN = 0.5  # pixels: the radius of a line whose width is unknown


def write_swc(skeleton: Parts, path: Path) -> list[str]:
    paths, transform = skeleton.paths, skeleton.transform
    if len(transform.origin) > 3:
        raise ValueError(f"SWC holds three dimensions, and this skeleton has {len(transform.origin)}.")
    table = np.zeros((len(paths.points), 4))
    table[:, : len(transform.origin)] = transform.to_world(paths.points)
    table[:, 3] = np.nan_to_num(paths.radii, nan=_THIN) * transform.pixel
    branches, ends = split(paths, table), paths.ends.tolist()
    lines: list[str] = []
    roots: list[str] = []
    sample_at: dict[int, int] = {}  # of each node
    loops = 0
    for branch, near, far in _outwards(ends):
        samples = branches[branch][:: 1 if near == ends[branch][0] else -1].tolist()
        if near not in sample_at:
            sample_at[near] = len(lines) + 1
            roots.append(f"root {len(lines) + 1} has label {paths.labels[branch]}")
            lines.append(_line(len(lines) + 1, samples[0], _NO_PARENT))
        parent = sample_at[near]
        for sample in samples[1:]:
            lines.append(_line(len(lines) + 1, sample, parent))
            parent = len(lines)
        loops += far in sample_at and len(samples) > 1
        sample_at.setdefault(far, parent)

    losses = []
    if loops:
        losses.append(f"SWC cannot hold loops: {loops} cut open, each at a point that now appears twice.")
    if not paths.has_radii:
        losses.append("This skeleton has no widths, so its SWC radii are half a pixel.")
    unit = [f"unit {' '.join(transform.unit.split())}"] if transform.unit else []
    header = [f"# {line}" for line in [*losses, *unit, *roots, "id type x y z radius parent"]]
    path.write_text("\n".join([*header, *lines, ""]), encoding="ascii", errors="backslashreplace")
    return losses


def _outwards(ends: list[list[int]]) -> Iterator[tuple[int, int, int]]:
    """Each branch once, with its near and far nodes, depth first from a free end of each object if it has one."""
    at_node = defaultdict(list)
    for branch, (start, end) in enumerate(ends):
        at_node[start].append((branch, start, end))
        at_node[end].append((branch, end, start))
    done = set()
    for root in sorted(at_node, key=lambda node: len(at_node[node])):
        stack = at_node.pop(root, [])
        while stack:
            branch, near, far = stack.pop()
            if branch not in done:
                done.add(branch)
                yield branch, near, far
                stack += at_node.pop(far, [])


def _line(number: int, sample: list[float], parent: int) -> str:
    x, y, z, radius = sample
    return f"{number} {_UNDEFINED_TYPE} {x:.15g} {y:.15g} {z:.15g} {radius:.6g} {parent}"
