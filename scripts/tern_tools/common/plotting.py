"""The look of every chart."""

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

__all__ = ["Axes", "Figure", "INK", "MUTED", "PALETTE", "new_figure", "rank_axis"]

INK = "#1f2933"
MUTED = "#66737f"
# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#b8c1c9",
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e6eaee",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "tern",  # the same data gives the same file
    "text.color": INK,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def new_figure(width: float, height: float) -> Figure:
    """Sizes are in inches."""
    matplotlib.rcParams.update(_STYLE)
    return Figure(figsize=(width, height), layout="constrained")


def rank_axis(axes: Axes, ranks: list[int]) -> None:
    """Makes x a logarithmic axis with a tick at each of these rank counts."""
    axes.set_xscale("log", base=2)
    axes.set_xticks(ranks, [str(each) for each in ranks])
    axes.minorticks_off()
    axes.set_xlabel("Ranks")
    axes.grid(True)
