import json

import cv2
import morphio
import numpy as np
import pandas as pd
import pytest
import shapely
import svgelements
import tifffile
from PIL import Image

import skeletonnet
from skeletonnet.skeleton.export import SKELETON_SUFFIXES

ROWS, COLUMNS = np.mgrid[:64, :128]
BAR = (abs(ROWS - 32) <= 10) & (COLUMNS >= 14) & (COLUMNS < 114)
RING = abs(np.hypot(ROWS - 32, COLUMNS - 40) - 20) <= 5
ARMS = [(20, 15), (100, 15), (60, 110)]  # (x, y), from (60, 55)


def extract(mask, **options):
    return skeletonnet.extract(mask, model=None, **options)


@pytest.fixture(scope="module")
def fork():
    mask = np.zeros((130, 120), np.uint8)
    for tip in ARMS:
        cv2.line(mask, (60, 55), tip, 1, 13)
    return extract(mask)


@pytest.fixture
def cells():
    ids = np.zeros((64, 128), int)
    ids[21:32, 14:114], ids[32:43, 14:114] = 7, 300
    return extract(ids, labels=True)


def saved(skeleton, path):
    skeleton.save(path)
    return path


def svg_paths(path):
    return list(svgelements.SVG.parse(path).elements(lambda element: isinstance(element, svgelements.Path)))


def features(path):
    return json.loads(path.read_text())["features"]


def swc_length(samples):
    children = samples[samples[:, 6] > 0]
    return np.linalg.norm(children[:, 2:5] - samples[children[:, 6].astype(int) - 1, 2:5], axis=1).sum()


READERS = {"a.png": lambda path: np.array(Image.open(path)), "a.TIF": tifffile.imread, "a.npy": np.load}


@pytest.mark.parametrize("name", READERS)
def test_images_hold_the_skeleton_or_its_ids(tmp_path, fork, cells, name):
    assert np.array_equal(READERS[name](saved(fork, tmp_path / name)), fork.image * (1 if "npy" in name else 255))
    ids = READERS[name](saved(cells, tmp_path / name))
    assert (ids[26, 64], ids[37, 64]) == (7, 300)
    assert np.array_equal(ids, cells.label_image)
    assert READERS[name](saved(extract(BAR.astype(int), labels=True), tmp_path / name)).max() == 1


def test_ids_too_large_for_png_are_refused_and_fit_tiff(tmp_path):
    skeleton = extract(BAR * 70_000, labels=True)
    with pytest.raises(ValueError, match="TIFF"):
        skeleton.save(tmp_path / "a.png")
    assert not list(tmp_path.iterdir())
    assert tifffile.imread(saved(skeleton, tmp_path / "a.tif")).max() == 70_000


def test_svg_has_a_path_for_each_arm_and_lies_over_the_image(tmp_path, fork):
    paths = svg_paths(saved(fork, tmp_path / "y.svg"))
    assert len(paths) == 3
    ends = np.array([tuple(end) for path in paths for end in (path.first_point, path.current_point)])
    assert all(np.linalg.norm(ends - tip, axis=1).min() < 6 for tip in ARMS)
    assert ends[0] == pytest.approx(fork.branches[0].points[0, ::-1] + 0.5, abs=1e-3)  # a centre is half a pixel in
    assert [path.length() for path in paths] == pytest.approx([branch.length for branch in fork.branches], rel=1e-3)


@pytest.mark.parametrize("spacing", [1e-6, 1e4])
def test_svg_is_the_same_drawing_in_any_unit(tmp_path, spacing):
    (ring,) = svg_paths(saved(extract(RING, spacing=spacing), tmp_path / "a.svg"))
    assert isinstance(ring[-1], svgelements.Close)
    assert ring.bbox() == pytest.approx((20.5, 12.5, 60.5, 52.5), abs=0.6)


def test_geojson_is_in_physical_x_and_y_with_the_measurements(tmp_path):
    path = saved(extract(BAR, spacing=(2, 1.5)).main_axis(), tmp_path / "a.geojson")
    (line,) = shapely.from_geojson(path.read_text()).geoms
    (feature,) = features(path)
    assert (line.centroid.x, line.centroid.y) == pytest.approx((63.5 * 1.5, 32 * 2), abs=0.5)
    assert feature["properties"]["length"] == pytest.approx(line.length)
    assert feature["properties"]["max_width"] == pytest.approx(42, abs=1)
    assert len(feature["properties"]["radii"]) == len(line.coords)


