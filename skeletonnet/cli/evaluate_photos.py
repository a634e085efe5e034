"""`skeletonnet evaluate` on photos."""

from pathlib import Path

import typer


def evaluate_photos(data: Path, model: str | None = None, plot: Path | None = None) -> None:
    """Print the ODS F-measure of a model on the test photos in `data`, and draw its precision-recall curve."""
    from tqdm.auto import tqdm

    from skeletonnet.datasets.photos import find_pairs
    from skeletonnet.inference.detect import photo_model
    from skeletonnet.metrics.ods import precision_recall

    name = str(model or "photo")
    pairs, network = find_pairs(data), photo_model(name)
    samples = (pair.load() for pair in tqdm(pairs, unit="photo", leave=False, disable=None))
    curve = precision_recall((network.maps(photo)["skeleton"], label) for photo, label in samples)
    best = curve.best
    typer.echo(
        f"{len(pairs)} photos: ODS F-measure {curve.ods:.3f} (precision {curve.precision[best]:.3f}, "
        f"recall {curve.recall[best]:.3f}, threshold {curve.thresholds[best]:.2f})"
    )
    if plot:
        curve.plot(plot, name)
