"""A plot as SVG that can stand inside a page."""

import io
import textwrap
from itertools import cycle

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from tiecast.evaluation.report.outline import Plot

# Okabe and Ito's colours, which the colour-blind can tell apart. The markers differ as well.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^Dv"
_MOST_MARKED_POINTS = 25
_LEGEND_WIDTH = 45
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def as_svg(plot: Plot) -> str:
    """The same plot always gives the same text.

    >>> as_svg(Plot("Growth", "day", "size", {"mail": [(0, 1), (1, 2)]}))[:4]
    '<svg'
    """
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "svg.fonttype": "none",
                "svg.hashsalt": "tiecast",
                "font.size": 10,
                "text.parse_math": False,
            }
        )
        text = io.StringIO()
        _draw(plot).savefig(text, format="svg", metadata=_NO_METADATA)
    return text.getvalue()[text.getvalue().index("<svg") :]


def _draw(plot: Plot) -> Figure:
    figure = Figure(figsize=(4.6, 3.7))
    axes = figure.add_axes((0.2, 0.13, 0.77, 0.69))
    lines = plot.visible_lines()
    # Each line is thinner than the one before, so that it hides none where they run together.
    widths = np.linspace(min(1 + len(lines) * 0.6, 4), 1, len(lines))
    for (name, points), width, colour, marker in zip(
        lines.items(), widths, cycle(_COLOURS), cycle(_MARKERS)
    ):
        shape = marker if len(points) <= _MOST_MARKED_POINTS else ""
        look = {"color": colour, "marker": shape, "markersize": 1.6 * width + 1, "linewidth": width}
        axes.plot(*zip(*points, strict=True), label=textwrap.fill(name, _LEGEND_WIDTH), **look)
    if plot.reference:
        name, points = plot.reference
        axes.plot(*zip(*points, strict=True), "--", label=name, color="#666", linewidth=1)
    axes.set(xlabel=plot.x, ylabel=plot.y)
    for is_log, set_scale, axis in (
        (plot.log_x, axes.set_xscale, axes.xaxis),
        (plot.log_y, axes.set_yscale, axes.yaxis),
    ):
        low, high = axis.get_data_interval()
        if is_log and high > 10 * low:  # a narrower logarithmic axis may have no label at all
            set_scale("log")
            axis.set_minor_formatter(NullFormatter())
        axis.set_major_formatter(StrMethodFormatter("{x:,.8g}"))
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    if len(plot.lines) > 1 or plot.reference:
        figure.legend(loc="upper center", ncols=2, fontsize=9, frameon=False, columnspacing=1)
    return figure
