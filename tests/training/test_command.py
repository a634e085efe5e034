"""`skeletonnet train`, with the tiny network."""

import signal

import pytest
from PIL import Image
from tiny import Tiny, bar
from typer.testing import CliRunner

import skeletonnet
from skeletonnet.cli import app
from skeletonnet.training import Run


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(skeletonnet.models, "Tiny", Tiny, raising=False)
    (tmp_path / "tiny.toml").write_text('model = "Tiny"\nepochs = 9\nvalidate_every = 9\n[arguments]\nwidth = 3\n')
    for half, folder in enumerate([tmp_path / "data/shapes", tmp_path / "data/skeletons"]):
        folder.mkdir(parents=True)
        for index in range(8):
            Image.fromarray(bar(index)[half]).save(folder / f"{index}.png")
    return lambda line: CliRunner().invoke(app, ["train", *line.split()])


def test_train_stop_resume_and_fine_tune(train, monkeypatch):
    command, run, validate = "data -o run --recipe tiny.toml --epochs 2 --seed 3", Run("run"), Tiny.validate

    def stopped(self, pairs):
        if run.best.exists():
            signal.raise_signal(signal.SIGTERM)
        return validate(self, pairs)

    with monkeypatch.context() as patch:
        patch.setattr(Tiny, "validate", stopped)
        assert train(command).exit_code == 130
    assert len(run.history) == 1
    assert run.exported.exists()

    result = train(command)
    assert result.exit_code == 0
    assert "7 pairs to train on, 1 to validate on" in result.output
    assert "after epoch 1" in result.output
    assert len(run.history) == 2

    refused = train(f"{command} --batch-size 2")
    assert refused.exit_code == 1
    assert "batch_size was 4 and is now 2" in refused.output

    assert "Before training" in train("data -o tuned --model run --epochs 1").output
    assert skeletonnet.load_model("tuned").width == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nowhere", "nowhere is not a folder"),
        ("data --recipe nothing", "nothing is neither a file nor one of the recipes"),
        ("data --model nothing", "no model 'nothing'"),
        ("data --learning-rate 0", "learning_rate"),
        ("synthetic --photo", "built-in shapes are masks"),
    ],
)
def test_mistakes_are_named_and_leave_no_folder(train, tmp_path, line, message):
    result = train(f"{line} -o run")
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "run").exists()
