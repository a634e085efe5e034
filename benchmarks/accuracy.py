"""Score the presets for masks, points and lines beside geometry alone and scikit-image.

python benchmarks/accuracy.py masks   PIXEL_SKELNETON/test
python benchmarks/accuracy.py points  PIXEL_SKELNETON/test
python benchmarks/accuracy.py pen     OMNIGLOT
python benchmarks/accuracy.py outputs PIXEL_SKELNETON MODEL [--points]
python benchmarks/accuracy.py lines   STARE/test STARE/train [--model M]
python benchmarks/accuracy.py ablation PIXEL_SKELNETON RUNS
"""

from functools import partial
from pathlib import Path

import numpy as np
import typer
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import filters, morphology

import pointcloud
import skeletonnet
from skeletonnet.datasets.pairs import find_pairs
from skeletonnet.inference.network import resolve
from skeletonnet.io.images import read_mask
from skeletonnet.metrics.pixels import f_score

app = typer.Typer(add_completion=False, help=__doc__)
SIGMAS = [(1, 2), (1.5, 2.5, 3.5), (2, 3)]
SCIKIT_IMAGE = {
    "scikit-image `skeletonize`": morphology.skeletonize,
    "scikit-image `medial_axis`": partial(morphology.medial_axis, rng=0),
}


def load(folder):
    return [pair.load() for pair in find_pairs(folder, level=1)]


def row(*cells):
    print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in cells) + " |", flush=True)


def ragged(mask, rng):
    """The outline moved by noise of deviation 1 px, blurred over 2 px."""
    padded = np.pad(mask, 1)
    depth = np.where(
        padded, ndimage.distance_transform_edt(padded) - 0.5, 0.5 - ndimage.distance_transform_edt(~padded)
    )
    noise = ndimage.gaussian_filter(rng.standard_normal(mask.shape), 2)
    return depth[1:-1, 1:-1] > noise / noise.std()


def clouds(pairs, density, noise):
    """Each shape's cloud and its truth: the skeleton, and the points of a full jittered grid within 1 px of it."""
    rng = np.random.default_rng(0)
    for mask, skeleton in pairs:
        grid, curve = pointcloud.sample_cloud(mask, rng), np.argwhere(skeleton)[:, ::-1]
        truth = np.vstack([curve, grid[KDTree(curve).query(grid)[0] < 1]])
        kept = grid[rng.random(len(grid)) < density]
        yield kept + rng.normal(0, noise, kept.shape), truth


@app.command()
def masks(folder: Path):
    """Clean and ragged masks, and how well a skeleton survives enlarging and turning."""
    pairs, rng = load(folder), np.random.default_rng(0)
    rough = [ragged(mask, rng) for mask, _ in pairs]
    ours = skeletonnet.skeletonize
    methods = {
        "Default call": ours,
        "`close_gaps=True`": partial(ours, close_gaps=True),
        "`fill_holes=0`": partial(ours, fill_holes=0),
        "Geometry alone (`model=None`)": partial(ours, model=None),
        "Geometry alone, `close_gaps=True`": partial(ours, model=None, close_gaps=True),
        **SCIKIT_IMAGE,
    }
    row("Method", "Pixel F1", "F@2", "F@2, ragged", "F@2, enlarged 4×", "F@2, turned")
    for name, method in methods.items():
        scores = []
        for (mask, truth), noisy in zip(pairs, rough, strict=True):
            found, (height, width) = method(mask), mask.shape
            enlarged = method(np.kron(mask, np.ones((4, 4), bool))).reshape(height, 4, width, 4).any(axis=(1, 3))
            tolerant = [
                (found, truth),
                (method(noisy), truth),
                (enlarged, found),
                (method(np.rot90(mask)), np.rot90(found)),
            ]
            scores.append([f_score(found, truth), *(f_score(a, b, 2) for a, b in tolerant)])
        row(name, *np.mean(scores, axis=0))


@app.command()
def points(folder: Path):
    """Chamfer distance on dense and sparse clouds derived from the masks."""

    def thinned(cloud):
        mask, placement = pointcloud.rasterize(cloud)
        return placement.to_world(np.argwhere(morphology.skeletonize(mask)))

    pairs = load(folder)
    sets = [list(clouds(pairs, 1, 0)), list(clouds(pairs, 0.25, 0.5))]
    methods = {
        "Default call": pointcloud.skeletonize,
        "Geometry alone (`model=None`)": partial(pointcloud.skeletonize, model=None),
        "scikit-image `skeletonize` on our raster": thinned,
    }
    row("Method", "Dense", "Sparse")
    for name, method in methods.items():
        row(name, *(np.mean([pointcloud.chamfer_distance(method(a), b) for a, b in one]) for one in sets))


