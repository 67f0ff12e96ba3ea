"""Medians, speed-ups and efficiencies, and the tables that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from shlex import join
from statistics import median
from typing import NamedTuple

from ..common.table import Cell, Column, Table
from ..common.wording import count, counted, duration, factor, percent
from .results import NOT_RUN, Result
from .sweep import Point, Sweep, label

_FACTS = ("tern_version", "mpi_library", "hosts", "node_count", "placement", "backend", "transport",
          "threads_can_move")


class Spread(NamedTuple):
    median: float
    least: float
    most: float


@dataclass(frozen=True)
class Row:
    point: Point
    results: Sequence[Result]  # warm-ups too, whose failures count and whose times do not
    time: Spread | None
    speedup: Spread | None
    efficiency: Spread | None

    @property
    def failures(self) -> int:
        return sum(result.failed for result in self.results)

    @property
    def missing(self) -> int:
        return sum(result.problem == NOT_RUN for result in self.results)


def _times(results: Sequence[Result]) -> list[float]:
    return [result.seconds for result in results if result.seconds and not result.run.warm_up]


def _inverse(numerator: float, time: Spread) -> Spread:
    return Spread(numerator / time.median, numerator / time.most, numerator / time.least)


def _clocks(results: Sequence[Result]) -> str:
    return " or ".join(dict.fromkeys(result.clock for result in results if result.clock))


def _fact(results: Sequence[Result], name: str) -> str:
    return "; ".join(dict.fromkeys(str(getattr(result.facts, name)) for result in results if result.facts))


class Summary:
    def __init__(self, sweep: Sweep, results: Sequence[Result]) -> None:
        self.sweep, self.results = sweep, results
        self._by_point: dict[Point, list[Result]] = {point: [] for point in sweep.points()}
        for result in results:
            self._by_point[result.run.point].append(result)
        self.rows = {point: self._row(point) for point in self._by_point}

    def _row(self, point: Point) -> Row:
        results = self._by_point[point]
        times = _times(results)
        time = Spread(median(times), min(times), max(times)) if times else None
        if time is None or point.ranks is None:
            return Row(point, results, time, None, None)
        baseline = _times(self._by_point[self.sweep.baseline(point.settings)])
        if not baseline:
            return Row(point, results, time, None, None)
        # In weak scaling, the work is taken to grow as the ranks do.
        serial_time = median(baseline) * (point.ranks / self.sweep.ranks[0] if self.sweep.sizes else 1)
        return Row(point, results, time, _inverse(serial_time, time),
                   _inverse(serial_time / self.ideal_speedup(point.ranks), time))

    def ideal_speedup(self, ranks: int) -> float:
        return ranks if self.sweep.serial else ranks / self.sweep.ranks[0]

    @property
    def kind(self) -> str:
        return "Weak scaling" if self.sweep.sizes else "Strong scaling"

    @property
    def baseline(self) -> str:
        return "the serial baseline" if self.sweep.serial else counted(self.sweep.ranks[0], "rank")

    @property
    def speedup_title(self) -> str:
        return f"{'Scaled speed-up' if self.sweep.sizes else 'Speed-up'} relative to {self.baseline}"

    @property
    def gaps(self) -> str:
        """Empty if every run gave a time."""
        rows = self.rows.values()
        counts = {"failed": sum(row.failures for row in rows), "not run": sum(row.missing for row in rows)}
        return ", ".join(f"{number} of {len(self.results)} runs {what}" for what, number in counts.items() if number)

    def facts(self) -> dict[str, str]:
        sweep = self.sweep
        serial = [result for result in self.results if result.run.point.ranks is None]
        parallel = [result for result in self.results if result.run.point.ranks is not None]
        fixed = {name: values[0] for name, values in sweep.settings.items() if len(values) == 1}
        return {
            "command": join(sweep.command), "launcher": join(sweep.launcher), "timed": _clocks(parallel),
            "baseline": f"{join(sweep.serial)} ({_clocks(serial) or 'no time'})" if sweep.serial else self.baseline,
            "sizes": ", ".join(map(str, sweep.sizes)),
            "repetitions": f"{sweep.repetitions}, after {counted(sweep.warm_ups, 'warm-up')}",
            "fixed_settings": label(tuple((fixed | sweep.environment).items())),
            "started": min((result.facts.started for result in self.results if result.facts), default=""),
            **{name: _fact(parallel, name) for name in _FACTS}}

    def facts_table(self) -> Table:
        return Table("facts", "", [Column("fact"), Column("value")], list(self.facts().items()))

    def _point_columns(self) -> list[Column]:
        return [Column("ranks", "Ranks", str), Column("size", "Size" if self.sweep.sizes else "", count),
                *(Column(name, name) for name in self.sweep.settings)]

    def _point_cells(self, point: Point) -> list[Cell]:
        return [point.ranks or "serial", point.size, *map(dict(point.settings).get, self.sweep.settings)]

    def table(self) -> Table:
        columns = [*self._point_columns(), Column("median_seconds", "Median", duration),
                   Column("least_seconds", "Least", duration), Column("most_seconds", "Most", duration),
                   Column("speedup", "Speed-up", factor), Column("efficiency", "Efficiency", percent),
                   Column("timed_runs", "Timed", count), Column("failed_runs", "Failed", count),
                   Column("missing_runs", "Not run" if any(row.missing for row in self.rows.values()) else "", count),
                   *map(Column, ("clock", "relative_to", *_FACTS))]
        rows: list[list[Cell]] = [
            [*self._point_cells(row.point), *(row.time or [None] * 3), row.speedup.median if row.speedup else None,
             row.efficiency.median if row.efficiency else None, len(_times(row.results)), row.failures, row.missing,
             _clocks(row.results), self.baseline, *(_fact(row.results, name) for name in _FACTS)]
            for row in self.rows.values()]
        facts = self.facts()
        title = (f"{self.kind} of {facts['timed'] or 'nothing that could be timed'}. {self.speedup_title}"
                 + (f": {facts['baseline']}" if self.sweep.serial else "") + ".")
        return Table("summary", title, columns, rows)

    def runs_table(self) -> Table:
        columns = [Column("run"), *self._point_columns(),
                   *map(Column, ("kind", "repetition", "status", "seconds", "clock", "wall_seconds", "problem"))]
        return Table("runs", "", columns, [
            [each.run.name, *self._point_cells(each.run.point), "warm-up" if each.run.warm_up else "timed",
             each.run.repetition, "failed" if each.failed else each.problem or "ok", each.seconds, each.clock,
             each.wall_seconds, each.problem if each.failed else ""] for each in self.results])
