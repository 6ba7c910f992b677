"""What each model chose, and how the drivers correlate with the cases and with each other."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from reports.technical.dossier import Dossier
from reports.technical.drawing import INK, LOW_TO_HIGH, as_svg, grid, label, title

MOST_VARIABLES = 12
LONGEST_DELAY = 6
FEWEST_MONTHS = 24


@dataclass(frozen=True)
class FitSummary:
    model: str
    origin: pd.Period
    status: str
    features: list[str]
    details: list[str]


def summarise_fits(dossier: Dossier) -> Iterator[FitSummary]:
    for fit in dossier.fits.itertuples():
        leaves = [*_leaves(json.loads(fit.choice)), *_leaves(json.loads(fit.diagnostics))]
        features = [
            variable if statistic == "value" else f"{variable} ({statistic})"
            for path, value in leaves
            if path[-1] == "features"
            for variable, statistic in value
        ]
        details = [f"{'.'.join(path)} = {_brief(value)}" for path, value in leaves if path[-1] != "features"]
        yield FitSummary(
            fit.model, fit.origin, fit.status, features, [fit.message] if fit.message else details
        )


def _leaves(details: Mapping, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list]]:
    """A hybrid's details hold those of its parts."""
    for key, value in details.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value


def _brief(value: object) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_brief, value[:3]))}{', …' if len(value) > 3 else ''})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def correlations_by_delay(dossier: Dossier) -> pd.DataFrame:
    """Variable by the months that it leads the cases."""
    variables = dossier.anomalies.iloc[:, :MOST_VARIABLES]
    delays = range(LONGEST_DELAY + 1)
    table = {
        name: [
            values.shift(delay).corr(dossier.case_anomalies, min_periods=FEWEST_MONTHS) for delay in delays
        ]
        for name, values in variables.items()
    }
    return pd.DataFrame(table, delays, dtype=float).T


def correlation_chart(dossier: Dossier) -> Markup | None:
    with_cases = correlations_by_delay(dossier)
    if not with_cases.notna().any(axis=None):
        return None
    among = dossier.anomalies[with_cases.index].corr(min_periods=FEWEST_MONTHS)
    numbers = range(1, len(among) + 1)
    figure, (left, *others) = grid(1, min(len(among), 2), 16 + 7 * len(among), sharey=True)
    _heat_map(left, with_cases, "With the cases", "months by which the variable leads")
    for right in others:
        _heat_map(right, among.set_axis(numbers, axis=1), "With each other", "variable number")
    names = [label(f"{number}. {name}") for number, name in zip(numbers, among.index, strict=True)]
    left.set(yticks=range(len(among)), yticklabels=names, ylim=(len(among) - 0.5, -0.5))
    return as_svg(figure)


def _heat_map(axes: Axes, table: pd.DataFrame, heading: str, across: str) -> None:
    edges = [np.arange(size + 1) - 0.5 for size in table.shape[::-1]]
    axes.pcolormesh(*edges, table, cmap=LOW_TO_HIGH, vmin=-1, vmax=1, edgecolor="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(table):
        if np.isfinite(value):
            colour = "white" if abs(value) > 0.7 else INK
            text = f"{value:z.2f}".replace("0.", ".").replace("1.00", "1")
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=6)
    axes.set(xticks=range(table.shape[1]), xticklabels=table.columns, xlabel=across)
    axes.grid(False)
    title(axes, heading)
