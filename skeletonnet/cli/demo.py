"""`skeletonnet demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="The picture to write.")] = Path("skeletonnet-demo.png"),
) -> None:
    """Skeletonize a bundled mask and a point cloud, and draw them beside scikit-image's result."""
    import numpy as np
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from skimage.morphology import skeletonize

    import pointcloud
    import skeletonnet
    from skeletonnet.atomic import atomic_path
    from skeletonnet.datasets.augment import roughen
    from skeletonnet.datasets.samples import horse

    rng = np.random.default_rng(0)
    mask = roughen(horse(), 0.7, 1.5, rng)  # as a segmentation model would leave it
    cloud = pointcloud.sample_cloud(horse(), rng, density=0.3)
    panels = {
        "scikit-image": skeletonnet.Skeleton.from_image(skeletonize(mask)),
        "skeletonnet": skeletonnet.extract(mask),
        "skeletonnet, from points": pointcloud.extract(cloud),
    }
    figure = Figure(figsize=(12, 3.7), layout="constrained")
    for index, (title, skeleton) in enumerate(panels.items()):
        ax = figure.add_subplot(1, 3, index + 1)
        ax.imshow(mask * (index < 2), cmap="Greys", vmin=0, vmax=4)
        if index == 2:
            ax.scatter(cloud[:, 0], cloud[:, 1], s=1, c="silver", linewidths=0)
        ax.add_collection(LineCollection([skeleton.to_world(one.points) for one in skeleton.branches], color="crimson"))
        ax.set_title(f"{title}: {len(skeleton.branches)} branches")
        ax.set_axis_off()
        typer.echo(ax.get_title())
    with atomic_path(out) as partial:
        figure.savefig(partial, format=out.suffix[1:].lower() or "png", dpi=110)
    typer.echo(f"Wrote {out}")
