import numpy as np
import pandas as pd
import pytest

from pointcloud import points as limits
from pointcloud import read, read_seg, write, write_seg
from pointcloud.points import as_points

XY = [[1.5, -2.25], [30.0, 4.0], [0.005, 6.5]]
XYZ = [[1.5, -2.25, 7.0], [30.0, 4.0, 8.5], [0.005, 6.5, 9.0]]
FORMS = {
    "bare": ("1.5 -2.25\n30 4\n5e-3 6.5\n", XY),
    "bare 3D, no last newline": ("1.5 -2.25 7\n30 4 8.5\n.005 +6.5 9", XYZ),
    "aligned": ("  1.5   -2.25 \n 30\t\t4\n0.005\t6.5\n", XY),
    "count": ("3\n1.5 -2.25\n30 4\n0.005 6.5\n", XY),
    "Leica": ("2\n1.5 -2.25 7 -1024 1 2 3\n30 4 8.5 11 4 5 6\n1\n0.005 6.5 9 12 7 8 9\n", XYZ),
    "Leica, unlike scans": ("1\n1.5 -2.25 7 -1024\n0\n2\n30 4 8.5 11 4 5 6\n0.005 6.5 9 12 7 8 9\n", XYZ),
    "landmarks": ("version: 1\nn_points:  3\n{\n1.5 -2.25\n30 4\n0.005 6.5\n}\n", XY),
    "Windows": ("\ufeff1.5,-2.25\r\n30,4\r\n0.005,6.5\r\n\r\n", XY),
    "old Mac": ("1.5, -2.25\r30, 4\r0.005, 6.5\r", XY),
    "semicolons": ("x;y\n1,5;-2,25\n30;4\n0,005;6,5\n", XY),
    "decimal commas and spaces": ("1,5 -2,25\n30 4\n0,005 6,5\n", XY),
    "decimal commas and tabs": ("1,5\t-2,25\t7\n30\t4\t8,5\n0,005\t6,5\t9\n", XYZ),
    "decimal commas in quotes": ('"x","y"\n"1,5","-2,25"\n30,4\n"0,005","6,5"\n', XY),
    "comments": ("# scan 1 of 2\n\n1.5 -2.25 # first\n// 3 4\n30 4\n\n% 5 6\n0.005 6.5\n", XY),
    "spreadsheet": ("Leaf 12,,\n,,\nX (mm),Y (mm),\n1.5,-2.25,\n,,\n30,4,\n0.005,6.5\n", XY),
    "title with numbers": ("Scan 12 2024\nx y z\n1.5 -2.25 7\n30 4 8.5\n0.005 6.5 9\n", XYZ),
    "named columns": ('id,name,y,x,intensity\n1,"a, b",-2.25,1.5,9\n2,c,4,30,9\n3,,6.5,0.005,\n', XY),
    "normals first": ("normal_x normal_y x y\n0 1 1.5 -2.25\n0 1 30 4\n0 1 0.005 6.5\n", XY),
    "survey": ("Point;Northing;Easting;Elevation\n1;-2.25;1.5;7\n2;4;30;8.5\n3;6.5;0.005;9\n", XYZ),
    "CloudCompare": ("//X Y Z Intensity\n3\n1.5 -2.25 7 1\n30 4 8.5 1\n0.005 6.5 9 1\n", XYZ),
    "savetxt header": ("# y, x\n-2.25 1.5\n4 30\n6.5 0.005\n", XY),
    "pandas index": (pd.DataFrame(XY).to_csv(), XY),
    "other names": ("id,u,v\n1,1.5,-2.25\n2,30,4\n3,0.005,6.5\n", XY),
    "names, no header": ("a 1.5 -2.25\nb 30 4\nc 0.005 6.5\n", XY),
    "typeset minus": ("1.5 −2.25\n30 4\n5e−3 6.5\n", XY),
    "numbered names": ("name\tx\ty\npost 0\t1.5\t-2.25\npost 1\t30\t4\npost 2\t0.005\t6.5\n", XY),
    "one point": ("1 2\n", [[1, 2]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_as_people_have_it(tmp_path, form):
    text, expected = FORMS[form]
    path = tmp_path / "nuage é.PTS"
    path.write_bytes(text.encode())
    points = read(path)
    assert points.dtype == np.float64
    assert points.tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3 oops\n5 6\n", "Line 2 has 'oops'"),
        ("1 oops\n3 4\n5 6\n", "Line 1 has 'oops'"),
        ("oops 2\n3 4\n5 6\n", "Line 1 has 'oops'"),
        ("1.5\n3 4\n5 6\n", "Line 1 has 1 values"),
        ("1 2\n3\n5 6\n", "Line 2 has 1 values"),
        ("1 2 3\n3 4\n5 6\n7 8\n", "Line 1 has 3 values"),
        ("1 2\n3 4 5\n6\n7 8\n", "Line 2 has 3 values"),
        ("x,y\n\n1,2\n3,\n", "Line 4 has ''"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 values"),
        ("x y\n1 2\nnan 4\n", "Line 3 has 'nan'"),
        ("x,y\n#DIV/0!,2\n3,4\n", "Line 2 has '#DIV/0!'"),
        ("#N/A,#N/A\n3,4\n", "Line 1 has '#N/A'"),
        ("NaN NaN\n1 2\n", "Line 1 has 'NaN'"),
        ("1 2\n1e999 4\n", "Line 2 has '1e999'"),
        ("3\n1 2\n3 4\n", "Line 1 promises 3 points, but 2"),
        ("1\n1 2\n3 4\n", "Line 1 promises 1 points, but 2"),
        ("1\n1 2 3\n2\n3 4 5\n", "Line 3 promises 2 points, but 1"),
        ("version: 1\nn_points: 3\n{\n1 2\n3 4\n}\n", "Line 2 promises 3"),
        ("1,5;2,5\n1.234;4,5\n", "Line 2 has '1.234'"),
        ("1.5\t2.5\n1,234.5\t4.5\n", "Line 2 has '1,234.5'"),
        ("987\t12\n1,234\t15\n", "decimals or thousands"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "Line 1 names 2 columns, but the rows have 4"),
        ("length,width,area,count\n1,2,3,4\n", "Name them x, y and z"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "totals"),
        ("".join(f"{n},{n * n}\n" for n in range(9)) + "36,204\n", "totals"),
        ("", "no points"),
        ("x,y\n", "no points"),
        ("1 2 " * 40_000, "one point a line"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_file_and_the_line(tmp_path, text, message):
    (tmp_path / "bad.pts").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.pts.*{message}"):
        read(tmp_path / "bad.pts")


@pytest.mark.parametrize("types", [("float", "float", "double"), ("double", "double", "float"), ("short",) * 3])
def test_binary_ply_of_any_types_and_order(tmp_path, types):
    header = "ply\nformat binary_little_endian 1.0\nelement camera 1\nproperty float view\nelement vertex 2\n"
    header += "".join(f"property {kind} {axis}\n" for kind, axis in zip(types, "xyz", strict=True)) + "end_header\n"
    rows = np.array(
        [(1, 2, 3), (-4, 5, 6)], ",".join({"float": "<f4", "double": "<f8", "short": "<i2"}[one] for one in types)
    )
    (tmp_path / "a.ply").write_bytes(header.encode() + bytes(4) + rows.tobytes())
    assert read(tmp_path / "a.ply").tolist() == [[1, 2, 3], [-4, 5, 6]]


def test_another_type_of_file_gets_the_list_of_types(tmp_path):
    (tmp_path / "a.e57").write_bytes(b"ASTM-E57" + bytes(400))
    with pytest.raises(ValueError, match=r"cannot be read.*\.ply"):
        read(tmp_path / "a.e57")


def test_utf16_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("1 2\n3 4\n", encoding="utf-16")
    with pytest.raises(ValueError, match="UTF-8"):
        read(tmp_path / "a.txt")


def test_a_long_file_is_read_exactly_and_its_lines_are_counted(tmp_path):
    points, path = np.random.default_rng(0).normal(size=(9000, 2)), tmp_path / "a.pts"
    np.savetxt(path, points)
    assert np.array_equal(read(path), points)
    lines = path.read_text().splitlines()
    lines.insert(4000, "# halfway")
    path.write_text("\n".join(lines))
    assert np.array_equal(read(path), points)
    path.write_text("\n".join([*lines[:8000], "1 nan", *lines[8000:]]))
    with pytest.raises(ValueError, match="Line 8001 "):
        read(path)


@pytest.mark.parametrize("suffix", [".pts", ".xyz", ".txt", ".csv", ".tsv", ".npy", ".NPY"])
@pytest.mark.parametrize("columns", [2, 3])
def test_writing_loses_nothing(tmp_path, suffix, columns):
    points = np.random.default_rng(0).normal(size=(50, columns)) * 1e-5 + 1e6
    write(tmp_path / f"a{suffix}", points)
    assert np.array_equal(read(tmp_path / f"a{suffix}"), points)


def test_other_readers_take_what_is_written(tmp_path):
    write(tmp_path / "a.pts", XY)
    write(tmp_path / "a.csv", XYZ)
    assert np.loadtxt(tmp_path / "a.pts").tolist() == XY
    assert pd.read_csv(tmp_path / "a.csv")[["x", "y", "z"]].to_numpy().tolist() == XYZ
    with pytest.raises(ValueError, match=r"\.pts"):
        write(tmp_path / "a.las", XY)


def test_point_labels(tmp_path):
    write_seg(tmp_path / "a.seg", [1, 2, 1])
    assert (tmp_path / "a.seg").read_text() == "1\n2\n1\n"
    np.savetxt(tmp_path / "a.seg", [1, 2, 1])
    assert read_seg(tmp_path / "a.seg").tolist() == [1, 2, 1]
    (tmp_path / "a.seg").write_text("1\n1.5\n")
    with pytest.raises(ValueError, match=r"a\.seg.*Line 2"):
        read_seg(tmp_path / "a.seg")


def test_too_many_points_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POINTS", 2)
    (tmp_path / "a.pts").write_text(FORMS["bare"][0])
    with pytest.raises(ValueError, match="limit of 2 points"):
        read(tmp_path / "a.pts")


@pytest.mark.parametrize("cloud", [XY, np.float32([[1, 2]]), np.uint8([[1, 2, 3]]), pd.DataFrame(XYZ)])
def test_rows_of_numbers_are_a_cloud(cloud):
    assert as_points(cloud).dtype == np.float64
    assert np.array_equal(as_points(cloud), cloud)


@pytest.mark.parametrize(
    ("cloud", "error", "message"),
    [
        (np.zeros((2, 9)), ValueError, r"\(2, 9\)"),
        ([1.0, 2.0], ValueError, "shape"),
        ([[0, 0], [1, np.nan]], ValueError, "Point 1 "),
        ("a.pts", TypeError, r"pointcloud\.read"),
        (np.ones((4, 2), bool), TypeError, "bool"),
    ],
)
def test_anything_else_is_refused(cloud, error, message):
    with pytest.raises(error, match=message):
        as_points(cloud)
