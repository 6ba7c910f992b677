"""Puts the technical report's tables and charts on its pages."""

from functools import cache

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader

from reports.render.pages import environment
from reports.technical import accuracy, diagnostics, features, shap_charts
from reports.technical.dossier import Dossier
from reports.wording.language import UNKNOWN


def compose(dossier: Dossier, *, simulated: bool) -> str:
    (series,) = dossier.history.panel.series
    parts = diagnostics.decompose(dossier)
    groups = shap_charts.groups(dossier)
    return (
        _environment()
        .get_template("technical.html")
        .render(
            title=f"{series.disease}, {series.region}: technical report for {dossier.month}",
            language="en",
            mark="Simulated data" if simulated else "",
            series=series,
            dossier=dossier,
            cell=_cell,
            forecast=accuracy.forecast_chart(dossier),
            leaderboard=accuracy.leaderboard(dossier),
            by_horizon=accuracy.by_horizon(dossier),
            backtest=accuracy.backtest_chart(dossier),
            calibration=accuracy.calibration_chart(dossier),
            decomposition=parts is not None and diagnostics.decomposition_chart(parts),
            forecast_residuals=diagnostics.residual_chart(diagnostics.forecast_residuals(dossier)),
            remainder=parts is not None and diagnostics.residual_chart(parts["Remainder"]),
            fits=list(features.summarise_fits(dossier)),
            correlations=features.correlation_chart(dossier),
            waterfall=groups and shap_charts.waterfall_chart(dossier),
            summaries={name: shap_charts.summary_chart(dossier, group) for name, group in groups.items()},
            over_time={
                name: shap_charts.over_time_chart(dossier, group.index) for name, group in groups.items()
            },
        )
    )


def _cell(value: float, form: str = "") -> str:
    return UNKNOWN if pd.isna(value) else format(value, form)


@cache
def _environment() -> Environment:
    return environment().overlay(
        loader=ChoiceLoader([PackageLoader("reports.technical"), PackageLoader("reports")])
    )
