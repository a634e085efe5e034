"""Clouds in space, sampled from tubes whose centre lines are known."""

from pathlib import Path

import laspy
import numpy as np
import pandas as pd
import pyproj
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from shapes import degrees_of
from typer.testing import CliRunner

import pointcloud
import skeletonnet
from skeletonnet.cli import app

FORK = np.array([0.0, 0, 60])
Y = [((0, 0, 0), FORK, 4), (FORK, (35, 0, 110), 3), (FORK, (-40, 0, 100), 2.5)]


def sampled(segments, density=1.0, noise=0.1, solid=False, seed=0, with_normals=False):
    """Points on the walls of open tubes, or filling them; none that lies within another tube."""
    rng, found = np.random.default_rng(seed), []
    for index, (start, end, radius) in enumerate(segments):
        along = np.subtract(end, start)
        count = int(density * np.linalg.norm(along) * np.pi * radius * (radius if solid else 2))
        normals = np.cross(along, rng.normal(size=(count, 3)))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        points = start + rng.random((count, 1)) * along + normals * radius * rng.random((count, 1)) ** (solid / 2)
        others = segments[:index] + segments[index + 1 :] * (not solid)
        kept = np.all([np.ones(count), *(away(points, [other]) > 0.95 * other[2] for other in others)], axis=0)
        found.append(np.hstack([points + rng.normal(0, noise, points.shape), normals])[kept])
    return np.vstack(found)[:, : 6 if with_normals else 3]


def away(points, segments):
    return KDTree(np.vstack([np.linspace(start, end, 1000) for start, end, _ in segments])).query(points)[0]


def assert_matches(skeleton, segments, degrees, centred=0.3, widths=0.06, lengths=0.06):
    table = skeleton.table()
    assert degrees_of(skeleton) == degrees
    assert away(skeleton.to_world(skeleton.paths.points), segments).mean() < centred
    assert table["length"].sum() == pytest.approx(
        sum(np.linalg.norm(np.subtract(a, b)) for a, b, _ in segments), rel=lengths
    )
    assert sorted(table["mean_width"] / 2) == pytest.approx(sorted(one[2] for one in segments), rel=widths)


@pytest.mark.parametrize(("density", "noise"), [(0.5, 0.1), (2, 0.2), (40, 0.02), (40, 0.4)])
def test_a_fork_of_tubes_has_its_lines_and_radii(density, noise):
    skeleton = pointcloud.extract(sampled(Y, density, noise))
    assert_matches(skeleton, Y, [1, 1, 1, 3])
    volume = sum(np.pi * radius**2 * np.linalg.norm(np.subtract(a, b)) for a, b, radius in Y)
    assert skeleton.objects()["size"] == pytest.approx([volume], rel=0.05 + 0.4 * noise)


def test_a_cut_pipe_keeps_its_width_to_its_ends():
    skeleton = pointcloud.extract(sampled([((0, 0, 0), (30, 20, 50), 4)], noise=0.05))
    assert skeleton.world_radii(skeleton.branches[0]) == pytest.approx(4, rel=0.03)


@pytest.mark.parametrize("density", [1, 10])
def test_points_that_fill_a_solid(density):
    assert_matches(pointcloud.extract(sampled(Y, density, 0, solid=True)), Y, [1, 1, 1, 3], 0.5, 0.1)


@pytest.mark.parametrize("density", [2, 20])
def test_a_scan_from_one_side_is_centred_on_the_whole_tube(density):
    points = sampled(Y, density, 0.05, with_normals=True)
    assert_matches(pointcloud.extract(points[points[:, 4] > 0.1, :3]), Y, [1, 1, 1, 3], 0.7, 0.1, 0.15)


def test_a_short_limb_that_leaves_the_plane_is_kept():
    limbs = [*Y, ((0, 0, 25), (0, 16, 27), 1.5), ((20, 0, 88.6), (60, 0, 90), 2)]
    assert degrees_of(pointcloud.extract(sampled(limbs, 2))).count(1) == 5
    sheet = np.random.default_rng(0).random((9000, 3)) * [100, 30, 0]
    assert len(pointcloud.extract(sheet).shape) == 2
    assert np.ptp(pointcloud.skeletonize(np.vstack([sheet, sampled([((50, 15, 0), (50, 15, 30), 1)], 2)]))[:, 2]) > 25


def test_units_offset_turns_and_row_order_do_not_matter():
    points, rng = sampled(Y), np.random.default_rng(1)
    table = pointcloud.extract(points).table()
    np.testing.assert_array_equal(pointcloud.extract(rng.permutation(points)).table()["length"], table["length"])
    for scale, offset in ((1e-4, 0), (0.01, 6e6), (1e3, -5e4)):
        moved = pointcloud.extract(Rotation.random(rng=rng).apply(points) * scale + offset).table()
        assert sorted(moved["length"] / scale) == pytest.approx(sorted(table["length"]), abs=1)


