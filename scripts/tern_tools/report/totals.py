"""Reads a full profile, and adds it up over the ranks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..common.failure import Failure
from ..common.profile import (Document, Timing, amount, flag, open_profile, profile_path, reading, text, timing_of,
                              whole)
from ..common.wording import share
from .traffic import Grouping, Numbers, Traffic, add_up, group_ranks, pack_traffic

ACTIVITIES = {"user": "User code", "data": "Waiting for data", "write_back": "Writing back", "runtime": "Runtime",
              "stealing": "Stealing", "idle": "Idle"}
MISS_KINDS = ("cold", "capacity", "invalidation")
CACHE_COUNTERS = ("hits", *(f"{kind}_misses" for kind in MISS_KINDS), "bytes_asked", "bytes_fetched", "write_backs",
                  "bytes_written_back", "read_ahead_bytes", "read_ahead_used")
BUCKETS = 65  # zero, and each bit of a 64-bit value

Key = TypeVar("Key", bound=Hashable)


class Cause(NamedTuple):
    op: str
    region: str
    array: str
    site: str
    network: bool


@dataclass
class Volume:
    """The traffic of some causes. All but `local_bytes` crossed the network."""

    bytes: int = 0
    messages: int = 0
    fetched: int = 0
    asked: int = 0  # to read
    written: int = 0
    local_bytes: int = 0


@dataclass
class KeptHome:
    forks: int = 0
    seconds: float = 0


class Model(NamedTuple):
    work: float
    span: float
    predicted_seconds: float
    error: float
    speedups: dict[int, float]

    @property
    def parallelism(self) -> float:
        return share(self.work, self.span)


class Timeline(NamedTuple):
    step: float
    seconds: Numbers  # by rank, activity and step


@dataclass(frozen=True)
class Totals(Timing):
    hosts: list[str]  # by rank, like the next three
    nodes: Numbers
    time: Numbers  # and by activity
    moves: Numbers  # and by steals tried, steals won, migrations
    timeline: Timeline
    grouping: Grouping
    traffic: Traffic
    accesses: dict[Cause, Numbers]  # messages, bytes, asked
    cache: Counter[str]
    kept_home: dict[tuple[str, str], KeptHome]  # by site and reason
    histograms: dict[str, dict[str, Numbers]]  # by "size" or "latency", and by op
    model: Model
    trace: tuple[int, int] | None  # events kept and dropped

    @property
    def misses(self) -> int:
        return sum(self.cache[f"{kind}_misses"] for kind in MISS_KINDS)

    def seconds(self, activity: str) -> Numbers:
        """By rank."""
        return self.time[:, list(ACTIVITIES).index(activity)]

    def time_share(self, *activities: str) -> float:
        return share(sum(self.seconds(activity).sum() for activity in activities), self.time.sum())

    def volumes(self, key: Callable[[Cause], Key]) -> dict[Key, Volume]:
        """The accesses by `key`, most network bytes first."""
        volumes: defaultdict[Key, Volume] = defaultdict(Volume)
        for cause, sums in self.accesses.items():
            messages, size, asked = sums.tolist()
            volume = volumes[key(cause)]
            if not cause.network:
                volume.local_bytes += size
                continue
            volume.bytes += size
            volume.messages += messages
            if cause.op == "get":
                volume.fetched += size
                volume.asked += asked
            elif cause.op == "put":
                volume.written += size
        return dict(sorted(volumes.items(), key=lambda item: (-item[1].bytes, -item[1].local_bytes)))


def _numbers(values: Sequence[Any]) -> Numbers:
    array = np.array(values, dtype=float)
    if not np.all(np.isfinite(array) & (array >= 0)):
        raise ValueError("a time or a count is not a number from 0")
    return array


def _timeline(ranks: list[Document]) -> Timeline:
    """Brings every rank to the longest step, of which the others are a power of two short."""
    timelines = [rank["timeline"] for rank in ranks]
    step = max(amount(timeline["step"]) for timeline in timelines)
    length = max(len(timeline[activity]) for timeline in timelines for activity in ACTIVITIES)
    seconds = np.zeros((len(ranks), len(ACTIVITIES), length))
    for of_rank, timeline in zip(seconds, timelines):
        merged = max(1, round(share(step, timeline["step"])))
        for of_activity, activity in zip(of_rank, ACTIVITIES):
            values = _numbers(timeline[activity])
            of_activity += np.bincount(np.arange(len(values)) // merged, values, length)
    return Timeline(step, seconds[:, :, :len(np.trim_zeros(seconds.sum(axis=(0, 1)), "b"))])


def _accesses(ranks: list[Document]) -> dict[Cause, Numbers]:
    rows = defaultdict(list)
    for rank in ranks:
        for each in rank["accesses"]:
            key = each["op"], each["region"], each["array"], each["site"], each["network"]
            rows[key].append((each["messages"], each["bytes"], each["asked"]))
    sums: dict[Cause, Numbers] = {}
    for (op, region, array, site, network), values in rows.items():
        cause = Cause(text(op), text(region), text(array), text(site), flag(network))
        sums[cause] = sums.get(cause, 0) + _numbers(values).sum(axis=0).astype(np.int64)
    return sums


def _kept_home(ranks: list[Document]) -> dict[tuple[str, str], KeptHome]:
    sums: defaultdict[tuple[str, str], KeptHome] = defaultdict(KeptHome)
    for rank in ranks:
        for each in rank["kept_home"]:
            kept = sums[text(each["site"]), text(each["reason"])]
            kept.forks += whole(each["forks"])
            kept.seconds += amount(each["seconds"])
    return dict(sorted(sums.items(), key=lambda item: -item[1].seconds))


def _histograms(ranks: list[Document], measure: str) -> dict[str, Numbers]:
    rows = defaultdict(list)
    for rank in ranks:
        for op, measures in rank["histograms"].items():
            rows[text(op)].append(measures[measure] + [0] * (BUCKETS - len(measures[measure])))
    sums = {op: _numbers(values).sum(axis=0) for op, values in rows.items()}
    return {op: buckets for op, buckets in sums.items() if buckets.any()}


def _model(model: Document) -> Model:
    return Model(amount(model["work"]), amount(model["span"]), amount(model["predicted_seconds"]),
                 float(model["error"]), {whole(each["ranks"]): amount(each["speedup"]) for each in model["speedups"]})


def read_totals(place: Path) -> Totals:
    path = profile_path(place)
    with reading(path):
        document = open_profile(path, pack_traffic)
        timing = timing_of(document)
        if document["detail"] == "time":
            raise Failure(f"{path} holds only times, since it was written under TERN_PROFILE_DETAIL=time, as by "
                          "tern-scale. Run the program again without that setting")
        ranks, trace = document["ranks"], document["trace"]
        if not ranks or len(ranks) != timing.facts.rank_count:
            raise ValueError(f"it lists {len(ranks)} of {timing.facts.rank_count} ranks")
        nodes = np.array([whole(rank["node"]) for rank in ranks])
        grouping = group_ranks(nodes)
        return Totals(
            **vars(timing),
            hosts=[text(rank["host"]) for rank in ranks],
            nodes=nodes,
            time=_numbers([[rank["time"][activity] for activity in ACTIVITIES] for rank in ranks]),
            moves=_numbers([[rank["steals"]["tried"], rank["steals"]["won"], rank["migrations"]]
                            for rank in ranks]).astype(np.int64),
            timeline=_timeline(ranks),
            grouping=grouping,
            traffic=add_up([rank["traffic"] for rank in ranks], nodes, grouping),
            accesses=_accesses(ranks),
            cache=Counter({name: sum(whole(rank["cache"][name]) for rank in ranks) for name in CACHE_COUNTERS}),
            kept_home=_kept_home(ranks),
            histograms={measure: _histograms(ranks, measure) for measure in ("size", "latency")},
            model=_model(document["model"]),
            trace=None if trace is None else (whole(trace["events"]), whole(trace["dropped"])))