@app.command()
def pen(folder: Path):
    """Handwriting: the distance between each skeleton and the recorded path of the pen."""

    def path(file):
        strokes = []
        for stroke in file.read_text().replace("START", "").split("BREAK"):
            if stroke.strip():
                x, y = np.loadtxt(stroke.split(), delimiter=",", ndmin=2).T[:2]
                along = np.append(0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))
                steps = np.arange(0, along[-1] + 0.25, 0.5)
                strokes.append(np.column_stack([np.interp(steps, along, -y), np.interp(steps, along, x)]))
        return np.vstack(strokes)

    characters = [(read_mask(file), path(file.with_suffix(".txt"))) for file in sorted(folder.glob("*.png"))]
    # The recordings and the images have origins a fraction of a pixel apart; the ink's centre of mass tells how far.
    shift = np.median([np.argwhere(mask).mean(axis=0) - truth.mean(axis=0) for mask, truth in characters], axis=0)
    drawn = {"`skeletonize`, its pixels": skeletonnet.skeletonize, **SCIKIT_IMAGE}

    def report(name, found):
        row(name, *(np.mean([pointcloud.chamfer_distance(a, b + by) for a, b in found]) for by in (0, shift)))

    row("Method", "Chamfer distance", "With the origins aligned")
    report("`extract`, its branches", [(skeletonnet.extract(mask).paths.points, truth) for mask, truth in characters])
    for name, draw in drawn.items():
        report(name, [(np.argwhere(draw(mask)), truth) for mask, truth in characters])


@app.command()
def outputs(folder: Path, model: str, points: bool = False):
    """Each of a model's five maps on `test`, cut at the threshold that is best for it on `val`; no selection."""
    network, thresholds = skeletonnet.load_model(model), np.arange(0.1, 1, 0.1)

    def scores(split):
        pairs = load(folder / split)
        if not points:
            maps = [(network.maps(mask), truth) for mask, truth in pairs]
            return {
                name: [[f_score(m[name] > t, truth) for t in thresholds] for m, truth in maps] for name in maps[0][0]
            }
        table = {}
        for cloud, truth in clouds(pairs, 1, 0):
            mask, placement = pointcloud.rasterize(cloud)
            for name, score in network.maps(mask).items():
                cuts = [placement.to_world(np.argwhere(score >= min(t, score.max()))) for t in thresholds]
                table.setdefault(name, []).append([-pointcloud.chamfer_distance(cut, truth) for cut in cuts])
        return table

    val, test = scores("val"), scores("test")
    for name in sorted(val, key=lambda name: (name == "fused", name)):
        row(name, abs(np.mean(test[name], axis=0)[np.mean(val[name], axis=0).argmax()]))


@app.command()
def lines(test: Path, tuning: Path, model: str = "lines"):
    """F@2 on photos of lines, beside Sato's ridge filter at the scales and threshold that are best on `tuning`."""

    def samples(folder):
        for pair in find_pairs(folder, images=True):
            (image, label), field = pair.load(), folder / "field" / f"{pair.name}.png"
            seen = (
                ndimage.binary_erosion(read_mask(field, dark=False), iterations=5) if field.exists() else label | True
            )
            yield image, morphology.skeletonize(label), seen

    def by_sato(image, sigmas, seen):
        ridges = filters.sato(np.atleast_3d(image)[..., image.ndim - 2] / 255, sigmas)
        for times in (1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 8):  # the median response
            band = ridges > times * np.median(ridges[seen])
            yield morphology.skeletonize(morphology.remove_small_objects(band, max_size=100))

    def sato_scores(folder):
        return np.mean(
            [
                [f_score(found & seen, truth & seen, 2) for sigmas in SIGMAS for found in by_sato(image, sigmas, seen)]
                for image, truth, seen in samples(folder)
            ],
            axis=0,
        )

    found = [(skeletonnet.detect(image, model=model).image, truth, seen) for image, truth, seen in samples(test)]
    row(model, np.mean([f_score(ours & seen, truth & seen, 2) for ours, truth, seen in found]))
    row("Sato's filter", sato_scores(test)[sato_scores(tuning).argmax()])


@app.command()
def ablation(folder: Path, runs: Path, epochs: int = 2):
    """The recipe `pixel-dense`, cut short, without one part at a time. Scored on `val`."""
    sides_off = {"side1": 0, "side2": 0, "side3": 0, "side4": 0, "fused": 1}
    variants = {
        "All parts": {},
        "No prior": {"arguments": {"prior": "none"}},
        "No attention": {"arguments": {"attention": False}},
        "No side losses": {"loss_weights": sides_off},
    }
    pairs = load(folder / "val")
    row("Variant", "Pixel F1", "F@2")
    for name, changes in variants.items():
        options = {"recipe": "pixel-dense", "epochs": epochs, "verbose": False, **changes}
        network = resolve(skeletonnet.train(None, folder, runs / name, **options))
        maps = [(network.encoding.maps(mask, network.run, ["fused"])["fused"], truth) for mask, truth in pairs]
        row(name, *(np.mean([f_score(a >= network.threshold, b, within) for a, b in maps]) for within in (0, 2)))


if __name__ == "__main__":
    app()
