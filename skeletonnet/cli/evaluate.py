"""`skeletonnet evaluate`."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from .evaluate_photos import evaluate_photos

Methods = dict[str, Callable[[Any], Any]]
Metrics = dict[str, Callable[[Any, Any], float]]


def evaluate(
    data: Annotated[Path, typer.Argument(help="A folder of pairs; if it holds a folder `test`, that one.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A preset, a file, a run folder, or 'none' for geometry alone. By default, the data's preset."
        ),
    ] = None,
    photo: Annotated[bool, typer.Option("--photo", help="DATA holds photos.")] = False,
    close_gaps: Annotated[bool, typer.Option("--close-gaps", help="For masks: apply a 3x3 closing first.")] = False,
    plot: Annotated[Path | None, typer.Option(help="For photos: draw the precision-recall curve here.")] = None,
) -> None:
    """Score a model on masks, point clouds or photos with known skeletons."""
    from pointcloud.pairs import holds_clouds

    if not data.is_dir():
        raise FileNotFoundError(f"{data} is not a folder.")
    folder = data / "test" if (data / "test").is_dir() else data
    photo, clouds = photo or model == "photo", holds_clouds(data, "test")
    if (plot and not photo) or (close_gaps and (photo or clouds)):
        raise ValueError("--plot is for photos, with --photo; --close-gaps is for masks.")
    if photo:
        evaluate_photos(data, model, plot)
    elif clouds:
        _evaluate_clouds(folder, _models(model or "point"))
    else:
        _evaluate_masks(folder, _models(model or "pixel"), close_gaps)


def _models(name: str) -> dict[str, str | None]:
    return ({} if name.lower() == "none" else {name: name}) | {"geometry alone": None}


def _evaluate_masks(folder: Path, models: dict[str, str | None], close_gaps: bool) -> None:
    from skimage import morphology

    from skeletonnet import skeletonize
    from skeletonnet.datasets.pairs import find_pairs
    from skeletonnet.metrics.pixels import f_score

    methods: Methods = {name: partial(skeletonize, model=one, close_gaps=close_gaps) for name, one in models.items()}
    methods["scikit-image skeletonize"] = morphology.skeletonize
    pairs = find_pairs(folder)
    typer.echo(f"{len(pairs)} masks in {folder}")
    _report(
        {pair.name: pair.load for pair in pairs}, methods, {"Pixel F1": f_score, "F@2": partial(f_score, tolerance=2)}
    )


def _evaluate_clouds(folder: Path, models: dict[str, str | None]) -> None:
    from pointcloud import chamfer_distance, skeletonize
    from pointcloud.pairs import find_files, read_pair

    loaders = {cloud.name: partial(read_pair, cloud, truth) for cloud, truth in find_files(folder).items()}
    typer.echo(f"{len(loaders)} clouds in {folder}")
    methods: Methods = {name: partial(skeletonize, model=one) for name, one in models.items()}
    _report(loaders, methods, {"Chamfer": chamfer_distance})


def _report(loaders: Mapping[str, Callable[[], tuple]], methods: Methods, metrics: Metrics) -> None:
    """Print each method's mean of each metric."""
    import numpy as np
    from tqdm.auto import tqdm

    scores = []
    for name, load in tqdm(loaders.items(), unit="pair", leave=False, disable=None):
        given, truth = load()
        try:
            results = [method(given) for method in methods.values()]
            scores.append([[metric(result, truth) for metric in metrics.values()] for result in results])
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    width = max(map(len, methods))
    typer.echo(" " * width + "".join(f"{name:>10}" for name in metrics))
    for name, means in zip(methods, np.mean(scores, axis=0), strict=True):
        typer.echo(name.ljust(width) + "".join(f"{mean:10.4f}" for mean in means))
