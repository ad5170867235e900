"""Grouping on sorted NumPy arrays, which costs microseconds where a data frame costs hundreds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def starts_of(keys: NDArray[Any]) -> Ints:
    """Where each run of equal keys begins."""
    first = np.empty(len(keys), bool)
    first[:1], first[1:] = True, keys[1:] != keys[:-1]
    return first.nonzero()[0]


def ends_of(starts: Ints, length: int) -> Ints:
    """One past the last row of each run."""
    ends = np.empty_like(starts)
    ends[:-1], ends[-1:] = starts[1:], length
    return ends


def best_of(starts: Ints, *criteria: NDArray[Any]) -> Ints:
    """The row of each run that is greatest by the first criterion; later ones break ties."""
    length = len(criteria[0])
    if not length:
        return starts
    sizes = ends_of(starts, length) - starts
    in_the_running = np.ones(length, bool)
    for criterion in criteria:
        scores = np.where(in_the_running, criterion, -np.inf)
        in_the_running &= scores == np.repeat(np.maximum.reduceat(scores, starts), sizes)
        if np.count_nonzero(in_the_running) == len(starts):
            return np.flatnonzero(in_the_running)
    return np.maximum.reduceat(np.where(in_the_running, np.arange(length), 0), starts)


def split_by(keys: NDArray[Any], rows: Records) -> Iterator[tuple[int, Records]]:
    """Each key with its rows, which keep their order."""
    if not len(keys):
        return
    if keys.min() == keys.max():
        yield int(keys[0]), rows
        return
    order = np.argsort(keys, kind="stable")
    keys, rows = keys[order], rows.take(order)
    starts = starts_of(keys)
    for start, end in zip(starts, ends_of(starts, len(keys)), strict=True):
        yield int(keys[start]), rows[start:end]


def joined(parts: list[Records], dtype: np.dtype[Any]) -> Records:
    """As `np.concatenate`, which is slow on structured arrays because it copies field by field."""
    return np.frombuffer(b"".join(np.ascontiguousarray(part).view(np.uint8).data for part in parts), dtype)


def device_time(device: NDArray[Any], time_ms: NDArray[Any]) -> Ints:
    """One key that sorts by device, then time. 44 bits hold the years 1700 to 2240."""
    keys: Ints = (device.astype(np.int64) << 44) + time_ms
    return keys
