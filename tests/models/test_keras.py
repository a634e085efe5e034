"""Both forms behave as Keras models do."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import skeletonnet
from skeletonnet.datasets import synthetic
from skeletonnet.encoding.dense import distance_map
from skeletonnet.layers import DistanceMap
from skeletonnet.models import SkeletonNetV2

OUTPUTS = ("side1", "side2", "side3", "side4", "fused")
MASKS, LINES = synthetic.arrays(8, size=64)


def small(form, **options):
    keras.utils.set_random_seed(0)
    return SkeletonNetV2(form, widths=(4, 4, 4, 4), depth=1, **options)


@pytest.fixture(scope="module", params=["slim", "paper"])
def model(request):
    return small(request.param)


def steps(model, *data, **options):
    before = int(model.optimizer.iterations)
    model.fit(*data, **{"verbose": 0} | options)
    return int(model.optimizer.iterations) - before


def test_fit_takes_keras_arguments_generators_and_datasets(model):
    def generator():
        while True:
            yield MASKS[:4], LINES[:4], np.ones(4)

    class Counting(keras.utils.PyDataset):
        num_batches, begun, ended = 2, 0, 0

        def __getitem__(self, index):
            return MASKS[index::2], LINES[index::2]

        def on_epoch_begin(self):
            self.begun += 1

        def on_epoch_end(self):
            self.ended += 1

    history = model.fit(MASKS, LINES, 4, 1, 0, validation_data=(MASKS, LINES, np.ones(8))).history
    assert len(history["val_loss"]) == 1
    assert steps(model, generator(), steps_per_epoch=3, epochs=2, validation_data=generator(), validation_steps=1) == 6
    assert steps(model, tf.data.Dataset.from_tensor_slices((MASKS, LINES)).batch(8)) == 1
    dataset = Counting()
    assert steps(model, dataset, epochs=3) == 6 and dataset.begun == dataset.ended == 3


def test_sample_weights_weigh_each_image(model):
    def loss(masks, lines, **options):
        return model.evaluate(masks, lines, 8, 0, return_dict=True, **options)["loss"]

    first, second = loss(MASKS[:1], LINES[:1]), loss(MASKS[1:2], LINES[1:2])
    assert loss(MASKS[:2], LINES[:2], sample_weight=np.array([3, 0.5])) == pytest.approx(
        (3 * first + second / 2) / 2, rel=1e-3
    )


def test_weights_for_images_suit_any_loss_and_metric():
    model, weights = small("paper"), np.array([3, 0, 0, 1.0])
    masks, lines = MASKS[:4, 30:34, 30:34], LINES[:4, 30:34, 30:34]  # as many images as pixels in a row
    model.compile("adam", {"fused": "mse"}, weighted_metrics=["mae"])
    found, errors = (
        model.evaluate(masks, lines, 4, 0, weights, return_dict=True),
        model.predict(list(masks))["fused"] - lines,
    )
    assert found["loss"] == pytest.approx(np.mean(weights * (errors**2).mean(axis=(1, 2))), rel=1e-3)
    assert found["fused_mae"] == pytest.approx(np.average(abs(errors).mean(axis=(1, 2)), weights=weights), rel=1e-3)


def test_a_weight_for_each_pixel_leaves_pixels_out():
    model, weights = small("paper"), np.ones(LINES.shape)
    weights[:, 32:] = 0
    spoiled = np.where(weights, LINES, LINES[::-1])
    losses = [model.evaluate(MASKS, y, verbose=0, sample_weight=weights)[0] for y in (LINES, spoiled)]
    assert losses[0] == pytest.approx(losses[1]) and losses[0] != pytest.approx(
        model.evaluate(MASKS, LINES, verbose=0)[0]
    )


@pytest.mark.parametrize("form", ["slim", "paper"])
def test_any_loss_and_metric_gives_its_true_value(form):
    model = small(form)
    losses = ["mse", keras.losses.Dice(), "binary_crossentropy", "mae", "mse"]
    metrics = ["binary_accuracy", keras.metrics.Precision(0.01, name="precision"), keras.metrics.AUC(name="auc")]
    model.compile("adam", losses, [1, 0, 0, 0, 0], metrics)
    found = model.evaluate(MASKS, LINES, 8, 0, return_dict=True)

    alone = [model.preprocess(MASKS[i : i + 1], LINES[i : i + 1]) for i in range(8)]  # with no padding
    scores = [np.ravel(model(inputs)["fused"]) for inputs, _, _ in alone]
    sides = [{name: np.ravel(one) for name, one in model(inputs).items()} for inputs, _, _ in alone]
    truths = [target.ravel() for _, target, _ in alone]
    weights = [
        np.broadcast_to(weight.ravel(), truth.shape) for (_, _, weight), truth in zip(alone, truths, strict=True)
    ]
    squares = [np.average((one["side1"] - y) ** 2, weights=w) for one, y, w in zip(sides, truths, weights, strict=True)]
    y, p, second = np.concatenate(truths), np.concatenate(scores), np.concatenate([one["side2"] for one in sides])
    assert found["loss"] == pytest.approx(np.mean(squares), rel=1e-3)
    assert found["side2_loss"] == pytest.approx(1 - 2 * (y * second).sum() / (y + second).sum(), abs=1e-3)
    assert found["fused_binary_accuracy"] == pytest.approx(np.mean((p > 0.5) == y), abs=1e-4)
    assert found["fused_precision"] == pytest.approx(y[p > 0.01].mean(), abs=1e-4)
    assert found["fused_auc"] == pytest.approx(float(keras.metrics.AUC()(y, p)), abs=1e-3)


def test_it_is_called_stepped_and_described_on_plain_images(model, capsys):
    called, predicted = model(MASKS[:2, ..., None].astype("float32")), model.predict_on_batch(MASKS[:2])
    assert set(called) == set(model.output_names) == set(OUTPUTS) and predicted["fused"].shape == (2, 64, 64, 1)
    np.testing.assert_allclose(called["fused"], predicted["fused"], atol=1e-4)
    assert np.isfinite(model.train_on_batch(MASKS[:4], LINES[:4], return_dict=True)["loss"])
    assert model.get_layer("fused").name == "fused"
    model.summary(line_length=200)
    summary = capsys.readouterr().out
    assert "?" not in summary and "unbuilt" not in summary and f"Trainable params: {model.count_params():,}" in summary


@pytest.mark.parametrize("form", ["slim", "paper"])
def test_a_loop_of_ones_own_learns(form):
    model, optimizer = small(form), keras.optimizers.Adam(0.01)
    plain = (MASKS[..., None].astype("float32"), LINES[..., None].astype("float32"), None)
    inputs, target, weights = plain if form == "paper" else model.preprocess(MASKS, LINES)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            outputs = model(inputs, training=True).values()
            loss = sum(skeletonnet.losses.DiceBCE()(target, output, weights) for output in outputs)
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    losses = [float(step()) for _ in range(25)]
    assert losses[-1] < 0.9 * losses[0]


def test_weights_carry_the_threshold_and_an_export_runs_alone(model, tmp_path):
    model.threshold = 0.3
    model.save_weights(tmp_path / "a.weights.h5")
    other = small(model.form)
    other.optimizer.build(other.trainable_variables)
    other.load_weights(tmp_path / "a.weights.h5")
    assert other.threshold == 0.3
    other.export(tmp_path / "saved", verbose=False)
    inputs = MASKS[:2, :50, :, None].astype("float32") if model.form == "paper" else model.preprocess(MASKS, LINES)[0]
    loaded = tf.saved_model.load(tmp_path / "saved")
    served = loaded.serve(inputs)
    np.testing.assert_allclose(served["fused"], model(inputs)["fused"], atol=1e-5)


def test_train_takes_a_plain_function_as_the_loss(tmp_path, monkeypatch):
    monkeypatch.setattr(SkeletonNetV2, "export_for_prediction", lambda *_: None)  # slow
    model = small("slim")
    model.compile("adam", lambda truth, scores: 100 + keras.ops.mean(abs(truth - scores), axis=-1))
    run = skeletonnet.train(model, (MASKS, LINES), tmp_path, epochs=1, verbose=False)
    assert 100 < run.history["fused_loss"].item() < 101
    np.testing.assert_array_equal(skeletonnet.load_model(run).get_weights()[0], model.get_weights()[0])


@pytest.mark.parametrize("seed", range(4))
def test_the_graphs_distance_map_is_opencvs(seed):
    mask = synthetic.shape(seed, 70)[0][10 * seed :, : 70 - 9 * seed]
    np.testing.assert_allclose(DistanceMap()(mask[None, ..., None] * 1.0)[0, ..., 0], distance_map(mask), atol=1e-4)
