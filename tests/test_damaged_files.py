"""Every reader gives a result or a clear error for a damaged file. SKELETONNET_DAMAGED_FILES sets how many each."""

import importlib.util
import os
import re
import zlib

import geopandas
import laspy
import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image

import pointcloud
import skeletonnet
from pointcloud.io.files import read_crs
from skeletonnet.io import images
from skeletonnet.io.swc import read_swc
from skeletonnet.io.vectors import read_features

MASK = np.pad(np.full((9, 30), 255, np.uint8), 7)
COLOUR = np.dstack([MASK, MASK // 2, 0 * MASK])
POINTS = np.random.default_rng(0).integers(0, 800, (40, 3)) / 8
ROWS = "".join(f"{x} {y} {z}\n" for x, y, z in POINTS)
PLY = "ply\nformat ascii 1.0\nelement vertex 40\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 40\nHEIGHT 1\nPOINTS 40\nDATA ascii\n"


def pillow(pixels, mode=None, **options):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path, **options)


def text(contents):
    return lambda path: path.write_text(contents)


def compressed_pcd(path):
    import open3d

    open3d.t.io.write_point_cloud(str(path), open3d.t.geometry.PointCloud(POINTS), compressed=True)


def las(path):
    cloud = laspy.create(point_format=6)
    cloud.header.add_crs(PONDS.crs)
    cloud.xyz = POINTS
    cloud.write(path)


def geotiff(path):
    place = skeletonnet.Transform([5e5, 6e6], [[0, -2], [2, 0]], "m", PONDS.crs, is_map=True)
    skeletonnet.extract(MASK, spacing=place).save(path)


def shapes(path):
    return shapely.get_coordinates(read_features(path).shapes) != 0


PONDS = geopandas.GeoDataFrame({"name": ["a", "b"]}, geometry=shapely.box([0, 50], 0, [40, 60], 9), crs=32633)
IMAGES = {
    **{f"grey.{suffix}": pillow(MASK) for suffix in ("png", "jpg", "bmp", "gif", "pgm")},
    "alpha.png": pillow(np.dstack([COLOUR, MASK])),
    "palette.png": pillow(COLOUR, "P"),
    "colour.jpg": pillow(COLOUR, progressive=True),
    "colour.webp": pillow(COLOUR, lossless=True),
    "lzw.tif": pillow(COLOUR, compression="tiff_lzw"),
    "palette.tif": pillow(COLOUR, "P", compression="packbits"),
    "fax.tif": pillow(MASK, "1", compression="group4"),
    "float.tif": lambda path: tifffile.imwrite(path, MASK / 255),
    "tiled.tif": lambda path: tifffile.imwrite(path, MASK, tile=(16, 16), compression="zlib"),
    "mask.npy": lambda path: np.save(path, MASK),
}
BEAM = skeletonnet.Skeleton.from_image(np.pad(np.ones((1, 1, 9), bool), 3), spacing=(2, 1, 1), unit="mm")
VOLUMES = {f"volume.{suffix}": BEAM.save for suffix in ("nii", "nii.gz", "nrrd", "tif", "npy")}
CLOUDS = {
    "bare.pts": text(ROWS),
    "counted.pts": text(f"40\n{ROWS}40\n{ROWS}"),
    "braces.pts": text(f"version: 1\nn_points: 40\n{{\n{ROWS}}}\n"),
    "european.csv": text('# scan\n"x";"y";"z"\n' + ROWS.replace(" ", ";").replace(".", ",")),
    "cloud.npy": lambda path: np.save(path, POINTS),
    "text.ply": text(PLY + ROWS),
    "text.pcd": text(PCD + ROWS),
    "binary.ply": lambda path: pointcloud.write(path, POINTS),
    "binary.pcd": lambda path: pointcloud.write(path, POINTS),
    "binary compressed.pcd": compressed_pcd,
    "labels.seg": text("1\n2\n" * 20),
}
MAPS = {f"ponds.{suffix}": PONDS.to_file for suffix in ("geojson", "gpkg", "shp")}
OTHERS = {"map.tif": geotiff, "scan.las": las, "scan.laz": las, "tree.swc": BEAM.save}
SAMPLES = IMAGES | VOLUMES | CLOUDS | MAPS | OTHERS
FILES = int(os.environ.get("SKELETONNET_DAMAGED_FILES", 30))


def reader_of(name):
    """Samples that one reader takes share its number of files."""
    suffix = name.rpartition(".")[2]
    if name in IMAGES:
        return suffix if suffix in ("tif", "npy") else "Pillow"
    return "text" if suffix in ("pts", "csv") else suffix if name in CLOUDS else name


def damage(whole, rng):
    data = bytearray(whole)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(min(len(data), rng.choice([200, len(data)])) + 1))  # headers get more than their share
        size = int(rng.integers(1, 9))
        match rng.integers(7):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + size]
            case 2:
                data[at:at] = rng.bytes(size)
            case 3:
                data[at : at + size] = bytes([rng.choice([0, 127, 255])]) * size
            case 4:
                data[at:at] = rng.choice(["9999999999", "-", "\n", ",", '"', " nan ", "e999", "#"]).encode()
            case _:
                data[at : at + 1] = rng.bytes(1)
    return with_right_checksums(data) if whole.startswith(b"\x89PNG") and rng.random() < 0.7 else data


