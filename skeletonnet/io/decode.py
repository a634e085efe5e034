"""Image files to arrays, with the size checked before a pixel is decoded."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, JpegImagePlugin, PngImagePlugin, PpmImagePlugin, WebPImagePlugin

from skeletonnet.masks import check_size

from .errors import decoding
from .npy import map_npy

# Image.open would apply Pillow's size limit, which is below ours and can be raised only for the whole process.
_PILLOW_FORMATS = (
    PngImagePlugin.PngImageFile,
    JpegImagePlugin.JpegImageFile,
    BmpImagePlugin.BmpImageFile,
    GifImagePlugin.GifImageFile,
    PpmImagePlugin.PpmImageFile,
    WebPImagePlugin.WebPImageFile,
)
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION_TAG = 274
_TURNS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}
_STRIP_ROWS = 512


class Picture(NamedTuple):
    """A decoded file: `pixels` is (H, W) grey or palette indices, or (H, W, 2 to 4) grey-alpha, RGB or RGBA."""

    pixels: np.ndarray
    format: str
    palette: np.ndarray | None = None  # (N, 4) RGBA
    zero_is_white: bool = False
    may_be_stack: bool = False  # a (3, H, W) array saved as TIFF is marked as colour, whatever it was

    def colours(self) -> np.ndarray:
        """The pixels, with any palette looked up."""
        return self.pixels if self.palette is None else self.palette[self.pixels]


def decode(path: Path) -> Picture:
    """Decode an image file, upright. Its contents tell the format, whatever its extension."""
    with path.open("rb") as file:
        start = file.read(6)
        if start == np.lib.format.MAGIC_PREFIX:
            return _from_npy(path)
        if start.startswith(_TIFF_STARTS):
            return _from_tiff(path)
        for opener in _PILLOW_FORMATS:
            file.seek(0)
            image = None
            with decoding(str(opener.format)), suppress(SyntaxError):  # Pillow's word for "another format"
                if opener.format != "WEBP" or start.startswith(b"RIFF"):  # this one reads before it looks
                    image = opener(file)
            if image is not None:
                return _from_deep_png(image, path) if _is_deep_colour_png(image) else from_pillow(image)
    raise ValueError("This is not a PNG, TIFF, JPEG, BMP, GIF, WebP, PNM or .npy image, or it is damaged.")


def from_pillow(image: Image.Image) -> Picture:
    """The picture in a Pillow image."""
    check_size((image.height, image.width))
    kind = image.format or "image"
    with decoding(kind):
        animated = kind != "MPO" and getattr(image, "is_animated", False)  # MPO: a photo with its previews
    if animated:
        raise stack_error("several frames")
    with decoding(kind):
        orientation = image.getexif().get(_ORIENTATION_TAG)
        palette = _palette(image) if image.mode == "P" else None
        pixels = _pixels(image)
    return Picture(_upright(pixels, orientation), kind, palette)


def _is_deep_colour_png(image: Any) -> bool:
    """Pillow keeps only the high byte of these, which would turn a mask of 0 and 1 black."""
    return image.format == "PNG" and any(tile.args in ("RGB;16B", "RGBA;16B", "LA;16B") for tile in image.tile)


def _from_deep_png(image: Image.Image, path: Path) -> Picture:
    import imagecodecs

    check_size((image.height, image.width))
    with decoding("PNG"):
        return Picture(
            _upright(imagecodecs.png_decode(path.read_bytes()), image.getexif().get(_ORIENTATION_TAG)), "PNG"
        )


def _pixels(image: Image.Image) -> np.ndarray:
    mode = image.mode
    if mode in ("CMYK", "YCbCr", "HSV"):
        mode = "RGB"
    elif mode == "PA" or (mode == "RGB" and image.has_transparency_data):
        mode = "RGBA"
    elif mode == "L" and image.has_transparency_data:
        mode = "LA"

    def rows(top: int) -> np.ndarray:
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        array = np.asarray(strip if mode == image.mode else strip.convert(mode))
        return array.view(np.uint8) > 0 if mode == "1" else array  # Pillow stores True as 255

    # By strips, since Pillow hands over a whole image through two more copies of it.
    first = rows(0)
    pixels = np.empty((image.height, *first.shape[1:]), first.dtype.newbyteorder("="))
    for top in range(0, image.height, _STRIP_ROWS):
        pixels[top : top + _STRIP_ROWS] = rows(top) if top else first
    return pixels


def _palette(image: Image.Image) -> np.ndarray:
    swatches = image.crop((0, 0, 256, 1))
    swatches.frombytes(bytes(range(256)))
    return np.asarray(swatches.convert("RGBA"))[0]


def _from_npy(path: Path) -> Picture:
    array = map_npy(path)
    if array.ndim > 2:
        array = array.reshape([side for side in array.shape if side != 1] or [1, 1])
    if array.ndim > 3 or (array.ndim == 3 and array.shape[2] not in (3, 4)):
        raise stack_error(f"shape {array.shape}")
    if array.ndim < 2 or array.size == 0:
        raise ValueError(f"An image has rows and columns, but this array has shape {array.shape}.")
    check_size(array.shape)
    return Picture(np.array(array, dtype=array.dtype.newbyteorder("=")), "NPY")


def _from_tiff(path: Path) -> Picture:
    import tifffile  # slow to import, and most masks are PNG

    with decoding("TIFF"):
        tiff = tifffile.TiffFile(path)
    with tiff:
        with decoding("TIFF"):
            series, page = tiff.series[0], tiff.series[0].keyframe
            shape = (int(page.imagelength), int(page.imagewidth))
            slices = sum(other.size // page.size for other in tiff.series if other.keyframe.shape == page.shape)
            slices, samples = int(slices * page.imagedepth), int(page.samplesperpixel)
            tile = (int(page.tilelength * page.tiledepth), int(page.tilewidth))
        if slices > 1 or samples > 4:
            raise stack_error(f"{slices * samples} slices or channels")
        check_size(shape)
        check_size(tile)
        with decoding("TIFF"):
            if series.dtype.kind not in "biuf":
                raise ValueError(f"its pixels are {series.dtype}")
            if not all(page.databytecounts) or len(page.databytecounts) < np.prod(page.chunked):
                raise ValueError("parts of the image are missing")  # tifffile would fill them with zeros
            pixels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
            pixels = np.moveaxis(pixels, 0, -1).reshape(*shape, samples)
            pixels = pixels[..., 0] if samples == 1 else pixels
            colour_model, palette = tifffile.PHOTOMETRIC(page.photometric).name, None
            if colour_model == "PALETTE":
                colours = np.asarray(page.colormap).T
                colours = colours >> 8 if colours.max() > 255 else colours
                palette = np.pad(colours, ((0, 0), (0, 1)), constant_values=255).astype(np.uint8)
                pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
                if pixels.dtype.kind != "u" or samples > 1 or pixels.max() >= len(palette):
                    raise ValueError("its palette does not match its pixels")
            elif colour_model == "SEPARATED":
                paper = 1 - pixels.astype(np.float32) / np.iinfo(pixels.dtype).max
                pixels = (255 * paper[..., :3] * paper[..., 3:]).astype(np.uint8)
            pixels = _upright(pixels, page.tags.valueof(_ORIENTATION_TAG))
            planes = tiff.is_shaped and page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and samples > 1
    return Picture(pixels, "TIFF", palette, zero_is_white=colour_model == "MINISWHITE", may_be_stack=planes)


def _upright(pixels: np.ndarray, orientation: int | None) -> np.ndarray:
    turns, mirrored = _TURNS.get(orientation or 1, (0, False))
    pixels = np.rot90(pixels, turns)
    return np.ascontiguousarray(pixels[:, ::-1] if mirrored else pixels)


def stack_error(contents: str) -> ValueError:
    """The refusal of a file that holds more than one image."""
    return ValueError(
        f"This is a 3D stack ({contents}), and skeletonnet works on 2D images. Save each slice as a file "
        "and pass their folder; for the skeleton of a volume, use skimage.morphology.skeletonize."
    )
