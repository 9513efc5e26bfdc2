"""Run independent tasks through joblib, here or on a Dask cluster, with a progress bar."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from rtif.extras import import_extra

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
        if scheduler is not None and tasks:
            tasks = stack.enter_context(_on_cluster(scheduler, tasks))
            options = {"n_jobs": -1, "pre_dispatch": "all"}  # work for those who join later
        bar = stack.enter_context(
            tqdm(total=len(tasks), desc=title, disable=title is None, smoothing=0)
        )
        calls = (delayed(_keyed)(key, function, *arguments) for key, arguments in tasks.items())
        for finished in Parallel(return_as="generator_unordered", batch_size=1, **options)(calls):
            bar.update()
            yield finished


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
