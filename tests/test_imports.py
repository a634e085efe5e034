"""The floors of docs/architecture.md hold, and no modules import each other in a circle."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx

ROOT = Path(__file__).parents[1]
FLOORS = {"cli": 5, "__main__": 5, "pointcloud": 4, "training": 3, "inference": 3, "models": 2, "datasets": 2}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("skeletonnet", "pointcloud")
    for suffix in ("py", "pyi")  # a stub comes last, since it lists what its package loads lazily
    for path in (ROOT / package).rglob(f"*.{suffix}")
}


def imports(node, package):
    """All that run, at the top or inside a function."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        yield from (name if (name := f"{source}.{alias.name}") in FILES else source for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, package)


GRAPH = nx.DiGraph(
    (module, other)
    for module, path in FILES.items()
    for other in imports(ast.parse(path.read_text("utf-8")), ".".join(path.parent.relative_to(ROOT).parts))
)


def floor(module):
    return max(FLOORS.get(part, 1) for part in module.split(".")[: 1 if module.startswith("pointcloud") else 2])


def test_no_cycles():
    assert GRAPH.has_edge("skeletonnet.inference.masks", "skeletonnet.raster.cleaning")
    assert list(nx.simple_cycles(GRAPH.subgraph(FILES))) == []


def test_nothing_imports_from_a_higher_floor():
    upward = [(a, b) for a, b in GRAPH.subgraph(FILES).edges if a != "skeletonnet" and floor(a) < floor(b)]
    assert upward == []


def test_geometry_metrics_and_files_know_nothing_of_keras():
    users = nx.ancestors(GRAPH, "keras") | nx.ancestors(GRAPH, "tensorflow")
    assert "skeletonnet.layers.dcab" in users
    assert [module for module in users if {"geometry", "metrics", "io"} & set(module.split("."))] == []
