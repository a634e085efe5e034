"""Each notebook runs, and what it shows is true."""

import importlib.util
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parents[1] / "notebooks"
CLAIMS = {
    "1_masks": "assert scores(skeletonnet.skeletonize)[0] > scores(morphology.skeletonize)[0] + 0.2",
    "2_skeletonnet_v2": "assert curves.val_loss.iloc[-1] < curves.val_loss.iloc[0] and f1[1] > f1[0] + 0.05, f1",
    "3_point_clouds": (
        "ours, _, theirs = (pointcloud.chamfer_distance(result, truth) for result in results.values())\n"
        "assert ours < theirs and len(lines.lines) > 100"
    ),
    "4_promask": "assert curve.ods > 0.6 and skeleton.image.any(), curve.ods",
    "5_lines": "assert table.length.sum() > 3000 and scores[1] > scores[0] + 0.1, scores",
    "6_volumes": "assert branches.groupby('order').size().tolist() == [1, 2, 4, 8, 16]",
}


@pytest.fixture
def run(tmp_path, monkeypatch, has_backbone):
    monkeypatch.setenv("OPEN3D_DISABLE_WEB_VISUALIZER", "true")
    monkeypatch.delenv("MPLBACKEND", raising=False)

    def run(name, data=None):
        if name == "3_point_clouds" and not importlib.util.find_spec("open3d"):
            pytest.skip("needs Open3D")
        if name == "4_promask" and not has_backbone:
            pytest.skip("needs DINOv2-small, which is not downloaded")
        notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
        assert notebook.cells[1].source == "DATA = None"
        notebook.cells[1].source = f"DATA = {data!r}"
        notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[name]))
        nbclient.NotebookClient(notebook, timeout=1200, resources={"metadata": {"path": tmp_path}}).execute()
        return notebook

    return run


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_on_the_built_in_data_and_is_stored_with_its_pictures(run, path):
    assert pictures(run(path.stem)) == pictures(nbformat.read(path, as_version=4)) > 0


@pytest.mark.parametrize("name", ["1_masks", "3_point_clouds"])  # the others train for minutes
def test_one_path_puts_a_notebook_on_the_benchmark(run, real_data, name):
    run(name, str(real_data.resolve() / "pixel-skelneton"))
