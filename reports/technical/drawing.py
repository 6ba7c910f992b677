"""What the charts share. Colours differ in lightness too, for colour-blind readers and grey printers."""

import io
import re
import textwrap
import warnings

import matplotlib
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

INK = "#1c2733"
GREY = "#5b6773"
RULE = "#d9dfe5"
BLUE = "#14507a"
BAND_50 = "#8fb8d8"
BAND_80 = "#d3e4f1"
ORANGE = "#c4500a"
WIDTH_MM = 180
LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [BLUE, "#f2f2f2", ORANGE])

matplotlib.rcParams.update(
    {
        # Text stays text, so that Pango sets it with the page's fonts, in any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "casecast",
        "text.parse_math": False,
        "text.color": INK,
        "font.size": 7,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.labelcolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": RULE,
        "grid.linewidth": 0.5,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "ytick.major.size": 0,
        "legend.frameon": False,
    }
)


def grid(
    rows: int, columns: int, height_mm: float, *, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(WIDTH_MM / 25.4, height_mm / 25.4), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey).ravel()


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=7.5, fontweight="bold")


def label(name: str) -> str:
    """A user's name, on at most two lines."""
    return textwrap.fill(name, 24, max_lines=2, placeholder="…")


def ordinals(months: pd.Series | pd.Index) -> np.ndarray:
    return months.astype("int64").to_numpy()


def month_axis(axes: Axes, first: pd.Period, last: pd.Period, ticks: int = 10) -> None:
    span = last.ordinal - first.ordinal
    step = next((step for step in (1, 2, 3, 6, 12, 24, 60) if span <= ticks * step), 120)
    form = "%Y" if step >= 12 else "%Y-%m"
    axes.set_xlim(first.ordinal - 0.6, last.ordinal + 0.6)
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: pd.Period(ordinal=int(x), freq="M").strftime(form))
    )


def count_axis(axes: Axes) -> None:
    axes.set_ylim(0, max(axes.get_ylim()[1], 4))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylabel("cases")


def as_svg(figure: Figure) -> Markup:
    target = io.StringIO()
    with warnings.catch_warnings():
        # Matplotlib only measures the text, so its own font need not have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(target, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = re.sub(r'<g id="[^"]*"', "<g", target.getvalue())  # they would repeat from chart to chart
    fonts = r"font: (?:(\d+) )?([\d.]+px) '[^;\"]*"

    def page_font(match: re.Match[str]) -> str:
        return f"font-weight: {match[1] or 400}; font-size: {match[2]}; font-family: Noto Sans, sans-serif"

    return Markup(re.sub(fonts, page_font, svg[svg.index("<svg") :]))
