"""Makes the unfinished runs of a sweep, one after another."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

from tqdm import tqdm

from ..common.wording import printable
from .results import complaint, result_of
from .store import STDERR, STDOUT, Outcome, Store
from .sweep import Run, Sweep

GRACE_SECONDS = 5  # for a launcher to end its ranks, which may be on other hosts


def _await(process: subprocess.Popen[bytes], timeout: float) -> tuple[bool, int]:
    """Returns whether time ran out, and when the wait ended. However it ends, nothing is left of the process group.

    The leader is reaped last: until then its id cannot be given out again, so the signals reach no other group.
    """
    with ThreadPoolExecutor(1) as pool:
        try:
            ended = pool.submit(os.waitid, os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            return not wait([ended], timeout).done, time.monotonic_ns()
        finally:
            try:
                os.killpg(process.pid, signal.SIGTERM)
                wait([ended], GRACE_SECONDS)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _execute(run: Run, sweep: Sweep, store: Store, timeout: float) -> Outcome:
    place = store.place(run)
    shutil.rmtree(place, ignore_errors=True)  # what an interrupted attempt left
    place.mkdir(parents=True)
    with open(place / STDOUT, "wb") as stdout, open(place / STDERR, "wb") as stderr:
        start = time.monotonic_ns()
        process = subprocess.Popen(sweep.launch(run.point), env=os.environ | store.variables(run),
                                   stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True)
    timed_out, end = _await(process, timeout)
    return Outcome(process.returncode if process.returncode >= 0 else 128 - process.returncode, timed_out, end - start)


def execute(sweep: Sweep, store: Store, timeout: float) -> None:
    runs = list(sweep.runs())
    left = [run for run in runs if not store.is_finished(run)]
    if len(left) < len(runs):
        print(f"Resuming: {len(runs) - len(left)} of {len(runs)} runs are finished.", file=sys.stderr)
    with tqdm(left, total=len(runs), initial=len(runs) - len(left), unit="run") as progress:
        for run in progress:
            progress.set_postfix_str(printable(str(run)))
            store.finish(run, _execute(run, sweep, store, timeout))
            if (result := result_of(run, sweep, store)).failed:
                progress.write(complaint(result, store), file=sys.stderr)
