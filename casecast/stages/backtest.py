"""Forecasts from past origins, by the monthly run's own engine."""

import pandas as pd

from casecast.console import say, show_table
from casecast.editions import find_edition, parse_month
from casecast.errors import UsageError
from casecast.runs import start_run
from casecast.stages.assessing import assess_origins
from casecast.stages.engine import engine_for
from casecast.stages.forecast import report_failures
from casecast.stages.ingest import ingest
from casecast.stages.nowcasting import store_past_nowcasts
from casecast.workspace import Workspace
from forecasting.models.base import BASELINE
from warehouse.results import assessments, fits


def backtest(workspace: Workspace, origins: str, models: str | None = None) -> None:
    months = parse_origins(origins)
    names = tuple(name.strip() for name in models.split(",")) if models else ()
    try:
        workspace.settings.check_model_names(names, "--models")
    except ValueError as error:
        raise UsageError(str(error)) from None
    with start_run(workspace, "backtest", publishes=True) as run:
        ingest(run)
        find_edition(workspace, str(months[-1]))  # refuses an origin that has not arrived
        engine = engine_for(run, snapshot := workspace.archive().snapshot(months[-1]))
        if empty := [origin for origin in months if not engine.planner.selected(origin)]:
            raise UsageError(f"No series has a count in the twelve months up to {empty[0]}.")
        # The baseline is always fitted, because scores are relative to it.
        only = {*names, BASELINE} if names else set()
        wanted = [key for origin in months for key in engine.planner.selected(origin, only)]
        new = engine.compute(months, set(snapshot.panel.months), only)
        store_past_nowcasts(run, engine.planner, months, refreshed=months)
        assess_origins(run, engine.planner, months)
        stored = fits.latest(workspace.store, months)
        say(f"Forecasts from {len(months)} origin(s); {new:,} new fits.")
        report_failures({key: stored[key] for key in wanted})
        _show_scores(workspace, months)
        _show_alerts(workspace)


def parse_origins(text: str) -> list[pd.Period]:
    origins: set[pd.Period] = set()
    for part in text.split(","):
        first, colon, last = part.partition(":")
        span = pd.period_range(parse_month(first), parse_month(last if colon else first))
        if span.empty:
            raise UsageError(f"--origins: {part.strip()} ends before it begins.")
        origins.update(span)
    return sorted(origins)


def _show_scores(workspace: Workspace, origins: list[pd.Period]) -> None:
    scores = fits.backtest_scores(workspace.store, origins)
    if scores.empty:
        return
    show_table(
        ["model", "forecasts", "log WIS / naive", "/ ensemble", "in 80%", "in 95%"],
        (
            [
                model,
                f"{count:,}",
                *(None if pd.isna(one) else f"{one:.3f}" for one in ratios),
                f"{in80:.0%}",
                f"{in95:.0%}",
            ]
            for model, count, *ratios, in80, in95 in scores.itertuples(index=False)
        ),
    )


def _show_alerts(workspace: Workspace) -> None:
    sums = assessments.backtest_alerts(workspace.store)
    if not sums.months:
        return
    unjudged = sums.alerts - sums.lasted - sums.passed
    say(
        f"Of the {sums.months:,.0f} counts in the view `alerts` that have a level, "
        f"{sums.months_on_alert / sums.months:.1%} were on alert. {sums.alerts:,.0f} alert(s) began: "
        f"{sums.lasted:,.0f} still stood a month later, {sums.passed:,.0f} had passed, and "
        f"{sums.epidemics:,.0f} were or became epidemics."
        + (f" For {unjudged:,.0f} of them, the month after has no level in the view." if unjudged else "")
    )
    if sums.warnings or sums.alerts_checked:
        notice = f", {sums.months_notice:.1f} months ahead on average" if sums.alerts_warned else ""
        say(
            f"Early warning: an alert followed {sums.warnings_right:,.0f} of {sums.warnings:,.0f} chances of "
            f"50% or more. {sums.alerts_warned:,.0f} of {sums.alerts_checked:,.0f} alerts had such a "
            f"warning{notice}. The view `alert_scores` has each disease."
        )
