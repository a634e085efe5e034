"""The presets of the full-size form, on images whose lines are known."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage
from skimage.measure import euler_number, label
from typer.testing import CliRunner

from skeletonnet import detect, extract, skeletonize
from skeletonnet.cli import app
from skeletonnet.datasets.samples import horse
from skeletonnet.metrics.pixels import f_score

ROWS, COLS = np.mgrid[:230, :310]
SLOPE = 0.3 + 25 / 60 * np.cos(COLS / 60)
ACROSS = (ROWS - 60.3 - 0.3 * COLS - 25 * np.sin(COLS / 60)) / np.hypot(1, SLOPE)
LENGTH = np.hypot(1, SLOPE[0]).sum()


def picture(width, noise=0.03):
    cover = np.clip(width / 2 + 0.5 - abs(ACROSS), 0, 1)
    return 0.7 - 0.4 * cover + np.random.default_rng(0).normal(0, noise, cover.shape)


@pytest.mark.parametrize("width", [1, 2, 4, 9, 18, 30])
@pytest.mark.parametrize("way", [1, -1], ids=["dark", "light"])
@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_line_has_its_place_its_length_and_its_width(width, way, noise):
    skeleton = detect(way * picture(width, noise), model="lines")
    table = skeleton.table()
    assert f_score(skeleton.image, abs(ACROSS) <= 0.5, 2) > 0.95
    assert table["length"].sum() == pytest.approx(LENGTH, rel=0.05)
    assert np.average(table["mean_width"], weights=table["length"]) == pytest.approx(width, rel=0.08, abs=0.5)


def test_every_depth_and_colour_gives_the_line():
    grey, noise = picture(5), np.random.default_rng(1).normal(0.1, 0.02, ROWS.shape)
    forms = [
        np.uint8(255 * grey),
        np.uint16(4095 * grey),
        np.uint16(200 + 90 * grey),
        np.dstack([grey] * 3 + [grey * 0 + 1]),
    ]
    forms += [np.dstack([1 - grey, noise, noise]), np.dstack([0 * grey, 0 * grey, 1 - grey]), abs(ACROSS) < 2.5]
    for form in forms:
        assert f_score(detect(form, model="lines").image, abs(ACROSS) <= 0.5, 2) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_noise_a_blank_and_an_edge_give_nothing(seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(300, 300))
    images = [noise, ndimage.gaussian_filter(noise, 1), rng.integers(0, 256, (200, 300, 3)), rng.poisson(2, (300, 300))]
    for image in [
        *images,
        np.full((50, 70), 9),
        np.zeros((1, 1)),
        COLS * 1.0,
        (ACROSS > 0) + rng.normal(0, 0.05, ROWS.shape),
    ]:
        assert not detect(image, model="lines").branches


def test_the_command_measures_in_the_files_unit(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.uint16(4000 * picture(6)), imagej=True, resolution=(2, 2), metadata={"unit": "um"}
    )
    line = f"predict {tmp_path}/a.tif -o {tmp_path}/out --model lines --overlay --summary {tmp_path}/all.csv"
    assert CliRunner().invoke(app, line.split()).exit_code == 0
    row = pd.read_csv(tmp_path / "all.csv").iloc[0]
    assert (row["length"], row["mean_width"]) == pytest.approx((LENGTH / 2, 3), rel=0.06) and row["unit"] == "µm"


def test_pixel_dense_draws_a_connected_skeleton_near_the_exact_axis():
    skeleton = extract(horse(), model="pixel-dense")
    assert label(skeleton.image).max() == euler_number(skeleton.image) == 1 and skeleton.mask[skeleton.image].all()
    assert f_score(skeleton.image, skeletonize(horse()), 2) > 0.88
    ids = np.zeros((64, 128), int)
    ids[21:32, 14:114], ids[32:43, 14:114] = 1, 700
    axes = extract(ids, model="pixel-dense", labels=True, spacing=(1, 2)).main_axis().extend_tips().table()
    assert axes["label"].tolist() == [1, 700]
    np.testing.assert_allclose([axes["length"], axes["mean_width"]], [[200, 200], [11, 11]], rtol=0.05)
