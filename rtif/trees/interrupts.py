"""Keep Ctrl-C from being lost while Numba compiles or loads a function.

LLVM calls back into Python, and an exception that is raised in such a call is dropped. So
Ctrl-C is only noted when it comes, and is raised between two of the compiler's passes.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


@contextmanager
def ctrl_c_between_passes() -> Iterator[None]:
    """Put off Ctrl-C until the compiler's next pass, or the end of the block."""
    handler = signal.getsignal(signal.SIGINT)
    if not (_in_main_thread() and callable(handler)):  # then nothing can be raised here
        yield
        return
    waiting = _Waiting(handler)
    try:
        signal.signal(signal.SIGINT, waiting.note)
        with event.install_listener("numba:run_pass", waiting):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        waiting.deliver()


class _Waiting(event.Listener):
    """A Ctrl-C that may have come, and the handler that it was meant for."""

    def __init__(self, handler: Any) -> None:
        self.handler, self.has_come = handler, False

    def note(self, *_: object) -> None:
        self.has_come = True

    def deliver(self) -> None:
        if self.has_come and _in_main_thread():
            self.has_come = False
            self.handler(signal.SIGINT, None)

    def on_start(self, started: event.Event) -> None:
        self.deliver()

    def on_end(self, ended: event.Event) -> None:
        pass


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
