import json
import shutil
import weakref

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny import Tiny, bar, bars, seeded, splits

import skeletonnet
from skeletonnet.datasets.pairs import Pair, Splits
from skeletonnet.training import Run

OPTIONS = {"epochs": 4, "augment": {"flip": 0.5}, "verbose": False}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    model = seeded()
    return model, skeletonnet.train(model, splits(), tmp_path_factory.mktemp("run"), **OPTIONS)


@pytest.fixture
def run(trained, tmp_path):
    return Run(shutil.copytree(trained[1].folder, tmp_path / "run"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_holds_the_best_model_and_its_story(trained):
    model, run = trained
    history, best = run.history, keras.saving.load_model(run.best)
    assert list(history.index) == [1, 2, 3, 4]
    assert history.loss[4] < history.loss[1] / 2
    assert run.record["best"]["epoch"] == history.score.idxmax()
    assert run.record["versions"]["keras"] == keras.__version__
    assert best.validate(splits().val) == pytest.approx((history.score.max(), best.threshold))
    assert model.validate(splits().val) == pytest.approx((history.score.max(), model.threshold))
    assert float(run.exported.read_text()) == best.get_weights()[0].sum()
    assert (run.folder / "previews" / f"epoch-{history.score.idxmax():04}.png").exists()
    assert [event.step for event in EventAccumulator(str(run.folder / "logs")).Reload().Tensors("loss")] == [1, 2, 3, 4]


def test_a_finished_run_is_left_alone_and_gives_its_best_model(trained, run):
    before, model = contents(run.folder), Tiny()
    skeletonnet.train(model, splits(), run, **OPTIONS)
    assert contents(run.folder) == before
    np.testing.assert_array_equal(model.get_weights()[0], trained[0].get_weights()[0])


def test_more_epochs_go_on_and_a_worse_model_never_replaces_the_best(run, monkeypatch):
    best, note = run.best.read_bytes(), run.folder / "notes.txt"
    note.write_text("mine")
    monkeypatch.setattr(Tiny, "validate", lambda self, pairs: (0.0, 0.5))
    skeletonnet.train(Tiny(), splits(), run, **OPTIONS | {"epochs": 5})
    assert list(run.history.index) == [1, 2, 3, 4, 5]
    assert run.best.read_bytes() == best
    assert note.read_text() == "mine"


@pytest.mark.parametrize(
    ("width", "count", "options", "message"),
    [
        (4, 14, {"seed": 1}, "recipe.seed was 0 and is now 1"),
        (4, 14, {"augment": {"flip": 0.25}}, "recipe.augment.flip was 0.5 and is now 0.25"),
        (5, 14, {}, "model.width was 4 and is now 5"),
        (4, 13, {}, "data.train was '14 pairs"),
    ],
)
def test_other_settings_are_refused_by_name(run, width, count, options, message):
    before = contents(run.folder)
    with pytest.raises(ValueError, match=message):
        skeletonnet.train(Tiny(width), splits(count), run, **OPTIONS | options)
    assert contents(run.folder) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda run: run.checkpoint.unlink(), "choose another folder"),
        (lambda run: (run.folder / "run.json").unlink(), "choose another folder"),
        (lambda run: run.checkpoint.write_bytes(run.checkpoint.read_bytes()[:999]), "damaged"),
        (lambda run: (run.folder / "run.json").write_text(json.dumps({"format": 99})), "later version"),
    ],
)
def test_a_folder_that_cannot_resume_is_not_overwritten(run, spoil, message):
    spoil(run)
    before = contents(run.folder)
    with pytest.raises(ValueError, match=message):
        skeletonnet.train(Tiny(), splits(), run, **OPTIONS)
    assert contents(run.folder) == before


def test_two_trainers_cannot_share_a_folder(run):
    with run.lock(), pytest.raises(ValueError, match="another process"):
        skeletonnet.train(Tiny(), splits(), run, **OPTIONS)


def test_fine_tuning_that_only_does_harm_keeps_the_model_it_began_with(run, tmp_path):
    model = keras.saving.load_model(run.best)
    weights = model.get_weights()
    options = {"learning_rate": 30.0, "monitor": "val_loss", "patience": 2, "verbose": False}
    tuned = skeletonnet.train(model, splits(), tmp_path / "tuned", **options)
    assert tuned.record["best"]["epoch"] == 0
    assert len(tuned.history) == 2
    np.testing.assert_array_equal(keras.saving.load_model(tuned.best).get_weights()[0], weights[0])


def test_a_models_own_variant_of_adam_does_the_steps(tmp_path):
    @keras.saving.register_keras_serializable("tests")
    class Still(keras.optimizers.Adam):
        def update_step(self, gradient, variable, learning_rate):
            pass

    model = Tiny()
    model.compile(Still(), model.loss)
    before = model.get_weights()[0]
    skeletonnet.train(model, splits(), tmp_path, epochs=1, verbose=False)
    np.testing.assert_array_equal(model.get_weights()[0], before)


def test_arrays_are_split_and_a_change_in_them_is_noticed(tmp_path):
    masks, labels = bars(16)
    run = skeletonnet.train(Tiny(), (masks, labels), tmp_path, max_steps=2, validate_every=5, verbose=False)
    assert run.record["settings"]["data"]["val"].startswith("2 pairs")
    assert run.history.score.notna().tolist() == [True]  # cut short, and validated all the same
    labels[3] = np.roll(labels[3], 1, axis=0)
    with pytest.raises(ValueError, match=r"other settings: data\."):
        skeletonnet.train(Tiny(), (masks, labels), tmp_path, max_steps=2, validate_every=5)


def test_an_interrupt_leaves_an_exported_model_and_a_diverging_run_loses_nothing(tmp_path):
    fault, drawn = [KeyboardInterrupt], []

    def sample(rng):
        drawn.append(rng)
        return bar(0)

    class Failing(Tiny):
        def validate(self, pairs):
            if (tmp_path / "best.keras").exists() and fault:
                raise fault.pop()
            return super().validate(pairs)

    data = Splits([Pair("random", lambda: bar(0), sample)], splits().val)
    with pytest.raises(KeyboardInterrupt):
        skeletonnet.train(Failing(), data, tmp_path, verbose=False)
    run = Run(tmp_path)
    assert drawn
    assert run.exported.exists()

    before, model = contents(tmp_path), Failing()
    model.examples = lambda image, label, rng: [({"image": np.full((4, 4, 2), np.nan)}, np.ones((4, 4, 1)))]
    with pytest.raises(ValueError, match="loss became nan in epoch 2"):
        skeletonnet.train(model, data, tmp_path, verbose=False)
    assert contents(tmp_path) == before


def test_images_are_let_go_as_they_stream(tmp_path):
    alive, most = weakref.WeakValueDictionary(), [0]

    class Watched(Tiny):
        def examples(self, image, label, rng=None):
            found = super().examples(image, label, rng)
            for array in (image, found[0][1]):
                alive[id(array)] = array
            most[0] = max(most[0], len(alive))
            return found

    skeletonnet.train(Watched(), splits(300), tmp_path, epochs=1, verbose=False)
    assert 0 < most[0] < 30
