"""What a run gave: a time, or the reason why it has none. Runs made here and in batch jobs are judged alike."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from ..common.failure import Failure
from ..common.profile import Facts, read_timing
from ..common.wording import counted, duration, printable, shortened
from .store import STDERR, STDOUT, Outcome, Store
from .sweep import Run, Sweep

NOT_RUN = "not run"


class Result(NamedTuple):
    run: Run
    problem: str = ""
    seconds: float | None = None
    clock: str = ""  # where `seconds` comes from
    wall_seconds: float | None = None
    facts: Facts | None = None

    @property
    def failed(self) -> bool:
        return self.problem not in ("", NOT_RUN)


def _check_ending(outcome: Outcome, place: Path) -> None:
    if outcome.timed_out:
        raise Failure(f"timed out after {duration(outcome.nanoseconds / 1e9)}")
    if outcome.status != 0:
        last_words = (place / STDERR).read_text(errors="replace").strip().splitlines()[-1:]
        raise Failure(": ".join([f"exit status {outcome.status}", *map(shortened, last_words)]))


def _printed_seconds(stdout: Path) -> float | None:
    """From the last line that is a JSON object with that key."""
    for line in reversed(stdout.read_text(encoding="utf-8-sig", errors="replace").splitlines()):
        try:
            seconds = json.loads(line)["seconds"]
        except (KeyError, TypeError, ValueError):
            continue
        if type(seconds) not in (int, float) or not 0 < seconds < math.inf:
            raise Failure(f'it printed "seconds": {json.dumps(seconds):.40}, which is not a number above 0')
        return float(seconds)
    return None


def _serial(result: Result, place: Path) -> Result:
    seconds = _printed_seconds(place / STDOUT)
    if seconds is None:
        return result._replace(seconds=result.wall_seconds, clock="wall time")
    return result._replace(seconds=seconds, clock='printed "seconds"')


def _parallel(result: Result, place: Path, region: str | None) -> Result:
    if not (place / "profile.json").exists():
        raise Failure("it wrote no profile. Is it a Tern program, does the launcher pass the environment on, and can "
                      "rank 0 write to this folder?")
    timing = read_timing(place)
    if timing.facts.rank_count != result.run.point.ranks:
        raise Failure(f"it ran on {counted(timing.facts.rank_count, 'rank')}, not {result.run.point.ranks}. Use the "
                      "launcher of the MPI library that the program is linked with")
    if region is None:
        seconds, clock = timing.run_seconds, "runtime::run"
    elif region in timing.regions:
        seconds, clock = timing.regions[region].seconds, f"region {region}"
    else:
        raise Failure(f"it has no region {region} (its regions: {', '.join(timing.regions) or 'none'})")
    if not seconds:
        raise Failure(f"it spent no time in {clock}")
    return result._replace(seconds=seconds, clock=clock, facts=timing.facts)


def result_of(run: Run, sweep: Sweep, store: Store) -> Result:
    if not store.is_finished(run):
        return Result(run, NOT_RUN)
    result, place = Result(run), store.place(run)
    try:
        outcome = store.outcome(run)
        result = result._replace(wall_seconds=outcome.nanoseconds / 1e9)
        _check_ending(outcome, place)
        return _serial(result, place) if run.point.ranks is None else _parallel(result, place, sweep.region)
    except (Failure, OSError) as failure:
        return result._replace(problem=printable(str(failure)))


def complaint(result: Result, store: Store) -> str:
    return printable(f"FAILED {result.run}: {result.problem} [{store.place(result.run)}]")
