"""`skeletonnet demo`."""

from pathlib import Path
from typing import Annotated

import typer

_IMAGE_SEED = 9


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="The picture to write.")] = Path("skeletonnet-demo.png"),
) -> None:
    """Skeletonize a mask, a point cloud and a noisy image, and draw them beside scikit-image's result."""
    import numpy as np
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from skimage.morphology import skeletonize

    import pointcloud
    import skeletonnet
    from skeletonnet.atomic import atomic_path
    from skeletonnet.datasets import synthetic_lines
    from skeletonnet.datasets.augment import roughen
    from skeletonnet.datasets.samples import horse

    rng = np.random.default_rng(0)
    mask = roughen(horse(), 0.7, 1.5, rng)  # as a segmentation model would leave it
    cloud = pointcloud.sample_cloud(horse(), rng, density=0.3)
    image = synthetic_lines.image(_IMAGE_SEED, size=328)[0]
    panels = {
        "scikit-image": skeletonnet.Skeleton.from_image(skeletonize(mask)),
        "skeletonnet": skeletonnet.extract(mask),
        "skeletonnet, from points": pointcloud.extract(cloud),
        "skeletonnet, from an image": skeletonnet.detect(image, model="lines"),
    }
    figure = Figure(figsize=(14, 3.4), layout="constrained")
    for index, (title, skeleton) in enumerate(panels.items()):
        ax = figure.add_subplot(1, 4, index + 1)
        if index == 3:
            ax.imshow(image, cmap="gray")
        else:
            ax.imshow(mask * (index < 2), cmap="Greys", vmin=0, vmax=4)
        if index == 2:
            ax.scatter(cloud[:, 0], cloud[:, 1], s=1, c="silver", linewidths=0)
        lines = [skeleton.to_world(one.points) for one in skeleton.branches]
        ax.add_collection(LineCollection(lines, color="crimson", linewidths=0.8 if index == 3 else 1.5))
        ax.set_title(f"{title}: {len(skeleton.branches)} branches")
        ax.set_axis_off()
        typer.echo(ax.get_title())
    with atomic_path(out) as partial:
        figure.savefig(partial, format=out.suffix[1:].lower() or "png", dpi=110)
    typer.echo(f"Wrote {out}")
