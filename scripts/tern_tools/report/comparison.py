"""What changed between two profiles."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..common.table import Cell, Column, Table
from ..common.wording import change, count, duration, factor, share, size
from .findings import MATTERS, data_name
from .outline import Finding, code
from .tables import TOP, fact_values
from .totals import ACTIVITIES, MISS_KINDS, Totals

NOISE = 0.05  # a smaller change is called none
_ALWAYS_DIFFER = ("Started", "TERN_PROFILE")

Names = tuple[str, ...]


class Pair(NamedTuple):
    before: float
    after: float

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def matters(self) -> bool:
        return abs(self.difference) > NOISE * self.before

    def in_words(self, show: Callable[[float], str]) -> str:
        relative = f" ({change(self.difference / self.before)})" if self.before else ""
        return f"{'rose' if self.difference > 0 else 'fell'} from {show(self.before)} to {show(self.after)}{relative}"


def _times(run: Totals) -> dict[Names, float]:
    return {(label,): run.seconds(activity).mean() for activity, label in ACTIVITIES.items()}


def _regions(run: Totals) -> dict[Names, float]:
    return {(name,): region.seconds for name, region in run.regions.items()}


def _counts(run: Totals) -> dict[Names, float]:
    _, won, migrations = run.moves.sum(axis=0).tolist()
    return {("Network messages",): run.traffic.network_messages, ("Cache hits",): run.cache["hits"],
            **{(f"{kind.title()} misses",): run.cache[f"{kind}_misses"] for kind in MISS_KINDS},
            ("Steals won",): won, ("Migrations",): migrations,
            ("Forks kept at home",): sum(kept.forks for kept in run.kept_home.values())}


def _arrays(run: Totals) -> dict[Names, float]:
    return {key: volume.fetched + volume.written for key, volume in run.volumes(lambda cause: (cause.array,)).items()}


def _sites(run: Totals) -> dict[Names, float]:
    return {key: volume.fetched + volume.written
            for key, volume in run.volumes(lambda cause: (cause.site, cause.array)).items()}


class Comparison:
    def __init__(self, before: Totals, after: Totals) -> None:
        self._before, self._after = before, after

    def _pairs(self, measure: Callable[[Totals], Mapping[Names, float]]) -> dict[Names, Pair]:
        """The largest change first."""
        before, after = measure(self._before), measure(self._after)
        pairs = [(key, Pair(before.get(key, 0), after.get(key, 0))) for key in {**before, **after}]
        return dict(sorted((item for item in pairs if any(item[1])), key=lambda item: -abs(item[1].difference)))

    def _changed_facts(self) -> list[tuple[str, str, str]]:
        before, after = fact_values(self._before), fact_values(self._after)
        return [(name, before.get(name, ""), after.get(name, "")) for name in {**before, **after}
                if before.get(name) != after.get(name) and name not in _ALWAYS_DIFFER]

    def _time(self) -> Finding:
        time = Pair(self._before.run_seconds, self._after.run_seconds)
        if not time.matters:
            return Finding(f"The time is about the same: {duration(time.before)} before, {duration(time.after)} after.")
        claim = f"The time {time.in_words(duration)}"
        if all(time):
            claim += f": {factor(max(time) / min(time))} as {'fast' if time.difference < 0 else 'long'}"
        shifts = [f"{label} {pair.in_words(duration)} a rank." for (label,), pair in self._pairs(_times).items()
                  if share(abs(pair.difference), max(time)) >= MATTERS]
        return Finding(f"{claim}.", " ".join([*shifts[:3], "Each side is one run; tern-scale measures the spread."]))

    def findings(self) -> Iterator[Finding]:
        yield self._time()
        network = Pair(self._before.traffic.network_bytes, self._after.traffic.network_bytes)
        if network.matters:
            most = [f"{data_name(array)} changed most: it {pair.in_words(size)}."
                    for (array,), pair in self._pairs(_arrays).items() if pair.matters]
            yield Finding(f"Network bytes {network.in_words(size)}.", "".join(most[:1]))
        misses = Pair(self._before.misses, self._after.misses)
        if misses.matters and max(self._before.time_share("data"), self._after.time_share("data")) >= MATTERS:
            yield Finding(f"Cache misses {misses.in_words(count)}.")
        if facts := self._changed_facts():
            differences = [f"{name}: {code(before or 'unset')}, then {code(after or 'unset')}."
                           for name, before, after in facts[:6]]
            yield Finding("The runs were set up differently.", " ".join(differences))

    def _table(self, name: str, title: str, keys: Sequence[str], measure: Callable[[Totals], Mapping[Names, float]],
               show: Callable[[float], str]) -> Table:
        columns = [*(Column(key, key.title()) for key in keys), Column("before", "Before", show),
                   Column("after", "After", show), Column("relative_change", "Change", change)]
        rows: list[list[Cell]] = [[*names, *pair, pair.difference / pair.before if pair.before else None]
                                  for names, pair in self._pairs(measure).items()]
        return Table(name, title, columns, rows, TOP)

    def tables(self) -> list[Table]:
        return [
            self._table("seconds", "Mean time a rank", ["activity"], _times, duration),
            self._table("region_seconds", "Time in regions", ["region"], _regions, duration),
            self._table("array_bytes", "Network bytes by array", ["array"], _arrays, size),
            self._table("site_bytes", "Network bytes by site", ["site", "array"], _sites, size),
            self._table("counts", "Counts", ["event"], _counts, count),
            Table("facts", "Facts that differ", [Column(key, key.title()) for key in ("fact", "before", "after")],
                  self._changed_facts()),
        ]
