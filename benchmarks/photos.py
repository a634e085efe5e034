"""ProMask's figures, other than the test scores, which `skeletonnet evaluate --photo` prints.

python benchmarks/photos.py ablation SK_LARGE RUNS   labels, losses and the router, on the validation photos
python benchmarks/photos.py ship RUN                 make a run's best model the preset
"""

import tempfile
import zipfile
from pathlib import Path

import typer

import skeletonnet
from skeletonnet import presets
from skeletonnet.datasets import photos
from skeletonnet.models import ProMask

# Labels, their size, loss and router. The first six are the paper's ablation.
VARIANTS = [
    *((labels, 7, "weighted_l2", router) for labels in ("probability", "plain", "flat") for router in (3, 0)),
    ("probability", 5, "cross_entropy", 3),
    ("gaussian", 5, "weighted_l2", 3),
    ("gaussian", 5, "cross_entropy", 3),
]

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def ablation(data: Path, runs: Path, epochs: int = 3) -> None:
    """Train each variant of the preset's recipe for the same few epochs. Finished runs are not repeated."""
    splits = photos.find_splits(data)
    print("| Labels | r | Loss | Router | F |\n|---|---|---|---|---|")
    for labels, size, loss, router in VARIANTS:
        run = skeletonnet.train(
            None,
            splits,
            runs / f"{labels}-{size}-{loss}-{router}",
            recipe="photo",
            epochs=epochs,
            validate_every=epochs,
            weight_decay=0.1,
            arguments={"labels": labels, "label_size": size, "loss": loss, "router": router},
            verbose=False,
        )
        score = run.record["best"]["score"]
        print(f"| {labels} | {size} | {loss} | {'yes' if router else 'no'} | {score:.3f} |", flush=True)


@app.command()
def ship(run: Path) -> None:
    """Store a run's best model as the preset, compressed and with a fresh optimizer, whose state is then all zeros."""
    trained = skeletonnet.load_model(run)
    model = ProMask.from_config(trained.get_config())
    model.set_weights(trained.get_weights())
    model.optimizer.build(model.trainable_variables)
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder, zipped=False)
        with zipfile.ZipFile(presets.locate("photo"), "w", zipfile.ZIP_DEFLATED) as archive:
            for name in ("metadata.json", "config.json", "model.weights.h5"):
                archive.write(Path(folder, name), name)


if __name__ == "__main__":
    app()
