"""Volumes and time-lapses, from files and back, in Python and on the command line."""

import gzip
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scipy.spatial.transform import Rotation
from shapes import tubes
from typer.testing import CliRunner

from skeletonnet import TimeLapse, extract
from skeletonnet.cli import app

SPACING, ENDS = (2, 0.5, 0.5), np.array([[6, 5, 4], [34, 11, 19.0]])
TUBE = tubes((20, 32, 48), (*ENDS, 2.6), spacing=SPACING).view(np.uint8)
LENGTH = np.linalg.norm(ENDS[1] - ENDS[0])
SLACK = 2.4  # each cap just reaches into one more slice, whose far face lies 1.2 further along the tube
AFFINE = np.eye(4)
AFFINE[:3] = np.column_stack([Rotation.from_rotvec([0.3, -0.2, 0.5]).as_matrix() * [-0.5, 0.5, 2], [10, -70, 300]])
IMAGEJ = {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", "spacing": 2, "unit": "um"}}
OME = {"axes": "ZYX", "PhysicalSizeZ": 2000, "PhysicalSizeZUnit": "nm", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code == status, result.output
    return result.output


def nifti(name, volume=TUBE):
    image = nibabel.Nifti1Image(volume.T, AFFINE)
    image.header.set_xyzt_units("mm")
    image.to_filename(name)


def in_lps(name):
    header = {"space": "left-posterior-superior", "space directions": AFFINE[:3, :3].T, "space origin": AFFINE[:3, 3]}
    nrrd.write(name, TUBE.T.astype(">i2"), header)


WRITERS = {
    "a.nii": (nifti, "mm"),
    "a.NII.GZ": (lambda name: nifti(name, np.float32(TUBE)), "mm"),
    "a.nrrd": (in_lps, "mm"),
    "plain.nrrd": (lambda name: nrrd.write(name, TUBE.T, {"spacings": SPACING[::-1]}), None),
    "a.tif": (lambda name: tifffile.imwrite(name, 255 * TUBE, **IMAGEJ), "µm"),
    "a.ome.tif": (lambda name: tifffile.imwrite(name, TUBE, metadata=OME), "µm"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_its_spacing_and_unit_and_its_skeleton_lies_over_it(name):
    write, unit = WRITERS[name]
    write(name)
    skeleton = extract(name)
    assert skeleton.spacing == pytest.approx(SPACING) and skeleton.unit == unit
    assert skeleton.table()["length"] == pytest.approx([LENGTH], abs=SLACK)
    run(f"predict {name} -o out")
    (written,) = Path("out").glob("[!.]*")
    again = extract(written)
    assert written.name == name.lower() and again.unit == unit and (again.mask == skeleton.image).all()
    np.testing.assert_allclose(again.to_world(np.eye(3)), skeleton.to_world(np.eye(3)), atol=1e-4)


def test_coordinates_are_the_scans_own_in_every_format():
    nifti("a.nii.gz")
    tips = nibabel.affines.apply_affine(AFFINE, (ENDS / SPACING)[:, ::-1])
    run("predict a.nii.gz -o out -f swc,csv,nrrd,nii,ply,xyz --overlay")
    table = pd.read_csv("out/a.csv")
    assert table[[f"{end}_{axis}" for end in ("start", "end") for axis in "xyz"]].values.reshape(2, 3) == pytest.approx(
        tips, abs=2
    )
    for points in (np.loadtxt("out/a.swc")[:, 2:5], np.loadtxt("out/a.xyz")):
        assert points.mean(axis=0) == pytest.approx(tips.mean(axis=0), abs=1)
    np.testing.assert_allclose(nibabel.load("out/a.nii").affine, AFFINE, atol=1e-4)
    header = nrrd.read_header("out/a.nrrd")
    assert header["space"] == "right-anterior-superior" and header["space origin"] == pytest.approx(AFFINE[:3, 3])
    assert Image.open("out/a.overlay.png").width > 512


def test_nifti_from_an_lps_scan_is_turned_to_ras():
    in_lps("a.nrrd")
    extract("a.nrrd").save("a.nii")
    np.testing.assert_allclose(nibabel.load("a.nii").affine, np.diag([-1, -1, 1, 1]) @ AFFINE, atol=1e-4)


def test_vtk_reads_the_polylines():
    vtk = pytest.importorskip("vtk", reason="needs VTK, which is too large for the dev extra")
    nifti("a.nii")
    skeleton = extract("a.nii").rooted(at=(10, 16, 24))
    skeleton.save("a.vtk")
    reader = vtk.vtkPolyDataReader()
    reader.SetFileName("a.vtk")
    reader.Update()
    lines = reader.GetOutput()
    assert "SPACE=RAS" in reader.GetHeader() and lines.GetNumberOfLines() == 2
    assert lines.GetPoint(0) == pytest.approx(skeleton.to_world(skeleton.nodes[0]))
    assert lines.GetCellData().GetArray("length").GetValue(1) == skeleton.table()["length"][1]
    assert lines.GetPointData().GetScalars().GetRange()[1] == pytest.approx(2.6, abs=0.5)


def test_open3d_reads_the_ply_edges():
    open3d = pytest.importorskip("open3d")
    skeleton = extract(TUBE, spacing=SPACING)
    skeleton.save("a.ply")
    lines = open3d.io.read_line_set("a.ply")
    steps = np.diff(np.asarray(lines.points)[np.asarray(lines.lines)], axis=1)
    assert np.linalg.norm(steps, axis=2).sum() == pytest.approx(skeleton.table()["length"].sum())


def test_a_stack_that_does_not_say_what_it_is_asks():
    tifffile.imwrite("a.tif", TUBE)
    assert "depth or time" in run("predict a.tif -o out", 1)
    run("predict a.tif -o out --stack time --summary frames.csv")
    assert pd.read_csv("frames.csv")["frame"].tolist() == list(range(20))
    run("predict a.tif -o deep --spacing 2x0.5x0.5 --summary volume.csv")
    assert pd.read_csv("volume.csv")["main_length"].tolist() == pytest.approx([LENGTH + 5.2], rel=0.05)


@pytest.mark.parametrize("shape", [(3, 30, 40), (40, 30, 3)])
def test_three_planes_are_colours_unless_the_user_says_otherwise(shape):
    volume = np.zeros(shape, np.uint8)
    volume[1:, 10:14, 1:] = 255
    tifffile.imwrite("a.tif", volume, photometric="rgb", planarconfig="separate" if shape[0] == 3 else "contig")
    assert extract("a.tif", stack="depth").mask.shape == shape


def test_channels_are_refused_and_volumes_in_time_are_frames():
    tifffile.imwrite("a.tif", np.stack([TUBE, TUBE], axis=1), imagej=True, metadata={"axes": "ZCYX"})
    with pytest.raises(ValueError, match="channels"):
        extract("a.tif")
    nifti("a.nii", np.stack([TUBE, TUBE[::-1]]))
    lapse = extract("a.nii")
    assert isinstance(lapse, TimeLapse) and lapse.table()["length"] == pytest.approx([LENGTH] * 2, abs=SLACK)


def test_a_huge_or_empty_volume_is_refused_from_its_header():
    for side, cause in ((2000, "the limit is"), (1000, "too short")):
        header = nibabel.Nifti1Header()
        header.set_data_shape((side,) * 3)
        Path("a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(100)))
        with pytest.raises(ValueError, match=cause):
            extract("a.nii.gz")


def test_the_command_writes_trees_sholl_counts_and_profiles():
    cell = tubes((100, 100), ((50, 50), (50, 50), 8), *(((50, 50), end, 1.5) for end in [(5, 50), (50, 95), (80, 20)]))
    cell[48:53, 70:74] = False
    for folder, pixels in (
        ("masks", 255 * np.uint8(cell)),
        ("images", np.tile(np.arange(100, dtype=np.uint16) * 9, (100, 1))),
    ):
        Path(folder).mkdir()
        Image.fromarray(pixels).save(f"{folder}/a.{'png' if folder == 'masks' else 'tif'}")
    tables = "--branches b.csv --sholl s.csv --sholl-step 15 --profiles p.csv --intensity images"
    run(f"predict masks -o out --join-gaps 6 --rooted --color-by order {tables}")
    assert pd.read_csv("b.csv")[["parent", "order"]].values.tolist() == [[-1, 1]] * 3
    assert pd.read_csv("s.csv")[["radius", "crossings"]].values.tolist()[:2] == [[15, 3], [30, 3]]
    profiles = pd.read_csv("p.csv")
    assert profiles["value"].tolist() == pytest.approx((9 * profiles["x"]).tolist())
    assert Path("out/a.overlay.png").exists()
    run("predict masks -o out --join-gaps 6 --root 0,50 --branches b.csv")
    assert pd.read_csv("b.csv")["order"].tolist() == [1, 2, 2]


def test_the_command_cuts_loops_and_writes_sections():
    z, y, x = np.indices((20, 70, 70))
    ring = np.hypot((np.hypot(y - 35.2, x - 34.7) - 22) / 6, (z - 9.6) / 3) < 1
    np.save("ring.npy", ring)
    np.save("frames.npy", np.stack([ring[10]] * 5))
    run("predict ring.npy -o out --spacing 2 --unit mm --as-tree --sections s.csv --summary o.csv")
    sections = pd.read_csv("s.csv")
    assert pd.read_csv("o.csv")["loops"].tolist() == [0] and set(sections["unit"]) == {"mm"}
    assert sections["area"].median() == pytest.approx(np.pi * 12 * 6, rel=0.04)
    assert sections[["min_width", "max_width"]].median().tolist() == pytest.approx([12, 24], abs=1)
    run("predict frames.npy -o lapse --stack time --as-tree --sections t.csv")
    assert pd.read_csv("t.csv").groupby("frame")["width"].median().tolist() == pytest.approx([12] * 5, abs=0.5)


def test_evaluate_scores_volumes_against_traced_trees():
    Path("data").mkdir()
    nifti("data/a.nii.gz")
    a, b = nibabel.affines.apply_affine(AFFINE, (ENDS / SPACING)[:, ::-1])
    Path("data/a.swc").write_text("# a tube\n9 0 {} {} {} 2.6 4\n4 0 {} {} {} 2.6 -1\n".format(*a, *b))
    chamfer, tips, length = map(float, run("evaluate data").splitlines()[2].split()[1:])
    assert chamfer < 1 and tips >= 0.5 and abs(length) < SLACK / LENGTH
