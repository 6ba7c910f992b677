"""The seasonal decomposition, and the plots of residuals."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy import stats
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import acf, levinson_durbin

from reports.technical.dossier import Dossier
from reports.technical.drawing import BAND_80, BLUE, GREY, as_svg, grid, month_axis, ordinals, title

MONTHS_TO_DECOMPOSE = 36
FEWEST_PAIRS = 8


def decompose(dossier: Dossier) -> pd.DataFrame | None:
    """Gaps and ended disruptions are filled for the fit, and have no remainder."""
    history = dossier.history
    known = np.isfinite(history.cases)
    if known.sum() < MONTHS_TO_DECOMPOSE or np.ptp(history.log) == 0:
        return None
    parts = STL(history.log, period=12, seasonal=13).fit()
    columns = {
        "log(1 + cases)": np.log1p(dossier.cases),
        "Trend": parts.trend,
        "Season": parts.seasonal,
        "Remainder": np.where(known, parts.resid, np.nan),
    }
    return pd.DataFrame(columns, history.months).round(9)


def decomposition_chart(parts: pd.DataFrame) -> Markup:
    figure, panels = grid(len(parts.columns), 1, 105, sharex=True)
    for axes, name in zip(panels, parts, strict=True):
        axes.plot(ordinals(parts.index), parts[name], color=BLUE, linewidth=0.9)
        title(axes, name)
    month_axis(panels[-1], parts.index[0], parts.index[-1], ticks=12)
    return as_svg(figure)


def forecast_residuals(dossier: Dossier) -> pd.Series:
    """The errors one month ahead, in log(1 + cases), by month."""
    rows = dossier.own[dossier.own["horizon"] == 1].dropna(subset="observed").set_index("month")
    return np.log1p(rows["observed"].astype(float)) - np.log1p(rows["median"])


def residual_chart(residuals: pd.Series) -> Markup | None:
    known = residuals.dropna()
    if known.index.isin(known.index + 1).sum() < FEWEST_PAIRS or known.std() < 1e-9:
        return None
    monthly = known.reindex(pd.period_range(known.index[0], known.index[-1]))
    lags = min(24, len(known) // 2)
    correlations = acf(monthly, nlags=lags, missing="conservative")
    partial = levinson_durbin(correlations, nlags=lags, isacov=True)[2]
    figure, panels = grid(1, 3, 46)
    bound = 1.96 / np.sqrt(len(known))
    for axes, name, values in zip(panels, ("ACF", "PACF"), (correlations, partial), strict=False):
        axes.axhspan(-bound, bound, color=BAND_80, linewidth=0)
        axes.bar(np.arange(1, lags + 1), values[1:], 0.5, color=BLUE)
        axes.set(
            ylim=(-1, 1), xlabel="lag, months", xticks=range(6, 25, 6) if lags > 11 else range(1, lags + 1)
        )
        axes.set_xlim(0.3, lags + 0.7)
        title(axes, name)
    (normal, ordered), (slope, intercept, _) = stats.probplot(known)
    panels[2].plot(normal, intercept + slope * normal, color=GREY, linewidth=0.6)
    panels[2].plot(normal, ordered, ".", color=BLUE, ms=3)
    panels[2].set(xlabel="normal quantile", ylabel="residual")
    title(panels[2], f"QQ (n = {len(known)})")
    return as_svg(figure)
