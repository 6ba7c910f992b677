"""Reads what the warehouse knew for an edition."""

import pandas as pd

from casecast.editions import Edition
from casecast.workspace import Workspace
from etl.settings import TOTALS_SOURCE
from forecasting.models.registry import ENSEMBLE
from reports.content.outlook import MONTHS_AHEAD
from reports.content.record import MONTHS_CHECKED
from reports.facts import Facts
from reports.totals import Parts, Totals, find_totals


def read_facts(workspace: Workspace, edition: Edition) -> Facts:
    def read(name: str, **parameters: object) -> pd.DataFrame:
        frame = workspace.store.read(f"edition_{name}", **parameters)
        months = frame.columns.intersection(["month", "origin"])
        return frame.assign(**{column: frame[column].dt.to_period("M") for column in months})

    month, as_of = edition.month.start_time.date(), edition.as_of
    origins = [(edition.month - back).start_time for back in range(MONTHS_CHECKED + MONTHS_AHEAD)]
    standing = workspace.store.read("standing_fits", as_of=as_of, origins=origins, models=[ENSEMBLE])
    fits = standing["fit_id"].tolist()
    dated = "cases", "revisions", "drivers", "driver_skill", "signals", "thresholds"
    frames = {name: read(name, month=month, as_of=as_of) for name in dated}
    frames |= {name: read(name, month=month, fits=fits) for name in ("forecasts", "contributions")}
    sources = read("sources", as_of=as_of)
    # A credit that only repeats its kind is not printed, and computed totals have no publisher to name.
    sources["attribution"] = sources["attribution"].mask(sources["source"] == TOTALS_SOURCE, sources["kind"])
    return Facts(
        month=edition.month,
        version=edition.version,
        totals=Totals(*(_totals(workspace, frames["cases"], over) for over in ("region", "disease"))),
        lags={source.name: source.lag for source in workspace.settings.sources},
        fits=read("fits", month=month, as_of=as_of, fits=fits),
        sources=sources,
        **frames,
    )


def _totals(workspace: Workspace, cases: pd.DataFrame, over: str) -> Parts:
    plain = frozenset(cases.loc[~cases[f"{over}_total"], over].unique())
    declared = {
        total.name: plain if total.sum_of == "all" else frozenset(total.sum_of)
        for total in workspace.settings.totals
        if total.over == over
    }
    return find_totals(cases, over, declared, search=workspace.settings.bulletin.find_totals)
