"""`skeletonnet train`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from skeletonnet.datasets.pairs import Splits

SYNTHETIC_SHAPES = 200


def train(
    data: Annotated[str, typer.Argument(help="A folder of pairs, or 'synthetic' for the built-in shapes.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The run folder.")],
    recipe: Annotated[
        str | None,
        typer.Option(help="A shipped recipe or a TOML file.", show_default="pixel, photo or finetune"),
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
    from skeletonnet.training import load_recipe

    options = {"epochs": epochs, "minutes": minutes, "batch_size": batch_size, "learning_rate": learning_rate}
    kind = "photos" if photo or model == "photo" else "points" if model == "point" else None
    options |= {"seed": seed, "data": kind}
    settings = load_recipe(
        recipe or ("finetune" if model else "photo" if photo else "pixel"),
        **{name: value for name, value in options.items() if value is not None},
    )
    splits = _read(data, settings.data, settings.seed)
    typer.echo(f"{len(splits.train)} pairs to train on, {len(splits.val)} to validate on")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as schedulers stop a job
    try:
        run = skeletonnet.train(model, splits, out, recipe=settings)
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command resumes after the last finished epoch.", err=True)
        raise typer.Exit(130) from None
    if run.best.exists():
        best = run.record["best"]
        typer.echo(f"Best: epoch {best['epoch']}, score {best['score']:.4f}. Use it with: --model {run.folder}")


def _read(data: str, kind: str, seed: int) -> "Splits":
    if data == "synthetic" and not Path(data).is_dir():
        from skeletonnet.datasets import synthetic

        if kind != "masks":
            raise ValueError(f"the built-in shapes are masks, but this recipe trains on {kind}")
        return synthetic.splits(SYNTHETIC_SHAPES, seed)
    if kind == "photos":
        from skeletonnet.datasets import photos

        return photos.find_splits(Path(data))
    if kind == "points":
        import pointcloud.pairs

        return pointcloud.pairs.find(Path(data))
    from skeletonnet.datasets.pairs import find_splits

    return find_splits(data)
