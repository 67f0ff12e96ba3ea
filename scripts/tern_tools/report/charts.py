"""The charts of one profile. None grows with the number of ranks."""

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, PercentFormatter

from ..common.plotting import INK, MUTED, PALETTE, Axes, Figure, new_figure, rank_axis
from ..common.wording import duration, size
from .tables import bucket_start
from .totals import ACTIVITIES, Totals
from .traffic import Numbers

WIDTH = 9.6
COLOURS = {"user": PALETTE[0], "data": PALETTE[1], "write_back": PALETTE[4], "runtime": PALETTE[3],
           "stealing": "#9aa7b2", "idle": "#dde2e7"}


def _whole_ticks() -> MaxNLocator:
    return MaxNLocator(8, integer=True, steps=[1, 2, 4, 8, 10], min_n_ticks=1)


def _group_edges(run: Totals) -> Numbers:
    return np.arange(run.grouping.count + 1) * run.grouping.width - 0.5


def _stack(axes: Axes, edges: Numbers, heights: Numbers) -> None:
    """`heights` is by activity and bin."""
    tops = heights.cumsum(axis=0)
    for (activity, label), top, height in zip(ACTIVITIES.items(), tops, heights):
        axes.stairs(top, edges, baseline=top - height, fill=True, color=COLOURS[activity], label=label, linewidth=0)
    axes.set_xlim(edges[0], edges[-1])
    axes.legend(ncols=len(ACTIVITIES), loc="lower left", bbox_to_anchor=(0, 1), handlelength=1, borderaxespad=0.2)


def heat_map(run: Totals) -> Figure:
    figure = new_figure(5.2, 4.2)
    axes = figure.subplots()
    cells, end = run.traffic.cells, _group_edges(run)[-1]
    colours = colormaps["YlGnBu"].with_extremes(bad="white")
    image = axes.imshow(np.where(cells > 0, cells, np.nan), cmap=colours, vmin=0, interpolation="none",
                        aspect="auto", extent=(-0.5, end, end, -0.5))
    if len(cells) <= 4:
        for (source, target), value in np.ndenumerate(cells):
            axes.text(target, source, size(value) if value else "", ha="center", va="center",
                      color="white" if value > cells.max() / 2 else INK)
    axes.set(xlabel=f"Target {run.grouping.noun}", ylabel=f"Source {run.grouping.noun}")
    axes.spines[:].set_visible(True)
    axes.xaxis.set_major_locator(_whole_ticks())
    axes.yaxis.set_major_locator(_whole_ticks())
    ticks = MultipleLocator(2 ** max(0, int(np.log2(cells.max())) - 2))
    figure.colorbar(image, ticks=ticks, format=FuncFormatter(lambda value, _: size(value))).outline.set_visible(False)
    return figure


def time_breakdown(run: Totals) -> Figure:
    figure = new_figure(WIDTH, 2.8)
    axes = figure.subplots()
    group, edges = run.grouping.group_of_rank, _group_edges(run)
    means = np.array([np.bincount(group, seconds) / np.bincount(group) for seconds in run.time.T])
    top = means.sum(axis=0).max()
    _stack(axes, edges, means)
    if run.grouping.count <= 64:
        axes.vlines(edges[1:-1], 0, top, color="white", linewidth=min(8, 64 / run.grouping.count))
    axes.set(xlabel=run.grouping.noun.title(), ylim=(0, top))
    axes.xaxis.set_major_locator(_whole_ticks())
    axes.yaxis.set_major_formatter(lambda value, _: duration(value))
    return figure


def timeline(run: Totals) -> Figure:
    """Above, what all ranks did in each step. Below, how much of it each group spent in user code."""
    figure = new_figure(WIDTH, 4.4)
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    step, seconds = run.timeline
    edges = np.arange(seconds.shape[2] + 1) * step
    by_group = np.zeros((run.grouping.count, *seconds.shape[1:]))
    np.add.at(by_group, run.grouping.group_of_rank, seconds)
    tiny = np.finfo(float).tiny
    _stack(above, edges, seconds.sum(axis=0) / (seconds.sum(axis=(0, 1)) + tiny))
    above.set(ylim=(0, 1), ylabel="Share of all ranks")
    above.yaxis.set_major_formatter(PercentFormatter(1))
    below.imshow(by_group[:, 0] / (by_group.sum(axis=1) + tiny), cmap="Blues", vmin=0, vmax=1.25, aspect="auto",
                 interpolation="none", extent=(0, edges[-1], _group_edges(run)[-1], -0.5))
    below.set(xlim=(0, min(edges[-1], run.run_seconds or edges[-1])), xlabel="Time in runs",
              ylabel=f"User code, by {run.grouping.noun}")
    below.xaxis.set_major_formatter(lambda value, _: duration(value))
    below.yaxis.set_major_locator(_whole_ticks())
    return figure


def histograms(run: Totals) -> Figure:
    """A row for each operation, scaled to its fullest bucket. Bucket k covers x from k to k + 1."""
    ops = list(dict.fromkeys(op for by_op in run.histograms.values() for op in by_op))
    figure = new_figure(WIDTH, 0.8 + 0.45 * len(ops))
    panels = dict(zip(("size", "latency"), figure.subplots(1, 2, sharey=True)))
    for measure, axes in panels.items():
        by_op = run.histograms[measure]
        filled = [int(bucket) for buckets in by_op.values() for bucket in np.flatnonzero(buckets)] or [0]
        first, end = min(filled), max(filled) + 1
        for op, buckets in by_op.items():
            row = ops.index(op)
            axes.stairs(0.85 * buckets / buckets.max() - row, np.arange(len(buckets) + 1), baseline=-row, fill=True,
                        color=PALETTE[row % len(PALETTE)], linewidth=0)
        if measure == "size":
            ticks = {bucket: size(bucket_start(bucket)) for bucket in range(first, end + 1, (end - first) // 6 + 1)}
            axes.set_xticks(list(ticks), [label.replace(".0", "") for label in ticks.values()])
        else:
            axes.set_xticks([np.log2(10**power) + 1 for power in range(12)],
                            [f"{number} {unit}" for unit in ("ns", "µs", "ms", "s") for number in (1, 10, 100)])
        axes.set(xlim=(first - 2, end + 2), ylim=(1 - len(ops), 1), xlabel=measure.title())
        axes.set_yticks(-np.arange(len(ops)), ops, va="bottom")
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)
        axes.grid(True)
    return figure


def model(run: Totals) -> Figure:
    figure = new_figure(WIDTH, 3)
    axes = figure.subplots()
    ranks = sorted(run.model.speedups)
    axes.plot(ranks, ranks, ":", color=MUTED, label="Ideal")
    axes.plot(ranks, [run.model.speedups[each] for each in ranks], "--o", color=PALETTE[0], markerfacecolor="white",
              label="Model, not measured")
    axes.plot(run.facts.rank_count, run.model.work / run.run_seconds, "D", color=PALETTE[1],
              label="This run: work ÷ measured time")
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}×")
    axes.set_ylabel("Speed-up")
    rank_axis(axes, ranks)
    axes.legend()
    return figure
