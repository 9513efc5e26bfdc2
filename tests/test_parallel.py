import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

BUSY = """
import os, signal, time
from rtif._support.parallel import run_tasks
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
def work(_):
    os.write(1, b"working\\n")
    time.sleep(300)
try:
    list(run_tasks(work, {0: (0,), 1: (1,)}, 2, None))
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.fixture
def busy():
    """A run whose two workers are in the middle of long tasks."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BUSY], start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == run.stdout.readline() == "working\n"
        yield run
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_workers_end_with_a_killed_parent(busy, name):
    busy.send_signal(signal.Signals[name])
    busy.communicate(timeout=30)  # the pipes stay open while any worker lives


def test_ctrl_c_at_a_terminal_stops_every_worker_quietly(busy):
    os.killpg(busy.pid, signal.SIGINT)
    assert busy.communicate(timeout=30) == ("stopped\n", "")
