"""The tables of one profile."""

from collections.abc import Callable, Sequence

import numpy as np

from ..common.table import Cell, Column, Table
from ..common.wording import count, duration, factor, percent, printable, share, size
from .totals import ACTIVITIES, MISS_KINDS, Cause, Totals, Volume

TOP = 12

_VOLUME_COLUMNS = (
    Column("network_bytes", "Network", size), Column("share_of_network_bytes", "Share", percent, bar=True),
    Column("network_messages", "Messages", count), Column("bytes_fetched", "Fetched", size), Column("bytes_asked"),
    Column("asked_per_fetched", "Asked ÷ fetched", lambda ratio: percent(ratio) if ratio <= 1 else factor(ratio)),
    Column("bytes_written", "Written", size), Column("bytes_inside_nodes"))


def _volume_cells(run: Totals, volume: Volume) -> list[Cell]:
    return [volume.bytes, share(volume.bytes, run.traffic.network_bytes), volume.messages, volume.fetched, volume.asked,
            volume.asked / volume.fetched if volume.fetched else None, volume.written, volume.local_bytes]


def _by_cause(run: Totals, name: str, title: str, columns: Sequence[Column],
              key: Callable[[Cause], tuple[str, ...]]) -> Table:
    heap = run.volumes(lambda cause: key(cause) if cause.op in ("get", "put", "atomic") else None)
    rows = [[*names, *_volume_cells(run, volume)] for names, volume in heap.items() if names is not None]
    return Table(name, title, [*columns, *_VOLUME_COLUMNS], rows, TOP)


def arrays(run: Totals) -> Table:
    return _by_cause(run, "arrays", "Arrays", [Column("array", "Array")], lambda cause: (cause.array,))


def sites(run: Totals) -> Table:
    return _by_cause(run, "sites", "Sites", [Column("site", "Site"), Column("array", "Array")],
                     lambda cause: (cause.site, cause.array))


def regions(run: Totals) -> Table:
    volumes = run.volumes(lambda cause: cause.region)
    rows = []
    for name in dict.fromkeys([*volumes, *run.regions]) if run.regions else ():
        calls, seconds = run.regions.get(name, (None, None))
        rows.append([name, calls, seconds, *_volume_cells(run, volumes.get(name, Volume()))])
    columns = [Column("region", "Region"), Column("calls", "Calls", count), Column("seconds", "Time", duration)]
    return Table("regions", "Regions", [*columns, *_VOLUME_COLUMNS], rows, TOP)


def operations(run: Totals) -> Table:
    columns = [Column("op", "Operation"), Column("network_bytes", "Network", size),
               Column("share_of_network_bytes", "Share", percent, bar=True),
               Column("network_messages", "Messages", count), Column("bytes_inside_nodes", "Inside nodes", size),
               Column("messages_inside_nodes", "Messages", count)]
    rows = []
    for op, sums in sorted(run.traffic.by_op.items(), key=lambda item: (-item[1][1, 1], -item[1][0, 1])):
        (local_messages, local_bytes), (messages, crossed) = sums.tolist()
        rows.append([printable(op), crossed, share(crossed, run.traffic.network_bytes), messages, local_bytes,
                     local_messages])
    return Table("operations", "Operations", columns, rows)


def pairs(run: Totals) -> Table:
    """The cells of the heat map. A group goes by its first rank or node."""
    cells, noun, width = run.traffic.cells, run.grouping.noun, run.grouping.width
    rows = sorted(([int(source) * width, int(target) * width, width, int(cells[source, target])]
                   for source, target in zip(*np.nonzero(cells))), key=lambda row: -row[-1])
    columns = [Column(f"source_{noun}", f"From {noun}", str), Column(f"target_{noun}", f"To {noun}", str),
               Column(f"{noun}s_in_group"), Column("bytes", "Bytes", size)]
    return Table("pairs", f"Busiest pairs, by {run.grouping.unit}", columns, rows, 5)


def time(run: Totals) -> Table:
    columns = [Column("activity", "Activity"), Column("share", "Share", percent, bar=True),
               Column("mean_seconds", "Mean a rank", duration), Column("least_seconds", "Least", duration),
               Column("most_seconds", "Most", duration)]
    return Table("time", "All ranks", columns,
                 [[label, run.time_share(activity), seconds.mean(), seconds.min(), seconds.max()]
                  for (activity, label), seconds in zip(ACTIVITIES.items(), run.time.T)])


def ranks(run: Totals) -> Table:
    columns = [Column("rank", "Rank", str), Column("node"), Column("host"),
               *(Column(f"{activity}_seconds", label, duration) for activity, label in ACTIVITIES.items()),
               Column("steals_tried", "Steals tried", count), Column("steals_won", "Won", count),
               Column("migrations", "Threads in", count)]
    return Table("ranks", "Ranks", columns,
                 [[rank, int(run.nodes[rank]), host, *run.time[rank].tolist(), *run.moves[rank].tolist()]
                  for rank, host in enumerate(run.hosts)], 8)


