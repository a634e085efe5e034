"""Keras's methods on the base of both networks."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from tiny import Tiny, bars, seeded, splits

from skeletonnet.models.batching import WAITING_BATCHES, batches


@pytest.fixture(scope="module")
def fitted():
    model = seeded()
    model.fit(*bars(20, sizes=(12, 14, 16, 18, 20)), epochs=4, validation_split=0.2, verbose=0)
    return model


def test_fit_learns_every_output_from_one_label(fitted):
    history = fitted.history.history
    for name in ("side_loss", "fused_loss", "val_loss"):
        assert history[name][-1] < 0.6 * history[name][0]


def test_new_shapes_cost_no_new_trace(fitted):
    before = fitted.traces
    fitted.fit(*bars(7, sizes=(13, 15, 17, 19, 21)), batch_size=2, verbose=0)
    assert fitted.traces == before


def test_a_batch_of_prepared_inputs_has_the_outputs_of_a_plain_call(fitted):
    for shape in ((1, 5, 7, 2), (3, 9, 4, 2)):
        inputs = {"image": np.random.default_rng(0).random(shape, "float32")}
        for outputs in (fitted.predict_on_batch(inputs), fitted.predict(inputs, batch_size=2, verbose=0)):
            np.testing.assert_allclose(outputs["fused"], fitted(inputs)["fused"], atol=1e-6)


def test_single_steps_on_prepared_batches_learn():
    model = seeded()
    inputs, target = next(model.batched(((*pair, None) for pair in zip(*bars(4, sizes=(16,)), strict=True)), 4))
    before = model.test_on_batch(inputs, target, return_dict=True)["loss"]
    for _ in range(5):
        model.train_on_batch(inputs, target)
    model.reset_metrics()
    assert model.test_on_batch(inputs, target, return_dict=True)["loss"] < 0.8 * before


def test_evaluate_gives_the_cross_entropy_of_the_predictions_in_any_form(fitted):
    masks, labels = map(np.array, bars(6, sizes=(16,)))
    expected = sum(-np.log(np.where(labels, p, 1 - p)).mean() for p in fitted.predict(masks).values())
    dataset = tf.data.Dataset.from_tensor_slices((masks, labels))
    grey = (255 * masks[..., None].astype("uint8"), 255 * labels[..., None].astype("uint8"))
    for data in ((masks, labels), (list(masks), list(labels)), grey, (dataset,), (dataset.batch(4),)):
        assert fitted.evaluate(*data, verbose=0, return_dict=True)["loss"] == pytest.approx(expected, rel=1e-4)


def test_fit_takes_datasets_and_splits(fitted):
    dataset = tf.data.Dataset.from_tensor_slices(tuple(map(np.array, bars(6, sizes=(16,))))).batch(3)
    for data, options, steps in (
        (dataset, {"validation_data": dataset}, 2),
        (dataset, {"validation_data": bars(2), "steps_per_epoch": 5}, 5),
        (splits(8), {}, 2),
    ):
        before = int(fitted.optimizer.iterations)
        history = fitted.fit(data, epochs=2, verbose=0, **options).history
        assert len(history["val_loss"]) == 2
        assert int(fitted.optimizer.iterations) - before == 2 * steps


def test_predict_keeps_each_size(fitted):
    assert fitted.predict(np.ones((3, 7, 5)))["fused"].shape == (3, 7, 5)
    assert fitted.predict(np.ones((7, 5)))["side"].shape == (7, 5)
    assert fitted.predict(tf.data.Dataset.from_tensor_slices(np.ones((3, 7, 5))).batch(2))["side"].shape == (3, 7, 5)
    assert [one.shape for one in fitted.predict([np.ones((1, 1)), np.ones((4, 9))])["fused"]] == [(1, 1), (4, 9)]


def test_the_threshold_is_saved(fitted, tmp_path):
    fitted.threshold = 0.125
    fitted.save(tmp_path / "model.keras")
    assert keras.saving.load_model(tmp_path / "model.keras").threshold == 0.125


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (np.ones((2, 8, 8)), np.zeros((3, 8, 8)), "as many labels as images"),
        (np.ones((2, 8, 8)), np.zeros((2, 8, 9)), r"image 1: the image has shape \(8, 8\)"),
        (np.full((2, 8, 8), np.nan), np.zeros((2, 8, 8)), "NaN"),
        (np.ones((2, 8, 8)), np.full((2, 8, 8), np.nan), "NaN"),
        (np.ones((8, 8)), np.zeros((8, 8)), r"\(N, H, W\)"),
        (*bars(2)[::-1], "swapped"),
    ],
)
def test_bad_arrays_are_named(fitted, images, labels, message):
    with pytest.raises(ValueError, match=message):
        fitted.fit(images, labels)


def test_an_error_in_the_stream_arrives_as_it_was():
    masks, labels = map(np.array, bars(12, sizes=(16,)))
    masks = masks.astype("float32")
    masks[-1, 0, 0] = np.nan
    with pytest.raises(ValueError, match="mask holds NaN"):
        Tiny().evaluate(tf.data.Dataset.from_tensor_slices((masks, labels)), verbose=0)


def test_batches_are_padded_with_zeros_within_buckets():
    examples = [({"a": np.ones((length, 2))}, np.full((length, 1), length)) for length in (1, 2, 3, 5, 4)]
    found = list(batches(examples, lambda inputs: len(inputs["a"]) % 2, 2))
    assert [target[..., 0].tolist() for _, target in found] == [
        [[1, 0, 0], [3, 3, 3]],
        [[2, 2, 0, 0], [4, 4, 4, 4]],
        [[5, 5, 5, 5, 5]],
    ]
    assert found[0][0]["a"].dtype == np.float32


def test_examples_that_share_no_bucket_do_not_pile_up():
    examples = iter([({"a": np.ones((length, 1))}, np.ones(1)) for length in range(1, 500)])
    next(batches(examples, lambda inputs: len(inputs["a"]), 2))
    assert 499 - len(list(examples)) == 2 * WAITING_BATCHES + 1
