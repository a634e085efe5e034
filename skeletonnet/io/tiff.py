"""TIFF files as microscopes, scanners and GDAL write them."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from skeletonnet.masks import check_size

from .errors import decoding
from .picture import ORIENTATION_TAG, Calibration, Picture, stack_error, upright

_NODATA_TAG = 42113
_ALPHAS = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)
_MICRONS = ("micron", "microns", "um", "μm", "\\u00B5m", "\\u00b5m")
_NO_UNITS = ("", "pixel", "pixels", "px", "inch", "inches", "in")  # inches come from a printer's dpi
_METRES = {"pm": 1e-12, "Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}


def decode_tiff(path: Path) -> Picture:
    """The file's one full image, upright, with its nodata, its mask band and its calibration."""
    with decoding("TIFF"):
        tiff = tifffile.TiffFile(path)
    with tiff:
        with decoding("TIFF"):
            images = [series for series in tiff.series if not series.keyframe.is_mask]
            series = max(images, key=lambda one: one.keyframe.imagelength * one.keyframe.imagewidth)  # no thumbnail
            page = series.keyframe
            shape = (int(page.imagelength), int(page.imagewidth))
            slices = sum(other.size // page.size for other in images if other.keyframe.shape == page.shape)
            slices, samples = int(slices * page.imagedepth), int(page.samplesperpixel)
            tile = (int(page.tilelength * page.tiledepth), int(page.tilewidth))
            has_alpha = any(kind in _ALPHAS for kind in page.extrasamples)
        if slices > 1 or samples > 4 or (samples == 2 and not has_alpha):
            raise stack_error(f"{slices * samples} slices or channels")
        check_size(shape)
        check_size(tile)
        with decoding("TIFF"):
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
            orientation = page.tags.valueof(ORIENTATION_TAG)
            return Picture(
                upright(pixels[..., 0] if samples == 1 else pixels, orientation),
                "TIFF",
                palette,
                zero_is_white=model == "MINISWHITE",
                may_be_stack=tiff.is_shaped and page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and samples > 1,
                missing=upright(missing, orientation) if missing.any() else None,
                calibration=_calibration(tiff, page, turned=orientation in (5, 6, 7, 8)),
            )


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
    """What ImageJ or OME states. A resolution alone is a printer's."""
    sizes, units = [0.0, 0.0], ["", ""]
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError, SyntaxError):  # these fields are optional
        if tiff.is_ome:
            image = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
            stated = (image[0] if isinstance(image, list) else image)["Pixels"]
            sizes = [float(stated[f"PhysicalSize{axis}"]) for axis in "YX"]
            units = [stated.get(f"PhysicalSize{axis}Unit", "µm") for axis in "YX"]
        elif stated := tiff.imagej_metadata:
            sizes = [length / count for count, length in (page.tags[f"{axis}Resolution"].value for axis in "YX")]
            units = [stated.get("yunit", stated["unit"]), stated["unit"]]
    down, across = ("µm" if unit in _MICRONS else str(unit) for unit in units)
    if down != across and {down, across} <= _METRES.keys():
        sizes[0], down = sizes[0] * _METRES[down] / _METRES[across], across
    if down != across or across.lower() in _NO_UNITS or not all(0 < size < math.inf for size in sizes):
        return None
    return Calibration((sizes[turned], sizes[not turned]), across)
