"""The skeleton as SWC (Cannon et al. 1998), in the INCF's grammar: a tree for each object, parents before children."""

from pathlib import Path

import numpy as np

from ..measures import true_sizes
from ..parts import Parts, split
from .polylines import in_space

_UNDEFINED_TYPE = 0
_SOMA_TYPE = 1
_NO_PARENT = -1
_THIN = 0.5  # pixels: the radius of a line whose width is unknown


def write_swc(skeleton: Parts, path: Path) -> list[str]:
    tree, transform = skeleton.tree, skeleton.transform
    paths = tree.paths
    table = np.column_stack(
        [
            in_space(skeleton, paths.points, "SWC"),
            np.nan_to_num(true_sizes(paths, transform)[1], nan=_THIN * transform.pixel),
        ]
    )
    lines: list[str] = []
    roots: list[str] = []
    sample_at: dict[int, int] = {}  # of each node
    leads_on = np.isin(np.arange(len(paths)), tree.parents)
    loops = (paths.sizes > 1).sum() - len(paths.degrees) + paths.pieces.max(initial=-1) + 1
    for branch, (samples, (near, far)) in enumerate(zip(split(paths, table), paths.ends.tolist(), strict=True)):
        first, *rest = samples.tolist()
        if tree.from_soma[branch]:  # a neurite starts on the soma's surface
            is_outside = np.linalg.norm(samples[1:, :3] - first[:3], axis=1) > first[3]
            rest = rest[is_outside.argmax() :]
        if near not in sample_at:
            sample_at[near] = len(lines) + 1
            roots.append(f"root {len(lines) + 1} has label {paths.labels[branch]}")
            lines.append(
                _line(len(lines) + 1, _SOMA_TYPE if tree.from_soma[branch] else _UNDEFINED_TYPE, first, _NO_PARENT)
            )
        parent = sample_at[near]
        for sample in rest:
            lines.append(_line(len(lines) + 1, _UNDEFINED_TYPE, sample, parent))
            parent = len(lines)
        if leads_on[branch]:
            sample_at[far] = parent

    losses = []
    if loops:
        losses.append(f"SWC cannot hold loops: {loops} cut open, each at a point that now appears twice.")
    if not paths.has_radii:
        losses.append("This skeleton has no widths, so its SWC radii are half a pixel.")
    unit = [f"unit {' '.join(transform.unit.split())}"] if transform.unit else []
    header = [f"# {line}" for line in [*losses, *unit, *roots, "id type x y z radius parent"]]
    path.write_text("\n".join([*header, *lines, ""]), encoding="ascii", errors="backslashreplace")
    return losses


def _line(number: int, kind: int, sample: list[float], parent: int) -> str:
    x, y, z, radius = sample
    return f"{number} {kind} {x:.15g} {y:.15g} {z:.15g} {radius:.6g} {parent}"
