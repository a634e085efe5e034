"""What the input pipeline costs, and whether memory grows with the data.

python benchmarks/training.py DATA --recipe pixel --pairs 80 --pairs 800
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import typer

TIMED_PAIRS = 80


def measure(data: Path, recipe_name: str, count: int) -> str:
    import pointcloud
    from skeletonnet import models, train
    from skeletonnet.datasets.pairs import Splits
    from skeletonnet.models.batching import draws
    from skeletonnet.training import load_recipe
    from skeletonnet.training.data import read_folder
    from skeletonnet.training.devices import Devices

    recipe = load_recipe(recipe_name, epochs=4, validate_every=4)
    splits = (pointcloud.pairs.find if recipe.data == "points" else partial(read_folder, kind=recipe.data))(
        data, level=recipe.level
    )
    model = getattr(models, recipe.model)(**recipe.arguments)
    type(model).export_for_prediction = lambda self, folder: None  # its memory would hide the training's
    pairs = splits.train[:count]
    with tempfile.TemporaryDirectory() as out:
        history = train(model, Splits(pairs, splits.val[:4]), out, recipe=recipe, verbose=False).history
    waited = history.input_wait.iloc[1:].mean()  # the first epoch also warms up
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    began = time.process_time()
    batches = list(model.batched(draws(pairs[:TIMED_PAIRS], (0, 0), recipe.augment), recipe.batch_size))
    preparing = time.process_time() - began
    step = Devices().train_function(model, batches[0])
    step(batches[0])
    began = time.process_time()
    for batch in batches:
        step(batch)
    learning = time.process_time() - began
    share = preparing / (preparing + learning)
    return f"| {recipe_name} | {len(pairs)} | {megabytes:.0f} MB | {waited:.0%} | {share:.0%} |"


def main(data: Path, pairs: Annotated[list[int], typer.Option()], recipe: str = "pixel") -> None:
    print(
        "| Recipe | Pairs | Peak memory | Time waiting for input | Input's share of CPU time |\n|---|---|---|---|---|"
    )
    for count in pairs:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(fresh.submit(measure, data, recipe, count).result(), flush=True)


if __name__ == "__main__":
    typer.run(main)
