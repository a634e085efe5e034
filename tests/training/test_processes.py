"""Real processes: killed, resumed, and joined into a cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest
import tiny

import skeletonnet
from skeletonnet.training import Run

# Everything that a resumed run could forget: dropout's state, Adam's moments, the warm-up, the plateau, the patience.
EVENTFUL = {
    "arguments": {"dropout": 0.2},
    "augment": {"rotate": 0.5, "flip": 0.5, "ragged": 0.5},
    "epochs": 30,
    "learning_rate": 0.3,
    "warmup_steps": 10,
    "plateau_epochs": 1,
    "patience": 3,
}
# Devices draw their own dropout, so they can match one device only without it. Some batches do not divide by two.
STEADY = {"epochs": 4, "schedule": "cosine", "clip_norm": 0.2, "weight_decay": 0.1, "augment": {"flip": 0.5}}
COLUMNS = ["loss", "val_loss", "score", "learning_rate"]


@pytest.fixture
def start():
    processes = []

    def start(out, options, **environment):
        command = [sys.executable, tiny.__file__, json.dumps({"out": str(out), **options})]
        processes.append(subprocess.Popen(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | environment))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def train_here():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(skeletonnet.models, "Tiny", tiny.Tiny, raising=False)
        yield lambda out, options: skeletonnet.train(None, tiny.splits(), out, recipe={"model": "Tiny"}, **options)


@pytest.fixture(scope="module")
def one_device(train_here, tmp_path_factory):
    return train_here(tmp_path_factory.mktemp("one"), STEADY)


def assert_same(run, expected, tolerance):
    pd.testing.assert_frame_equal(run.history[COLUMNS], expected.history[COLUMNS], rtol=tolerance, atol=0)
    assert run.record["best"]["epoch"] == expected.record["best"]["epoch"]
    ours, theirs = (keras.saving.load_model(one.best).get_weights() for one in (run, expected))
    for found, wanted in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance)


def test_a_run_killed_again_and_again_ends_exactly_as_an_unbroken_one(start, train_here, tmp_path):
    whole = train_here(tmp_path / "whole", EVENTFUL)
    assert len(whole.history) < EVENTFUL["epochs"]
    assert whole.history.learning_rate.iloc[-1] < 0.1 * EVENTFUL["learning_rate"]

    killed = Run(tmp_path / "killed")
    # First between a checkpoint and its best model, then on the plateau with the next checkpoint half in place.
    for kill in (["best.keras", 1], ["checkpoint.npz", len(whole.history) - 1]):
        assert start(killed.folder, EVENTFUL | {"kill": kill}).wait(300) == -signal.SIGKILL
    train_here(killed, EVENTFUL)
    assert_same(killed, whole, tolerance=0)
    assert {path.name for path in killed.folder.iterdir()} == {path.name for path in whole.folder.iterdir()}


def test_another_seed_gives_another_run(train_here, one_device, tmp_path):
    other = train_here(tmp_path, STEADY | {"seed": 1, "epochs": 1})
    assert other.history.loss[1] != pytest.approx(one_device.history.loss[1], rel=1e-3)


def test_mirrored_devices_match_one(start, one_device, tmp_path):
    assert start(tmp_path, STEADY | {"devices": 2}).wait(300) == 0
    assert_same(Run(tmp_path), one_device, tolerance=1e-4)
    fitted = tiny.seeded()
    fitted.fit(*tiny.bars(6), batch_size=2, epochs=2, shuffle=False, verbose=0)
    np.testing.assert_allclose(np.load(tmp_path / "fitted.npy"), fitted.get_weights()[0], atol=1e-4)


def test_two_workers_match_one_device_and_resume_after_one_is_killed(start, one_device, tmp_path):
    def cluster(chief_options):
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            workers = [f"127.0.0.1:{server.getsockname()[1]}" for server in (first, second)]
        return [
            start(
                tmp_path,
                STEADY | {"minutes": 600} | options,
                TF_CONFIG=json.dumps({"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}}),
                no_proxy="127.0.0.1",
            )
            for index, options in enumerate([chief_options, {}])
        ]

    chief, worker = cluster({"kill": ["checkpoint.npz", 3]})
    assert chief.wait(300) == -signal.SIGKILL
    worker.kill()  # as a scheduler does, when one task of a job has died
    assert len(Run(tmp_path).history) == 2
    assert [process.wait(300) for process in cluster({})] == [0, 0]
    assert_same(Run(tmp_path), one_device, tolerance=1e-4)
