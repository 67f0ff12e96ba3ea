"""Runs the jobs of the tests beside this file, and checks what every job owes."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
from tern_tools import launch  # noqa: E402

SHARED_MEMORY = Path("/dev/shm")

for inherited in [name for name in os.environ if name.startswith("TERN_")]:
    del os.environ[inherited]
launch.forget_settings()


def job(program, args=(), ranks=None, placement="shared", **settings):
    return launch.Job(str(program), args, ranks, launch.PLACEMENTS[placement] | settings)


@contextmanager
def leaving_nothing_behind():
    """Fails if a file that appeared in /dev/shm stays. Those of unrelated jobs that are starting go away."""
    before = set(SHARED_MEMORY.iterdir())
    yield
    left = set(SHARED_MEMORY.iterdir()) - before
    deadline = time.monotonic() + 20
    while left and time.monotonic() < deadline:
        time.sleep(0.1)
        left &= set(SHARED_MEMORY.iterdir())
    assert not left, f"left behind: {sorted(map(str, left))}"


def run(*args, **settings):
    """Runs a job that has to end by itself, with whatever status."""
    started = job(*args, **settings)
    with leaving_nothing_behind():
        done = started.run()
    assert done.returncode != launch.TIMED_OUT, f"{done.stdout}{done.stderr}{started} did not end"
    return done
