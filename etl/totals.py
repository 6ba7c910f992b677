"""Totals: marking those that a source has, computing those that the settings declare, and spotting others."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.names import among, each, listed
from etl.prepare import Snapshot
from etl.settings import TOTALS_SOURCE, DataSections, Total
from etl.vocabulary import names_a_total
from warehouse.observations import CASES, POPULATION, Holdings, rows_like

OTHER = {"region": "disease", "disease": "region"}

_LARGEST = 20  # a sum is among the largest series
_MOST_ROWS = 1500


def mark_totals(cases: pd.DataFrame, totals: Sequence[Total]) -> pd.DataFrame:
    """Those declared, and those that say so by name, such as Total or 合计, beside other series."""
    marks = {}
    for role in OTHER:
        named = each(cases[role], names_a_total).astype(bool)
        declared = among(cases[role], [total.name for total in totals if total.over == role])
        marks[f"{role}_total"] = declared | (named & (not named.all()))
    return cases.assign(**marks)


def compute_totals(held: Holdings, settings: DataSections) -> Snapshot:
    """In the order of the settings, so that a total may add up earlier ones."""
    own = held[CASES][held[CASES]["source"] != TOTALS_SOURCE]
    residents = held[POPULATION][held[POPULATION]["source"] != TOTALS_SOURCE]
    sparse = [
        source.name
        for source in settings.sources
        if source.absent == "zero" or getattr(source, "line_list", False)
    ]
    cases, population, notes = own, residents, []
    for total in settings.totals:
        parts = _parts(cases, total)
        if parts.empty:
            if not among(own[total.over], [total.name]).any():
                notes.append(f"No source has the {total.over} {total.name!r} or its parts.")
            continue
        sums = _add_up(parts, total, sparse)
        cases = pd.concat([cases, mark_totals(sums[~rows_like(sums, cases, CASES.series)], settings.totals)])
        if total.region and not population["region"].eq(total.region).any():
            wide = population.pivot(index="month", columns="region", values="population").ffill()
            people = wide.reindex(columns=parts["region"].unique()).sum(axis=1, skipna=False).dropna()
            population = pd.concat(
                [population, people.reset_index(name="population").assign(region=total.region)]
            )
    rows = {CASES: cases.iloc[len(own) :], POPULATION: population.iloc[len(residents) :]}
    return Snapshot({table: frame.reset_index(drop=True) for table, frame in rows.items()}, tuple(notes))


def _parts(cases: pd.DataFrame, total: Total) -> pd.DataFrame:
    role = total.over
    if total.sum_of == "all":
        parts = cases[~cases[f"{role}_total"].astype(bool)]
    else:
        parts = cases[among(cases[role], total.sum_of)]
        if len(parts) and (
            unknown := [n for n in total.sum_of if not among(parts[role].drop_duplicates(), [n]).any()]
        ):
            raise SourceError(
                f"The total {total.name!r} adds up {listed(unknown)}, which no source has. Correct `sum_of`."
            )
    for name, inside in find_sums(parts, role).items():
        raise SourceError(
            f"The total {total.name!r} would count cases twice, since {name!r} is the sum of {listed(inside)}. "
            "Mark it in [[totals]] and leave it out of `sum_of`."
        )
    return parts


def _add_up(parts: pd.DataFrame, total: Total, sparse: Collection[str]) -> pd.DataFrame:
    """A month in which a part is missing or late is missing."""
    role, other = total.over, OTHER[total.over]
    months = parts.groupby([other, "month"])
    due = parts.groupby(other)[role].nunique()
    if total.sum_of != "all":
        # A part with no series at all has no cases only if its source leaves out zeros.
        needed = (
            parts[~parts["source"].isin(sparse)]
            .groupby(other)[role]
            .nunique()
            .reindex(due.index, fill_value=0)
        )
        due = due.where(needed == parts[~parts["source"].isin(sparse)][role].nunique(), np.inf)
    figures = months[["cases", "deaths", "population"]]
    sums = figures.sum().where(figures.count().eq(due, axis=0, level=other))
    if role == "disease":
        sums["population"] = months["population"].max()
    sums["estimated"] = months["estimated"].any()
    return sums.dropna(subset="cases").reset_index().assign(**{role: total.name, "source": TOTALS_SOURCE})


def find_sums(cases: pd.DataFrame, role: str) -> dict[str, list[str]]:
    """The regions or diseases whose counts are the sum of two or more others, with those parts."""
    if cases[role].nunique() < 3:
        return {}
    wide = cases.pivot(index=[OTHER[role], "month"], columns=role, values="cases")
    sums: dict[str, list[str]] = {}
    for name in wide.mean().nlargest(_LARGEST).index[::-1]:  # subtotals before the totals above them
        rows = wide[wide[name] > 0].tail(_MOST_ROWS)
        others = rows.drop(columns=[name, *sums]).fillna(0)
        others = others.loc[:, others.any() & (others.le(1.01 * rows[name], axis=0).mean() >= 0.9)]
        if parts := _parts_of(rows[name], others):
            sums[name] = parts
    return sums


def _parts_of(target: pd.Series, others: pd.DataFrame) -> list[str]:
    from scipy.optimize import nnls

    def adds_up(parts: list[str]) -> bool:
        # Published totals are now and then corrected while their parts are not.
        return len(parts) > 1 and np.isclose(others[parts].sum(axis=1), target, rtol=0.002).mean() >= 0.8

    if target.nunique() < 3 or others.shape[1] < 2:
        return []
    if adds_up(list(others)):
        return list(others)
    if len(target) < 2 * others.shape[1]:
        return []
    weights, _ = nnls(
        others.div(target, axis=0).to_numpy(), np.ones(len(target)), maxiter=100 * others.shape[1]
    )
    parts = list(others.columns[weights > 0.5])
    return parts if adds_up(parts) else []
