"""The layers of docs/architecture.md hold, and no modules import each other in a circle."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"compiled", "atomic", "dimness", "errors", "progress", "version"},
    {"graph", "masks", "presets", "layers"},
    {"raster", "losses"},
    {"geometry"},
    {"skeleton", "axis", "metrics"},
    {"encoding", "io"},
    {"datasets"},
    {"models"},
    {"inference", "training"},
    {"pointcloud"},
    {"extraction"},
    {"cli"},
    {"__main__"},
]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("skeletonnet", "pointcloud")
    for suffix in ("py", "pyi")  # a stub comes last, since it lists what its package loads lazily
    for path in (ROOT / package).rglob(f"*.{suffix}")
}


def imports(node, package):
    """All of them: at the top, inside a function, or only for annotations."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        yield from (name if (name := f"{source}.{alias.name}") in FILES else source for alias in node.names)
    else:
        for child in ast.iter_child_nodes(node):
            yield from imports(child, package)


GRAPH = nx.DiGraph(
    (module, other)
    for module, path in FILES.items()
    for other in imports(ast.parse(path.read_text("utf-8")), ".".join(path.parent.relative_to(ROOT).parts))
)


def package(module):
    top, *rest = module.split(".")
    return rest[0] if top == "skeletonnet" else top


def layer(module):
    return next(index for index, names in enumerate(LAYERS) if package(module) in names)


def test_no_cycles():
    assert GRAPH.has_edge("skeletonnet.inference.masks", "skeletonnet.raster.cleaning")
    assert list(nx.simple_cycles(GRAPH.subgraph(FILES))) == []


def test_a_package_imports_only_from_the_layers_below():
    edges = [(a, b) for a, b in GRAPH.subgraph(FILES).edges if a != "skeletonnet"]
    assert {package(a) for a, b in edges if b == "skeletonnet"} == {"cli"}
    assert [(a, b) for a, b in edges if b != "skeletonnet" and package(a) != package(b) and layer(a) <= layer(b)] == []


def test_geometry_and_files_know_nothing_of_keras():
    users = nx.ancestors(GRAPH, "keras") | nx.ancestors(GRAPH, "tensorflow")
    found = {package(module) for module in users - {"skeletonnet"}}
    assert found == {
        "layers",
        "losses",
        "models",
        "inference",
        "training",
        "pointcloud",
        "extraction",
        "cli",
        "__main__",
    }


def test_no_private_name_of_keras_is_used():
    """Every private attribute that a module reads must be one that the project itself defines."""
    trees = [ast.parse(path.read_text("utf-8")) for path in FILES.values()]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    private = [node for node in nodes if isinstance(node, ast.Attribute) and re.fullmatch(r"_[^_]\w*", node.attr)]
    own = {node.attr for node in private if isinstance(node.ctx, ast.Store)} | {"_replace", "_asdict", "_exit"}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.target.id for node in nodes if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)}
    assert {node.attr for node in private} - own == set()
    assert not [module for module in GRAPH if module.startswith("keras.src")]
