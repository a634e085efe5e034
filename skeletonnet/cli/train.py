"""`skeletonnet train`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skeletonnet import presets

if TYPE_CHECKING:
    from skeletonnet.datasets.pairs import Splits

SYNTHETIC_SHAPES = 200


def train(
    data: Annotated[str, typer.Argument(help="A folder of pairs, or 'synthetic' for the built-in shapes.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The run folder.")],
    recipe: Annotated[
        str | None,
        typer.Option(help="A shipped recipe or a TOML file.", show_default="pixel, point, photo or finetune"),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A preset, .keras file or run folder to fine-tune.")] = None,
    photo: Annotated[bool, typer.Option("--photo", help="DATA holds photos.")] = False,
    epochs: Annotated[int | None, typer.Option(min=1, help="Raise it to let a finished run go on.")] = None,
    minutes: Annotated[float | None, typer.Option(help="A wall-clock budget.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Examples in a step, over all devices.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Adam's rate.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same run.")] = None,
) -> None:
    """Train a model. The same command resumes a run that was stopped. Options override the recipe."""
    import skeletonnet
    from pointcloud.pairs import holds_clouds
    from skeletonnet.training import load_recipe

    clouds = holds_clouds(Path(data), "train")
    options = {
        "data": "photos" if photo else "points" if clouds else None if recipe else _kind_of(model),
        "epochs": epochs,
        "minutes": minutes,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "seed": seed,
    }
    settings = load_recipe(
        recipe or ("finetune" if model else "photo" if photo else "point" if clouds else "pixel"),
        **{name: value for name, value in options.items() if value is not None},
    )
    if epochs:  # a recipe made for a long run would validate a short one only at its end
        settings = load_recipe(settings, validate_every=min(settings.validate_every, max(1, epochs // 4)))
    splits = _read(data, settings.data, settings.seed)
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


def _kind_of(model: str | None) -> str | None:
    """The data that a preset or a run was trained on, where that is known."""
    from skeletonnet.training import Run

    if model and model not in presets.DATA and Path(model, "run.json").is_file():
        return Run(model).record["settings"]["recipe"]["data"]
    return presets.DATA.get(model or "")


def _read(data: str, kind: str, seed: int) -> "Splits":
    if data == "synthetic" and not Path(data).is_dir():
        if kind != "masks":
            raise ValueError(f"the built-in shapes are masks, but this recipe trains on {kind}")
        from skeletonnet.datasets import synthetic

        return synthetic.splits(SYNTHETIC_SHAPES, seed)
    if kind == "photos":
        from skeletonnet.datasets import photos

        return photos.find_splits(Path(data))
    if kind == "points":
        import pointcloud.pairs

        return pointcloud.pairs.find(Path(data))
    from skeletonnet.datasets.pairs import find_splits

    return find_splits(data)
