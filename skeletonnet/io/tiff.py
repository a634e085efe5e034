"""TIFF files as microscopes, scanners and GDAL write them."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from skeletonnet.masks import check_size
from skeletonnet.skeleton.transform import Transform

from .errors import decoding
from .geotiff import georeference, is_georeferenced
from .picture import ORIENTATION_TAG, Calibration, Picture, stack_error, upright
from .units import METRES, unit_name

_NODATA_TAG = 42113
_ALPHAS = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)


def decode_tiff(path: Path) -> Picture:
    """The file's one full image, upright, with its nodata, its mask band and its calibration."""
    with decoding("TIFF"):
        tiff = tifffile.TiffFile(path)
    with tiff:
        with decoding("TIFF"):
            page = (images := _full_size(tiff))[0].keyframe
            shape = (int(page.imagelength), int(page.imagewidth))
            slices = sum(other.size // page.size for other in images)
            slices, samples = int(slices * page.imagedepth), int(page.samplesperpixel)
            tile = (int(page.tilelength * page.tiledepth), int(page.tilewidth))
            has_alpha = any(kind in _ALPHAS for kind in page.extrasamples)
        if slices > 1 or samples > 4 or (samples == 2 and not has_alpha):
            raise stack_error(f"{slices * samples} slices or channels")
        check_size(shape)
        check_size(tile)
        with decoding("TIFF"):
            _check_lzw(path, images)
            pixels, model = _samples(page, path), tifffile.PHOTOMETRIC(page.photometric).name
            missing, palette = _missing(tiff, page, pixels), None
            if model == "PALETTE":
                pixels, palette = pixels.astype(np.uint8) if pixels.dtype == bool else pixels, _palette(page)
                if pixels.dtype.kind != "u" or samples > 1 or pixels.max() >= len(palette):
                    raise ValueError("its palette does not match its pixels")
            elif model == "SEPARATED":
                paper = 1 - pixels.astype(np.float32) / np.iinfo(pixels.dtype).max
                pixels = (255 * paper[..., :3] * paper[..., 3:]).astype(np.uint8)
            elif samples == 4 and not has_alpha:  # such as near infrared
                pixels = pixels[..., :3]
            place, hidden = georeference(path) if is_georeferenced(path) else (None, None)
            missing |= hidden is not None and hidden
            orientation = None if place else page.tags.valueof(ORIENTATION_TAG)
            return Picture(
                upright(pixels[..., 0] if samples == 1 else pixels, orientation),
                "TIFF",
                palette,
                zero_is_white=model == "MINISWHITE",
                may_be_stack=tiff.is_shaped and page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and samples > 1,
                missing=upright(missing, orientation) if missing.any() else None,
                calibration=place or _calibration(tiff, page, turned=orientation in (5, 6, 7, 8)),
            )


def is_tiff_stack(path: Path, said: bool) -> bool:
    """Whether the file has several planes. tifffile stores three or four as colours, which count if `said`."""
    with decoding("TIFF"), tifffile.TiffFile(path) as tiff:
        sides = _axes(_full_size(tiff))
        return any(
            side > 1 and axis not in "YX" and (axis != "S" or side > 4 or (said and tiff.is_shaped))
            for axis, side in sides
        )


def tiff_stack(path: Path) -> tuple[list[tuple[str, int]], Callable[[], np.ndarray], Transform | None]:
    """Each axis's letter and length; what reads the values; and the transform of a (Z, Y, X) volume."""
    with decoding("TIFF"), tifffile.TiffFile(path) as tiff:
        page = (images := _full_size(tiff))[0].keyframe
        sides = [side for side in _axes(images) if side[1] > 1 or side[0] in "YX"]
        if len(sides) == 3 and sides[2][0] == "S" and tiff.is_shaped:  # a volume with three or four columns
            sides = list(zip("SYX", (side for _, side in sides), strict=True))
        flat, deep = (_stated_sizes(tiff, page, axes) for axes in ("YX", "ZYX"))
        check_size((int(page.tilelength * page.tiledepth), int(page.tilewidth)))

    def load() -> np.ndarray:
        with tifffile.TiffFile(path) as tiff:
            _check_lzw(path, _full_size(tiff))
            parts = [series.asarray(maxworkers=1) for series in _full_size(tiff)]
            if any(page is None for series in _full_size(tiff) for page in series.pages):
                raise ValueError("planes are missing")
            return parts[0] if len(parts) == 1 else np.stack(parts)

    letters = {"Z": "Z", "T": "T", "Y": "Y", "X": "X", "C": "C", "S": "C"}
    stated = deep or (flat and ([np.nan, *flat[0]], flat[1]))
    if stated and not deep and any(axis == "Z" for axis, _ in sides):
        stated = None  # a depth in slices beside lengths in a unit would make nonsense of both
    transform = stated and Transform.from_spacing(np.nan_to_num(stated[0], nan=stated[0][1]), 3, stated[1])
    return [(letters.get(axis, "?"), side) for axis, side in sides], load, transform


def _full_size(tiff: Any) -> list[Any]:
    """The file's series, but for masks and thumbnails."""
    len(tiff.pages)  # only counting notices pages that lead round in a circle
    images = [series for series in tiff.series if not series.keyframe.is_mask]
    page = max((series.keyframe for series in images), key=lambda page: page.imagelength * page.imagewidth)
    return [series for series in images if series.keyframe.shape == page.shape]


def _check_lzw(path: Path, images: list[Any]) -> None:
    """tifffile's LZW decoder can crash the process on a code that is not in its table. libtiff's reports that."""
    if images[0].keyframe.compression != tifffile.COMPRESSION.LZW:
        return
    import imagecodecs

    contents = path.read_bytes()
    try:
        imagecodecs.tiff_decode(contents, index=[page.index for series in images for page in series.pages if page])
    except (ValueError, imagecodecs.TiffError) as error:
        if "table" in str(error):  # it also refuses some sound files, such as those with empty tiles left out
            raise


def _axes(images: list[Any]) -> list[tuple[str, int]]:
    return [("Q", len(images)), *zip(images[0].axes, map(int, images[0].shape), strict=True)]


def _samples(page: Any, path: Path | None = None) -> np.ndarray:
    """(H, W, samples)."""
    check_size((int(page.tilelength * page.tiledepth), int(page.tilewidth)))
    if page.dtype.kind not in "biuf":
        raise ValueError(f"its pixels are {page.dtype}")
    # GDAL leaves out an empty tile by giving it no place and no size. tifffile would fill any other gap too.
    lost = any(bool(place) != bool(size) for place, size in zip(page.dataoffsets, page.databytecounts, strict=True))
    if lost or len(page.databytecounts) < math.prod(page.chunked):
        raise ValueError("parts of the image are missing")
    if path and page.photometric == tifffile.PHOTOMETRIC.YCBCR and page.compression not in (6, 7):  # JPEG converts
        import imagecodecs

        return imagecodecs.tiff_decode(path.read_bytes(), index=page.index, asrgb=True)[..., :3]
    pixels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return np.moveaxis(pixels, 0, -1).reshape(page.imagelength, page.imagewidth, page.samplesperpixel)


def _palette(page: Any) -> np.ndarray:
    colours = np.asarray(page.colormap).T
    colours = colours >> 8 if colours.max() > 255 else colours
    return np.pad(colours, ((0, 0), (0, 1)), constant_values=255).astype(np.uint8)


def _missing(tiff: Any, page: Any, pixels: np.ndarray) -> np.ndarray:
    missing = np.zeros(pixels.shape[:2], bool)
    if (text := page.tags.valueof(_NODATA_TAG)) is not None:
        nodata = float(text.replace(",", "."))
        with np.errstate(over="ignore"):
            stored = pixels.dtype.type(nodata) if pixels.dtype.kind == "f" else nodata
        missing |= (np.isnan(pixels) if math.isnan(nodata) else pixels == stored).all(axis=2)
    for series in tiff.series:
        if series.keyframe.is_mask and series.keyframe.shape == missing.shape:
            missing |= _samples(series.keyframe)[..., 0] == 0
    return missing


def _calibration(tiff: Any, page: Any, turned: bool) -> Calibration | None:
    stated = _stated_sizes(tiff, page, "XY" if turned else "YX")
    return stated and Calibration((stated[0][0], stated[0][1]), stated[1])


def _stated_sizes(tiff: Any, page: Any, axes: str) -> tuple[list[float], str] | None:
    """A pixel's size along these axes and its unit, from ImageJ or OME. A resolution alone is a printer's."""
    sizes: dict[str, float] = {}
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError, SyntaxError):  # these fields are optional
        if tiff.is_ome:
            image = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
            stated = (image[0] if isinstance(image, list) else image)["Pixels"]
            units = {axis: unit_name(stated.get(f"PhysicalSize{axis}Unit", "µm")) for axis in axes}
            sizes = {axis: float(stated[f"PhysicalSize{axis}"]) for axis in axes}
        elif stated := tiff.imagej_metadata:
            units = {axis: unit_name(stated.get(f"{axis.lower()}unit", stated["unit"])) for axis in axes}
            resolutions = {axis: page.tags[f"{axis}Resolution"].value for axis in "YX"}
            sizes = {axis: length / count for axis, (count, length) in resolutions.items()}
            sizes["Z"] = abs(float(stated.get("spacing", 1)))
    if not sizes or not (unit := units["X"]) or not all(0 < sizes[axis] < math.inf for axis in axes):
        return None
    if {*units.values()} <= METRES.keys():
        return [sizes[axis] * (METRES[str(units[axis])] / METRES[unit]) for axis in axes], unit
    return ([sizes[axis] for axis in axes], unit) if {*units.values()} == {unit} else None