def test_strays_and_uneven_density_change_little():
    points, rng = sampled(Y, 8), np.random.default_rng(2)
    uneven = points[rng.random(len(points)) < 10 ** (-points[:, 2] / 110)]
    strays = np.vstack([rng.uniform((-50, -40, 0), (50, 40, 120), (len(uneven) // 50, 3)), [[1e7, 0, 0]]])
    assert_matches(pointcloud.extract(np.vstack([uneven, strays])), Y, [1, 1, 1, 3], 0.4, 0.08)


def test_scan_lines_that_lie_far_apart_are_one_tube():
    turns, heights = np.meshgrid(np.linspace(0, 2 * np.pi, 400, endpoint=False), np.arange(0, 60, 1.0))
    rings = np.column_stack([4 * np.cos(turns.ravel()), 4 * np.sin(turns.ravel()), heights.ravel()])
    assert_matches(pointcloud.extract(rings), [((0, 0, 0), (0, 0, 59), 4)], [1, 1])


def test_hidden_parts_are_bridged_and_separate_objects_stay_apart():
    points = sampled(Y, 2)
    seen = points[(abs(points[:, 2] - 30) > 6) & (np.linalg.norm(points - (-20, 0, 80), axis=1) > 6)]
    assert_matches(pointcloud.extract(seen), Y, [1, 1, 1, 3], 0.4, 0.08)
    assert len(pointcloud.extract(np.vstack([seen, np.add(seen, (0, 20, 0))])).objects()["size"]) == 2


@pytest.mark.parametrize(("gap", "count"), [(6, 1), (15, 2)])
def test_a_large_limb_joins_only_where_it_nearly_touches(gap, count):
    askew = [((0, 0, 0), (0, 0, 200), 1.2), ((gap, 0, 100), (gap, 60, 140), 1.2)]
    assert len(pointcloud.extract(sampled(askew)).objects()["size"]) == count


@pytest.mark.parametrize("hidden", [0, 7])
def test_a_loop_of_pipes_survives(hidden):
    corners = [(0, 0, 0), (80, 0, 0), (80, 50, 20), (0, 50, 20)]
    pipes = [*((corners[k - 1], corners[k], 3) for k in range(4)), ((40, 0, 0), (40, -10, 50), 3)]
    points = sampled(pipes, 2)
    objects = pointcloud.extract(points[np.linalg.norm(points - (40, 50, 20), axis=1) > hidden]).objects()
    assert (objects["loops"].tolist(), objects["ends"].tolist()) == ([1], [1])
    assert objects["length"] == pytest.approx([160 + 2 * np.hypot(50, 20) + np.hypot(10, 50)], rel=0.05)


def test_a_wire_and_a_blob_get_a_line_and_terrain_a_message():
    turns = np.linspace(0, 12, 900)
    helix = pointcloud.extract(np.column_stack([np.cos(turns), np.sin(turns), turns / 3]))
    assert helix.table()["length"] == pytest.approx([12 * np.hypot(1, 1 / 3)], rel=0.02)
    rng = np.random.default_rng(0)
    assert len(pointcloud.skeletonize(rng.random((3000, 3))))
    x, y = rng.uniform(0, 100, (2, 20_000))
    with pytest.raises(ValueError, match="no curve skeleton"):
        pointcloud.extract(np.column_stack([x, y, 12 * np.sin(x / 15) * np.cos(y / 20)]))


def test_a_tree_is_rooted_in_its_own_coordinates_and_each_point_knows_its_branch():
    points = sampled(Y, 2) + 1000
    rooted = pointcloud.extract(points).rooted(at=(1000, 1000, 990))
    table, branches = rooted.table(), pointcloud.point_branches(points, rooted)
    assert table["order"].tolist() == [1, 2, 2] and table["start_z"][0] == pytest.approx(1000, abs=1)
    assert set(branches[points[:, 2] < 1050]) == {0} and len(set(branches[points[:, 0] > 1010])) == 1
    assert rooted.sholl([30, 90]).tolist() == [1, 2]
    assert pointcloud.point_labels([(1000, 1000, 1030), (1004, 1000, 1030)], rooted).tolist() == [2, 1]


def las(name, points, crs, step=0.001):
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.offsets, header.scales = points.min(axis=0), [step, step, 0.001]
    header.add_crs(pyproj.CRS(crs))
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.write(name)


@pytest.mark.parametrize("name", ["a.las", "a.LAZ"])
def test_las_files_give_their_crs_and_every_output(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = sampled(Y) / 10 + (5e5, 6e6, 0)
    las(name, points, 32633)
    skeleton = skeletonnet.extract(name)
    assert (skeleton.crs.to_epsg(), skeleton.unit) == (32633, "m")
    command = f"predict {name} -o out -f swc,csv,ply,geojson,ids,xyz --overlay --root 500000,6000000,0"
    assert CliRunner().invoke(app, command.split()).exit_code == 0
    assert np.loadtxt("out/a.swc")[0, 2:6] == pytest.approx([5e5, 6e6, 0, 0.4], abs=0.1)
    assert pd.read_csv("out/a.csv")["order"].tolist() == [1, 2, 2] and len(pointcloud.read_seg("out/a.ids")) == len(
        points
    )
    assert b"element edge" in Path("out/a.ply").read_bytes()


def test_a_cloud_in_degrees_is_measured_in_metres(tmp_path):
    points = sampled(Y)
    points[:, :2] = np.column_stack(pyproj.Proj(proj="aeqd", lon_0=20, lat_0=65)(*points.T[:2], inverse=True))
    las(tmp_path / "a.las", points, 4326, 1e-9)
    table = pointcloud.extract(tmp_path / "a.las").table()
    assert sorted(table["mean_width"]) == pytest.approx([5, 6, 8], rel=0.06) and table["start_y"] == pytest.approx(
        [65] * 3, abs=1e-3
    )


def test_evaluate_scores_clouds_against_traced_trees(tmp_path):
    pointcloud.write(tmp_path / "a.xyz", sampled(Y))
    (tmp_path / "a.swc").write_text("1 0 0 0 0 4 -1\n2 0 0 0 60 4 1\n3 0 35 0 110 3 2\n4 0 -40 0 100 2.5 2\n")
    chamfer, tips, _ = map(float, CliRunner().invoke(app, ["evaluate", str(tmp_path)]).output.split()[-3:])
    assert chamfer < 0.6 and tips == 1
