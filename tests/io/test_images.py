import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from skeletonnet.io.images import as_photo, read_labels, read_mask, read_photo, read_shape, read_skeleton

BAR = np.zeros((64, 128), bool)
BAR[22:43, 14:114] = True
GREY = BAR.astype(np.uint8) * 255


def painted(shape, background, mask=BAR):
    return np.where(mask[..., None], shape, background).astype(np.uint8)


def indexed(indices, colours, **info):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).astype(np.uint8).tobytes())
    image.info.update(info)
    return image


def save(path, image, **options):
    if path.suffix == ".npy":
        np.save(path, image)
    elif isinstance(image, np.ndarray) and path.suffix == ".tif":
        tifffile.imwrite(path, image, **options)
    else:
        (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


LIGHT_FORMS = {
    **{f"8 bits.{suffix}": GREY for suffix in ("png", "PNG", "tif", "TIFF", "bmp", "gif", "pgm", "npy")},
    **{f"1 bit.{suffix}": BAR for suffix in ("png", "tif", "tiff", "bmp", "gif", "pbm", "npy")},
    **{f"0 and 1.{suffix}": BAR.astype(np.uint8) for suffix in ("png", "tif", "gif", "npy")},
    **{f"16 bits.{suffix}": BAR.astype(np.uint16) * 65535 for suffix in ("png", "tif", "npy")},
    **{f"{dtype}.tif": BAR.astype(dtype) for dtype in ("uint16", "int64", "float16", "float64")},
    "probabilités.tif": np.where(BAR, 0.99, 0.01).astype(np.float32),
    "logits.npy": np.where(BAR, 4.0, -6.0),
    "big-endian.npy": GREY.astype(">u2"),
    "batch.npy": BAR[None, ..., None],
    "rgb.npy": painted((255, 0, 0), 0) / 255,
    "rgb.png": painted((255, 255, 255), 0),
    "blue.png": painted((0, 0, 128), 0),
    "viridis.png": painted((253, 231, 37), (68, 1, 84)),
    "rgb.tif": painted((0, 200, 0), 0),
    "opaque.png": painted((255, 255, 255, 255), (0, 0, 0, 255)),
    "white on clear.png": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "black on clear.png": painted((0, 0, 0, 255), 0),
    "translucent on clear.png": painted((255, 0, 0, 100), 0),
    "grey and alpha.png": painted((0, 255), (255, 0)),
    "palette.png": indexed(BAR, [(0, 0, 0), (128, 0, 0)]),
    "palette.tiff": indexed(BAR, [(0, 0, 0), (128, 0, 0)]),
    "dithered.png": Image.fromarray(painted((255, 127, 0), 0)).convert("P"),
    "white first.png": indexed(~BAR, [(255, 255, 255), (0, 0, 0)]),
    "clear palette.gif": indexed(BAR, [(9, 9, 9), (0, 0, 0)], transparency=0),
}
DARK_FORMS = {
    **{f"8 bits.{suffix}": ~GREY for suffix in ("png", "tif", "bmp", "gif")},
    **{f"1 bit.{suffix}": ~BAR for suffix in ("png", "tiff", "bmp")},
    "16 bits.png": (~BAR).astype(np.uint16) * 65535,
    "grey paper.png": np.where(BAR, 40, 200).astype(np.uint8),
    "yellow.png": painted((255, 255, 0), 255),
    "red on green.png": painted((255, 0, 0), (0, 160, 0)),
    "cmyk.tiff": Image.fromarray(~GREY).convert("CMYK"),
}


@pytest.mark.parametrize("name", LIGHT_FORMS)
def test_every_form_gives_the_clean_mask(tmp_path, name):
    mask, dark, *_ = read_shape(save(tmp_path / name, LIGHT_FORMS[name]))
    assert mask.dtype == bool
    assert np.array_equal(mask, BAR)
    assert not dark


@pytest.mark.parametrize("name", DARK_FORMS)
def test_dark_on_light_gives_the_clean_mask_and_says_so(tmp_path, name):
    mask, dark, *_ = read_shape(save(tmp_path / name, DARK_FORMS[name]))
    assert np.array_equal(mask, BAR)
    assert dark


@pytest.mark.parametrize("image", [GREY, ~GREY, painted((255, 255, 255), 0), painted((200, 0, 0), 255)])
def test_jpeg_ringing_is_not_shape(tmp_path, image):
    assert np.array_equal(read_mask(save(tmp_path / "bar.jpg", image, quality=75)), BAR)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate", "group4"])
def test_compressed_tiff(tmp_path, compression):
    assert np.array_equal(read_mask(save(tmp_path / "bar.tiff", BAR, compression=compression)), BAR)


def test_the_contents_tell_the_format(tmp_path):
    assert np.array_equal(read_mask(save(tmp_path / "bar.tif", GREY).rename(tmp_path / "bar.png")), BAR)


def test_an_antialiased_outline_reads_the_same_light_dark_or_clear(tmp_path):
    large = cv2.circle(np.zeros((512, 512), np.uint8), (250, 260), 150, 255, -1)
    disc = cv2.resize(large, (64, 64), interpolation=cv2.INTER_AREA)
    light = read_mask(save(tmp_path / "light.png", disc))
    assert (light >= (disc > 127)).all() and (light <= (disc > 0)).all()
    assert np.array_equal(read_mask(save(tmp_path / "dark.png", ~disc)), light)
    assert np.array_equal(read_mask(save(tmp_path / "clear.png", np.dstack([0 * disc] * 3 + [disc]))), light)


def test_objects_of_several_colours_all_count(tmp_path):
    image = painted((0, 0, 128), 0)
    image[5:15, 10:60] = (255, 255, 0)
    assert np.array_equal(read_mask(save(tmp_path / "colours.png", image)), image.any(axis=2))


def test_noisy_scans_and_lossy_colours_are_not_taken_for_photos(tmp_path):
    noise = np.random.default_rng(0).normal(0, 4, (64, 128, 3))
    scan = (painted((30, 40, 120), (235, 230, 215)) + noise).astype(np.uint8)
    assert np.array_equal(read_mask(save(tmp_path / "scan.png", scan)), BAR)
    classes = painted((255, 0, 0), 0).repeat(3, axis=0).repeat(3, axis=1)
    classes[:, 190:] = classes[:, 190:, [1, 0, 2]]
    assert (read_mask(save(tmp_path / "classes.jpg", classes)) != classes.any(axis=2)).mean() < 0.005


def test_a_figure_with_clear_margins_gives_its_shape_not_its_frame(tmp_path):
    figure = np.pad(painted((255, 255, 255, 255), (0, 0, 0, 255)), ((8, 8), (8, 8), (0, 0)))
    assert np.array_equal(read_mask(save(tmp_path / "figure.png", figure)), np.pad(BAR, 8))


Y, X = np.mgrid[:64, :96]
WHITE_SHAPES = {
    "all": Y >= 0,
    "none": Y < 0,
    "all but a margin": (abs(Y - 31.5) < 31) & (abs(X - 47.5) < 47),
    "wide band": abs(Y - 32) < 29,
    "all but the top row": Y > 0,
    "most of one side": X < 80,
    "disc past the frame": np.hypot(Y - 32, X - 48) < 52,
    "thick cross": (abs(Y - 32) < 22) | (abs(X - 48) < 33),
    "all but a corner": (Y > 12) | (X > 12),
    "L": (Y > 36) | (X > 54),
    "noise": np.random.default_rng(0).random(Y.shape) < 0.6,
}
INK_SHAPES = {
    "band across": abs(Y - 32) < 10,
    "diagonal through the corners": abs(1.5 * Y - X) < 4,
    "network": (Y % 16 == 3) | (X % 24 == 5) | (X == Y),
    "stub at the edge": (Y < 8) & (abs(X - 20) < 4),
    "nearly all": WHITE_SHAPES["all but a margin"],
}


UNCLEAR = {"all but a corner", "L", "noise"}


@pytest.mark.parametrize("name", [*WHITE_SHAPES, *INK_SHAPES])
def test_a_white_shape_is_not_inverted_however_much_it_covers(tmp_path, name):
    mask = (WHITE_SHAPES | INK_SHAPES)[name]
    path = save(tmp_path / "a.png", mask.astype(np.uint8) * 255)
    if name in UNCLEAR:
        with pytest.raises(ValueError, match="--foreground"):
            read_mask(path)
    assert np.array_equal(read_mask(path, dark=False if name in UNCLEAR else None), mask)


@pytest.mark.parametrize("seed", range(30))
def test_a_porous_solid_and_blobs_at_the_frame_are_never_guessed_wrong(tmp_path, seed):
    rng = np.random.default_rng(seed)
    noise = cv2.GaussianBlur(rng.normal(size=(200, 200)), (0, 0), rng.uniform(1.5, 6))
    path = save(tmp_path / "a.png", (noise > np.quantile(noise, rng.uniform(0.1, 0.25))).astype(np.uint8) * 255)
    with pytest.raises(ValueError, match="--foreground"):  # the one picture is both
        read_mask(path)


@pytest.mark.parametrize("name", [name for name in INK_SHAPES if name != "stub at the edge"])
def test_ink_may_touch_the_frame(tmp_path, name):
    assert np.array_equal(read_mask(save(tmp_path / "a.png", ~INK_SHAPES[name])), INK_SHAPES[name])


@pytest.mark.parametrize(("name", "dtype"), [("a.npy", bool), ("a.npy", int), ("a.png", "u1"), ("a.tif", "f4")])
def test_arrays_and_unit_values_are_inverted_only_on_request(tmp_path, name, dtype):
    path = save(tmp_path / name, (~BAR).astype(dtype))
    assert np.array_equal(read_mask(path), ~BAR)
    assert np.array_equal(read_mask(path, dark=True), BAR)


def test_the_choice_of_dark_can_be_overruled(tmp_path):
    assert np.array_equal(read_mask(save(tmp_path / "a.png", ~GREY), dark=False), ~BAR)
    fax = save(tmp_path / "fax.tif", BAR, photometric="miniswhite")
    assert np.array_equal(read_mask(fax, dark=True), BAR)


def test_real_sets_are_read_the_right_way_round(real_data):
    for pattern, dark in [
        ("pixel-skelneton/*/shapes/*.png", False),
        ("point-skelneton-rasters/*.png", False),
        ("tetrapod/*.png", False),
        ("omniglot/*.png", True),
    ]:
        assert {read_shape(path).dark for path in real_data.glob(pattern)} == {dark}


def test_a_stack_is_refused_where_one_image_is_needed(tmp_path):
    with pytest.raises(ValueError, match=r"a\.npy.*a stack.*each slice"):
        read_photo(save(tmp_path / "a.npy", np.ones((5, 64, 128), np.uint8)))


def test_three_slices_are_not_taken_for_colours(tmp_path):
    path = save(tmp_path / "a.tif", np.stack([GREY, GREY[::-1], 0 * GREY]), photometric="rgb", planarconfig="separate")
    with pytest.raises(ValueError, match="`--stack`"):
        read_mask(path)


@pytest.mark.parametrize("suffix", ["gif", "tiff", "png"])
def test_several_frames_are_refused(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", GREY, save_all=True, append_images=[Image.fromarray(~GREY)])
    with pytest.raises(ValueError, match="`--stack`"):
        read_mask(path)


@pytest.mark.parametrize("name", ["astronaut", "camera", "rocket"])
def test_a_photo_is_refused_with_the_way_on(tmp_path, name):
    from skimage import data

    with pytest.raises(ValueError, match=r"photo\.jpg.*--photo"):
        read_mask(save(tmp_path / "photo.jpg", getattr(data, name)()))


def test_the_size_is_refused_from_the_header_alone(tmp_path):
    png = bytearray(save(tmp_path / "a.png", GREY).read_bytes())
    png[16:24] = struct.pack(">II", 50_000, 50_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with tifffile.TiffFile(save(tmp_path / "a.tif", GREY, metadata=None), mode="r+") as tiff:
        tiff.pages[0].tags["ImageWidth"].overwrite(70_000)
    for name in ("a.png", "a.tif"):
        with pytest.raises(ValueError, match="the limit is"):
            read_mask(tmp_path / name)


def test_pillows_lower_size_limit_does_not_apply(tmp_path, monkeypatch):
    tall = np.tile(BAR, (60, 1))
    path = save(tmp_path / "a.png", tall)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", tall.size // 4)
    assert np.array_equal(read_mask(path), tall)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp", "gif", "npy"])
def test_a_file_cut_short_is_an_error_that_names_it(tmp_path, suffix):
    path = save(tmp_path / f"cut.{suffix}", np.random.default_rng(0).integers(0, 2, (64, 64), np.uint8) * 255)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(ValueError, match=rf"cut\.{suffix}.*damaged"):
        read_mask(path)


def test_missing_files_nan_and_pickles_are_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        read_mask(tmp_path / "gone.png")
    with pytest.raises(ValueError, match="NaN"):
        read_mask(save(tmp_path / "a.tif", np.where(BAR, 1, np.nan)))
    with pytest.raises(ValueError, match="objects"):
        read_mask(save(tmp_path / "a.npy", BAR.astype(object)))


IDS = np.zeros((64, 128), np.int32)
IDS[21:32, 14:114], IDS[32:43, 14:114] = 1, 2


@pytest.mark.parametrize(
    ("name", "image", "ids"),
    [
        ("a.png", (IDS * 30_000).astype(np.uint16), IDS * 30_000),
        ("a.tif", IDS.astype(np.int64) * 100_000, IDS * 100_000),
        ("a.npy", IDS.astype(float), IDS),
        ("a.gif", (IDS * 7).astype(np.uint8), IDS * 7),
        ("a.png", np.dstack([IDS * 7] * 3).astype(np.uint8), IDS * 7),
        ("a.png", indexed(IDS * 2, [(0, 0, 0), (1, 1, 1), (200, 0, 0), (3, 3, 3), (0, 200, 0)]), IDS * 2),
        ("a.png", indexed(2 - IDS, [(200, 0, 0), (0, 200, 0), (0, 0, 0)]), IDS),
        ("a.png", np.uint8([(0, 0, 0), (0, 200, 0), (200, 0, 0)])[IDS], IDS),
        ("a.png", np.uint8([(255, 255, 255), (0, 0, 0), (200, 0, 0)])[IDS], IDS),
        ("a.png", np.uint8([(68, 1, 84), (0, 200, 0), (200, 0, 0)])[IDS], IDS),
        ("a.png", np.uint8([(0, 0, 0, 0), (0, 0, 0, 255), (200, 0, 0, 255)])[IDS], IDS),
    ],
)
def test_label_images(tmp_path, name, image, ids):
    assert np.array_equal(read_labels(save(tmp_path / name, image)), ids)


def test_jpeg_cannot_hold_labels(tmp_path):
    with pytest.raises(ValueError, match="JPEG"):
        read_labels(save(tmp_path / "a.jpg", GREY))


def test_a_skeleton_keeps_its_values_and_may_be_drawn_on_white(tmp_path):
    line = np.zeros((20, 30), np.uint8)
    line[10, 5:25] = np.arange(1, 21)
    assert np.array_equal(read_skeleton(save(tmp_path / "a.png", line)), line)
    assert np.array_equal(read_skeleton(save(tmp_path / "a.png", np.dstack([line] * 3))), line)
    assert np.array_equal(read_skeleton(save(tmp_path / "a.png", ~line)), line)
    assert np.array_equal(read_skeleton(save(tmp_path / "a.png", line == 0)), line > 0)


PHOTO = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_upright_as_pillow_would(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    path = save(tmp_path / "a.jpg", PHOTO, exif=exif)
    with Image.open(path) as image:
        assert np.array_equal(read_photo(path), ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    "form",
    [
        PHOTO / 255,
        PHOTO.astype(np.float32),
        PHOTO.astype(int),
        PHOTO.astype(np.uint16) * 257,
        np.rint(PHOTO * (4095 / 255)).astype(np.uint16),
        np.dstack([PHOTO, np.full((12, 20), 255, np.uint8)]),
        Image.fromarray(PHOTO),
    ],
)
def test_every_depth_gives_the_same_photo(form):
    assert as_photo(form).dtype == np.uint8
    assert np.array_equal(as_photo(form), PHOTO)


def test_grey_photos_get_three_channels_and_clear_parts_turn_white():
    assert np.array_equal(as_photo(PHOTO[..., 0]), PHOTO[..., [0, 0, 0]])
    assert np.array_equal(as_photo(painted((10, 20, 30, 255), 0)), painted((10, 20, 30), 255))


@pytest.mark.parametrize("bad", [np.zeros(5), np.zeros((3, 9, 9)), np.full((4, 4), np.nan), PHOTO / 128 - 1, "a.jpg"])
def test_what_is_no_photo_is_refused(bad):
    with pytest.raises((ValueError, TypeError), match="photo"):
        as_photo(bad)


@pytest.mark.parametrize("value", [1, 255, 65535])
def test_a_colour_png_of_16_bits_keeps_its_low_bytes(tmp_path, value):
    cv2.imwrite(str(tmp_path / "deep.png"), np.dstack([BAR * np.uint16(value)] * 3))
    assert (read_mask(tmp_path / "deep.png") == BAR).all()
    assert read_labels(tmp_path / "deep.png").max() == value
