"""Run independent tasks through joblib, here or on a Dask cluster, with a progress bar."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from tqdm import tqdm

from rtif._support.extras import import_extra

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")
Tasks = Mapping[Key, tuple[Any, ...]]

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 600  # workers may be in a cluster's queue


def run_tasks(
    function: Callable[..., Result],
    tasks: Tasks[Key],
    n_jobs: int | None,
    title: str | None,
    scheduler: str | None = None,
) -> Iterator[tuple[Key, Result]]:
    """Call `function` with each task's arguments, and yield (key, result) as each ends.

    A task's first argument is its data, which a Dask `scheduler` is sent only once.
    A bar with the time left is shown if there is a `title`. It is plain text, which
    terminals and notebooks both draw, with no widgets to install.
    """
    with ExitStack() as stack:
        options: dict[str, Any] = {"n_jobs": n_jobs}
        starting: Any = nullcontext()
        if scheduler is not None and tasks:
            tasks = stack.enter_context(_on_cluster(scheduler, tasks))
            options = {"n_jobs": -1, "pre_dispatch": "all"}  # work for those who join later
        elif effective_n_jobs(n_jobs) > 1:
            options |= {"initializer": _follow_parent, "initargs": _lifeline()[:1]}
            starting = _workers_start_deaf()
        bar = stack.enter_context(
            tqdm(total=len(tasks), desc=title, disable=title is None, smoothing=0)
        )
        calls = (delayed(_keyed)(key, function, *arguments) for key, arguments in tasks.items())
        with starting:
            results = Parallel(return_as="generator_unordered", batch_size=1, **options)(calls)
        for finished in results:
            bar.update()
            yield finished


@cache
def _lifeline() -> tuple[Any, Any]:
    """Give a pipe on which nothing is sent. It closes when this process ends, even by a kill."""
    return multiprocessing.Pipe(duplex=False)


def _follow_parent(lifeline: Connection) -> None:
    """Make a worker leave Ctrl-C to its parent, and end when the parent does."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _workers_start_deaf() -> Iterator[None]:
    """Keep Ctrl-C from new workers while they import, or each would print a traceback."""
    if os.name == "nt":  # it has no signal masks
        yield
        return
    resource_tracker.ensure_running()  # first, because starting it lifts the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _on_cluster(address: str, tasks: Tasks[Key]) -> Iterator[Tasks[Key]]:
    """Point joblib at a cluster, and give the tasks with their data already there."""
    distributed = import_extra("distributed")
    with distributed.Client(address, timeout=_SECONDS_TO_CONNECT) as client:
        # As the result of a task, not scattered: the scheduler keeps a task, and so can
        # supply the data again if every worker that held them dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            distinct = {id(data): data for data, *_ in tasks.values()}
            sent = {
                name: client.submit(_Parcel(data), key=f"cohort-{client.id}-{name}")
                for name, data in distinct.items()
            }
        wait = {"wait_for_workers_timeout": _SECONDS_FOR_A_WORKER}
        with parallel_config("dask", client=client, **wait):
            yield {key: (sent[id(data)], *rest) for key, (data, *rest) in tasks.items()}


class _Parcel:
    """A task that gives its contents. Dask would take a bare list or dict apart."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __call__(self) -> Any:
        return self.contents


def _keyed(key: Key, function: Callable[..., Result], *arguments: Any) -> tuple[Key, Result]:
    return key, function(*arguments)
