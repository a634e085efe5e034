"""`skeletonnet demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

_IMAGE_SEED = 9


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="The picture to write.")] = Path("skeletonnet-demo.png"),
) -> None:
    """Skeletonize a mask, beside scikit-image; a noisy image; a volume; and a point cloud."""
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    from skeletonnet.atomic import atomic_path

    from .kernels import explained

    figure = Figure(figsize=(16, 3.3), layout="constrained")
    axes = figure.subplots(1, 5, width_ratios=[6, 6, 5, 5, 5])
    with explained():
        for ax, (title, skeleton, columns) in zip(axes, _panels(axes), strict=True):
            lines = [skeleton.to_world(one.points)[:, columns] for one in skeleton.branches]
            ax.add_collection(LineCollection(lines, color="crimson", linewidths=1.5 if len(lines) < 100 else 0.8))
            ax.set(title=f"{title}: {len(lines)} branches", aspect="equal")
            ax.set_axis_off()
            typer.echo(ax.get_title())
    with atomic_path(out) as partial:
        figure.savefig(partial, format=out.suffix[1:].lower() or "png", dpi=100)
    typer.echo(f"Wrote {out}")


def _panels(axes: Any) -> list[tuple[str, Any, list[int]]]:
    """Draw each input, and give its title, its skeleton, and the two of its coordinates that are shown."""
    import numpy as np
    from skimage.morphology import skeletonize

    import pointcloud
    import skeletonnet
    from skeletonnet.datasets import samples, synthetic_lines
    from skeletonnet.datasets.augment import roughen

    mask = roughen(samples.horse(), 0.7, 1.5, np.random.default_rng(0))  # as a segmentation model would leave it
    image, volume, cloud = synthetic_lines.image(_IMAGE_SEED, size=328)[0], samples.airways(), samples.scanned_tree()
    for ax in axes[:2]:
        ax.imshow(mask, cmap="Greys", vmin=0, vmax=4)
    axes[2].imshow(image, cmap="gray")
    axes[3].imshow(np.sqrt(volume.sum(axis=1)), cmap="Greys", vmax=9)
    axes[4].scatter(cloud[::4, 0], cloud[::4, 2], s=1, c="darkgrey", linewidths=0)
    return [
        ("A mask, by scikit-image", skeletonnet.Skeleton.from_image(skeletonize(mask)), [0, 1]),
        ("By skeletonnet", skeletonnet.extract(mask), [0, 1]),
        ("An image", skeletonnet.detect(image, model="lines"), [0, 1]),
        ("A volume", skeletonnet.extract(volume), [0, 2]),
        ("A point cloud", pointcloud.extract(cloud), [0, 2]),
    ]
