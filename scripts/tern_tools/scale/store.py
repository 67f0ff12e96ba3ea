"""The folder of a sweep. A run is finished exactly when its outcome.json exists."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ..common.failure import Failure
from ..common.profile import flag, reading, whole
from .sweep import Run, Sweep

SWEEP = "sweep.json"
OUTCOME = "outcome.json"
STDOUT = "stdout.txt"
STDERR = "stderr.txt"


class Outcome(NamedTuple):
    status: int  # as a shell gives it: 128 and the number of a fatal signal
    timed_out: bool
    nanoseconds: int


def _write(path: Path, value: dict[str, Any]) -> None:
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(value, indent=2) + "\n")
    draft.replace(path)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read_sweep(self) -> Sweep:
        path = self.folder / SWEEP
        if not path.exists():
            raise Failure(f"there is no sweep in {self.folder}: it has no {SWEEP}")
        with reading(path):
            sweep = Sweep(**json.loads(path.read_bytes()))
            commands = [sweep.launch(run.point) for run in sweep.runs() if not run.warm_up]
            if not commands or not all(map(whole, sweep.ranks)):
                raise ValueError("it lists no runs")
        return sweep

    def claim(self, sweep: Sweep) -> None:
        """Starts the sweep in a new or empty folder, or finds the same sweep there."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if (self.folder / SWEEP).exists():
            earlier = asdict(self.read_sweep())
            if different := [name.replace("_", " ") for name, value in asdict(sweep).items() if earlier[name] != value]:
                raise Failure(f"{self.folder} holds a different sweep (it differs in: {', '.join(different)}). Choose "
                              "another folder with --output, or remove this one")
        elif any(self.folder.iterdir()):
            raise Failure(f"{self.folder} is not empty, and holds no sweep. Choose another folder with --output")
        else:
            _write(self.folder / SWEEP, asdict(sweep))

    @contextmanager
    def locked(self) -> Iterator[None]:
        with open(self.folder / SWEEP, "r+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Failure(f"another tern-scale is running the sweep in {self.folder}") from None
            yield

    def place(self, run: Run) -> Path:
        return self.folder / "runs" / run.name

    def variables(self, run: Run) -> dict[str, str]:
        """What a run adds to the environment."""
        return {**dict(run.point.settings), "TERN_PROFILE": str(self.place(run).resolve()),
                "TERN_PROFILE_DETAIL": "time", "TERN_TRACE": "0"}

    def is_finished(self, run: Run) -> bool:
        return (self.place(run) / OUTCOME).exists()

    def finish(self, run: Run, outcome: Outcome) -> None:
        _write(self.place(run) / OUTCOME, outcome._asdict())

    def outcome(self, run: Run) -> Outcome:
        path = self.place(run) / OUTCOME
        with reading(path):
            record = json.loads(path.read_bytes())
            return Outcome(whole(record["status"]), flag(record["timed_out"]), whole(record["nanoseconds"]))
