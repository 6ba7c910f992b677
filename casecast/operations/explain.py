"""Reads what the warehouse holds on one series, and writes the technical report. Fits no model."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from casecast.console import say
from casecast.editions import find_edition
from casecast.errors import CommandError, UsageError
from casecast.workspace import Workspace
from forecasting.data.history import History
from forecasting.data.names import Names
from forecasting.data.panel import Series
from forecasting.engine.identity import digest
from reports.render.pdf import render_pdf
from reports.technical.dossier import Dossier
from warehouse.archive.reading import read_series
from warehouse.drafts import write_whole
from warehouse.migrations import require_current
from warehouse.results.editions import read_series_record


def explain(
    workspace: Workspace, region: str | None, disease: str | None, month: str | None, output: Path | None
) -> None:
    if output and output.suffix.lower() != ".pdf":
        raise UsageError(f"--output: {output} should end in .pdf.")
    require_current(workspace.store)
    reported = find_edition(workspace, month).month
    known, hierarchy = read_series(workspace.store), workspace.archive().counts.hierarchy
    region = _choose("region", region, (one.region for one in known), hierarchy.names("region"))
    diseases = (one.disease for one in known if one.region == region)
    disease = _choose("disease", disease, diseases, hierarchy.names("disease"))
    series = Series(region, disease)
    say(f"Writing the technical report on {series.label}.")
    dossier = read_dossier(workspace, series, reported)
    from reports.technical.compose import compose  # its libraries take seconds, so a mistake is told first

    # The digest tells apart names that differ only in characters unfit for a file name.
    name = "-".join(re.findall(r"\w+", " ".join(series).casefold()))[:50]
    path = output or workspace.folder / "explanations" / str(reported) / f"{name}-{digest(series)[:6]}.pdf"
    write_whole(path, render_pdf(compose(dossier, simulated=workspace.settings.bulletin.simulated)))
    say(f"Technical report: {path}")


def read_dossier(workspace: Workspace, series: Series, month: pd.Period) -> Dossier:
    record, snapshot = read_series_record(workspace.store, series, month), workspace.snapshot(month)
    history = None
    if series in snapshot.rows:
        alone = snapshot.only([series]).panel
        history = History.at(alone, month - int(alone.months_late[0]))
    if record.forecasts.empty or not history:
        raise CommandError(
            f"{series.label} has no forecast from {month} or before. "
            "`casecast run` and `casecast backtest` make them."
        )
    return Dossier(month, history, *record)


def _choose(kind: str, wanted: str | None, among: Iterable[str], names: Names) -> str:
    known = sorted(set(among))
    found = known if wanted is None else [name for name in names.find(wanted) if name in known]
    if len(found) == 1:
        return found[0]
    offered = get_close_matches(wanted or "", known) or known[:10]
    problem = f"There is no {kind} {wanted!r} to explain" if wanted else f"Name a {kind} with --{kind}"
    raise UsageError(f"{problem}. Try: {', '.join(offered)}.")
