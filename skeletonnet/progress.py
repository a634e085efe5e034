"""A progress bar for a long compiled loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")

_LONG = 10_000_000  # steps
_QUIET = 2  # seconds before a bar shows


def watched(work: Callable[[np.ndarray], Result], total: int, unit: str) -> Result:
    """Run a kernel that counts its steps in the array that it is given. A terminal shows them, if it takes long."""
    done = np.zeros(1, np.int64)
    if total < _LONG:
        return work(done)
    from tqdm.auto import tqdm

    with (
        ThreadPoolExecutor(1) as pool,
        tqdm(total=total, unit=unit, unit_scale=True, delay=_QUIET, leave=False, disable=None) as bar,
    ):
        result = pool.submit(work, done)
        while wait([result], 0.2).not_done:
            bar.update(min(int(done[0]), total) - bar.n)
        return result.result()
