"""The three plots of a sweep. Each carries the facts of its runs, so that it can travel alone."""

import math
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from textwrap import wrap

from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from ..common.plotting import MUTED, PALETTE, Axes, new_figure, rank_axis
from ..common.wording import duration, printable, shortened
from .summary import Row, Spread, Summary
from .sweep import label

WIDTH, HEIGHT = 6.4, 4.0
LINE_HEIGHT = 0.135  # of the caption and the legend, in inches like the two above
FAILED = "#c1121f"
_NO_FIGURE = Spread(math.nan, math.nan, math.nan)  # breaks the line


def _name(text: str) -> str:
    return shortened(printable(text), 90)


def _series(axes: Axes, summary: Summary, value: Callable[[Row], Spread | None]) -> None:
    sweep = summary.sweep
    for settings, colour, marker in zip(sweep.series(), cycle(PALETTE), cycle("osD^v")):
        spreads = [value(summary.rows[sweep.point(ranks, settings)]) or _NO_FIGURE for ranks in sweep.ranks]
        # The space is because matplotlib leaves a label that starts with an underscore out of the legend.
        name = " " + (_name(label(tuple(each for each in settings if len(sweep.settings[each[0]]) > 1))) or "Tern")
        if all(each is _NO_FIGURE for each in spreads):
            axes.plot([], [], color=colour, marker=marker, markersize=4.5, label=f"{name} (no result)")
            continue
        bars = [[each.median - each.least for each in spreads], [each.most - each.median for each in spreads]]
        axes.errorbar(sweep.ranks, [each.median for each in spreads], bars, color=colour, marker=marker, markersize=4.5,
                      capsize=3, label=name)


def _mark_gaps(axes: Axes, summary: Summary) -> None:
    ranks = sorted({row.point.ranks for row in summary.rows.values()
                    if row.point.ranks and (row.failures or row.missing)})
    if ranks:
        axes.plot(ranks, [0.03] * len(ranks), "x", color=FAILED, markeredgewidth=2, scaley=False,
                  transform=axes.get_xaxis_transform(), label=" Runs failed or missing")


def _time(axes: Axes, summary: Summary) -> None:
    _series(axes, summary, lambda row: row.time)
    for row in summary.rows.values():
        if row.point.ranks is None and row.time:
            axes.plot(summary.sweep.ranks, [row.time.median] * len(summary.sweep.ranks), "--_", color=MUTED,
                      label=f" {_name(str(row.point))}")
    times = [row.time.median for row in summary.rows.values() if row.time]
    if times and max(times) > 8 * min(times):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.yaxis.set_major_formatter(lambda value, _: duration(value))
    axes.set_ylabel("Time")


def _speedup(axes: Axes, summary: Summary) -> None:
    ranks = summary.sweep.ranks
    _series(axes, summary, lambda row: row.speedup)
    axes.plot(ranks, [summary.ideal_speedup(each) for each in ranks], ":", color=MUTED, label=" Ideal")
    axes.set_yscale("log", base=2)
    least, most = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(2, subs=(1,) if most > 8 * least else (1, 1.25, 1.5, 1.75)))
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:.4g}×")
    axes.set_ylabel(summary.speedup_title)


def _efficiency(axes: Axes, summary: Summary) -> None:
    _series(axes, summary, lambda row: row.efficiency)
    axes.plot(summary.sweep.ranks, [1] * len(summary.sweep.ranks), ":", color=MUTED, label=" Ideal")
    axes.set_ylim(0, max(1.1, axes.get_ylim()[1]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(f"Efficiency relative to {summary.baseline}")


def _caption(summary: Summary) -> list[str]:
    facts = summary.facts()
    names = ("timed", "repetitions", "baseline", "sizes", "fixed_settings", "hosts", "placement", "backend",
             "transport", "tern_version", "started")
    sentences = ["Medians, with bars from the least to the most", summary.gaps,
                 *(f"{name.replace('_', ' ').capitalize()}: {_name(facts[name])}" for name in names if facts[name])]
    return wrap(". ".join(filter(None, sentences)) + ".", 118)


def write_plots(summary: Summary, folder: Path) -> None:
    caption, ranks = _caption(summary), summary.sweep.ranks
    below = LINE_HEIGHT * len(caption) + 0.1
    many = len(summary.sweep.series()) > 4
    height = HEIGHT + below + (1.4 * LINE_HEIGHT * len(summary.sweep.series()) if many else 0)
    for name, draw in (("time", _time), ("speedup", _speedup), ("efficiency", _efficiency)):
        figure = new_figure(WIDTH, height)
        figure.get_layout_engine().set(rect=(0, below / height, 1, 1 - below / height))
        figure.text(0.015, 0.06 / height, "\n".join(caption), fontsize=6.5, color=MUTED, linespacing=1.4, va="bottom")
        axes = figure.subplots()
        axes.set_xlim(ranks[0] / 1.1, ranks[-1] * 1.1)
        rank_axis(axes, ranks)
        draw(axes, summary)
        _mark_gaps(axes, summary)
        axes.set_title(shortened(printable(f"{summary.kind}: {summary.facts()['command']}"), 72), loc="left",
                       fontsize=10)
        axes.legend(fontsize=8, **({"loc": "upper left", "bbox_to_anchor": (0, -0.13)} if many else {}))
        for extension in ("png", "pdf"):
            figure.savefig(folder / f"{name}.{extension}", dpi=200)
