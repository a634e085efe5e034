"""How `evaluate` scores each kind of input. Each function takes the data's folder and the model's name."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import typer

Methods = dict[str, Callable[[Any], Any]]
Metrics = dict[str, Callable[[Any, Any], float]]

_FIELD_MARGIN = 5  # pixels


def masks(data: Path, model: str | None, close_gaps: bool = False, level: float | None = None) -> None:
    """Pixel F1 and F@2, beside geometry alone and scikit-image."""
    from skimage import morphology

    from skeletonnet import skeletonize
    from skeletonnet.datasets.pairs import find_pairs
    from skeletonnet.metrics.pixels import f_score

    methods = _beside_geometry(partial(skeletonize, close_gaps=close_gaps), model)
    if model is not None:
        methods = _fused_map(model) | methods
    methods["scikit-image skeletonize"] = morphology.skeletonize
    pairs = find_pairs(_test(data), level=level)
    typer.echo(f"{len(pairs)} masks in {_test(data)}")
    metrics: Metrics = {"Pixel F1": f_score, "F@2": partial(f_score, tolerance=2)}
    _report({pair.name: pair.load for pair in pairs}, methods, metrics)


def points(data: Path, model: str | None) -> None:
    """The Chamfer distance, beside geometry alone."""
    from pointcloud import chamfer_distance, skeletonize
    from pointcloud.pairs import find_files, read_pair

    loaders = {cloud.name: partial(read_pair, cloud, truth) for cloud, truth in find_files(_test(data)).items()}
    typer.echo(f"{len(loaders)} clouds in {_test(data)}")
    _report(loaders, _beside_geometry(skeletonize, model), {"Chamfer": chamfer_distance})


def images(data: Path, model: str) -> None:
    """F@2 against scikit-image's skeleton of each label; within the field of view, if a folder ``field`` has it."""
    from scipy.ndimage import binary_erosion
    from skimage.morphology import skeletonize

    from skeletonnet import detect
    from skeletonnet.datasets.pairs import Pair, files_by_name, find_pairs
    from skeletonnet.io.images import read_mask
    from skeletonnet.metrics.pixels import f_score

    pairs, fields = find_pairs(_test(data), images=True), files_by_name(_test(data) / "field")

    def load(pair: Pair) -> tuple:
        (image, label), field = pair.load(), fields.get(pair.name)
        seen = binary_erosion(read_mask(field[0], dark=False), iterations=_FIELD_MARGIN) if field else True
        return image, (skeletonize(label), seen)

    typer.echo(f"{len(pairs)} images in {_test(data)}")
    metrics: Metrics = {"F@2": lambda found, truth: f_score(found & truth[1], truth[0] & truth[1], 2)}
    methods: Methods = {model: lambda image: detect(image, model=model).image}
    _report({pair.name: partial(load, pair) for pair in pairs}, methods, metrics)


def photos(data: Path, model: str, plot: Path | None = None) -> None:
    """The ODS F-measure, and its precision-recall curve."""
    from tqdm.auto import tqdm

    from skeletonnet.datasets.photos import find_pairs
    from skeletonnet.inference.detect import photo_model
    from skeletonnet.metrics.ods import precision_recall

    pairs, network = find_pairs(data), photo_model(model)
    samples = (pair.load() for pair in tqdm(pairs, unit="photo", leave=False, disable=None))
    curve = precision_recall((network.maps(photo)["skeleton"], label) for photo, label in samples)
    best = curve.best
    typer.echo(
        f"{len(pairs)} photos: ODS F-measure {curve.ods:.3f} (precision {curve.precision[best]:.3f}, "
        f"recall {curve.recall[best]:.3f}, threshold {curve.thresholds[best]:.2f})"
    )
    if plot:
        curve.plot(plot, model)


def _test(data: Path) -> Path:
    return data / "test" if (data / "test").is_dir() else data


def _beside_geometry(method: Callable[..., Any], model: str | None) -> Methods:
    named: Methods = {} if model is None else {model: partial(method, model=model)}
    return named | {"geometry alone": partial(method, model=None)}


def _fused_map(model: str) -> Methods:
    """The papers score the full-size form by its thresholded map, which is not yet a thin, connected line."""
    from skeletonnet.inference.network import resolve

    network = resolve(model)
    if network is None or network.encoding.finish == "axis":
        return {}
    maps = partial(network.encoding.maps, run=network.run, names=["fused"])
    return {f"{model}, fused map": lambda mask: maps(mask)["fused"] >= network.threshold}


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
