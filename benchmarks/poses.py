"""How many plain tubes come out right, in random poses: ours beside scikit-image's and kimimaro's.

python benchmarks/poses.py [COUNT] [FIRST_SEED]

kimimaro is optional. It makes trees, so shapes with loops are left out of its share.
"""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import peers
from timing import header, line

import skeletonnet
from skeletonnet.graph import Graph
from skeletonnet.skeleton.paths import to_graph
from skeletonnet.skeleton.smoothing import smooth
from skeletonnet.skeleton.tracing import trace

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
import plain_tubes

SPURS = 6  # voxels; shorter limbs are pruned from scikit-image's lines


def placed(skeleton, spacing):
    graph = to_graph(skeleton.paths)
    return graph._replace(points=graph.points * spacing)


def ours(mask, spacing):
    return placed(skeletonnet.extract(mask, spacing=spacing), spacing)


def scikit_image(mask, spacing):
    """Traced, smoothed and pruned by us, which is kinder to it than its voxels' steps would be."""
    return placed(skeletonnet.Skeleton.from_image(peers.thinning(mask), spacing=spacing).prune(SPURS), spacing)


def kimimaro(mask, spacing):
    """Smoothed by us too."""
    import kimimaro

    # Its default constant, 300, is meant for nanometres, and would swallow every limb.
    settings = kimimaro.intake.DEFAULT_TEASAR_PARAMS | {"const": SPURS}
    trees = kimimaro.skeletonize(mask.view(np.uint8), settings, anisotropy=spacing, dust_threshold=0, progress=False)
    tree = trees[1]
    graph = Graph(tree.vertices.astype(float), tree.radii, np.ones(len(tree.radii), np.int32), tree.edges)
    return to_graph(smooth(trace(graph), np.eye(3)))


def has_right_lines(method, phantom):
    graph = method(phantom.mask, phantom.spacing)
    return not plain_tubes.fault_of_lines(graph, phantom)


def is_all_right(phantom):
    graph = ours(phantom.mask, phantom.spacing)
    return not (plain_tubes.fault_of_lines(graph, phantom) or plain_tubes.fault_of_widths(graph, phantom))


def share(results):
    """Of all, and of the worst family."""
    means = {family: np.mean(rights) for family, rights in results.items() if rights}
    worst = min(means, key=means.get)
    return f"{np.mean([*means.values()]):.1%}" + (f" ({worst}: {means[worst]:.0%})" if means[worst] < 1 else "")


def main(count=40, first_seed=1000):
    methods = [ours, scikit_image] + [kimimaro] * bool(importlib.util.find_spec("kimimaro"))
    header("Form", "Lines and widths", *["Lines", "Lines, scikit-image", "Lines, kimimaro"][: len(methods)])
    for form in plain_tubes.FORMS:
        columns = [{family: [] for family in plain_tubes.FAMILIES} for _ in range(1 + len(methods))]
        for family in plain_tubes.FAMILIES:
            for seed in range(first_seed, first_seed + count):
                phantom = plain_tubes.draw(family, form, seed)
                columns[0][family].append(is_all_right(phantom))
                for column, method in zip(columns[1:], methods, strict=True):
                    if method is not kimimaro or not phantom.shape.loops:
                        column[family].append(has_right_lines(method, phantom))
        line(form, *map(share, columns))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
