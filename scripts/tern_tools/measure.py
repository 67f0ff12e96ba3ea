"""Runs the probes of some rows, interleaved, and judges the rows."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .launch import RunFailed
from .probes import Probe
from .rows import Figure, Row


class Outcome(NamedTuple):
    work: str
    tern: str
    baseline: str
    ratio: str
    target: str
    verdict: str


class Samples:
    """What each probe gave. One failed run spoils a probe, whatever its other runs gave."""

    def __init__(self) -> None:
        self._figures: defaultdict[str, list[Mapping[str, float]]] = defaultdict(list)
        self._failed: set[str] = set()

    def take(self, probe: Probe, count: int) -> None:
        """Runs the probe, unless it has failed or has been run `count` times."""
        key = str(probe)
        if key in self._failed or len(self._figures[key]) >= count:
            return
        try:
            self._figures[key].append(probe.measure())
        except RunFailed as failure:
            self._failed.add(key)
            print(failure, file=sys.stderr)

    def best(self, figure: Figure) -> float | None:
        key = str(figure.probe)
        return None if key in self._failed else min(figures[figure.name] for figures in self._figures[key])


def judge(row: Row, samples: Samples) -> Outcome:
    tern, baseline = samples.best(row.tern), samples.best(row.baseline or row.tern)
    if tern is None or baseline is None:
        ratio, verdict = "", "FAILED"
    else:
        ratio, met = row.target.compare(tern, baseline)
        verdict = "met" if met else "MISSED"
    shown = ["failed" if figure is None else row.show(figure) for figure in (tern, baseline)]
    return Outcome(row.name, shown[0], shown[1] if row.baseline else "", ratio, str(row.target), verdict)


def measure(rows: Sequence[Row], repetitions: int) -> list[Outcome]:
    """Each repetition goes through all rows, so that a noisy spell costs no probe more than a few of its runs."""
    samples = Samples()
    for repetition in range(repetitions):
        print(f"Repetition {repetition + 1} of {repetitions}", file=sys.stderr)
        for row in rows:
            for run in range(row.runs):
                for figure in row.sides():
                    samples.take(figure.probe, repetition * row.runs + run + 1)
    return [judge(row, samples) for row in rows]
