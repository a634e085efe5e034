"""TIFF files, against what GDAL makes of them; and ids in shallow formats."""

import warnings

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from skeletonnet import extract
from skeletonnet.io.images import as_photo, read_labels, read_mask, read_photo

BAR = np.zeros((64, 128), bool)
BAR[22:43, 14:114] = True
GREY, STRIP = BAR * np.uint8(255), np.broadcast_to(np.arange(128) < 9, BAR.shape)


@pytest.fixture
def gdal(tmp_path):
    rasterio = pytest.importorskip("rasterio")

    def write(bands, valid=None, **options):
        bands, path = np.reshape(bands, (-1, *BAR.shape)), tmp_path / "a.tif"
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
            rasterio.open(path, "w", "GTiff", 128, 64, len(bands), dtype=bands.dtype, **options) as file,
        ):
            file.write(bands)
            if valid is not None:
                file.write_mask(valid)
        return path

    return write


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("uint8", 255), ("int16", -9999), ("float32", np.nan), ("float32", -3.4e38)]
)
@pytest.mark.parametrize("mask", [BAR, BAR & False, BAR | True], ids=["bar", "empty", "full"])
def test_nodata_is_background(gdal, dtype, nodata, mask):
    path = gdal(np.where(STRIP, nodata, mask).astype(dtype), nodata=nodata)
    assert np.array_equal(read_mask(path), mask & ~STRIP) and np.array_equal(read_labels(path), mask & ~STRIP)


def test_a_mask_band_a_fourth_band_and_sparse_tiles(gdal):
    assert np.array_equal(read_mask(gdal(GREY | STRIP * np.uint8(255), valid=~STRIP)), BAR)
    assert np.array_equal(
        read_mask(gdal([GREY] * 3 + [STRIP * np.uint8(255)], photometric="RGB", alpha="UNSPECIFIED")), BAR
    )
    assert np.array_equal(read_mask(gdal(GREY, tiled=True, blockxsize=16, blockysize=16, sparse_ok=True)), BAR)


def test_a_thumbnail_first_raw_ycbcr_and_a_turned_pillow_image(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(GREY[::8, ::8], subfiletype=1, metadata=None)
        tiff.write(GREY, metadata=None)
    assert np.array_equal(read_mask(tmp_path / "a.tif"), BAR)
    photo = np.where(BAR[..., None], (200, 30, 60), (10, 90, 20)).astype(np.uint8)
    tifffile.imwrite(
        tmp_path / "b.tif", np.array(Image.fromarray(photo).convert("YCbCr")), photometric="ycbcr", subsampling=(1, 1)
    )
    np.testing.assert_allclose(read_photo(tmp_path / "b.tif"), photo, atol=3)
    photo[:5] = 255
    for orientation, turns in [(3, 2), (6, -1), (8, 1)]:
        tifffile.imwrite(tmp_path / "c.tif", photo, extratags=[(274, "H", 1, orientation)])
        for found in (read_photo(tmp_path / "c.tif"), as_photo(Image.open(tmp_path / "c.tif"))):
            assert np.array_equal(found, np.rot90(photo, turns))


@pytest.mark.parametrize(
    ("options", "spacing", "unit"),
    [
        ({"imagej": True, "resolution": (2, 4), "metadata": {"unit": "micron"}}, (0.25, 0.5), "µm"),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}}, (0.25, 0.5), "µm"),
        (
            {"ome": True, "metadata": {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5}},
            (500, 500),
            "nm",
        ),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, (1, 1), None),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, (1, 1), None),
        ({"imagej": True}, (1, 1), None),
        ({"ome": True}, (1, 1), None),
    ],
)
def test_a_microscopes_pixel_size_is_used_and_a_printers_is_not(tmp_path, options, spacing, unit):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **options)
    axis = extract(tmp_path / "a.tif").main_axis().extend_tips()
    assert axis.spacing == pytest.approx(spacing) and axis.unit == unit
    assert axis.table()["length"] == pytest.approx([100 * spacing[1]], rel=0.01)
    assert extract(str(tmp_path / "a.tif"), spacing=3).table()["unit"][0] == "unknown"


def test_shallow_formats_keep_their_ids(tmp_path):
    ids = BAR * (1 + np.arange(128) // 43)
    (tmp_path / "a.pgm").write_bytes(b"P5 128 64 1000\n" + ids.astype(">u2").tobytes())
    (tmp_path / "b.pgm").write_text("P2 128 64 3\n" + " ".join(map(str, ids.ravel())))
    png = bytearray(imagecodecs.png_encode(np.uint8(ids[:, ::2] * 16 + ids[:, 1::2])))
    png[16:20], png[24] = (128).to_bytes(4), 4  # the same bytes, as twice as many pixels of 4 bits
    png[29:33] = imagecodecs.zlib_crc32(bytes(png[12:29])).to_bytes(4)
    (tmp_path / "c.png").write_bytes(png)
    for name in ("a.pgm", "b.pgm", "c.png"):
        assert np.array_equal(read_labels(tmp_path / name), ids) and np.array_equal(read_mask(tmp_path / name), BAR)


def test_another_type_of_file_is_not_called_damaged(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.tga")
    with pytest.raises(ValueError, match=r"cannot be read.*PNG, TIFF") as refusal:
        read_mask(tmp_path / "a.tga")
    assert "damaged" not in str(refusal.value).partition("a.tga")[2]


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_lzw_with_its_empty_tiles_left_out(tmp_path):
    import rasterio

    mask, tiles = np.pad(np.ones((9, 30), np.uint8), 20), {"tiled": True, "blockxsize": 16, "blockysize": 16}
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 70, 49, 1, dtype="uint8", compress="lzw", sparse_ok=True, **tiles
    ) as file:
        file.write(mask, 1)
    assert (read_mask(tmp_path / "a.tif") == mask).all()
