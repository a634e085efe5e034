"""The `skeletonnet` command. Each command imports what is heavy inside its function, to keep `--help` instant."""

import gc
import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..version import __version__
from . import demo, evaluate, export, predict, train
from .errors import USER_ERRORS, describe


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except USER_ERRORS as error:
            typer.echo(f"Error: {describe(error)}", err=True)
            raise typer.Exit(1) from error


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # importing rich would double the time of --help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (demo.demo, predict.predict, train.train, evaluate.evaluate, export.export):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"skeletonnet {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Clean, measurable centre lines from masks, volumes, polygons, point clouds and images."""


def main() -> None:
    """Run the command line."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    gc.set_threshold(200_000)  # imports make far more objects than the usual 700, and none of them is garbage
    try:
        app(prog_name="skeletonnet")
    finally:
        gc.freeze()  # collecting Numba's objects on the way out would take a third of a one-mask run
