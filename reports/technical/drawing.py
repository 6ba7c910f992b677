"""What the technical charts share."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from reports import charts

WIDTH_MM = 180
LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [charts.BLUE, "#f2f2f2", charts.ORANGE])


def grid(
    rows: int, columns: int, height_mm: float, *, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, np.ndarray]:
    figure, single = charts.chart(WIDTH_MM, height_mm)
    single.remove()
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
