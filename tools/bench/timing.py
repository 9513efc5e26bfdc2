"""Time several programs side by side."""

import time
from collections.abc import Callable
from typing import Any

_ENOUGH_SECONDS = 1.5
_MOST_ROUNDS = 15


def seconds(work: Callable[[], Any]) -> float:
    """Do the work, and say how long it took."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_times(*contestants: Callable[[], Any]) -> list[float]:
    """Give each one's best time. They take turns, so that all meet the same noise.

    Each runs until it has had a second and a half, so a slow one runs only once.
    """
    times: list[list[float]] = [[] for _ in contestants]
    for _ in range(_MOST_ROUNDS):
        for work, so_far in zip(contestants, times, strict=True):
            if sum(so_far) < _ENOUGH_SECONDS:
                so_far.append(seconds(work))
    return [min(so_far) for so_far in times]
