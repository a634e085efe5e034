"""How a command starts the compiled kernels."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer
from numba.core import event

_BLAS = "scipy.linalg.cython_blas"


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
    _load_without_blas()
    with event.install_listener("numba:compile", _Once()):
        yield


def _load_without_blas() -> None:
    """Numba imports SciPy just to see if it has BLAS, which no kernel uses. That is a sixth of a one-mask run."""
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        with suppress(ImportError):
            import numba.np.arraymath  # noqa: F401
        del sys.modules[_BLAS]