def with_right_checksums(png):
    """Else nearly every damaged PNG stops at its first checksum."""
    for chunk in re.finditer(b"IHDR|PLTE|IDAT", bytes(png)):
        start = chunk.start()
        end = start + 4 + int.from_bytes(png[start - 4 : start])
        png[end : end + 4] = zlib.crc32(png[start:end]).to_bytes(4)
    return png


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_result_or_an_error_that_names_it(tmp_path, name):
    if name.startswith("binary") and not importlib.util.find_spec("open3d"):
        pytest.skip("needs Open3D")
    if name in IMAGES:
        readers = [images.read_mask, images.read_labels, images.read_skeleton, images.read_photo]
    elif name in VOLUMES or name == "map.tif":
        readers = [images.read_mask, images.read_labels]
    elif name in MAPS:
        readers = [shapes]
    elif name == "tree.swc":
        readers = [lambda path: read_swc(path).points]
    elif name.startswith("scan"):
        readers = [pointcloud.read, lambda path: np.array(read_crs(path) is None)]
    else:
        readers = [pointcloud.read_seg if name.endswith(".seg") else pointcloud.read]
    path, rng = tmp_path / name, np.random.default_rng(zlib.crc32(name.encode()))
    SAMPLES[name](path)
    whole, refused = path.read_bytes(), 0
    assert readers[0](path).any()
    for _ in range(max(FILES // [*map(reader_of, SAMPLES)].count(reader_of(name)), 12)):
        path.write_bytes(damage(whole, rng))
        for read in readers:
            try:
                assert np.isfinite(read(path)).all()
            except ValueError as error:
                assert str(error).startswith(f"{path}: ")
                refused += 1
    assert refused


def test_tiff_pages_that_lead_round_in_a_circle_end(tmp_path):
    tifffile.imwrite(path := tmp_path / "ring.tif", MASK, metadata=None)
    data = bytearray(path.read_bytes())
    link = 10 + 12 * int.from_bytes(data[8:10], "little")  # after the first page's tags
    data[link : link + 4] = (8).to_bytes(4, "little")
    path.write_bytes(data)
    assert (images.read_mask(path) == (MASK > 0)).all()


def test_an_lzw_code_that_is_not_in_the_table_is_an_error(tmp_path):
    SAMPLES["lzw.tif"](path := tmp_path / "a.tif")
    whole = path.read_bytes()
    path.write_bytes(whole[:9] + bytes([105]) + whole[10:])  # the first code is now 420
    with pytest.raises(ValueError, match="not yet in table"):
        images.read_mask(path)
