"""Volumes and clouds made from traced trees, whose true lines are known.

python benchmarks/trees.py traced FOLDER      each NAME.npz has `input`, and the true points, radii, tips and length
python benchmarks/trees.py generated FOLDER   each NAME.obj has its NAME_res_100*.ply clouds
python benchmarks/trees.py growth NAME.npz    time and memory, as copies of a cloud are laid side by side

pc-skeletor is optional.
"""

import importlib.util
import logging
import sys
import time
from pathlib import Path

import numpy as np
import peers
from scipy.spatial import KDTree
from timing import apart, cell, header, line, timed

import pointcloud
import skeletonnet
from skeletonnet.graph import Graph
from skeletonnet.metrics.curves import curve_scores, sampled
from skeletonnet.skeleton.paths import to_graph


def plain(points, edges):
    return Graph(
        np.asarray(points, float), np.full(len(points), np.nan), np.ones(len(points), np.int32), np.asarray(edges)
    )


def of_volume(volume):
    return to_graph(skeletonnet.extract(volume).paths)


def by_skan(volume):
    skeleton = peers.traced(volume)
    edges = np.transpose(skeleton.graph.nonzero())
    return plain(skeleton.coordinates, edges[edges[:, 0] < edges[:, 1]])


def of_cloud(points):
    graph = to_graph((skeleton := pointcloud.extract(points)).paths)
    return graph._replace(points=skeleton.to_world(graph.points), radii=graph.radii * skeleton.transform.pixel)


def by_pc_skeletor(points):
    import open3d
    from pc_skeletor import LBC

    logging.disable(logging.INFO)
    size = np.ptp(points, axis=0).max()  # its default weights suit a cloud about 1 across
    contraction = LBC(point_cloud=open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points / size)))
    contraction.extract_skeleton()
    contraction.extract_topology()
    graph = contraction.skeleton_graph
    return plain([size * graph.nodes[node]["pos"] for node in sorted(graph)], list(graph.edges))


CLOUD_METHODS = {"Default call": of_cloud} | (
    {"pc-skeletor": by_pc_skeletor} if importlib.util.find_spec("pc_skeletor") else {}
)


def scores(found, truth):
    points, tips, true = sampled(found, 0.25), found.points[found.degrees() == 1], KDTree(truth["points"])
    precision, recall = ((KDTree(b).query(a)[0] <= 4).mean() for a, b in ((tips, truth["tips"]), (truth["tips"], tips)))
    return (
        true.query(points)[0].mean() + KDTree(points).query(truth["points"])[0].mean(),
        2 * precision * recall / (precision + recall),
        np.linalg.norm(np.diff(found.points[found.edges], axis=1), axis=2).sum() / truth["length"] - 1,
        np.median(abs(found.radii / truth["radii"][true.query(found.points)[1]] - 1)),
    )


def traced(folder):
    header("Method", "Chamfer", "Tips F@4", "Length", "Radii", "Time")
    files = [dict(np.load(file)) for file in sorted(folder.glob("*.npz"))]
    is_cloud = files[0]["input"].ndim == 2
    for name, method in (
        CLOUD_METHODS if is_cloud else {"Default call": of_volume, "scikit-image and skan": by_skan}
    ).items():
        rows, some = [], files[:1] if method is by_pc_skeletor else files  # it takes minutes
        method(files[0]["input"][:3000] if method is by_pc_skeletor else files[0]["input"])
        for file in some:
            began, found = time.perf_counter(), method(file["input"])
            seconds = time.perf_counter() - began
            rows.append((*scores(found, file), seconds))
        chamfer, tips, length, radii, seconds = np.mean(rows, axis=0)
        line(
            f"{name}, on {len(some)}",
            f"{chamfer:.3f}",
            f"{tips:.3f}",
            f"{length:+.1%}",
            f"{radii:.1%}",
            f"{seconds:.2f} s",
        )


def read_obj(path):
    rows = [text.split() for text in path.read_text().splitlines() if text.strip()]
    points, same = np.unique(np.array([row[1:] for row in rows if row[0] == "v"], float), axis=0, return_inverse=True)
    edges = same.ravel()[np.array([row[1:] for row in rows if row[0] == "l"], int) - 1]
    return plain(points, edges[edges[:, 0] != edges[:, 1]])


def generated(folder):
    header("Clouds", *(f"{what}, {name}" for what in ("Chamfer", "Length") for name in CLOUD_METHODS))
    for name, variant in {
        "Whole": "",
        "Noisy": "_noise_30_50",
        "Uneven": "_uneven",
        "Parts missing": "_missing_3_90",
    }.items():
        pairs = [
            (pointcloud.read(file.with_name(f"{file.stem}_res_100{variant}.ply")), read_obj(file))
            for file in sorted(folder.glob("*.obj"))
        ]
        found = [
            [[*curve_scores(method(points), truth).values()] for points, truth in pairs]
            for method in CLOUD_METHODS.values()
        ]
        chamfers, _, lengths = np.mean(found, axis=1).T
        line(name, *(f"{one:.2f}" for one in chamfers), *(f"{one:+.0%}" for one in lengths))


def copies(path, count):
    cloud = np.load(path)["input"]
    places = np.ptp(cloud, axis=0) * 1.5 * np.transpose(np.unravel_index(np.arange(count), (4, 4, 4)))
    return timed(pointcloud.extract, [(cloud + places[:, None]).reshape(-1, 3)], cloud)


def growth(path):
    header("Points", "Time and memory")
    size = len(np.load(path)["input"])
    for count in (1, 5, -(-10_000_000 // size)):
        line(f"{count * size:,}", cell(*apart(copies, path, count)))


if __name__ == "__main__":
    {"traced": traced, "generated": generated, "growth": growth}[sys.argv[1]](Path(sys.argv[2]))
