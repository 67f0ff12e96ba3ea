"""A sweep: what to run, and in which order. It is all that is needed to resume or to collect one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

Settings = tuple[tuple[str, str], ...]


class Point(NamedTuple):
    """One configuration, which is run several times."""

    ranks: int | None  # None for the serial baseline
    size: int | None
    settings: Settings

    def __str__(self) -> str:
        ranks = "serial" if self.ranks is None else f"ranks={self.ranks}"
        return " ".join(filter(None, [ranks, label(self.settings)]))


class Run(NamedTuple):
    name: str  # of its folder
    point: Point
    repetition: int  # from 1, and counted apart for warm-ups
    warm_up: bool

    def __str__(self) -> str:
        return f"{self.point}, {'warm-up' if self.warm_up else 'repetition'} {self.repetition}"


def label(settings: Settings) -> str:
    return " ".join(f"{name}={value}" for name, value in settings)


def mentions(words: Sequence[str], placeholder: str) -> bool:
    return any(f"{{{placeholder}}}" in word for word in words)


def _filled(words: Sequence[str], values: Mapping[str, object]) -> list[str]:
    """Braces around anything but a known name are the program's own."""
    return [re.sub(r"\{(\w+)\}", lambda match: str(values.get(str(match[1]), match[0])), word) for word in words]


@dataclass(frozen=True)
class Sweep:
    command: list[str]
    serial: list[str]  # empty without a baseline
    launcher: list[str]
    ranks: list[int]  # ascending
    ranks_per_node: int
    sizes: list[int]  # one for each rank count in weak scaling, and else empty
    settings: dict[str, list[str]]
    region: str | None
    warm_ups: int
    repetitions: int
    directory: str
    environment: dict[str, str]  # the caller's TERN_ and UCX_ variables
    programs: dict[str, str]  # their SHA-256, since a rebuilt program is another experiment

    def series(self) -> list[Settings]:
        """In the order of the names, which fixes the folder of each run however sweep.json orders its keys."""
        names = sorted(self.settings)
        return [tuple(zip(names, values)) for values in product(*(self.settings[name] for name in names))]

    def point(self, ranks: int, settings: Settings) -> Point:
        return Point(ranks, self.sizes[self.ranks.index(ranks)] if self.sizes else None, settings)

    def baseline(self, settings: Settings) -> Point:
        """Series share a serial baseline unless its command names a setting in which they differ."""
        fewest = self.point(self.ranks[0], settings)
        if not self.serial:
            return fewest
        return Point(None, fewest.size, tuple(each for each in settings if mentions(self.serial, each[0])))

    def points(self) -> list[Point]:
        serial = [self.baseline(settings) for settings in self.series() if self.serial]
        return [*dict.fromkeys(serial), *(self.point(*each) for each in product(self.ranks, self.series()))]

    def runs(self) -> Iterator[Run]:
        """Each round visits every point, so that a noisy spell is spread over all of them."""
        rounds = [(number + 1, warm_up) for total, warm_up in ((self.warm_ups, True), (self.repetitions, False))
                  for number in range(total)]
        for index, ((repetition, warm_up), point) in enumerate(product(rounds, self.points()), 1):
            yield Run(f"{index:04}", point, repetition, warm_up)

    def nodes(self, point: Point) -> int:
        return -(-(point.ranks or 1) // self.ranks_per_node)

    def _placeholders(self, point: Point) -> dict[str, object]:
        size = {} if point.size is None else {"size": point.size}
        return {"ranks": point.ranks or 1, "nodes": self.nodes(point), **size, **dict(point.settings)}

    def program(self, point: Point) -> list[str]:
        return _filled(self.serial if point.ranks is None else self.command, self._placeholders(point))

    def launch(self, point: Point) -> list[str]:
        """The whole command line, as words that no shell is to split."""
        launcher = [] if point.ranks is None else _filled(self.launcher, self._placeholders(point))
        return [*launcher, *self.program(point)]
