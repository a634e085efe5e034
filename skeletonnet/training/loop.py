"""The epochs of a run: learn, validate, record."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm.auto import tqdm

from skeletonnet.atomic import atomic_path
from skeletonnet.datasets.pairs import Splits
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Draw, Stream, draws
from skeletonnet.training.devices import Devices
from skeletonnet.training.previews import preview
from skeletonnet.training.recipe import Recipe
from skeletonnet.training.run import Run
from skeletonnet.training.settings import versions

_FEW = 8  # images


class Loop:
    """Takes a compiled model from its run's checkpoint to the recipe's end. Only the chief validates and writes."""

    def __init__(
        self,
        model: SkeletonModel,
        splits: Splits,
        recipe: Recipe,
        run: Run,
        settings: dict[str, Any],
        devices: Devices,
        verbose: bool,
    ) -> None:
        self.model, self.splits, self.recipe, self.run, self.settings = model, splits, recipe, run, settings
        self.devices, self.verbose = devices, verbose and devices.is_chief
        self.replica = devices.replicate(model)
        # Metrics are left out: they start afresh with every step, and exist only after the first.
        metrics = {id(variable) for variable in self.replica.metrics_variables}
        state = [variable for variable in self.replica.variables if id(variable) not in metrics]
        self.variables = [*state, *self.replica.optimizer.variables]
        self.progress = run.restore(self.variables)
        if devices.from_chief(self.progress.steps) != self.progress.steps:
            raise ValueError(f"{run.folder} differs from the chief's: all workers need the same shared folder")
        self.rate = float(self.replica.optimizer.learning_rate.numpy())
        self._gather()

    def finish(self, fine_tuning: bool) -> None:
        """Train until the recipe says stop."""
        progress, recipe = self.progress, self.recipe
        self._publish()
        if progress.epoch:
            self._say(f"Resuming {self.run.folder} after epoch {progress.epoch}")
        if progress.is_over(recipe):
            return
        self._started = time.monotonic() - progress.seconds
        training = Stream(self._batches)
        self._validation = Stream(lambda: self.model.batched(draws(self.splits.val), recipe.batch_size))
        self._step = self.devices.train_function(self.replica, training.first[0])
        if fine_tuning and progress.epoch == 0 and progress.best_epoch is None:
            self._say(f"Before training: score {self._validate()['score']:.4f}")
            self._commit()
        while not progress.is_over(recipe):
            row = self._learn(training)
            progress.epoch += 1
            self._gather()
            if progress.epoch % recipe.validate_every == 0 or progress.spent(recipe) >= 1:
                row |= self._validate()
            self._read_clock()
            if "score" not in row and progress.spent(recipe) >= 1:
                row |= self._validate()
            progress.history.append({"epoch": progress.epoch, **row, "seconds": round(progress.seconds, 1)})
            self._commit()
            self._log(row)

    def _batches(self) -> Iterator[Any]:
        """This epoch's batches, each with the share of the pairs that was drawn before it."""
        pairs, drawn, before = self.splits.train, 0, 0

        def counted() -> Iterator[Draw]:
            nonlocal drawn
            for draw in draws(pairs, (self.recipe.seed, self.progress.epoch), self.recipe.augment):
                drawn += 1
                yield draw

        for batch in self.model.batched(counted(), self.recipe.batch_size, mix=True):
            yield batch, np.array([before, drawn], np.int32)
            before = drawn

    def _learn(self, training: Stream) -> dict[str, float]:
        progress, recipe, pairs = self.progress, self.recipe, len(self.splits.train)
        totals: dict[str, float] = defaultdict(float)
        examples, busy, rate, began = 0, 0.0, self.rate, time.monotonic()
        title = f"Epoch {progress.epoch + 1}/{recipe.epochs}"
        with tqdm(desc=title, total=pairs, unit="image", leave=False, disable=None if self.verbose else True) as bar:
            for batch, drawn in training:
                arrived = time.monotonic()
                before, after = drawn.numpy().tolist()
                rate = self.rate * progress.rate_factor(recipe, before / pairs)
                self.replica.optimizer.learning_rate = rate
                size = len(batch[1])
                for name, value in self._step(batch).items():
                    totals[name] += size * float(value)
                if not math.isfinite(totals["loss"]):
                    raise ValueError(
                        f"the loss became {totals['loss']} in epoch {progress.epoch + 1}; the last checkpoint and "
                        "the best model are kept. Try a lower learning_rate or a clip_norm in a new folder"
                    )
                examples += size
                progress.steps += 1
                bar.set_postfix(loss=f"{totals['loss'] / examples:.4f}", refresh=False)
                bar.update(after - before)
                if recipe.minutes:
                    self._read_clock()
                busy += time.monotonic() - arrived
                if progress.spent(recipe) >= 1:
                    break
        self.replica.optimizer.learning_rate = self.rate  # saved models keep the full rate, for whoever goes on
        waiting = round(1 - busy / (time.monotonic() - began), 4)
        losses = {name: totals[name] / examples for name in sorted(totals, key=lambda name: (name != "loss", name))}
        return losses | {"learning_rate": rate, "input_wait": waiting}

    def _validate(self) -> dict[str, float]:
        results = [0.0, 0.0, 0.0]
        if self.devices.is_chief:
            with self._validation.plain_errors():
                losses = self.model.evaluate(self._validation.dataset, verbose=0, return_dict=True)
            results = [float(value) for value in (losses["loss"], *self.model.validate(self.splits.val))]
            if self.model.takes == "images" and len(self.splits.val) < _FEW // 2:
                # People label one image more closely than another, so one or two would set a threshold by chance.
                results[2] = self.model.validate([*self.splits.val, *self.splits.train[:_FEW]][:_FEW])[1]
        val_loss, score, threshold = self.devices.from_chief(results)
        self.progress.judge(self.recipe, val_loss, score, threshold)
        return {"val_loss": val_loss, "score": score, "threshold": threshold}

    def _gather(self) -> None:
        if self.replica is not self.model:
            self.model.set_weights(self.replica.get_weights())

    def _read_clock(self) -> None:
        self.progress.seconds = self.devices.from_chief(time.monotonic() - self._started)

    def _commit(self) -> None:
        if self.devices.is_chief:
            self.run.save_checkpoint(self.progress, self.variables)
        self._publish()

    def _publish(self) -> None:
        """Write what follows from the checkpoint, whose values the model holds."""
        if not self.devices.is_chief:
            return
        progress = self.progress
        if progress.threshold is not None and progress.best_epoch == progress.epoch != self.run.saved_epoch():
            self.model.threshold = progress.threshold
            self.run.exported.unlink(missing_ok=True)  # it is of the earlier best
            _save(self.model, self.run.best)
        self.run.write_record(self.settings, versions(), progress)

    def _log(self, row: dict[str, float]) -> None:
        if not self.devices.is_chief:
            return
        epoch, is_best = self.progress.epoch, self.progress.best_epoch == self.progress.epoch
        shown = "  ".join(f"{name} {row[name]:.4f}" for name in ("loss", "val_loss", "score") if name in row)
        self._say(f"Epoch {epoch}/{self.recipe.epochs}  {shown}  {self.progress.seconds:.0f} s{'  best' * is_best}")
        with self._board.as_default(step=epoch):
            for name, value in row.items():
                tf.summary.scalar(name, value)
        self._board.flush()
        if is_best or epoch == 1:
            (self.run.folder / "previews").mkdir(exist_ok=True)
            with atomic_path(self.run.folder / "previews" / f"epoch-{epoch:04}.png") as path:
                preview(self.model, self.splits.val).save(path)

    @cached_property
    def _board(self) -> tf.summary.SummaryWriter:
        return tf.summary.create_file_writer(str(self.run.folder / "logs"))

    def _say(self, line: str) -> None:
        if self.verbose:
            print(line, flush=True)


def _save(model: SkeletonModel, path: Path) -> None:
    """A loss or metric that Keras could not load again, such as a plain function, must not lock the weights away."""
    try:
        keras.saving.deserialize_keras_object(model.get_compile_config())
    except (TypeError, ValueError, NotImplementedError):
        model = model.bare_copy()
    with atomic_path(path) as temporary:
        model.save(temporary)
