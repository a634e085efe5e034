"""How `evaluate` scores each kind of input. Each function takes the data's folder and the model's name."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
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


def volumes(data: Path, model: str | None, close_gaps: bool = False, level: float | None = None) -> None:
    """The distance to the true lines in voxels, the F of their tips, and the error of length, beside scikit-image."""
    from skimage import morphology

    from skeletonnet import Skeleton, extract
    from skeletonnet.io.images import read_shape
    from skeletonnet.io.stacks import is_stack

    def load(volume: Path, truth: Path) -> tuple:
        shape = read_shape(volume, level=level, stack="depth")
        spacing = shape.calibration or 1
        lines = truth if truth.suffix.lower() == ".swc" else read_shape(truth, stack="depth").pixels
        return (shape.pixels, spacing), lines if isinstance(lines, Path) else Skeleton.from_image(
            lines, spacing=spacing
        )

    pairs = traced_files(_test(data), is_stack)
    typer.echo(f"{len(pairs)} volumes in {_test(data)}")
    methods: Methods = {
        "skeletonnet": lambda given: extract(
            given[0], model=model, close_gaps=close_gaps, spacing=given[1], stack="depth"
        ),
        "scikit-image skeletonize": lambda given: Skeleton.from_image(
            morphology.skeletonize(given[0]), spacing=given[1]
        ),
    }
    _report({file.name: partial(load, file, truth) for file, truth in pairs.items()}, methods, _CURVE_METRICS)


def holds_traced_clouds(data: Path) -> bool:
    """Whether a point file lies beside an SWC file of its name."""
    from pointcloud.io.files import is_cloud

    return any(is_cloud(file) and file.with_suffix(".swc").exists() for file in _test(data).glob("*.*"))


def holds_volumes(data: Path) -> bool:
    """Whether the first file to be scored is a volume."""
    from skeletonnet.io.stacks import is_stack

    return any(map(is_stack, sorted(_test(data).glob("*.*"))[:3] + sorted(_test(data).glob("*/*.*"))[:3]))


def traced_files(folder: Path, is_input: Callable[[Path], bool]) -> dict[Path, Path]:
    """Each input in a folder or its subfolders, with its namesake: an SWC file, or any file in ``skeletons/``."""
    from skeletonnet.datasets.pairs import report

    from .batch.inputs import stem_of

    files = [file for file in sorted([*folder.glob("*.*"), *folder.glob("*/*.*")]) if not file.name.startswith(".")]
    truths = {stem_of(file): file for file in files if file.suffix.lower() == ".swc" or file.parent.name == "skeletons"}
    inputs = [file for file in files if file.parent.name != "skeletons" and is_input(file)]
    report(
        [
            f"{file} has no {stem_of(file)}.swc, and no namesake in skeletons/"
            for file in inputs
            if stem_of(file) not in truths
        ],
        str(folder),
    )
    return {file: truths[stem_of(file)] for file in inputs}


def points(data: Path, model: str | None) -> None:
    """The Chamfer distance, beside geometry alone; or against traced trees, with the tips and the length."""
    from pointcloud import chamfer_distance, extract, skeletonize
    from pointcloud.io.files import is_cloud
    from pointcloud.pairs import CLOUD_PATTERN, find_files, read_pair

    if not any(_test(data).glob(CLOUD_PATTERN)):
        traced = traced_files(_test(data), is_cloud)
        typer.echo(f"{len(traced)} clouds in {_test(data)}")
        return _report(
            {file.name: partial(tuple, [file, truth]) for file, truth in traced.items()},
            {"skeletonnet": partial(extract, model=model)},
            _CURVE_METRICS,
        )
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


@lru_cache(maxsize=1)
def _curve_scores(found: Any, truth: Any) -> dict[str, float]:
    """A skeleton against another, or against an SWC file; in the first one's pixels, or a cloud's own units."""
    import numpy as np

    from skeletonnet.io.swc import read_swc
    from skeletonnet.metrics.curves import curve_scores
    from skeletonnet.skeleton.paths import to_graph

    def in_world(skeleton: Any) -> Any:
        points = skeleton.to_world((graph := to_graph(skeleton.paths)).points)
        return graph._replace(points=np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))

    pixel = found.transform.pixel
    scores = curve_scores(in_world(found), read_swc(truth) if isinstance(truth, Path) else in_world(truth), pixel)
    return scores if found.transform.is_array else scores | {"Chamfer": scores["Chamfer"] * pixel}


_CURVE_METRICS: Metrics = {
    name: partial(lambda name, *pair: _curve_scores(*pair)[name], name) for name in ("Chamfer", "Tips F@4", "Length")
}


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
