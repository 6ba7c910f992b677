"""How each model's past forecasts did: leaderboards, backtest plots and calibration."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from forecasting.models.base import BASELINE, ENSEMBLE
from forecasting.quantiles import LEVELS, MEDIAN
from reports.technical.dossier import Dossier
from reports.technical.drawing import (
    BAND_50,
    BAND_80,
    BLUE,
    GREY,
    INK,
    ORANGE,
    as_svg,
    count_axis,
    grid,
    month_axis,
    ordinals,
    title,
)

HORIZONS_TABLED = (1, 2, 3, 4, 5, 6, 9, 12, 18, 24, 36)
HORIZONS_DRAWN = (1, 3, 6)
MONTHS_DRAWN = 36


def leaderboard(dossier: Dossier) -> pd.DataFrame:
    """By model, best first, over all horizons."""
    rows = dossier.scored.assign(error=lambda rows: (rows["observed"] - rows["median"]).abs())
    rows = rows.assign(squared=rows["error"] ** 2, share=rows["error"] / rows["observed"].replace(0, np.nan))
    models = rows.groupby("model")
    table = models[["error", "wis", "log_wis", "in80", "in95"]].mean().astype(float)
    return table.assign(
        n=models.size(),
        rmse=np.sqrt(models["squared"].mean()),
        mape=models["share"].mean(skipna=False),
        relative=_relative(rows, ["model"]),
        to_ensemble=_relative(rows, ["model"], ENSEMBLE),
    ).sort_values(["to_ensemble", "relative", "log_wis"])


def by_horizon(dossier: Dossier) -> pd.DataFrame:
    """Model by horizon."""
    rows = dossier.scored[dossier.scored["horizon"].isin(HORIZONS_TABLED)]
    return _relative(rows, ["model", "horizon"]).unstack().dropna(axis=1, how="all")


def _relative(rows: pd.DataFrame, keys: list[str], yardstick: str = BASELINE) -> pd.Series:
    """Log WIS over the yardstick's on the same forecasts."""
    baseline = rows.loc[rows["model"] == yardstick, ["origin", "horizon", "log_wis"]]
    paired = rows.merge(baseline.rename(columns={"log_wis": "baseline"}))
    sums = paired.groupby(keys)[["log_wis", "baseline"]].sum()
    return sums["log_wis"] / sums["baseline"].where(sums["baseline"] > 0)


def forecast_chart(dossier: Dossier) -> Markup:
    figure, (axes,) = grid(1, 1, 58)
    _draw(axes, dossier.cases.loc[dossier.latest["origin"].iloc[0] - MONTHS_DRAWN :], dossier.latest)
    figure.legend(loc="outside lower center", ncols=4)
    return as_svg(figure)


def backtest_chart(dossier: Dossier) -> Markup | None:
    scored = dossier.own.dropna(subset="observed")
    horizons = [horizon for horizon in HORIZONS_DRAWN if (scored["horizon"] == horizon).any()]
    if not horizons:
        return None
    figure, panels = grid(len(horizons), 1, 8 + 44 * len(horizons))
    cases = dossier.cases.loc[scored["month"].min() - 12 : scored["month"].max()]
    for axes, horizon in zip(panels, horizons, strict=True):
        _draw(axes, cases, scored[scored["horizon"] == horizon])
        title(axes, f"Horizon {horizon}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return as_svg(figure)


def _draw(axes: Axes, cases: pd.Series, forecasts: pd.DataFrame) -> None:
    """Ranges are bars, since the origins need not be consecutive."""
    x = ordinals(forecasts["month"])
    for level, colour in (95, BAND_80), (80, BAND_50):
        low, high = forecasts[f"lower{level}"], forecasts[f"upper{level}"]
        axes.bar(x, high - low, 0.8, bottom=low, color=colour, label=f"{level}% interval")
    axes.hlines(forecasts["median"], x - 0.4, x + 0.4, color=BLUE, linewidth=1.6, label="median")
    axes.plot(ordinals(cases.index), cases, ".-", color=INK, linewidth=0.7, ms=4, label="observed")
    months = [*cases.index, *forecasts["month"]]
    month_axis(axes, min(months), max(months))
    axes.use_sticky_edges = False
    count_axis(axes)


def calibration_chart(dossier: Dossier) -> Markup | None:
    scored = dossier.own.dropna(subset="observed")
    if len(scored) < 6:
        return None
    figure, (coverage, ranks) = grid(1, 2, 62)
    nominal = 100 * (1 - 2 * LEVELS[:MEDIAN])
    coverage.plot([0, 100], [0, 100], color=GREY, linewidth=0.6, linestyle=":")
    spans = {"1–3": scored["horizon"] <= 3, "4 and later": scored["horizon"] > 3}
    for (name, rows), style, colour in zip(spans.items(), ("o-", "s--"), (BLUE, ORANGE), strict=True):
        if rows.any():
            observed, quantiles = _outcomes(scored[rows])
            inside = (quantiles[:, :MEDIAN] <= observed) & (observed <= quantiles[:, :MEDIAN:-1])
            text = f"horizons {name} (n = {rows.sum()})"
            coverage.plot(nominal, 100 * inside.mean(axis=0), style, color=colour, ms=2.5, lw=1, label=text)
    coverage.set(xlabel="interval, %", ylabel="counts inside it, %")
    coverage.legend()
    title(coverage, "Coverage")

    ranks.bar(np.arange(5, 100, 10), 100 * decile_shares(*_outcomes(scored)), 9, color=BAND_50)
    ranks.axhline(10, color=GREY, linewidth=0.6, linestyle=":")
    ranks.set(xlabel="percentile of the forecast", ylabel="counts, %")
    title(ranks, "Where the counts fell (PIT)")
    return as_svg(figure)


def decile_shares(observed: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """A count that equals some deciles is shared between the bins on either side of them."""
    edges = quantiles[:, np.isin(LEVELS, np.arange(1, 10) / 10)]
    lowest, highest = (edges < observed).sum(axis=1), (edges <= observed).sum(axis=1)
    bins = (lowest[:, None] <= np.arange(10)) & (np.arange(10) <= highest[:, None])
    return (bins / bins.sum(axis=1, keepdims=True)).mean(axis=0)


def _outcomes(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return rows["observed"].to_numpy(float)[:, None], np.stack(rows["quantiles"])