def kept_home(run: Totals) -> Table:
    columns = [Column("site", "Fork site"), Column("reason", "Reason"), Column("forks", "Forks", count),
               Column("seconds", "Others waited", duration)]
    return Table("kept_home", "Tasks kept at home", columns,
                 [[site, reason, kept.forks, kept.seconds] for (site, reason), kept in run.kept_home.items()], TOP)


def cache_reads(run: Totals) -> Table:
    reads = run.cache["hits"] + run.misses
    outcomes = {"Hits": run.cache["hits"]} | {f"{kind.title()} misses": run.cache[f"{kind}_misses"]
                                              for kind in MISS_KINDS}
    columns = [Column("outcome", "Outcome"), Column("reads", "Reads", count), Column("share", "Share", percent, True)]
    return Table("cache_reads", "Reads", columns,
                 [[name, number, number / reads] for name, number in outcomes.items() if reads])


def cache_bytes(run: Totals) -> Table:
    cache = run.cache
    rows: list[list[Cell]] = [
        ["Asked for", cache["bytes_asked"], None], ["Fetched", cache["bytes_fetched"], None],
        ["Read ahead", cache["read_ahead_bytes"], None], ["Read ahead and used", cache["read_ahead_used"], None],
        ["Written back", cache["bytes_written_back"], cache["write_backs"]]]
    columns = [Column("what", "What"), Column("bytes", "Bytes", size), Column("write_backs", "Write-backs", count)]
    return Table("cache_bytes", "Bytes", columns, rows if any(cache.values()) else [])


def bucket_start(bucket: int) -> int:
    return (1 << bucket) // 2


def histogram(run: Totals, measure: str) -> Table:
    """The bucket that holds each quantile, by its upper end."""
    unit, show = ("bytes", size) if measure == "size" else ("nanoseconds", lambda value: duration(value / 1e9))
    quantiles = {"Half": 0.5, "90%": 0.9, "99%": 0.99, "All": 1}
    columns = [Column("op", "Operation"), Column("count", "Count", count),
               *(Column(f"p{100 * quantile:.0f}_under_{unit}", f"{label} under", show)
                 for label, quantile in quantiles.items())]
    rows: list[list[Cell]] = [
        [op, int(buckets.sum()), *(1 << int(np.searchsorted(buckets.cumsum(), quantile * buckets.sum()))
                                   for quantile in quantiles.values())]
        for op, buckets in run.histograms[measure].items()]
    return Table(f"{measure}_quantiles", measure.title(), columns, rows)


def buckets(run: Totals) -> Table:
    columns = [Column(key) for key in ("measure", "op", "from", "under", "count")]
    return Table("histograms", "", columns,
                 [[measure, op, bucket_start(bucket), 1 << bucket, int(number)]
                  for measure, by_op in run.histograms.items() for op, numbers in by_op.items()
                  for bucket, number in enumerate(numbers) if number])


def timeline(run: Totals) -> Table:
    columns = [Column("start_seconds"), *(Column(f"{activity}_seconds") for activity in ACTIVITIES)]
    return Table("timeline", "", columns, [[index * run.timeline.step, *seconds.tolist()]
                                           for index, seconds in enumerate(run.timeline.seconds.sum(axis=0).T)])


def model(run: Totals) -> Table:
    columns = [Column("work_seconds", "Work", duration), Column("span_seconds", "Span", duration),
               Column("parallelism", "Work ÷ span", factor), Column("predicted_seconds", "Predicted", duration),
               Column("measured_seconds", "Measured", duration), Column("error", "Error", "{:+z.1%}".format)]
    return Table("model", "The model against this run", columns,
                 [[run.model.work, run.model.span, run.model.parallelism, run.model.predicted_seconds, run.run_seconds,
                   run.model.error]])


def speedups(run: Totals) -> Table:
    return Table("model_speedups", "", [Column("ranks"), Column("modelled_speedup")], list(run.model.speedups.items()))


def fact_values(run: Totals) -> dict[str, str]:
    facts = run.facts
    trace = f"{count(run.trace[0])} events, {count(run.trace[1])} dropped" if run.trace else "off"
    return {"Command": facts.command, "Started": facts.started, "Ranks": str(facts.rank_count),
            "Nodes": str(facts.node_count), "Hosts": facts.hosts, "Placement": facts.placement,
            "Back end": facts.backend, "Transport": facts.transport,
            "Threads can move": "yes" if facts.threads_can_move else "no", "Trace": trace,
            "Tern": facts.tern_version, "MPI": facts.mpi_library, **facts.settings}


def facts(run: Totals) -> Table:
    return Table("facts", "", [Column("fact", "Fact"), Column("value", "Value")], list(fact_values(run).items()))
