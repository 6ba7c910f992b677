"""The ensemble's stored SHAP contributions: waterfall, bar, beeswarm and over time."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from forecasting.data.panel import PARTS
from reports.technical.dossier import Dossier
from reports.technical.drawing import (
    BLUE,
    GREY,
    INK,
    LOW_TO_HIGH,
    ORANGE,
    as_svg,
    grid,
    label,
    month_axis,
    ordinals,
    title,
)

MOST_PARTS = 10
LEAST_VALUE_DRAWN = 0.001


def waterfall_steps(dossier: Dossier) -> pd.Series:
    """The baseline, then the other parts of next month's forecast by size. They add up to log(1 + median)."""
    rows = dossier.contributions
    rows = rows[(rows["origin"] == rows["origin"].max()) & (rows["horizon"] == 1)]
    parts = rows.set_index("driver")["contribution"].sort_values(key=abs, ascending=False)
    baseline, others = parts.reindex(["baseline"], fill_value=0), parts.drop("baseline", errors="ignore")
    if len(others) > MOST_PARTS + 1:
        rest = others.iloc[MOST_PARTS:]
        others = pd.concat([others.head(MOST_PARTS), pd.Series({f"{len(rest)} smaller parts": rest.sum()})])
    return pd.concat([baseline, others])


def waterfall_chart(dossier: Dossier) -> Markup:
    steps = waterfall_steps(dossier)
    ends, moves = steps.cumsum().to_numpy(), steps.to_numpy()[1:]
    figure, (axes,) = grid(1, 1, 18 + 6 * len(steps))
    rows = np.arange(1, len(steps))
    axes.barh(rows, moves, 0.65, left=ends[:-1], color=_by_sign(moves))
    axes.vlines(ends, np.arange(len(steps)), np.arange(len(steps)) + 1, color=GREY, linewidth=0.5)
    axes.plot(ends[[0, -1]], [0, len(steps)], "D", color=INK, ms=3.5)
    first, last = (f"{end:z.2f} = {np.expm1(end):z,.0f} cases" for end in ends[[0, -1]])
    texts = [first, *(f"{move:+z.3f} ({np.expm1(move):+z.1%})" for move in moves), last]
    rights = [ends[0], *np.maximum(ends[:-1], ends[1:]), ends[-1]]
    for row, (right, text) in enumerate(zip(rights, texts, strict=True)):
        axes.annotate(text, (right, row), (5, 0), textcoords="offset points", va="center")
    span = max(np.ptp(ends), 0.1)
    axes.set(xlim=(ends.min() - 0.05 * span, ends.min() + 1.3 * span), xlabel="log(1 + cases)")
    _name_rows(axes, [*steps.index, "median forecast"])
    return as_svg(figure)


def groups(dossier: Dossier) -> dict[str, pd.Series]:
    """Importances to draw apart, since the season would dwarf the variables on one scale."""
    own = dossier.importance.index.isin(PARTS)
    found = {"variables": dossier.importance[~own], "other parts": dossier.importance[own]}
    return {name: group.head(MOST_PARTS) for name, group in found.items() if group.max() >= LEAST_VALUE_DRAWN}


def summary_chart(dossier: Dossier, importance: pd.Series) -> Markup:
    """The bar and beeswarm plots, side by side."""
    figure, (bars, swarm) = grid(1, 2, 22 + 8 * len(importance), sharey=True)
    drawn = bars.barh(range(len(importance)), importance, 0.6, color=BLUE)
    bars.bar_label(drawn, fmt="%.3f", padding=3)
    bars.set(xlabel="mean absolute contribution", xlim=(0, 1.2 * max(importance.max(), 0.01)))
    title(bars, "Bar")
    lately = dossier.anomalies.rolling(3, min_periods=1).mean()
    lags = {driver.name: driver.lag for driver in dossier.history.panel.drivers}
    style = {"s": 12, "linewidths": 0.3, "edgecolors": GREY}
    for row, name in enumerate(importance.index):
        points = dossier.contributions[dossier.contributions["driver"] == name]
        x = points["contribution"].to_numpy()
        y = row + _spread(x, importance.max())
        if name in lately:
            values = lately[name].reindex(points["origin"] - lags[name]).fillna(0)
            swarm.scatter(x, y, c=values, cmap=LOW_TO_HIGH, vmin=-1.5, vmax=1.5, **style)
        else:
            swarm.scatter(x, y, color=GREY, **style)
    swarm.axvline(0, color=GREY, linewidth=0.6)
    swarm.set(xlabel="contribution")
    title(swarm, "Beeswarm")
    _name_rows(bars, list(importance.index))
    swarm.grid(False)
    for axes in bars, swarm:
        axes.locator_params("x", nbins=5)
    return as_svg(figure)


def over_time_chart(dossier: Dossier, names: pd.Index) -> Markup | None:
    rows = dossier.contributions[dossier.contributions["horizon"] == 1]
    wide = rows.pivot(index="month", columns="driver", values="contribution").reindex(columns=names).fillna(0)
    if len(wide) < 2:
        return None
    lines = (len(names) + 1) // 2
    figure, panels = grid(lines, 2, 3 + 24 * lines, sharey=True)
    for axes, name in zip(panels, names, strict=False):
        axes.bar(ordinals(wide.index), wide[name], color=_by_sign(wide[name].to_numpy()))
        month_axis(axes, wide.index[0], wide.index[-1], ticks=5)
        title(axes, label(name).replace("\n", " "))
    for unused in panels[len(names) :]:
        unused.remove()
    return as_svg(figure)


def _spread(values: np.ndarray, scale: float) -> np.ndarray:
    """Offsets that stack near values on alternate sides of their row."""
    bins = pd.Series(np.round(10 * values / max(scale, 1e-9)))
    rank = bins.groupby(bins).cumcount().to_numpy()
    offsets = (rank + 1) // 2 * (-1.0) ** rank
    return offsets * min(0.12, 0.38 / max(np.abs(offsets).max(), 1))


def _by_sign(values: np.ndarray) -> list[str]:
    return [ORANGE if value > 0 else BLUE for value in values]


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set(
        yticks=range(len(names)), yticklabels=[label(name) for name in names], ylim=(len(names) - 0.5, -0.5)
    )
    axes.grid(False)
