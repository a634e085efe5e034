import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import pointcloud
import skeletonnet
from skeletonnet.cli import app
from skeletonnet.datasets.samples import horse
from skeletonnet.datasets.synthetic import shape


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def scores(result, method):
    assert result.exit_code == 0, result.output
    (line,) = [line for line in result.output.splitlines() if line.startswith(method)]
    return [float(number) for number in line.removeprefix(method).split()]


def test_demo_draws_fewer_branches_than_scikit_image(tmp_path):
    result = run("demo", "-o", tmp_path / "demo.png")
    theirs, ours, _, volume, cloud = (int(line.split()[-2]) for line in result.stdout.splitlines()[:5])
    assert 9 <= ours < theirs and volume == 31 and abs(cloud - 63) <= 4  # as the two trees are drawn
    red, green, _ = np.asarray(Image.open(tmp_path / "demo.png").convert("RGB"), int).T
    assert all(panel.sum() > 300 for panel in np.array_split(red - green > 100, 5))


def test_evaluate_scores_masks(tmp_path):
    mask = shape(0)[0]
    for folder, image in [("shapes", mask), ("skeletons", skeletonnet.skeletonize(mask))]:
        (tmp_path / "test" / folder).mkdir(parents=True)
        Image.fromarray(image).save(tmp_path / "test" / folder / "a.png")
    result = run("evaluate", tmp_path)
    assert scores(result, "pixel") == [1, 1]
    assert scores(result, "scikit-image skeletonize")[0] < scores(result, "geometry alone")[0] < 1
    assert "no model 'gone'" in run("evaluate", tmp_path, "--model", "gone").output


def test_evaluate_scores_clouds(tmp_path):
    cloud = pointcloud.sample_cloud(shape(0)[0], np.random.default_rng(0))
    pointcloud.write(tmp_path / "coords_a-full.pts", cloud)
    pointcloud.write(tmp_path / "coords_a-skel.pts", pointcloud.skeletonize(cloud) + np.array([0.1, 0]))
    assert scores(run("evaluate", tmp_path), "point") == [pytest.approx(0.2, abs=1e-3)]


def test_an_exported_model_predicts_as_its_source(tmp_path):
    assert run("export", "pixel", "-o", tmp_path / "model.onnx").exit_code == 0
    assert (skeletonnet.skeletonize(horse(), model=tmp_path / "model.onnx") == skeletonnet.skeletonize(horse())).all()
    assert ".onnx" in run("export", "pixel", "-o", tmp_path / "model.h5").output


def test_train_knows_a_folder_of_point_files(tmp_path, monkeypatch):
    for seed in range(2):
        mask, label = shape(seed)
        pointcloud.write(tmp_path / f"coords_{seed}-full.pts", np.argwhere(mask))
        pointcloud.write(tmp_path / f"coords_{seed}-skel.pts", np.argwhere(label))

    def stop(model, splits, out, recipe):
        raise ValueError(f"{recipe.data}, {len(splits.train)} + {len(splits.val)}")

    monkeypatch.setattr(skeletonnet, "train", stop)
    assert "points, 1 + 1" in run("train", tmp_path, "-o", tmp_path / "run").output
