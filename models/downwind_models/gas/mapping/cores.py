"""Work on several gases or layers at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

# About half of a fit is Python's own work, which only one thread can do at a time.
_THREADS = 2


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item], quick: bool) -> Iterator[Result]:
    """The results in order. A `quick` map shares its machine with a server, and keeps to one core."""
    # BLAS's own threads would spin between its small products, and more than double the time.
    with threadpool_limits(1), ThreadPoolExecutor(1 if quick else _THREADS) as pool:
        yield from pool.map(work, items)
