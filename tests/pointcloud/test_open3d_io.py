import sys

import numpy as np
import pytest

import pointcloud
import skeletonnet
from pointcloud import to_line_set
from pointcloud.points import as_points

POINTS = np.random.default_rng(0).random((200, 3)) * 100


@pytest.fixture(scope="module")
def open3d():
    return pytest.importorskip("open3d")


def legacy_cloud(open3d, points):
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))


@pytest.mark.parametrize("name", ["a.ply", "a.pcd", "nuage é.PLY"])
def test_far_from_the_origin_no_digit_is_lost(open3d, tmp_path, name):
    pointcloud.write(tmp_path / name, POINTS + 1e7)
    assert np.array_equal(pointcloud.read(tmp_path / name), POINTS + 1e7)


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_open3ds_usual_reader_takes_our_files(open3d, tmp_path, name, offset):
    pointcloud.write(tmp_path / name, POINTS[:, :2] + offset)
    read = np.asarray(open3d.io.read_point_cloud(str(tmp_path / name)).points)
    assert read == pytest.approx((POINTS + offset) * [1, 1, 0], abs=1e-4)


FORMS = [
    ("a.ply", {}),
    ("a.ply", {"write_ascii": True}),
    ("a.pcd", {}),
    ("a.pcd", {"write_ascii": True}),
    ("a.pcd", {"compressed": True}),
]


@pytest.mark.parametrize(("name", "options"), FORMS)
def test_open3ds_files_are_read_and_refused_when_cut_short(open3d, tmp_path, name, options):
    cloud, path = legacy_cloud(open3d, POINTS), tmp_path / name
    cloud.paint_uniform_color([1, 0.5, 0]).estimate_normals()
    open3d.io.write_point_cloud(str(path), cloud, **options)
    assert pointcloud.read(path) == pytest.approx(POINTS, abs=1e-3)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ValueError, match=name):
        pointcloud.read(path)


def test_a_mesh_gives_its_vertices(open3d, tmp_path):
    mesh = open3d.geometry.TriangleMesh.create_box()
    for as_text in (False, True):
        open3d.io.write_triangle_mesh(str(tmp_path / "a.ply"), mesh, write_ascii=as_text)
        assert np.array_equal(pointcloud.read(tmp_path / "a.ply"), mesh.vertices)


def test_nan_marks_no_return_in_a_depth_grid_and_is_an_error_elsewhere(tmp_path):
    text = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {}\nHEIGHT {}\nPOINTS 2\nDATA ascii\nnan nan nan\n1 2 3\n"
    (tmp_path / "a.pcd").write_text(text.format(1, 2))
    assert pointcloud.read(tmp_path / "a.pcd").tolist() == [[1, 2, 3]]
    (tmp_path / "a.pcd").write_text(text.format(2, 1))
    with pytest.raises(ValueError, match="NaN"):
        pointcloud.read(tmp_path / "a.pcd")


def test_both_kinds_of_point_cloud_are_accepted(open3d):
    assert np.array_equal(as_points(legacy_cloud(open3d, POINTS)), POINTS)
    assert np.array_equal(as_points(open3d.t.geometry.PointCloud(POINTS)), POINTS)
    assert as_points(open3d.t.geometry.PointCloud()).shape == (0, 3)


def test_a_line_set_is_the_skeletons_graph(open3d):
    cross = np.zeros((41, 41), bool)
    cross[20, 5:36] = cross[10:31, 20] = True
    line_set = to_line_set(skeletonnet.Skeleton.from_image(cross, spacing=2))
    points, lines = np.asarray(line_set.points), np.asarray(line_set.lines)
    degrees = np.bincount(lines.ravel())
    assert isinstance(line_set, open3d.geometry.LineSet)
    assert points[degrees == 4].tolist() == [[40, 40, 0]]
    assert (degrees == 1).sum() == 4
    assert np.linalg.norm(points[lines[:, 0]] - points[lines[:, 1]], axis=1).sum() == pytest.approx(100)


def test_a_tilted_open3d_cloud_gives_a_line_set_along_its_middle(open3d):
    along, across = np.array([0.6, 0, 0.8]), np.array([0, 1, 0])
    bar = np.argwhere(np.ones((100, 21))) - [0, 10]
    cloud = legacy_cloud(open3d, bar @ [along, across] + [5, 5, 5])
    points = np.asarray(to_line_set(pointcloud.extract(cloud, model=None).main_axis()).points) - 5
    assert np.ptp(points @ along) > 70
    assert np.median(np.abs(points @ across)) < 0.1
    assert points @ np.cross(along, across) == pytest.approx(0, abs=1e-6)


def test_the_chamfer_distance_agrees_with_open3ds_distances(open3d):
    a, b = legacy_cloud(open3d, POINTS[:150]), legacy_cloud(open3d, POINTS[120:] + 3)
    expected = np.mean(a.compute_point_cloud_distance(b)) + np.mean(b.compute_point_cloud_distance(a))
    assert pointcloud.chamfer_distance(a, b) == pytest.approx(expected)


def test_without_open3d_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(ImportError, match=r"pip install open3d.*libusb"):
        pointcloud.write(tmp_path / "a.ply", POINTS)
    assert not list(tmp_path.iterdir())
