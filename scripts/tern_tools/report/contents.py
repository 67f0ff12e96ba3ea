"""Puts findings, tables and charts in the order of the report."""

from functools import partial

from ..common.wording import count, counted, duration, percent, size
from . import charts, tables
from .comparison import Comparison
from .findings import findings
from .outline import Chart, Headline, Part, Report
from .totals import Totals


def _traffic(run: Totals) -> Part:
    caption = (f"Bytes by the {run.grouping.unit} that started an operation and the one that it was aimed at. "
               "A get counts from the reader to the owner.")
    drawn = [Chart(caption, partial(charts.heat_map, run))] if run.traffic.cells.any() else []
    remark = "" if drawn else "No bytes passed between ranks."
    if drawn and run.facts.node_count == 1:
        remark = "All ranks share one node, where the heap is plain memory: only the runtime's messages are traffic."
    return Part(drawn, [tables.operations(run), tables.pairs(run)], remark)


def _time(run: Totals) -> Part:
    caption = f"Where a rank's time went, with a bar for each {run.grouping.unit}."
    return Part([Chart(caption, partial(charts.time_breakdown, run))] if run.time.any() else [],
                [tables.time(run), tables.ranks(run), tables.kept_home(run)])


def _causes(run: Totals) -> Part:
    arrays = tables.arrays(run)
    remark = ("Asked ÷ fetched is under 100% where fetches brought bytes that nobody read, and above it where the "
              "cache served bytes again."
              if arrays.rows else "No global data crossed the network.")
    return Part([], [arrays, tables.sites(run), tables.regions(run)], remark)


def _cache(run: Totals) -> Part:
    return Part([], [tables.cache_reads(run), tables.cache_bytes(run)],
                "" if any(run.cache.values()) else "The cache was not used.")


def _histograms(run: Totals) -> Part:
    listed = [tables.histogram(run, "size"), tables.histogram(run, "latency"), tables.buckets(run)]
    if not any(run.histograms.values()):
        return Part([], listed, "There were no operations.")
    return Part([Chart("Each bucket is twice as wide as the last, and each row is scaled to its fullest bucket.",
                       partial(charts.histograms, run))], listed)


def _timeline(run: Totals) -> Part:
    if not run.timeline.seconds.any():
        return Part([], [tables.timeline(run)], "No time was spent in runs.")
    caption = f"The runs laid end to end, in steps of {duration(run.timeline.step)}. Below, darker is more user code."
    return Part([Chart(caption, partial(charts.timeline, run))], [tables.timeline(run)])


def _model(run: Totals) -> Part:
    drawable = run.model.speedups and run.model.work and run.run_seconds
    return Part([Chart("The speed-up over one rank that the model expects.", partial(charts.model, run))]
                if drawable else [], [tables.model(run), tables.speedups(run)],
                "Work is the time of all tasks, and span that of their longest chain. The speed-ups that follow from "
                "them are a model, not a measurement.")


def _facts(run: Totals) -> Part:
    return Part([], [tables.facts(run)])


_SECTIONS = {"Traffic": _traffic, "Time": _time, "Arrays, sites and regions": _causes, "Cache": _cache,
             "Histograms": _histograms, "Timeline": _timeline, "Model": _model, "Facts": _facts}


def _subtitle(run: Totals) -> str:
    facts = run.facts
    return (f"{counted(facts.rank_count, 'rank')} on {counted(facts.node_count, 'node')} · {facts.backend} over "
            f"{facts.transport} · {facts.started}")


def _headlines(run: Totals) -> list[Headline]:
    reads = run.cache["hits"] + run.misses
    return [Headline("Time in runs", duration(run.run_seconds)), Headline("User code", percent(run.time_share("user"))),
            Headline("Network bytes", size(run.traffic.network_bytes)),
            Headline("Cache hits", percent(run.cache["hits"] / reads) if reads else "–"),
            Headline("Steals won", count(run.moves[:, 1].sum()))]


def single(run: Totals) -> Report:
    return Report(run.facts.command, [_subtitle(run)], _headlines(run), {"": findings(run)},
                  {title: {"": part(run)} for title, part in _SECTIONS.items()})


def compared(before: Totals, after: Totals) -> Report:
    comparison, runs = Comparison(before, after), {"Before": before, "After": after}
    return Report(
        after.facts.command,
        [f"{label}: {_subtitle(run)}" for label, run in runs.items()],
        [Headline(old.label, f"{old.value} → {new.value}") for old, new in zip(_headlines(before), _headlines(after))],
        {"Change": list(comparison.findings()), **{label: findings(run) for label, run in runs.items()}},
        {"Before and after": {"Change": Part([], comparison.tables())},
         **{title: {label: part(run) for label, run in runs.items()} for title, part in _SECTIONS.items()}})
