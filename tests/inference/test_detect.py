import subprocess
import sys

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy import ndimage

import skeletonnet
from skeletonnet import presets
from skeletonnet.cli.scoring import photos as evaluate_photos
from skeletonnet.encoding import photos
from skeletonnet.models import ProMask


@pytest.fixture(scope="module")
def echo():
    """A model whose map is the photo's own brightness."""
    model = ProMask(threshold=0.4)
    model.maps = lambda photo: {"skeleton": photo[..., 1] / np.float32(255)}
    return model


def ridge(zoom=1):
    """A soft line of slope 1/2 from (row, column) (20, 20) to (50, 80), all times `zoom`."""
    rows, cols = np.ogrid[: 80 * zoom, : 100 * zoom]
    across = (rows / zoom - cols / zoom / 2 - 10) / np.hypot(1, 0.5)
    return (255 * np.exp(-(across**2) / 4) * (abs(cols / zoom - 50) <= 30)).astype(np.uint8)


@pytest.mark.parametrize("zoom", [1, 25])
def test_a_ridge_is_one_branch_without_widths(echo, zoom):
    skeleton = skeletonnet.detect(ridge(zoom), model=echo)
    (branch,) = skeleton.branches
    assert branch.radii is None
    assert branch.length == pytest.approx(np.hypot(30, 60) * zoom, rel=0.04)
    assert np.median(abs(branch.points @ [1, -0.5] / zoom - 10)) < 0.4
    np.testing.assert_array_equal(skeleton.score, ridge(zoom) / np.float32(255))


def test_every_kind_of_photo_gives_the_same(echo, tmp_path):
    grey = ridge()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=exif)
    rgba = np.dstack([grey, grey, grey, np.full_like(grey, 255)])
    expected = skeletonnet.detect(rgba[..., :3], model=echo).image
    for photo in (grey, rgba, grey.astype(np.uint16) * 257, grey / 255, Image.fromarray(grey), tmp_path / "turned.png"):
        np.testing.assert_array_equal(skeletonnet.detect(photo, model=echo).image, expected)


def test_the_stored_threshold_is_absolute(echo):
    assert not skeletonnet.detect(ridge() // 3, model=echo).branches
    assert skeletonnet.detect(ridge() // 3, model=echo, threshold=0.2).branches


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (6, 60_000)])
def test_extreme_shapes(echo, shape):
    assert skeletonnet.detect(np.zeros(shape), model=echo).image.shape == shape


def test_bad_arguments(echo):
    with pytest.raises(ValueError, match="threshold"):
        skeletonnet.detect(ridge(), model=echo, threshold=0)
    with pytest.raises(ValueError, match="need a ProMask"):
        skeletonnet.detect(ridge(), model=object())
    with pytest.raises(FileNotFoundError, match="phto"):
        skeletonnet.detect(ridge(), model="phto")


def test_evaluate_prints_the_score_and_draws_the_curve(echo, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("skeletonnet.inference.detect.photo_model", lambda name: echo)
    for folder, image in [("im", ridge()), ("gt", np.pad(ridge()[:, :50] > 230, [(0, 0), (0, 50)]))]:
        (tmp_path / "test" / folder).mkdir(parents=True)
        Image.fromarray(image).save(tmp_path / "test" / folder / "a.png")
    evaluate_photos(tmp_path, "photo", tmp_path / "curve.png")
    score = float(capsys.readouterr().out.split("F-measure")[1].split()[0])
    assert score == pytest.approx(2 / 3, abs=0.04)  # Half of the ridge is labelled.
    assert Image.open(tmp_path / "curve.png").format == "PNG"


@pytest.fixture(scope="module")
def painter():
    """A model that takes a photo's green for its map and its red for its mask."""
    model = ProMask(threshold=0.35)
    model.looks = []

    def look(photo):
        model.looks.append(photo.shape[:2])
        return {"skeleton": photo[..., 1] / np.float32(255), "mask": photo[..., 0] / np.float32(255)}

    model.maps = lambda photo: photos.maps(photo, look)
    return model


def rods(zoom=1):
    """Two rods, 21 and 11 wide and with axes of 120. The ridge of the first has a gap, and the map has a speck."""
    rows, cols = np.indices((100 * zoom, 200 * zoom)) / zoom
    away = [np.hypot(rows - row, (abs(cols - 100) - 60).clip(0)) for row in (30, 70)]
    score = np.exp(-(np.minimum(*away) ** 2) / 6) * ((abs(cols - 90) > 10) | (rows > 50))
    score += 0.5 * np.exp(-(np.hypot(rows - 92, cols - 10) ** 2) / 4)
    return np.dstack([(away[0] < 10.5) | (away[1] < 5.5), score, 0 * score]).clip(0, 1)


@pytest.mark.parametrize("zoom", [1, 8])
def test_each_object_is_one_piece_with_its_width(painter, zoom):
    skeleton = skeletonnet.detect(rods(zoom), model=painter, spacing=1 / zoom)
    found = skeleton.objects()
    assert found["branches"].tolist() == [1, 1]
    np.testing.assert_allclose(found["width"], [21, 11], rtol=0.04)
    np.testing.assert_allclose(found["main_length"], [141, 131], rtol=0.03)
    assert (skeleton.mask == rods(zoom)[..., 0]).mean() > 0.99 and skeleton.mask[skeleton.image].all()
    assert (skeleton.extend_tips().reconstruct() == skeleton.mask).mean() > 0.97


def test_a_small_object_is_looked_at_again_from_close_up(painter):
    painter.looks.clear()
    skeleton = skeletonnet.detect(np.pad(rods(), [(300, 100), (50, 400), (0, 0)]), model=painter)
    assert len(painter.looks) == 2 and max(painter.looks[1]) < 200
    np.testing.assert_allclose(skeleton.objects()["centroid_y"], [330, 370], atol=0.5)
    np.testing.assert_allclose(skeleton.objects()["centroid_x"], 150, atol=0.5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (100, 200)])