def test_geojson_has_rings_and_dots(tmp_path):
    mask = RING | ((ROWS == 5) & (COLUMNS == 100))
    shapes = shapely.from_geojson(saved(extract(mask), tmp_path / "a.geojson").read_text()).geoms
    dot, ring = sorted(shapes, key=lambda shape: shape.length)
    assert dot.equals_exact(shapely.Point(100, 5), 1e-6)
    assert ring.is_ring


def test_swc_is_one_tree_with_parents_first(tmp_path, fork):
    samples = np.loadtxt(saved(fork, tmp_path / "y.swc"))
    assert samples[:, 0].tolist() == list(range(1, len(samples) + 1))
    assert (samples[:, 6] == -1).sum() == 1
    assert (samples[:, 6] < samples[:, 0]).all()
    assert swc_length(samples) == pytest.approx(sum(branch.length for branch in fork.branches))
    neuron = morphio.Morphology(tmp_path / "y.swc", warning_handler=morphio.WarningHandlerCollector())
    assert [len(root.children) for root in neuron.root_sections] == [2]  # it starts at a free end
    assert np.median(neuron.diameters) == pytest.approx(14, abs=1.5)


@pytest.mark.parametrize(("mask", "loops"), [(RING, 1), (RING | ((abs(ROWS - 32) < 4) & (abs(COLUMNS - 40) < 20)), 2)])
def test_swc_says_that_it_cut_loops_and_keeps_their_length(tmp_path, mask, loops):
    skeleton = extract(mask)
    with pytest.warns(UserWarning, match=f"loops: {loops} cut"):
        samples = np.loadtxt(saved(skeleton, tmp_path / "a.swc"))
    assert "cannot hold loops" in (tmp_path / "a.swc").read_text()
    assert (samples[:, 6] == -1).sum() == 1
    assert swc_length(samples) == pytest.approx(sum(branch.length for branch in skeleton.branches))


def test_csv_is_the_branch_table(tmp_path, fork):
    table = pd.read_csv(saved(fork, tmp_path / "a.csv"), index_col="branch")
    pd.testing.assert_frame_equal(table, pd.DataFrame(fork.table()), check_names=False, check_dtype=False)


def test_every_text_format_keeps_ids(tmp_path, cells):
    assert set(pd.read_csv(saved(cells, tmp_path / "a.csv"))["label"]) == {7, 300}
    assert {one["properties"]["label"] for one in features(saved(cells, tmp_path / "a.geojson"))} == {7, 300}
    assert {path.values["data-label"] for path in svg_paths(saved(cells, tmp_path / "a.svg"))} == {"7", "300"}
    header, _, samples = saved(cells, tmp_path / "a.swc").read_text().partition("parent\n")
    assert "has label 7\n" in header and "has label 300\n" in header and "#" not in samples


def test_absent_widths_are_absent_not_zero(tmp_path):
    skeleton = skeletonnet.Skeleton.from_image(ROWS == 9)
    assert pd.read_csv(saved(skeleton, tmp_path / "a.csv"))["mean_width"].isna().all()
    assert features(saved(skeleton, tmp_path / "a.geojson"))[0]["properties"]["radii"] is None
    with pytest.warns(UserWarning, match="no widths"):
        assert (np.loadtxt(saved(skeleton, tmp_path / "a.swc"))[:, 5] == 0.5).all()


def test_an_empty_skeleton_gives_valid_empty_files(tmp_path):
    for suffix in SKELETON_SUFFIXES:
        extract(ROWS < 0).save(tmp_path / f"a{suffix}")
    assert Image.open(tmp_path / "a.png").getextrema() == (0, 0)
    assert svg_paths(tmp_path / "a.svg") == features(tmp_path / "a.geojson") == []
    assert pd.read_csv(tmp_path / "a.csv")["length"].empty


def test_an_unknown_extension_lists_the_known(tmp_path, fork):
    with pytest.raises(ValueError, match=r"\.geojson"):
        fork.save(tmp_path / "a.jpg")
