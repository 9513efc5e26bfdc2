"""Share work among threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


@contextmanager
def thread_map(n_threads: int) -> Iterator[Callable]:
    """Give a `map` that keeps its order, and drops waiting work after Ctrl-C."""
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def in_batches(items: Any, size: int) -> list:
    """Cut a sequence into pieces of `size`."""
    return [items[first : first + size] for first in range(0, len(items), size)]
