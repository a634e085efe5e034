"""The skeleton as lines in space, for ParaView, Slicer, MeshLab and Open3D. Branches share their junctions."""

from pathlib import Path

import numpy as np

from ..parts import Parts, split
from ..paths import graph_rows, to_graph


def in_space(skeleton: Parts, points: np.ndarray, format: str) -> np.ndarray:
    """Positions in the array as (x, y, z)."""
    if (width := len(skeleton.transform.origin)) > 3:
        raise ValueError(f"{format} holds three dimensions, and this skeleton has {width}.")
    return np.pad(skeleton.transform.to_world(points), ((0, 0), (0, 3 - width)))


def write_vtk(skeleton: Parts, path: Path) -> None:
    """VTK's legacy binary format: a polyline for each branch, with the table's numbers, and a radius at each point."""
    paths, graph, space = skeleton.paths, to_graph(skeleton.paths), skeleton.transform.space
    lines = [
        np.append(max(len(rows), 2), np.resize(rows, max(len(rows), 2))) for rows in split(paths, graph_rows(paths))
    ]
    cells = np.concatenate([[], *lines])
    columns = {
        name: column for name, column in skeleton.table().items() if column.dtype.kind in "iuf" and name.isidentifier()
    }
    with path.open("wb") as file:

        def write(heading: str, values: np.ndarray, dtype: str = ">f8") -> None:
            file.write(f"{heading}\n".encode() + values.astype(dtype).tobytes() + b"\n")

        title = f"skeletonnet SPACE={space[0]}" if space else "skeletonnet"  # Slicer takes LPS unless it is told
        file.write(f"# vtk DataFile Version 4.2\n{title}\nBINARY\nDATASET POLYDATA\n".encode())
        write(f"POINTS {len(graph.points)} double", in_space(skeleton, graph.points, "VTK"))
        if len(paths):
            write(f"LINES {len(paths)} {len(cells)}", cells, ">i4")
            file.write(f"CELL_DATA {len(paths)}\nFIELD branches {len(columns)}\n".encode())
            for name, column in columns.items():
                write(f"{name} 1 {len(paths)} double", column)
        if len(paths) and paths.has_radii:
            heading = f"POINT_DATA {len(graph.points)}\nSCALARS radius double\nLOOKUP_TABLE default"
            write(heading, graph.radii * skeleton.transform.pixel)


def write_ply(skeleton: Parts, path: Path) -> None:
    """Binary PLY with vertices and edges."""
    graph = to_graph(skeleton.paths)
    vertices = np.empty(len(graph.points), [("place", "<f8", 3), ("radius", "<f8"), ("label", "<i4")])
    vertices["place"], vertices["label"] = in_space(skeleton, graph.points, "PLY"), graph.labels
    vertices["radius"] = graph.radii * skeleton.transform.pixel
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [*(f"property double {name}" for name in ("x", "y", "z", "radius")), "property int label"]
    header += [f"element edge {len(graph.edges)}", "property int vertex1", "property int vertex2", "end_header", ""]
    path.write_bytes("\n".join(header).encode() + vertices.tobytes() + graph.edges.astype("<i4").tobytes())
