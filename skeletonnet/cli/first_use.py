"""Say why the first run is slow."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer
from numba.core import event


class _Once(event.Listener):
    has_spoken = False

    def on_start(self, _: event.Event) -> None:
        if not self.has_spoken:
            typer.echo("Compiling for this machine. That takes some seconds, and only the first time.", err=True)
        self.has_spoken = True

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def explained() -> Iterator[None]:
    """Within, the first kernel that Numba does not find in its cache brings one line."""
    with event.install_listener("numba:compile", _Once()):
        yield
