"""`skeletonnet train`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skeletonnet import presets

from .options import Level

if TYPE_CHECKING:
    from skeletonnet.datasets.pairs import Splits
    from skeletonnet.training import Recipe

SYNTHETIC_SHAPES, SYNTHETIC_IMAGES = 200, 4000


def train(
    data: Annotated[str, typer.Argument(help="A folder of pairs, or 'synthetic' for the built-in data.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The run folder.")],
    recipe: Annotated[
        str | None,
        typer.Option(help="A shipped recipe or a TOML file.", show_default="that of the data's kind"),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A preset, .keras file or run folder to fine-tune.")] = None,
    photo: Annotated[bool, typer.Option("--photo", help="DATA holds photos.")] = False,
    images: Annotated[bool, typer.Option("--images", help="DATA holds grey or colour images of lines.")] = False,
    level: Level = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Raise it to let a finished run go on.")] = None,
    minutes: Annotated[float | None, typer.Option(help="A wall-clock budget.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Examples in a step, over all devices.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Adam's rate.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same run.")] = None,
) -> None:
    """Train a model. The same command resumes a run that was stopped. Options override the recipe."""
    import skeletonnet
    from pointcloud.pairs import holds_clouds
    from skeletonnet.training import Run, load_recipe
    from skeletonnet.training.resuming import with_stored_level

    from .kinds import KINDS

    named = "photos" if photo else "images" if images else "points" if holds_clouds(Path(data), "train") else None
    kind = KINDS[named or (load_recipe(recipe).data if recipe else _kind_of(model))]
    options = {
        "epochs": epochs,
        "minutes": minutes,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "seed": seed,
    }
    given = {name: value for name, value in options.items() if value is not None}
    settings = load_recipe(recipe or (kind.tuning if model else kind.recipe), data=kind.name, **given)
    if level is not None and kind.name == "photos":
        raise ValueError("--level is for masks.")
    if level is not None or not recipe:  # a recipe's level suits the data that it names, and is no default
        settings = load_recipe(settings, level=level)
    if epochs:  # a recipe made for a long run would validate a short one only at its end
        settings = load_recipe(settings, validate_every=min(settings.validate_every, max(1, epochs // 4)))
    settings = with_stored_level(settings, Run(out), data)
    splits = _read(data, settings)
    typer.echo(f"{len(splits.train)} pairs to train on, {len(splits.val)} to validate on")

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as schedulers stop a job
    try:
        run = skeletonnet.train(model, splits, out, recipe=settings)
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command resumes after the last finished epoch.", err=True)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, before)
    if run.best.exists():
        best = run.record["best"]
        typer.echo(f"Best: epoch {best['epoch']}, score {best['score']:.4f}. Use it with: --model {run.folder}")


def _kind_of(model: str | None) -> str:
    """The data that a model was trained on, where that is known, or else what it takes."""
    from skeletonnet.training import Run

    from .kinds import of_image_files

    if model and model not in presets.DATA and Path(model, "run.json").is_file():
        return Run(model).record["settings"]["recipe"]["data"]
    return presets.DATA.get(model or "") or of_image_files(model, photo=False)


def _read(data: str, recipe: "Recipe") -> "Splits":
    import pointcloud.pairs
    from skeletonnet.datasets import synthetic, synthetic_lines
    from skeletonnet.training.data import read_folder

    if data == "synthetic" and not Path(data).is_dir():
        if recipe.data == "images":
            return synthetic_lines.splits(SYNTHETIC_IMAGES, recipe.seed)
        if recipe.data != "masks":
            raise ValueError(f"the built-in shapes are masks, but this recipe trains on {recipe.data}")
        return synthetic.splits(SYNTHETIC_SHAPES, recipe.seed)
    if recipe.data != "points":
        return read_folder(data, recipe.data, recipe.level)
    if pointcloud.pairs.holds_clouds(Path(data), "train"):
        return pointcloud.pairs.find(data)
    return pointcloud.pairs.from_masks(read_folder(data, "masks", recipe.level))
