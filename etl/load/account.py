"""What the snapshot makes of the archive, as the tables that SQL reads, and how that differs from before."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from etl.load.identities import Former, series_table
from forecasting.data.archive import Archive
from forecasting.data.hierarchy import ROLES, TOTALS_SOURCE
from forecasting.data.months import month_starts
from forecasting.data.snapshot import Snapshot
from forecasting.data.surroundings import population_by_region, served_regions
from warehouse.archive.datasets import (
    CASES,
    GROUP_POPULATION,
    GROUPS,
    HOLDINGS,
    JUDGEMENTS,
    PLACES,
    POPULATION,
    SERIES,
    SERVED,
    Stored,
    no_rows,
    typed,
)
from warehouse.archive.reading import identities

ACCOUNT = CASES, JUDGEMENTS, POPULATION, PLACES, SERIES, SERVED, HOLDINGS, GROUPS, GROUP_POPULATION


@dataclass(frozen=True)
class Account:
    archive: Archive  # with the identities and totals that were found
    tables: Stored


def account_of(archive: Archive, before: Stored, former: Former, *, regrouped: bool) -> Account:
    """`regrouped` says that a source's settings have changed, so that its names may cover something else."""
    counts, sources = archive.counts, archive.run_days.sources
    names = pd.DataFrame(counts.series, columns=ROLES, dtype="str")
    own = [
        TOTALS_SOURCE if total else sources[one[-1]]
        for one, total in zip(counts.members, counts.computed, strict=True)
    ]
    names["source"] = pd.array(own, "str")
    cases = counts.values.frame(names, counts.months)
    series = series_table(archive, cases, before, former, regrouped=regrouped)
    archive = archive.having(identities=identities(series), found_totals=counts.hierarchy.totals)
    places = [
        (name, place.code, place.level, place.parent) for name, place in counts.hierarchy.places.items()
    ]
    last = pd.Period(ordinal=counts.months[-1], freq="M")
    tables = {
        CASES: cases,
        JUDGEMENTS: _judgements(archive.latest(last)) if counts.series else no_rows(JUDGEMENTS),
        POPULATION: population_by_region(archive.population, archive.naming, counts),
        PLACES: pd.DataFrame(places, columns=PLACES.columns),
        SERIES: series,
        SERVED: served(archive),
    }
    return Account(archive, {dataset: typed(rows[dataset.columns]) for dataset, rows in tables.items()})


def served(archive: Archive) -> pd.DataFrame:
    return served_regions(archive.driver_addresses, archive.naming, archive.counts.hierarchy)


def _judgements(snapshot: Snapshot) -> pd.DataFrame:
    panel = snapshot.panel
    marks = {
        "outlier": snapshot.outlier,
        "region_total": panel.region_total,
        "disease_total": panel.disease_total,
    }
    floors = np.isfinite(panel.floors)
    cells = rows, months = np.nonzero(np.any([floors, panel.unsettled, *marks.values()], axis=0))
    names = pd.DataFrame(panel.series, columns=ROLES).assign(source=[one.source for one in snapshot.lineage])
    return names.take(rows).assign(
        month=month_starts(panel.months.asi8)[months],
        status=np.select(
            [panel.not_reported[cells], floors[cells]], ["not_reported", "incomplete"], "reported"
        ),
        settled=~panel.unsettled[cells],
        **{name: array[cells] for name, array in marks.items()},
    )
