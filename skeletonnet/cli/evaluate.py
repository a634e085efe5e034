"""`skeletonnet evaluate`."""

from inspect import signature
from pathlib import Path
from typing import Annotated

import typer

from .options import Level


def evaluate(
    data: Annotated[Path, typer.Argument(help="A folder of pairs; if it holds a folder `test`, that one.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A preset, a file, a run folder, or 'none' for geometry alone. By default, the data's preset."
        ),
    ] = None,
    photo: Annotated[bool, typer.Option("--photo", help="DATA holds photos.")] = False,
    level: Level = None,
    close_gaps: Annotated[bool, typer.Option("--close-gaps", help="For masks: apply a 3x3 closing first.")] = False,
    plot: Annotated[Path | None, typer.Option(help="For photos: draw the precision-recall curve here.")] = None,
) -> None:
    """Score a model on masks, volumes, point clouds, images or photos with known skeletons."""
    from pointcloud.pairs import holds_clouds

    from .kinds import KINDS, is_geometry, of_image_files
    from .scoring import holds_traced_clouds, holds_volumes

    if not data.is_dir():
        raise FileNotFoundError(f"{data} is not a folder.")
    options = {"level": level, "close_gaps": close_gaps or None, "plot": plot}
    given = {name: value for name, value in options.items() if value is not None}
    as_masks = bool(given.keys() & {"level", "close_gaps"})
    name = (
        "points"
        if (holds_clouds(data, "test") or holds_traced_clouds(data)) and not photo
        else of_image_files(model, photo, as_masks)
    )
    kind = KINDS["stacks" if name == "masks" and holds_volumes(data) else name]
    if given.keys() - signature(kind.evaluate).parameters:
        raise ValueError("--plot is for photos, with --photo; --level and --close-gaps are for masks.")
    if is_geometry(model) and kind.needs_model:
        raise ValueError("A photo needs a model: geometry alone works on masks and clouds only.")
    kind.evaluate(data, None if is_geometry(model) else model or kind.preset, **given)
