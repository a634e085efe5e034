"""The slim form's queries, gathered into padded batches of bounded size."""

from collections.abc import Iterator

import numpy as np

from . import features
from .network import Arrays
from .queries import MOST_AT_ONCE, Part, Queries

_MOST_OBJECTS = 64


def batches(queries: Queries) -> Iterator[tuple[np.ndarray, Arrays]]:
    """Each batch's inputs, after the number of the query in each of its slots; -1 marks padding."""
    for part in queries.of_small_objects():
        inputs = {"canvas": part.canvas, "sites": part.sites, "prior": queries.features(part.queries)}
        yield part.queries[None], {name: values[None] for name, values in inputs.items()}
    if not queries.pictured.any():
        return
    batch: list[Part] = []
    counts = np.diff(queries.starts)
    objects = np.flatnonzero(counts * queries.pictured)
    for index in objects[np.argsort(-counts[objects], kind="stable")]:  # like with like
        for part in queries.of_object(index):
            batch.append(part)
            longest = max(len(batch[0].queries), len(part.queries))
            if len(batch) == _MOST_OBJECTS or longest * (len(batch) + 1) > MOST_AT_ONCE:
                yield _stack(queries, batch)
                batch = []
    if batch:
        yield _stack(queries, batch)


def _stack(queries: Queries, batch: list[Part]) -> tuple[np.ndarray, Arrays]:
    slots = np.full((len(batch), max(len(part.queries) for part in batch)), -1)
    for row, part in zip(slots, batch, strict=True):
        row[: len(part.queries)] = part.queries
    sites, prior = np.zeros((*slots.shape, 2), np.float32), np.zeros((*slots.shape, len(features.NAMES)), np.float32)
    sites[slots >= 0] = np.concatenate([part.sites for part in batch])
    prior[slots >= 0] = queries.features(slots[slots >= 0])
    return slots, {"canvas": np.stack([part.canvas for part in batch]), "sites": sites, "prior": prior}