def test_a_mask_in_which_no_ridge_is_seen_gives_nothing(painter, shape):
    skeleton = skeletonnet.detect(np.ones((*shape, 3)) * [1, 0, 0], model=painter)
    assert not skeleton.branches and not skeleton.mask.any() and skeleton.image.shape == shape


def test_the_command_needs_no_tensorflow_and_gives_what_keras_gives(offline_backbone, tmp_path):
    Image.fromarray(photo := skimage.data.chelsea()).save(tmp_path / "cat.png")
    script = "import sys; sys.modules['tensorflow'] = None; from skeletonnet.cli import main; main()"
    subprocess.run(
        [sys.executable, "-c", script, "predict", "cat.png", "--photo", "-o", "a.png"], cwd=tmp_path, check=True
    )
    exported, model = skeletonnet.detect(photo), ProMask.from_preset("photo")
    np.testing.assert_array_equal(np.asarray(Image.open(tmp_path / "a.png")) > 0, exported.image)
    assert abs(model.predict(photo)["skeleton"] - exported.score).mean() < 1e-3


def test_an_exported_head_predicts_as_its_source(offline_backbone, tmp_path):
    model = ProMask(side=70, threshold=0.2)
    model.set_weights([*model.get_weights()[:-2], np.random.default_rng(0).normal(0, 0.05, (3, 3, 16, 9)), np.zeros(9)])
    model.export_for_prediction(tmp_path)
    exported = skeletonnet.detect(ridge(), model=tmp_path / "best.onnx")
    np.testing.assert_allclose(exported.score, model.predict(ridge())["skeleton"], atol=2e-3)
    assert exported.score.std() > 0.01


def test_the_preset_is_small_and_loads_without_its_backbone():
    assert presets.locate("photo").stat().st_size <= 5_000_000
    assert ProMask.from_preset("photo").backbone == "dinov2"


def test_the_preset_finds_a_horse(offline_backbone):
    horse = np.pad(~skimage.data.horse(), 4)
    photo = np.where(horse[..., None], [110, 70, 40], [140, 190, 120]).astype(np.uint8)
    skeleton = skeletonnet.detect(photo)
    found = skeleton.image
    assert len(skeleton.objects()["size"]) == 1 and (skeleton.mask == horse).mean() > 0.93
    assert horse[found].mean() > 0.95
    assert np.quantile(ndimage.distance_transform_edt(~found)[horse], 0.9) < 50


@pytest.mark.parametrize("kind", ["black", "white", "noise", "sky", "grass", "gravel"])
def test_the_preset_finds_next_to_nothing_without_an_object(offline_backbone, kind):
    photo = {
        "black": lambda: np.zeros((300, 400)),
        "white": lambda: np.ones((300, 400)),
        "noise": lambda: np.random.default_rng(0).random((300, 400, 3)),
        "sky": lambda: np.linspace([0.2, 0.4, 0.9], [0.8, 0.9, 1], 300)[:, None].repeat(400, axis=1),
        "grass": skimage.data.grass,
        "gravel": skimage.data.gravel,
    }[kind]()
    assert skeletonnet.detect(photo).image.sum() < 30
