"""ProMask's figures.

python benchmarks/photos.py scores SK_LARGE          the preset, on the test photos
python benchmarks/photos.py ablation SK_LARGE RUNS   labels, losses and the router, on the validation photos
python benchmarks/photos.py ship RUN                 make a run's best model the preset
"""

from pathlib import Path

import numpy as np
import typer

import skeletonnet
from skeletonnet import presets
from skeletonnet.datasets import photos
from skeletonnet.inference.network import open_model
from skeletonnet.metrics.ods import count_matches, precision_recall
from skeletonnet.models.export import export_keras, export_onnx

# Labels, their size, loss and router. The first six are the paper's ablation.
VARIANTS = [
    *((labels, 7, "weighted_l2", router) for labels in ("probability", "plain", "flat") for router in (3, 0)),
    ("probability", 5, "cross_entropy", 3),
    ("gaussian", 5, "weighted_l2", 3),
    ("gaussian", 5, "cross_entropy", 3),
]

ABLATED = {
    "side": 294,
    "mask_weight": 0,
    "roam": False,
    "views": [[1.0, 0], [1.1, 10], [0.88, -8], [1.0, -20], [1.2, -4], [0.72, 16]],
}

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
            arguments={"labels": labels, "label_size": size, "loss": loss, "router": router} | ABLATED,
            verbose=False,
        )
        score = run.record["best"]["score"]
        print(f"| {labels} | {size} | {loss} | {'yes' if router else 'no'} | {score:.3f} |", flush=True)


@app.command()
def scores(data: Path, model: str = "photo") -> None:
    """Score the maps and the finished skeletons of the test photos, and the maps of those photos padded."""
    network, pairs = open_model(model), [pair.load() for pair in photos.find_pairs(data)]
    labels, skeletons = [label for _, label in pairs], [skeletonnet.detect(photo, model=model) for photo, _ in pairs]

    def ods(name, maps, truths=labels, **options):
        print(f"| {name} | {precision_recall(zip(maps, truths, strict=True), **options).ods:.3f} |", flush=True)

    def f_measure(name, drawings):
        counts = (count_matches(lines, [lines], label)[0] for lines, label in zip(drawings, labels, strict=True))
        right, found, _, true = sum(counts)
        print(f"| {name} | {2 * right / (found + true):.3f} |", flush=True)

    ods("ODS F of the map", (one.score for one in skeletons))
    ods("The same, matched leniently", (one.score for one in skeletons), one_to_one=False)
    f_measure("F of the finished skeleton", (one.image for one in skeletons))
    f_measure(
        "Geometry alone, on the mask", (skeletonnet.skeletonize(one.mask, model=None, detail=0.8) for one in skeletons)
    )
    print(f"| Pieces | {np.mean([len(one.objects()['length']) for one in skeletons]):.2f} |")
    for name, width in {
        "all points": lambda one: 2 * one.paths.radii.mean(),
        "`objects()`": lambda one: one.objects()["mean_width"][one.objects()["length"].argmax()],
    }.items():
        errors = [
            abs(width(one) / label[label > 0].mean() - 1) if one.branches else 1
            for one, label in zip(skeletons, labels, strict=True)
        ]
        print(f"| Median error of the mean width, by {name} | {np.median(errors):.1%} |")
    margins = [[(side // 2, side - side // 2) for side in label.shape] for label in labels]
    padded = [
        network.maps(np.pad(photo, [*margin, (0, 0)], "edge"))["skeleton"]
        for (photo, _), margin in zip(pairs, margins, strict=True)
    ]
    ods("Padded, within 1% of the new diagonal", padded, map(np.pad, labels, margins))
    crops = (one[top:-bottom, left:-right] for one, ((top, bottom), (left, right)) in zip(padded, margins, strict=True))
    ods("Padded, scored within the photo as before", crops)


@app.command()
def ship(run: Path) -> None:
    """Store a run's best model as the preset."""
    model = skeletonnet.load_model(run)
    export_keras(model, presets.folder("photo") / "model.keras")
    export_onnx(model, presets.folder("photo") / "model.onnx")


if __name__ == "__main__":
    app()
