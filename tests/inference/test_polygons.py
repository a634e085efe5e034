"""Polygons and georeferenced rasters: lines inside, in metres, and in the right place when GDAL reads them back."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
from shapely import affinity
from shapes import tubes
from typer.testing import CliRunner

from skeletonnet import extract
from skeletonnet.axis.exact.delaunay import MOST_STEPS, triangulate
from skeletonnet.cli import app

EARTH = pyproj.Geod(ellps="WGS84")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code == status, result.output
    return result.output


def meander(length=2000.0, wave=300.0):
    x = np.linspace(0, length, int(30 * length / wave))
    return shapely.LineString(np.column_stack([x, wave / 5 * np.sin(2 * np.pi * x / wave)]))


def on_earth(shape, east, north):
    """From metres around a place to degrees."""
    local = pyproj.Proj(proj="aeqd", lon_0=east, lat_0=north, ellps="WGS84")
    return shapely.transform(shape.segmentize(50), lambda points: np.column_stack(local(*points.T, inverse=True)))


def random_polygon(seed):
    rng = np.random.default_rng(seed)
    if seed % 2:
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 60)))
        shape = shapely.Polygon(np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(0.05, 1, (len(turns), 1)))
        return shapely.make_valid(shape, method="structure", keep_collapsed=False)
    strokes = [shapely.LineString(rng.random((3, 2))).buffer(10 ** rng.uniform(-2.7, -1)) for _ in range(4)]
    return shapely.union_all(strokes) - shapely.MultiPoint(rng.random((9, 2))).buffer(0.02, quad_segs=2)


def test_triangles_stay_exact_on_the_largest_grid():
    points = np.unique(np.random.default_rng(0).integers(0, 12, (90, 2)) * (MOST_STEPS // 12), axis=0).astype(np.int32)
    vertices, start, _ = triangulate(points)
    for a, b, c in vertices.astype(object)[start.reshape(-1, 3)]:
        (ax, ay), (bx, by), (cx, cy) = (corner[:, None] - points.astype(object).T for corner in (a, b, c))
        terms = (ax**2 + ay**2) * (bx * cy - by * cx) + (bx**2 + by**2) * (cx * ay - cy * ax)
        assert (terms + (cx**2 + cy**2) * (ax * by - ay * bx) <= 0).all()


@pytest.mark.parametrize("seed", range(40))
def test_every_line_lies_inside_and_every_island_has_its_loop(seed):
    polygon = random_polygon(seed)
    skeleton = extract(polygon)
    for result in (
        skeleton,
        skeleton.main_axis(),
        skeleton.extend_tips(),
        skeleton.merge_junctions(),
        skeleton.rooted(),
    ):
        assert result.to_geodataframe().covered_by(polygon).all()
    objects, parts = skeleton.objects(), shapely.get_parts(polygon)
    assert objects["size"] == pytest.approx([polygon.area])
    rings = shapely.get_rings(parts)
    if not (shapely.distance(rings[:, None], rings) + np.eye(len(rings)) < 1e-3).any():  # a finer neck counts as closed
        assert objects["loops"].tolist() == [shapely.get_num_interior_rings(parts).sum()]
    assert skeleton.paths.pieces.max() + 1 == len(parts)


@pytest.mark.parametrize("width", [0.5, 8, 40])
@pytest.mark.parametrize("line", [meander(), shapely.LineString([(0, 0), (700, 310)])], ids=["meander", "straight"])
def test_a_buffered_line_gives_back_its_length_and_width(line, width):
    table = extract(affinity.translate(line.buffer(width / 2), 5e5, 6e6)).table()
    assert table["length"] == pytest.approx([line.length], rel=0.005)
    assert table["mean_width"] == pytest.approx([width], rel=0.01)


def test_a_river_100_km_long_and_20_m_wide():
    line = meander(75_000, 2000)
    table = extract(line.buffer(10)).table()
    assert table["length"] == pytest.approx([line.length], rel=0.002) and table["mean_width"] == pytest.approx(
        [20], rel=0.01
    )


def test_a_creek_a_hundredth_as_wide_as_its_lake_has_its_line():
    creek = shapely.LineString([(900, 0), (1500, 80), (2000, -60)])
    table = extract(shapely.Point(0, 0).buffer(1000) | creek.buffer(5)).rooted().table()
    assert table["end_x"].max() == pytest.approx(2000, abs=5)


@pytest.mark.parametrize("degrees", [0, 0.01, 1, 89.7])
def test_a_rectangle_gives_one_line_from_end_to_end(degrees):
    table = extract(affinity.rotate(shapely.box(0, 0, 100, 3000), degrees)).main_axis().extend_tips().table()
    assert table["length"] == pytest.approx([3000], rel=0.002) and table["mean_width"] == pytest.approx([100], rel=0.01)


def test_a_sliver_far_from_the_origin_and_a_circle_each_get_a_line():
    sliver = extract(shapely.box(150_000, 200_000, 150_005, 200_000 + 1e-7)).table()
    assert sliver["length"] == pytest.approx([5], rel=0.005) and sliver["mean_width"] == pytest.approx([1e-7], rel=0.02)
    circle = extract(shapely.Point(3, 4).buffer(10))
    assert circle.to_geodataframe().geom_type.tolist() == ["LineString"]
    assert circle.objects()["main_length"] == pytest.approx([20], rel=0.01)


def test_odd_features_are_named_and_the_rest_keep_their_attributes():
    bar, bow = shapely.box(0, 0, 90, 10), shapely.Polygon([(0, 0), (50, 9), (50, 0), (0, 9)])
    shapes = [
        None,
        bar,
        shapely.Point(1, 1),
        bow,
        shapely.Polygon(),
        shapely.MultiPolygon([bar, affinity.translate(bar, 0, 30)]),
    ]
    frame = gpd.GeoDataFrame({"Length": range(6), "name": [*"abcde", None]}, geometry=shapes, index=list("uvwxyz"))
    with pytest.warns(UserWarning) as caught:
        skeleton = extract(frame)
    assert [str(one.message).partition(":")[0] for one in caught] == ["feature 'x'", "features 'u', 'w', 'y'"]
    objects, lines = skeleton.objects(), skeleton.prune(1).to_geodataframe()
    assert objects["feature"].tolist() == list("vxz") and objects["size"] == pytest.approx([900, 225, 1800])
    assert (lines["Length_"] == lines["label"] - 1).all() and (lines["feature"] == "z").sum() == 2
    with pytest.warns(UserWarning, match="left out"):
        assert (
            len(extract(shapely.Point(0, 0)).objects()["size"]) == len(extract(frame.iloc[:0]).to_geodataframe()) == 0
        )
    with pytest.raises(ValueError, match="spacing does not apply to polygons"):
        extract(bar, spacing=2)


def test_degrees_give_metres_anywhere_on_earth_at_once():
    places, line = [(10, 0), (-73, 45), (20, 80), (179.5, -60), (100, -85)], meander()
    shapes = [on_earth(line.buffer(15), *place) for place in places]
    for series in (gpd.GeoSeries(shapes, crs=4326), *(gpd.GeoSeries([shape], crs=4326) for shape in shapes)):
        skeleton = extract(series)
        objects, lines = skeleton.objects(), skeleton.to_geodataframe()
        assert objects["length"] == pytest.approx(line.length, rel=0.005) and skeleton.unit == "m"
        assert objects["mean_width"] == pytest.approx(30, rel=0.01)
        assert objects["size"] == pytest.approx(line.buffer(15).area, rel=0.002)
        assert (
            lines.crs == series.crs and shapely.covers(series.values[lines["label"] - 1], lines.geometry.values).all()
        )


def test_a_projected_crs_keeps_its_own_unit():
    assert extract(gpd.GeoSeries([shapely.box(0, 0, 90, 10)], crs=2263)).unit == "US ft"


def test_the_main_channel_passes_an_island_on_its_wide_side_and_runs_up_no_creek():
    river = shapely.LineString([(0, 0), (3000, 0)]).buffer(60)
    side = shapely.LineString([(800, 0), (900, 500), (1900, 500), (2000, 0)]).buffer(15)
    creek = shapely.LineString([(2700, 0), (2700, 900), (200, 900)]).buffer(4)
    skeleton = extract(river | side | creek)
    widest = skeleton.main_axis().to_geodataframe()
    assert widest.total_bounds == pytest.approx([0, 0, 3000, 0], abs=12)
    assert skeleton.main_axis("length").table()["length"] > 6000
    ends = [(900, 500), (1900, 500)]
    assert skeleton.main_axis("length", between=ends).table()["length"] == pytest.approx([1000], rel=0.02)
    assert skeleton.main_axis(between=[(0, 0), (200, 900)]).table()["length"] == pytest.approx([6100], rel=0.02)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_files_are_written_where_gdal_finds_them_over_their_input(suffix):
    river = affinity.translate(meander().buffer(15), 500_000, 6_000_000)
    frame = gpd.GeoDataFrame({"name": ["=Ouse"], "seen": pd.to_datetime(["2020-01-02"])}, geometry=[river], crs=32633)
    Path("in").mkdir()
    frame[["name", "geometry"] if suffix == "shp" else list(frame)].to_file(f"in/a.{suffix}")
    assert "Passed over" not in run("predict in -o out -f gpkg,geojson,svg,tif --overlay --summary s.csv")
    package, web = gpd.read_file("out/a.gpkg"), gpd.read_file("out/a.geojson")
    assert package.crs == frame.crs and package["name"].tolist() == web["name"].tolist() == ["=Ouse"]
    assert package.within(river).all() and web.crs.to_epsg() == 4326 and web.to_crs(32633).within(river).all()
    assert "crs" not in json.loads(Path("out/a.geojson").read_text())
    assert pd.read_csv("s.csv")[["name", "unit"]].values.tolist() == [["'=Ouse", "m"]]


def test_geojson_is_cut_at_the_antimeridian():
    extract(gpd.GeoSeries([shapely.box(179.9, 10, 180.1, 10.01)], crs=4326)).save("a.geojson")
    (line,) = gpd.read_file("a.geojson").geometry
    assert line.geom_type == "MultiLineString" and line.length == pytest.approx(0.19, abs=0.002)


def test_layers_and_files_that_are_not_what_they_say():
    for name, width in (("first", 10), ("second", 4)):
        gpd.GeoSeries([shapely.box(0, 0, 90, width)], crs=32633).to_file("a.gpkg", layer=name)
    with pytest.warns(UserWarning, match="took the layer 'first'"):
        assert extract("a.gpkg").table()["mean_width"] == pytest.approx([10])
    assert extract("a.gpkg", layer="second").table()["mean_width"] == pytest.approx([4])
    Path("b.geojson").write_text("<OGRVRTDataSource/>")
    with pytest.raises(ValueError, match=r"b\.geojson: This is no GeoJSON"):
        extract("b.geojson")
    Path("pixels.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 900, 10)))
    with pytest.warns(UserWarning, match="no degrees"):
        assert extract("pixels.geojson").table()["length"] == pytest.approx([890], abs=1)


def geotiff(mask, transform, crs, hidden=None, **options):
    with rasterio.open("a.tif", "w", "GTiff", *mask.shape[::-1], 1, crs, transform, "uint8", **options) as file:
        file.write(mask, 1)
        if hidden is not None:
            file.write_mask(~hidden)


@pytest.mark.parametrize(
    ("transform", "crs"),
    [
        (rasterio.Affine(30, 0, 4e5, 0, -30, 78e5), "EPSG:32606"),
        (
            rasterio.Affine.translation(4e5, 78e5) * rasterio.Affine.rotation(25) * rasterio.Affine.scale(10, -10),
            "EPSG:32606",
        ),
        (rasterio.Affine(0.0003, 0, -150, 0, -0.0003, 70), "EPSG:4326"),
    ],
    ids=["upright", "turned", "degrees"],
)
def test_a_rasters_skeleton_lies_over_it(transform, crs):
    mask = np.uint8(tubes((120, 160), ((20, 15), (100, 140), 5)))
    geotiff(mask, transform, crs)
    run("predict a.tif -o out")
    run("predict a.tif -o a.gpkg")
    with rasterio.open("out/a.tif") as file:
        assert file.crs == crs and file.transform.almost_equals(transform, 1e-8) and mask[file.read(1) > 0].all()
    lines = gpd.read_file("a.gpkg")
    cols, rows = ~transform * shapely.get_coordinates(lines.geometry).T
    assert lines.crs == crs and abs((rows - 20.5) * 125 - (cols - 15.5) * 80).mean() / np.hypot(125, 80) < 0.3
    true = EARTH.geometry_length(lines.to_crs(4326).geometry[0])
    assert lines["length"].tolist() == pytest.approx([true], rel=0.01) and lines["unit"].tolist() == ["m"]


def test_a_raster_of_many_degrees_is_measured_at_each_latitude():
    mask = np.zeros((700, 100), np.uint8)
    mask[20:27, 10:90] = mask[670:677, 10:90] = mask[100:600, 47:52] = 1
    geotiff(mask, rasterio.Affine(0.1, 0, 0, 0, -0.1, 70), "EPSG:4326")
    lines = extract("a.tif").to_geodataframe()
    assert lines["length"].tolist() == pytest.approx(
        [EARTH.geometry_length(line) for line in lines.geometry], rel=0.002
    )
    upright = lines["length"].idxmax()
    assert lines["mean_width"].drop(upright).tolist() == pytest.approx([0.7 * 111_000] * 2, rel=0.02)
    assert lines["max_width"][upright] == pytest.approx(0.5 * 111_320 * np.cos(np.radians(10.3)), rel=0.02)


@pytest.mark.parametrize("how", ["nodata", "mask band", "mask file"])
def test_what_a_raster_hides_is_background(how):
    mask, hidden = np.zeros((40, 100), np.uint8), np.zeros((40, 100), bool)
    mask[16:23, 5:95], hidden[:, 60:] = 255, True
    where = rasterio.Affine(2, 0, 4e5, 0, -2, 78e5), "EPSG:32606"
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=how == "mask band"):
        geotiff(np.where(hidden, 9, mask), *where, nodata=9) if how == "nodata" else geotiff(mask, *where, hidden)
    assert extract("a.tif").objects()["size"] == pytest.approx([4 * 7 * 55])


def test_no_line_leaves_a_real_water_body(real_data):
    frame = gpd.read_file(real_data / "maps/waterbodies.gpkg")
    lines = extract(frame).to_geodataframe()
    assert (
        lines["feature"].nunique() == 241
        and shapely.covers(frame.geometry.values[lines["feature"]], lines.geometry.values).all()
    )
