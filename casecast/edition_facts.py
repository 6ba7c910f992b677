"""Reads what the warehouse knew for an edition."""

import pandas as pd

from casecast.editions import Edition
from casecast.workspace import Workspace
from reports.facts import Facts
from reports.totals import Parts, Totals, find_totals


def read_facts(workspace: Workspace, edition: Edition) -> Facts:
    def read(name: str, **parameters: object) -> pd.DataFrame:
        frame = workspace.store.read(f"edition_{name}", **parameters)
        months = frame.columns.intersection(["month", "origin"])
        return frame.assign(**{column: frame[column].dt.to_period("M") for column in months})

    month = edition.month.start_time.date()
    dated = ("cases", "revisions", "fits", "drivers", "driver_skill", "signals", "thresholds")
    frames = {name: read(name, month=month, as_of=edition.as_of) for name in dated}
    fits = frames.pop("fits")
    frames |= {
        name: read(name, month=month, fits=fits["fit_id"].tolist()) for name in ("forecasts", "contributions")
    }
    return Facts(
        month=edition.month,
        version=edition.version,
        totals=Totals(*(_totals(workspace, frames["cases"], over) for over in ("region", "disease"))),
        lags={source.name: source.lag for source in workspace.settings.sources},
        fits=fits[fits["origin"] == edition.month],
        sources=read("sources", as_of=edition.as_of),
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
